package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
)

// Diagnose samples groups, and reads the coordinator's log, until no doubt is left about any of them. Once the window
// is full, it gives up on a doubt rather than go on for longer than limit. It sets the interval itself.
// Its error is about no single group.
func Diagnose(ctx context.Context, what Sampling, limit time.Duration) (diagnose.Diagnosis, error) {
	window := cmp.Or(what.Window, DefaultWindow)
	what.Interval = window / samplesPerWindow
	s := newSampler(what)
	s.log = &pastReader{}
	s.keepFor = limit

	var settled, undecided []diagnose.Verdict
	var first, last time.Time
	var listErr error
	var count int
	result := func() (diagnose.Diagnosis, error) {
		d := diagnose.Summarize(slices.Concat(settled, undecided), last.Sub(first), count)
		d.LogErr = s.log.err
		return d, listErr
	}
	start := time.Now()
	for sample := range s.samples(ctx) {
		count++
		first, last = cmp.Or(first, sample.Time), sample.Time
		if count == 1 {
			if each.All(sample.Groups, func(g group.Group) bool { return g.Err != nil }) {
				return diagnose.Judge([]group.Snapshot{sample.Snapshot}), sample.ListErr
			}
			listErr = sample.ListErr
			continue
		}
		// A listing that failed in between does not matter, unless a group can be settled by this sample.
		if sample.WindowFull || s.mayAnswerEarly() {
			listErr = cmp.Or(listErr, sample.ListErr)
		}
		// A group keeps the first verdict that leaves no doubt, and only the others are watched on.
		undecided = nil
		for _, v := range sample.Verdicts {
			switch {
			case what.Groups.Listed && errors.Is(v.Group.Err, group.ErrNotFound):
			case v.NeedsMoreSamples:
				undecided = append(undecided, v)
			default:
				settled = append(settled, v)
			}
		}
		if len(undecided) == 0 || sample.WindowFull && time.Since(start)+what.Interval > limit {
			return result()
		}
		if len(settled) > 0 {
			names := each.Map(undecided, func(v diagnose.Verdict) string { return v.Group.Name })
			s.Groups = Selection{Names: names, Kinds: what.Groups.Kinds}
		}
	}
	if last.Sub(first) >= window && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return result()
	}
	return diagnose.Diagnosis{}, failure.Reword("interrupted before the window was over", ctx.Err())
}
