package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/history"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/observe"
)

// What History takes and tells is declared in package history, which has the details.
type (
	// HistoryOptions say which part of a group's past is told.
	HistoryOptions = history.Options
	// HistoryEvent is one thing that happened to a group.
	HistoryEvent = history.Event
	// HistoryEventKind says what a HistoryEvent is.
	HistoryEventKind = history.Kind
	// OffsetMove is what an event did to one partition's commit.
	OffsetMove = history.OffsetMove
	// HistoryCoverage says what a history rests on.
	HistoryCoverage = history.Coverage
)

// The kinds of event, as in package history.
const (
	HistoryPresent        = history.Present
	HistoryMembersUnknown = history.MembersUnknown
	HistoryJoined         = history.Joined
	HistoryLeft           = history.Left
	HistoryReplaced       = history.Replaced
	HistoryAway           = history.Away
	HistoryRebalanced     = history.Rebalanced
	HistoryEmpty          = history.Empty
	HistoryDeleted        = history.Deleted
	HistoryCompacted      = history.Compacted
	HistoryCommits        = history.Commits
	HistoryJumpBack       = history.JumpBack
	HistoryJumpAhead      = history.JumpAhead
	HistoryOutsideCommit  = history.OutsideCommit
	HistoryReset          = history.Reset
	HistoryFirstCommit    = history.FirstCommit
	HistoryStopped        = history.Stopped
	HistoryRepeated       = history.Repeated
	HistoryResumed        = history.Resumed
	HistoryOffsetsDeleted = history.OffsetsDeleted
)

// History tells what happened to one named group, which need not exist any more. It hands each the
// events, oldest first, as it reads them from the coordinator's log, and stops early if each returns
// false. each and Progress run on the caller's goroutine. Memory does not grow with the window.
//
// Commits of aborted or open transactions never count. No pause or jump is told across a compacted
// part of the log. A share group has only members in this log. A group that neither exists nor has a record
// in what was read fails with ErrGroupNotFound. After any error the coverage says how far the events go.
//
// It needs READ on the topic __consumer_offsets, and nothing else. It fails where a service hides that topic, as
// Confluent Cloud and Event Hubs do, or if the group's records cannot be found in it. With DESCRIBE on the group's
// topics it also tells of first commits that pass over records.
func (c *Client) History(
	ctx context.Context, group GroupSelection, opts HistoryOptions, each func(HistoryEvent) bool,
) (HistoryCoverage, error) {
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
	read, err := observe.History(ctx, r, group.toRead(), group.kinds != nil, opts, each)
	if late, ok := errors.AsType[*DeadlineError](err); ok && read.Opened {
		late.Needed = max(late.Needed, time.Duration(float64(read.Took)/max(read.Share, 0.01)))
		err = failure.Reword(fmt.Sprintf("time ran out with %.0f%% of the window read", 100*read.Share), late)
	}
	var f failure.List
	f.Group(read.Group, explainLogError(err))
	return read.Coverage, f.Err()
}

func explainLogError(err error) error {
	const hidden = "Confluent Cloud and Event Hubs hide it"
	var text string
	switch {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		text = "not authorized: a group's past needs READ on the topic " + grouplog.OffsetsTopic + "; " + hidden
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		text = "the cluster shows no topic " + grouplog.OffsetsTopic + ": no group has used it yet, or the service " +
			"keeps it to itself; " + hidden
	case errors.Is(err, grouplog.ErrNotInLog):
		text = err.Error()
	default:
		return err
	}
	return failure.Reword(text, err, ErrLogUnavailable)
}
