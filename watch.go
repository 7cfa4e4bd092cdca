package kgroups

import (
	"context"
	"iter"
	"time"

	"github.com/kgroups/kgroups/internal/observe"
)

// WatchOptions pace a watch.
type WatchOptions struct {
	// Interval between samples defaults to two seconds.
	Interval time.Duration
	// Window is how far back each Diagnosis looks, by default 15 seconds. It learns from the two windows
	// before that too, and not from the coordinator's log.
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
	Events []WatchEvent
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
		for r := range c.newWatcher(groups, opts).readings(ctx) {
			sample := Sample{Snapshot: r.Snapshot, Events: r.events}
			if r.full {
				sample.Diagnosis = new(diagnosisOf(r.verdicts, r.span, r.count))
			}
			if !yield(sample, observe.Errors(r.Snapshot, r.listErr, true)) {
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
