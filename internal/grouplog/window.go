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
	// firstGapsEnd is what endOfGaps says at the window's beginning, if that was asked while opening.
	firstGapsEnd *position
}

// OpenWindow finds a time in a group's partition of the log, and looks back from there for the window's Start.
func OpenWindow(ctx context.Context, r *wire.Router, name string, since time.Time) (*Window, error) {
	var l locator
	err := l.open(ctx, r, true)
	if err != nil {
		return nil, err
	}
	var w *Window
	l.read(ctx, r, []string{name}, func(placed placement) []*scanner {
		w = &Window{since: since, opened: time.Now()}
		w.scanner = l.openScanners(ctx, r, placed, since)[0]
		err = w.open(ctx)
		w.scanner.failed = err != nil
		return []*scanner{w.scanner}
	})
	if err := cmp.Or(err, l.failure(name, false)); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Window) open(ctx context.Context) error {
	s := w.scanner
	if s.err != nil {
		return s.err
	}
	if err := s.findOldest(ctx); err != nil {
		return err
	}
	if err := w.findStart(ctx, startBudget); err != nil {
		return err
	}
	if len(s.sightings.sought) == 0 || w.timeline.next >= s.end {
		return nil
	}
	// Read would begin with this look ahead. Made now, it can confirm the partition before any entry is handed out.
	gapsEnd, err := s.endOfGaps(ctx, w.timeline.next)
	w.firstGapsEnd = &gapsEnd
	return err
}

// Blank reports whether the group's whole partition has been read, and has no record of it.
func (w *Window) Blank() bool {
	s := w.scanner
	return len(s.sightings.sought) > 0 && w.timeline.begin <= s.start && w.timeline.next >= s.end
}

func (w *Window) endOfGaps(ctx context.Context) (position, error) {
	if known := w.firstGapsEnd; known != nil {
		w.firstGapsEnd = nil
		return *known, nil
	}
	return w.scanner.endOfGaps(ctx, w.timeline.next)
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
		gapsEnd, err := w.endOfGaps(ctx)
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
