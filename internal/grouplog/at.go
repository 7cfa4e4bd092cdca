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
	// ProvenFrom is the earliest time at which the log proves the commits of all of Lost, or zero if there is none.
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

const firstDistance = 1 << 14 // offsets

var (
	errCleanerAtWork = errors.New(OffsetsTopic + " was being compacted while it was read; try again")
	errCutBack       = errors.New(OffsetsTopic + " was cut back while it was read; try again")
)

// At answers each question with the commits that were in effect at a time, by the brokers' clock.
func At(ctx context.Context, r *wire.Router, at time.Time, questions []Question) []Standing {
	asked := map[string]Question{}
	for _, q := range questions {
		asked[q.Group] = q
	}
	var l locator
	if err := l.open(ctx, r, true); err != nil {
		return each.Map(questions, func(Question) Standing { return Standing{Err: err} })
	}
	searchOf := map[string]*commitSearch{}
	l.read(ctx, r, slices.Collect(maps.Keys(asked)), func(placed placement) []*scanner {
		// A partition that keeps failing must leave time for the others.
		openCtx, cancel := wire.Step(ctx)
		defer cancel()
		scanners := l.openScanners(openCtx, r, placed, at.Add(time.Millisecond))
		for _, search := range searchAll(ctx, r, scanners, asked) {
			for name := range search.groups {
				searchOf[name] = search
			}
		}
		return scanners
	})

	keepsDeletions := sync.OnceValue(func() bool { return keepsDeletionsSince(ctx, r, at) })
	return each.Map(questions, func(q Question) Standing {
		search := searchOf[q.Group]
		s := search.standing(q.Group)
		if err := cmp.Or(s.Err, l.failure(q.Group, len(q.Current) > 0)); err != nil {
			return Standing{Err: err}
		}
		s.Traceless = s.Compacted && (search.truncated || !keepsDeletions())
		return s
	})
}

func searchAll(ctx context.Context, r *wire.Router, scanners []*scanner, asked map[string]Question) []*commitSearch {
	searches := make([]*commitSearch, len(scanners))
	var tasks sync.WaitGroup
	for i, s := range scanners {
		tasks.Go(func() { searches[i] = searchBack(ctx, s, asked) })
	}
	tasks.Wait()
	readOn(ctx, r, searches)
	confirm(ctx, r, searches)
	return searches
}

// searchBack reads up to the time from as far back as it takes to find the partitions that are asked for.
// A question about all partitions needs the log from its start, which is left to readOn.
func searchBack(ctx context.Context, s *scanner, asked map[string]Question) *commitSearch {
	search := newCommitSearch(s, asked, s.start)
	if s.err != nil || slices.ContainsFunc(s.groups, func(name string) bool { return asked[name].Only == nil }) {
		return search
	}
	err := s.widen(ctx, firstDistance, budget{}, func(from int64) attempt {
		search = newCommitSearch(s, asked, from)
		return attempt{each: search.add, finish: search.finish}
	})
	search.err = cmp.Or(search.err, err)
	return search
}

// readOn reads as far as each search needs for its proof. The partitions share their fetches.
func readOn(ctx context.Context, r *wire.Router, searches []*commitSearch) {
	searches = slices.DeleteFunc(slices.Clone(searches), func(c *commitSearch) bool {
		return c.err != nil || !c.needsMore()
	})
	wants := each.Map(searches, func(c *commitSearch) logs.Want {
		return c.scanner.want(c.next, c.scanner.end, c.scanner.sightings.watching(c.add))
	})
	for i, result := range logs.Read(ctx, r, logs.Raw, wants) {
		searches[i].scanner.noteRead(ctx, wants[i].From, result)
		searches[i].err = result.Err
		searches[i].finish(result.Next)
	}
}

// keepsDeletionsSince reports whether the cleaner must have left every tombstone since a time. In doubt it has not.
func keepsDeletionsSince(ctx context.Context, r *wire.Router, at time.Time) bool {
	const setting = "delete.retention.ms"
	const clockSlack = time.Minute
	ctx, cancel := wire.OptionalStep(ctx, 2*time.Second)
	defer cancel()
	resp, err := r.AskAny(ctx, func() kmsg.Request {
		return &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: OffsetsTopic, ConfigNames: []string{setting}},
		}}
	})
	if err != nil {
		return false
	}
	for _, resource := range resp.(*kmsg.DescribeConfigsResponse).Resources {
		for _, config := range resource.Configs {
			ms, err := strconv.ParseInt(wire.Text(config.Value), 10, 64)
			if config.Name == setting && err == nil {
				return (time.Since(at) + clockSlack).Milliseconds() < ms
			}
		}
	}
	return false
}

// confirm looks again for each deciding record that has a gap after it. Had the cleaner
// taken a newer record of its key ahead of the reader, it would have taken this one first.
func confirm(ctx context.Context, r *wire.Router, searches []*commitSearch) {
	var wants []logs.Want
	var owners []*commitSearch
	var found []bool
	for _, search := range searches {
		for _, offset := range slices.Sorted(search.beforeGaps) {
			i := len(wants)
			want := search.scanner.want(offset, offset+1, func(*logs.Record) bool {
				found[i] = true
				return false
			})
			want.NoPayload = true
			wants = append(wants, want)
			owners = append(owners, search)
			found = append(found, false)
		}
	}
	for i, result := range logs.Read(ctx, r, logs.Raw, wants) {
		if !found[i] {
			owners[i].err = cmp.Or(owners[i].err, result.Err, errCleanerAtWork)
		}
	}
}
