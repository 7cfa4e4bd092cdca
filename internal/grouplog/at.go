package grouplog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Standing is where a group stood at a time.
type Standing struct {
	// Commits is sorted. It lacks the partitions that had no commit, and those of Lost.
	Commits []OffsetCommitted
	// Lost holds the partitions, sorted, whose commit of then may have been taken from the log.
	Lost []group.TopicPartition
	// ProvenFrom is the earliest time from which none of Lost is. It is zero if there is no such time.
	ProvenFrom time.Time
	// Compacted is set if records from after the time may be gone, so that a deleted commit may have left no trace.
	Compacted bool
	// Traceless narrows Compacted: it is not set if the log is known to keep all deletions since the time.
	Traceless bool
	Err       error
}

// Question asks for a group's commits.
type Question struct {
	Group string
	// Only, if set, narrows the question, which spares reading the log from its start.
	Only []group.TopicPartition
	// Current names the partitions that have a commit today.
	Current []group.TopicPartition
}

const firstWindow, windowGrowth = 1 << 14, 16 // offsets

var (
	errCleanerAtWork = errors.New(OffsetsTopic + " was being compacted while it was read; try again")
	errCutBack       = errors.New(OffsetsTopic + " was cut back while it was read; try again")
)

// At answers each question with the commits that were in effect at a time, by the brokers' clock.
func At(ctx context.Context, r *wire.Router, at time.Time, questions []Question) []Standing {
	topic, err := lookUpLog(ctx, r, true)
	if err != nil {
		return each.Map(questions, func(Question) Standing { return Standing{Err: err} })
	}
	bounds, asked := logs.Set{}, map[group.TopicPartition][]Question{}
	for _, q := range questions {
		tp := partitionOf(q.Group, len(topic.Leaders))
		bounds.Add(tp)
		asked[tp] = append(asked[tp], q)
	}
	// A partition that keeps failing must leave time for the others.
	boundsCtx, cancel := wire.Step(ctx)
	defer cancel()
	bounds.Read(boundsCtx, r, logs.Start, logs.End, logs.ByTime(at.Add(time.Millisecond)))

	replays := map[group.TopicPartition]*replay{}
	for window := int64(firstWindow); len(bounds) > 0; window *= windowGrowth {
		var wants []logs.Want
		for tp, b := range bounds {
			replays[tp] = newReplay(asked[tp], *b, window)
			if p := replays[tp]; p.err == nil {
				wants = append(wants, logs.Want{TopicPartition: tp, From: p.next, Until: group.OffsetAt(p.until), Each: p.add})
			}
		}
		for i, result := range logs.Read(ctx, r, logs.Raw, wants) {
			replays[wants[i].TopicPartition].finish(result)
		}
		maps.DeleteFunc(bounds, func(tp group.TopicPartition, _ *logs.Bounds) bool { return replays[tp].settled() })
	}
	confirm(ctx, r, replays)
	keepsDeletions := sync.OnceValue(func() bool { return keepsDeletionsSince(ctx, r, at) })
	return each.Map(questions, func(q Question) Standing {
		p := replays[partitionOf(q.Group, len(topic.Leaders))]
		s := p.standing(q)
		s.Traceless = s.Compacted && (p.truncated || !keepsDeletions())
		return s
	})
}

// keepsDeletionsSince reports whether the cleaner must have left every tombstone since a time. In doubt it has not.
func keepsDeletionsSince(ctx context.Context, r *wire.Router, at time.Time) bool {
	const setting, patience, clockSlack = "delete.retention.ms", 2 * time.Second, time.Minute
	ctx, cancel := wire.OptionalStep(ctx, patience)
	defer cancel()
	resp, err := r.AskAny(ctx, func() kmsg.Request {
		return &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: OffsetsTopic, ConfigNames: []string{setting}}}}
	})
	if err != nil {
		return false
	}
	for _, resource := range resp.(*kmsg.DescribeConfigsResponse).Resources {
		for _, config := range resource.Configs {
			if ms, err := strconv.ParseInt(wire.Text(config.Value), 10, 64); config.Name == setting && err == nil {
				return (time.Since(at) + clockSlack).Milliseconds() < ms
			}
		}
	}
	return false
}

// confirm looks again for each deciding record that has a gap after it. Had the cleaner
// taken a newer record of its key ahead of the reader, it would have taken this one first.
func confirm(ctx context.Context, r *wire.Router, replays map[group.TopicPartition]*replay) {
	var wants []logs.Want
	missing := map[group.TopicPartition]int{}
	for tp, p := range replays {
		for _, offset := range slices.Sorted(p.beforeGaps) {
			missing[tp]++
			wants = append(wants, logs.Want{TopicPartition: tp, From: offset, Until: group.OffsetAt(offset + 1), NoPayload: true,
				Each: func(*logs.Record) bool { missing[tp]--; return false }})
		}
	}
	for i, result := range logs.Read(ctx, r, logs.Raw, wants) {
		if tp := wants[i].TopicPartition; missing[tp] > 0 {
			replays[tp].err = cmp.Or(replays[tp].err, result.Err)
		}
	}
	for tp, count := range missing {
		if count > 0 {
			replays[tp].err = cmp.Or(replays[tp].err, errCleanerAtWork)
		}
	}
}
