package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// HistoryOptions say which part of a group's past History tells.
type HistoryOptions struct {
	// Since is the start of the window, which ends now. Zero means an hour ago.
	Since time.Time
	// Topics, if set, leaves out the offsets of all others. Events about members stay.
	Topics []TopicSelection
	// EachCommit makes an event of every commit, in place of runs.
	EachCommit bool
	// Progress, unless nil, is told now and then what share of the window has been read, from 0 to 1.
	Progress func(share float64)
}

// History tells what happened to one named group, which need not exist any more. It hands each the
// events, oldest first, as it reads them from the coordinator's log, and stops early if each returns
// false. each and Progress run on the caller's goroutine. Memory does not grow with the window.
//
// Commits of aborted or open transactions never count. No pause or jump is told across a compacted
// stretch. A share group has only members in this log. A group that neither exists nor has a record
// in what was read fails with ErrGroupNotFound. After any error the coverage says how far the events go.
//
// It needs READ on the topic __consumer_offsets, and nothing else.
func (c *Client) History(ctx context.Context, group GroupSelection, opts HistoryOptions, each func(HistoryEvent) bool) (HistoryCoverage, error) {
	if len(group.names) != 1 || each == nil {
		return HistoryCoverage{}, invalid("a history takes one named group, and a function for its events")
	}
	if err := cmp.Or(group.validate(), validateTopics(opts.Topics)); err != nil {
		return HistoryCoverage{}, err
	}
	if opts.Since.IsZero() {
		opts.Since = time.Now().Add(-time.Hour)
	}
	opts.Since = opts.Since.Truncate(time.Millisecond)
	r := c.route(ctx)
	defer r.Close()
	coverage := HistoryCoverage{Group: group.names[0], Since: opts.Since}
	var f failure.List
	f.Group(coverage.Group, readHistory(ctx, r, group, opts, each, &coverage))
	return coverage, f.Err()
}

func readHistory(ctx context.Context, r *wire.Router, group GroupSelection, opts HistoryOptions, each func(HistoryEvent) bool, c *HistoryCoverage) error {
	replay, err := grouplog.OpenReplay(ctx, r, c.Group, opts.Since)
	if err != nil {
		return explainLogError(err)
	}
	present := describeIfAllowed(ctx, r, group)
	if _, otherKind := errors.AsType[*GroupKindError](present.Err); otherKind && group.kinds != nil {
		return present.Err
	}
	began, wanted, read := time.Now(), true, 0.0
	t := newTimeline(opts, present.Type, replay.Baseline, func(e HistoryEvent) { wanted = wanted && each(e) })
	extent, err := replay.Run(ctx, func(moments []grouplog.Moment, share float64) bool {
		for _, m := range moments {
			t.add(m)
		}
		if read = share; opts.Progress != nil && wanted {
			opts.Progress(share)
		}
		return wanted
	})
	t.flush()
	c.Type, c.Opened, c.Finished, c.LastCommit = t.groupType, true, err == nil && wanted, t.cadence.last
	c.fill(extent)
	if late, ok := errors.AsType[*DeadlineError](err); ok {
		late.Needed = max(late.Needed, time.Duration(float64(time.Since(began))/max(read, 0.01)))
		return failure.Reword(fmt.Sprintf("time ran out with %.0f%% of the window read", 100*read), late)
	}
	if c.Finished && c.LastRecord.IsZero() && errors.Is(present.Err, ErrGroupNotFound) {
		return failure.Reword("no such group, and no record of one in the part of the log that was read", ErrGroupNotFound)
	}
	return explainLogError(err)
}

// describeIfAllowed returns the group as it is now. A history can do without.
func describeIfAllowed(ctx context.Context, r *wire.Router, group GroupSelection) Group {
	ctx, cancel := wire.OptionalStep(ctx, 2*time.Second)
	defer cancel()
	s, _ := observe.Snapshot(ctx, r, group.toRead(), observe.Reading{})
	if len(s.Groups) == 0 {
		return Group{}
	}
	g := s.Groups[0]
	if g.Err != nil {
		return Group{Err: g.Err}
	}
	g.Require(group.toRead().Kinds)
	return g
}

func explainLogError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return failure.Reword("not authorized: a group's past needs READ on the topic "+grouplog.OffsetsTopic, err)
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return failure.Reword("the cluster shows no topic "+grouplog.OffsetsTopic+": no group has used it yet, or it keeps its groups elsewhere", err)
	}
	return err
}

func (c *HistoryCoverage) fill(e grouplog.Extent) {
	c.LogPartition, c.Oldest, c.Newest, c.LastRecord = e.Partition, e.Oldest, e.Newest, e.LastOwn
	c.CompleteFrom, c.Compacted = e.CompleteFrom, e.Compacted
	c.UnknownRecords, c.UnreadableRecords, c.AbortedCommits, c.OpenCommits = e.Unknown, e.Unreadable, e.Aborted, e.Open
}
