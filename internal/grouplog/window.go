package grouplog

import (
	"cmp"
	"context"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// recordsPerBatch bounds what is held ready while the caller is busy.
const recordsPerBatch = 16 << 10

// Window is one group's timeline from a time up to where the log ended when the window was opened.
type Window struct {
	// Start is where the group stood at that time.
	Start group.TimelineStart

	scanner       *scanner
	timeline      *timeline
	since, opened time.Time
}

// OpenWindow finds a time in a group's partition of the log, and looks back from there for the window's Start.
func OpenWindow(ctx context.Context, r *wire.Router, name string, since time.Time) (*Window, error) {
	placed, _, err := locate(ctx, r, []string{name}, true)
	if err != nil {
		return nil, err
	}
	w := &Window{since: since, opened: time.Now()}
	w.scanner = openScanners(ctx, r, placed, since)[0]
	if w.scanner.err != nil {
		return nil, w.scanner.err
	}
	if err := w.scanner.findOldest(ctx); err != nil {
		return nil, err
	}
	return w, w.findStart(ctx, startBudget)
}

// entryBatch is some entries, and the share of the window that had been read after them.
type entryBatch struct {
	entries []group.TimelineEntry
	share   float64
}

// Read hands each the entries in order, some at a time, with the share of the window that is read. It stops if each
// returns false. Memory does not grow with the window. It may be called once. The coverage lacks Type, Finished and
// LastCommit.
func (w *Window) Read(
	ctx context.Context, each func(entries []group.TimelineEntry, share float64) bool,
) (group.TimelineCoverage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan entryBatch, 1)
	var err error
	go func() {
		defer close(batches)
		err = w.stream(ctx, batches)
	}()
	// The goroutine must be able to end, even if each panics.
	drain := func() {
		cancel()
		for open := true; open; {
			_, open = <-batches
		}
	}
	defer drain()
	for batch := range batches {
		if !each(batch.entries, batch.share) {
			drain()
			return w.coverage(), nil
		}
	}
	return w.coverage(), err
}

func (w *Window) stream(ctx context.Context, batches chan<- entryBatch) error {
	s, t := w.scanner, w.timeline
	var ready []group.TimelineEntry
	t.emit = func(e group.TimelineEntry) { ready = append(ready, e) }
	send := func() {
		batches <- entryBatch{ready, float64(max(t.next-s.origin, 0)) / float64(max(s.end-s.origin, 1))}
		ready = nil
	}
	defer send()
	defer t.flush()
	records := 0
	for from := w.since; t.next < s.end; from = time.UnixMilli(t.newest) {
		gapsEnd, err := s.endOfGaps(ctx, t.next)
		if err != nil {
			return err
		}
		if gapsEnd.offset > 0 {
			gapsEnd.time = cmp.Or(gapsEnd.time, w.opened.UnixMilli())
			t.announceCompacted(from, gapsEnd)
		}
		result := s.forward(ctx, t.next, s.end, 0, func(r *logs.Record) bool {
			if r.Offset != t.next && r.Offset > t.compactedEnd {
				return false
			}
			t.add(r)
			records++
			if records%recordsPerBatch == 0 {
				send()
			}
			return true
		})
		switch {
		case result.Err != nil:
			return result.Err
		case t.next < s.end && t.compactedEnd == s.end:
			t.skipTo(s.end)
			t.completeFrom = w.opened.UnixMilli()
		case t.next < s.end:
			// This gap was not foreseen. The cleaner may be at work right now, and then what was read does not fit
			// what is left.
			t.loseTrack()
		}
	}
	return nil
}

func (w *Window) coverage() group.TimelineCoverage {
	s, t := w.scanner, w.timeline
	open, _ := t.transactions.waiting()
	return group.TimelineCoverage{
		Group: s.groups[0], Since: w.since, Opened: true, LogPartition: s.partition.Partition,
		Oldest: timeOrZero(s.oldest.time), Newest: timeOrZero(t.newest), LastRecord: timeOrZero(t.lastWanted),
		CompleteFrom: timeOrZero(t.completeFrom), Compacted: t.gaps > 0,
		UnknownRecords: t.unknown, UnreadableRecords: t.unreadable,
		AbortedCommits: t.transactions.aborted, OpenCommits: open,
	}
}

func timeOrZero(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
