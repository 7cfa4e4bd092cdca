package kgroups

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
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
	interval, window := cmp.Or(opts.Interval, 2*time.Second), cmp.Or(opts.Window, defaultWindow)
	timeout := cmp.Or(opts.Timeout, 10*time.Second)
	return func(yield func(Sample, error) bool) {
		err := groups.validate()
		if min(interval, window, timeout) < 0 {
			err = invalid("a duration is negative")
		}
		if err != nil {
			yield(Sample{}, err)
			return
		}
		var history []Snapshot
		for {
			started := time.Now()
			sampleCtx, cancel := context.WithTimeout(ctx, timeout)
			sample, err := c.sample(sampleCtx, groups, opts.TimeLag, window, &history)
			cancel()
			if ctx.Err() != nil || !yield(sample, err) {
				return
			}
			pause := interval - time.Since(started)
			if sample.Diagnosis == nil {
				pause = min(pause, window-time.Since(history[0].Time))
			}
			if !sleep(ctx, pause) {
				return
			}
		}
	}
}

// sample takes one reading and adds it to history, which it trims to the window.
func (c *Client) sample(ctx context.Context, groups GroupSelection, timeLag bool, window time.Duration, history *[]Snapshot) (Sample, error) {
	r := c.route(ctx)
	defer r.close()
	readCtx, cancel := stage(ctx)
	defer cancel()
	now, err := r.describe(readCtx, groups, DescribeOptions{Detail: DetailLogs})

	past := *history
	for len(past) > 1 && now.Time.Sub(past[1].Time) >= window {
		opening := past[1].completedFrom(past[0])
		past[0], past = Snapshot{}, past[1:]
		past[0] = opening
	}
	full := len(past) > 0 && now.Time.Sub(past[0].Time) >= window
	r.findUnread(ctx, now.Groups, func(g *Group, p *Partition) Offset {
		if len(past) > 0 && p.keepUnread(past[len(past)-1].partition(g.Name, p.TopicPartition)) {
			return Offset{}
		}
		if timeLag && p.Commit.Valid {
			return p.Commit
		}
		if !full {
			return Offset{}
		}
		return p.waitingFrom(past[0].partition(g.Name, p.TopicPartition))
	})

	sample := Sample{Snapshot: now}
	if listErr := withoutGroupErrors(err); listErr != nil && len(past) > 0 {
		now = now.withUnlisted(past[len(past)-1], listErr)
	}
	seen := append(past[:len(past):len(past)], now)
	if full {
		sample.Diagnosis = new(Judge(seen))
	}
	if n := len(past); n > 1 && past[n-1].Time.Sub(past[n-2].Time) < window/(2*samplesPerWindow) {
		seen = append(seen[:n-1], now)
	}
	*history = seen
	return sample, err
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

// completedFrom keeps the earlier reading of each group that s could not read. A window
// that opened with a failure would show nothing for as long as that sample is its first.
func (s Snapshot) completedFrom(earlier Snapshot) Snapshot {
	return Snapshot{Time: s.Time, Groups: each.Map(s.Groups, func(g Group) Group {
		if before := earlier.group(g.Name); before != nil && !g.readWhole() && before.readWhole() {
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

func (s Snapshot) partition(group string, tp TopicPartition) *Partition {
	if g := s.group(group); g != nil {
		return g.partition(tp)
	}
	return nil
}
