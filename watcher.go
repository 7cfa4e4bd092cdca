package kgroups

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// watcher takes samples, and remembers as many as a diagnosis needs.
type watcher struct {
	client *Client
	groups GroupSelection
	opts   WatchOptions
	// log is nil unless the coordinator's log is read too.
	log *logReader
	// memory is how long samples are kept.
	memory time.Duration
	keep   func(*evidence)

	// evidence is trimmed to the window and to memory.
	evidence evidence
	// lastRead holds each group as it was last read, to find events across an outage.
	lastRead Snapshot
}

func (c *Client) newWatcher(groups GroupSelection, opts WatchOptions) *watcher {
	e := evidence{Window: cmp.Or(opts.Window, defaultWindow), Chosen: opts.Window > 0, Sessions: map[string]time.Duration{}}
	return &watcher{client: c, groups: groups, opts: opts, evidence: e, memory: 3 * e.Window}
}

// watchReading is one sample with all that follows from it.
type watchReading struct {
	Snapshot
	listErr error
	events  []WatchEvent
	// verdicts come from count samples over span. full is set once those cover the window.
	verdicts []verdict
	count    int
	span     time.Duration
	full     bool
}

func (w *watcher) readings(ctx context.Context) iter.Seq[watchReading] {
	return func(yield func(watchReading) bool) {
		for p := (wire.Poll{Interval: cmp.Or(w.opts.Interval, 2*time.Second)}); p.Next(ctx); {
			sampleCtx, cancel := context.WithTimeout(ctx, cmp.Or(w.opts.Timeout, 10*time.Second))
			r := w.read(sampleCtx)
			cancel()
			if ctx.Err() != nil || !yield(r) {
				return
			}
			// A verdict comes as soon as it can, not an interval later.
			switch first := w.evidence.Snapshots[0].Time; {
			case r.count == 1 && w.mayAnswerEarly():
				p.Until = latest(first.Add(secondLook), time.Now())
			case !r.full:
				p.Until = first.Add(w.evidence.Window)
			default:
				p.Until = time.Time{}
			}
		}
	}
}

func (w *watcher) mayAnswerEarly() bool {
	return w.log != nil && len(w.log.pasts) > 0 && !w.evidence.Chosen
}

func (w *watcher) read(ctx context.Context) watchReading {
	router := w.client.route(ctx)
	defer router.Close()
	readCtx, cancel := wire.Step(ctx)
	defer cancel()
	now, listErr := observe.Describe(readCtx, router, w.groups.toRead(), DetailLogs)

	e := &w.evidence
	w.forget(now.Time)
	past := e.Snapshots
	r := watchReading{Snapshot: now, listErr: listErr, events: eventsBetween(w.lastRead, now), count: len(past) + 1}
	if len(past) > 0 {
		r.span = now.Time.Sub(past[0].Time)
	}
	r.full = len(past) > 0 && r.span >= e.Window
	if w.log != nil && (r.full || !e.Chosen || len(past) == 0) {
		w.log.read(ctx, router, now)
		e.Logs = w.log.pasts
		for name, logged := range e.Logs {
			now.Group(name).SetCommitTimes(&logged.Timeline)
		}
	}
	observe.FindUnread(ctx, router, now.Groups, func(g *Group, p *Partition) Offset {
		switch {
		case neverRead(g, *p):
		case len(past) > 0 && observe.KeepUnread(p, past[len(past)-1].Partition(g.Name, p.TopicPartition)):
		case w.opts.TimeLag && p.Commit.Valid:
			return p.Commit
		case r.full || len(past) > 0 && w.mayAnswerEarly() && w.log.looksLate(g, p):
			return waitingFrom(p, past[0].Partition(g.Name, p.TopicPartition))
		}
		return Offset{}
	})

	if listErr != nil && len(past) > 0 {
		now = withUnlisted(now, past[len(past)-1], listErr)
	}
	e.Snapshots = append(past[:len(past):len(past)], now)
	if r.full || w.log != nil && len(past) > 0 {
		if r.verdicts = judgeWithAnswers(ctx, router, e); w.keep != nil {
			w.keep(e)
		}
	}
	if n := len(past); n > 1 && past[n-1].Time.Sub(past[n-2].Time) < e.Window/(2*samplesPerWindow) {
		e.Snapshots = append(e.Snapshots[:n-1], now)
	}
	w.lastRead = completedFrom(now, w.lastRead, func(g *Group) bool { return g.Err == nil })
	return r
}

// forget moves the samples that have left the window to the earlier ones, and drops the oldest of those.
func (w *watcher) forget(now time.Time) {
	e := &w.evidence
	for len(e.Snapshots) > 1 && now.Sub(e.Snapshots[1].Time) >= e.Window {
		old := e.Snapshots[0]
		// A window that opened with a failure would show nothing for as long as that sample is its first.
		e.Snapshots[0], e.Snapshots[1] = Snapshot{}, completedFrom(e.Snapshots[1], old, wasReadWhole)
		old.Groups = slices.DeleteFunc(slices.Clone(old.Groups), func(g Group) bool { return len(g.Members) == 0 })
		e.Snapshots, e.Earlier = e.Snapshots[1:], append(e.Earlier, old)
	}
	e.Earlier = slices.DeleteFunc(e.Earlier, func(s Snapshot) bool { return now.Sub(s.Time) > w.memory })
}

// withUnlisted adds, as failed, the earlier groups that an incomplete listing left out.
func withUnlisted(s Snapshot, earlier Snapshot, listErr error) Snapshot {
	groups := slices.Clone(s.Groups)
	for _, g := range earlier.Groups {
		if s.Group(g.Name) == nil {
			groups = append(groups, Group{Name: g.Name, Err: listErr})
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return Snapshot{Time: s.Time, Groups: groups}
}

// completedFrom keeps the earlier reading of each group whose reading in s is not good.
func completedFrom(s Snapshot, earlier Snapshot, good func(*Group) bool) Snapshot {
	return Snapshot{Time: s.Time, Groups: each.Map(s.Groups, func(g Group) Group {
		if before := earlier.Group(g.Name); before != nil && !good(&g) && good(before) {
			return *before
		}
		return g
	})}
}

func wasReadWhole(g *Group) bool {
	return g.Err == nil && each.All(g.Partitions, func(p Partition) bool { return p.Err() == nil })
}

// waitingFrom returns where to look for a backlog, if the commit is as in the window's first sample.
func waitingFrom(p *Partition, first *Partition) Offset {
	switch {
	case first == nil || first.Commit != p.Commit:
		return Offset{}
	case p.Commit.Valid || p.Commit.Err != nil:
		return p.Commit
	case p.Owner == nil:
		return p.Log.Start
	}
	return first.Log.Stable // the owner may have begun at the log's end
}
