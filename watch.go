package kgroups

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// WatchOptions pace a watch.
type WatchOptions struct {
	// Interval between samples defaults to two seconds.
	Interval time.Duration
	// Window is how far back each Diagnosis looks, by default 15 seconds.
	Window time.Duration
	// Timeout bounds each sample, by default to ten seconds.
	Timeout time.Duration
	// TimeLag is as for Describe.
	TimeLag bool
}

// Sample is one reading of a watch.
type Sample struct {
	// Snapshot is read at DetailLogs. Later samples are judged against it, so it must not be changed.
	Snapshot
	// Diagnosis covers the last Window. It is nil until that much has been seen.
	Diagnosis *Diagnosis
	// Events holds what changed since each group was last read.
	Events []Event
}

const (
	defaultWindow = 15 * time.Second
	// samplesPerWindow bounds what a watch remembers, however short its interval.
	samplesPerWindow = 10
)

// Watch reads groups again and again, until ctx ends or the loop breaks. An
// error comes with whatever could be read, as from Describe, and ends the watch
// only if it is ErrInvalidOptions. Memory does not grow with time.
func (c *Client) Watch(ctx context.Context, groups GroupSelection, opts WatchOptions) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		if err := opts.validate(groups); err != nil {
			yield(Sample{}, err)
			return
		}
		for sample, listErr := range c.samples(ctx, groups, opts) {
			if !yield(sample, sample.errs(listErr, true)) {
				return
			}
		}
	}
}

func (o WatchOptions) validate(groups GroupSelection) error {
	if min(o.Interval, o.Window, o.Timeout) < 0 {
		return invalid("a duration is negative")
	}
	return groups.validate()
}

// samples yields each sample with the error of an incomplete listing.
func (c *Client) samples(ctx context.Context, groups GroupSelection, opts WatchOptions) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		w := watcher{client: c, groups: groups, timeLag: opts.TimeLag, window: cmp.Or(opts.Window, defaultWindow)}
		for p := (wire.Poll{Interval: cmp.Or(opts.Interval, 2*time.Second)}); p.Next(ctx); {
			sampleCtx, cancel := context.WithTimeout(ctx, cmp.Or(opts.Timeout, 10*time.Second))
			sample, err := w.sample(sampleCtx)
			cancel()
			if ctx.Err() != nil || !yield(sample, err) {
				return
			}
			// The first diagnosis comes when the window is full, not an interval later.
			if p.Until = (time.Time{}); sample.Diagnosis == nil {
				p.Until = w.history[0].Time.Add(w.window)
			}
		}
	}
}

// watcher is what a watch remembers.
type watcher struct {
	client  *Client
	groups  GroupSelection
	timeLag bool
	window  time.Duration
	// history is trimmed to the window.
	history []Snapshot
	// lastRead holds each group as it was last read, to find events across an outage.
	lastRead Snapshot
}

func (w *watcher) sample(ctx context.Context) (Sample, error) {
	r := w.client.route(ctx)
	defer r.Close()
	readCtx, cancel := wire.Step(ctx)
	defer cancel()
	now, listErr := describe(readCtx, r, w.groups, DescribeOptions{Detail: DetailLogs})

	past, window := w.history, w.window
	for len(past) > 1 && now.Time.Sub(past[1].Time) >= window {
		// A window that opened with a failure would show nothing for as long as that sample is its first.
		opening := past[1].completedFrom(past[0], (*Group).readWhole)
		past[0], past = Snapshot{}, past[1:]
		past[0] = opening
	}
	full := len(past) > 0 && now.Time.Sub(past[0].Time) >= window
	findUnread(ctx, r, now.Groups, func(g *Group, p *Partition) Offset {
		if len(past) > 0 && p.keepUnread(past[len(past)-1].partition(g.Name, p.TopicPartition)) {
			return Offset{}
		}
		if w.timeLag && p.Commit.Valid {
			return p.Commit
		}
		if !full {
			return Offset{}
		}
		return p.waitingFrom(past[0].partition(g.Name, p.TopicPartition))
	})

	sample := Sample{Snapshot: now, Events: eventsBetween(w.lastRead, now)}
	if listErr != nil && len(past) > 0 {
		now = now.withUnlisted(past[len(past)-1], listErr)
	}
	seen := append(past[:len(past):len(past)], now)
	if full {
		sample.Diagnosis = new(Judge(seen))
	}
	if n := len(past); n > 1 && past[n-1].Time.Sub(past[n-2].Time) < window/(2*samplesPerWindow) {
		seen = append(seen[:n-1], now)
	}
	w.history, w.lastRead = seen, now.completedFrom(w.lastRead, func(g *Group) bool { return g.Err == nil })
	return sample, listErr
}

// withUnlisted adds, as failed, the earlier groups that an incomplete listing left out.
func (s Snapshot) withUnlisted(earlier Snapshot, listErr error) Snapshot {
	groups := slices.Clone(s.Groups)
	for _, g := range earlier.Groups {
		if s.group(g.Name) == nil {
			groups = append(groups, Group{Name: g.Name, Err: listErr})
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return Snapshot{Time: s.Time, Groups: groups}
}

// completedFrom keeps the earlier reading of each group whose reading in s is not good.
func (s Snapshot) completedFrom(earlier Snapshot, good func(*Group) bool) Snapshot {
	return Snapshot{Time: s.Time, Groups: each.Map(s.Groups, func(g Group) Group {
		if before := earlier.group(g.Name); before != nil && !good(&g) && good(before) {
			return *before
		}
		return g
	})}
}

func (g *Group) readWhole() bool {
	return g.Err == nil && all(g.Partitions, func(p Partition) bool { return p.Err() == nil })
}

// keepUnread takes over the record that the last sample found, if that is still the
// oldest unread one. One that belonged to an open transaction may have been aborted.
func (p *Partition) keepUnread(last *Partition) bool {
	if last == nil || !p.Commit.Valid || last.Commit != p.Commit || last.Unread == nil {
		return false
	}
	if record := last.Unread.Offset; record.Valid && record.At >= p.Log.Start.At && record.At < last.Log.Stable.At {
		p.Unread = last.Unread
	}
	return p.Unread != nil
}

// waitingFrom returns where to look for a backlog, if the commit is as in the window's first sample.
func (p *Partition) waitingFrom(first *Partition) Offset {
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
