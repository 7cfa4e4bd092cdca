package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// EndlessRebalance is a group that was rebalancing in every sample.
const EndlessRebalance FindingKind = "endless-rebalance"

func findEndlessRebalance(f *facts) (r result) {
	if f.crashing() || f.judgedAsShareGroup() {
		return r
	}
	r.needsMoreSamples = !f.windowFull && isRebalancing(f.group)
	if !f.alwaysRebalancing || !f.windowFull {
		return r
	}
	evidence := fmt.Sprintf("the group was rebalancing throughout %s and is %s", words.Roughly(f.span()), f.group.State)
	if !f.group.Traits().Epochs {
		evidence += "; a classic group does not show who is late"
	}
	late := filter(f.group.Members, func(m group.Member) bool { return timeBehindEpoch(f, m) >= f.span() })

	// Members follow a rebalance between two batches.
	allowed := allowance(f.pace.longestGap, f.streams)
	if f.pace.longestGap == 0 && !f.windowExplicit {
		allowed = unknownIntervalWait
	}
	if timeRebalancing(f, late) < allowed {
		r.doubt(doubt{decidedAfter: allowed, evidence: evidence + "; its members may only be finishing long batches"})
		return r
	}
	if len(late) > 0 {
		names := each.Map(late, func(m group.Member) string { return fmt.Sprintf("%s (epoch %d)", m.Name(), m.Epoch) })
		evidence += fmt.Sprintf("; behind its epoch %d: %s", f.group.Epoch, words.Some(names))
	}
	for _, m := range f.group.Members {
		if free := untaken(f, m); len(free) > 0 && m.Epoch >= f.group.Epoch {
			late = append(late, m)
			evidence += fmt.Sprintf("; %s has left %s untaken all along", m.Name(), namesOf(free))
		}
	}
	r.report(Finding{Members: late, Evidence: evidence})
	return r
}

// timeBehindEpoch ends where a member had caught up, or was at another epoch: it is only following the latest change.
func timeBehindEpoch(f *facts, m group.Member) (behind time.Duration) {
	for _, s := range slices.Backward(f.all) {
		if then := s.Member(m.ID); then == nil || m.Away() || then.Epoch >= s.Epoch || then.Epoch != m.Epoch {
			break
		}
		behind = f.lastAt().Sub(s.at)
	}
	return behind
}

// timeRebalancing goes by the members that were behind the epoch throughout the window, if there are any.
func timeRebalancing(f *facts, behind []group.Member) time.Duration {
	if len(behind) == 0 && each.All(f.all, func(s sample) bool { return isRebalancing(s.Group) }) {
		return f.observed()
	}
	lasted := f.span()
	for _, m := range behind {
		lasted = max(lasted, timeBehindEpoch(f, m))
	}
	return lasted
}

// untaken returns the partitions that were free and meant for a member in every sample.
// Any heartbeat of it would have taken them.
func untaken(f *facts, m group.Member) (free []group.Partition) {
	if f.span() < shortestStall {
		return nil
	}
	for _, tp := range m.Target {
		wasFree := func(s sample) bool {
			p, then := s.Partition(tp), s.Member(m.ID)
			return p != nil && p.Owner == nil &&
				then != nil && then.Epoch == m.Epoch && slices.Contains(then.Target, tp)
		}
		if each.All(f.recent, wasFree) {
			free = append(free, *f.group.Partition(tp))
		}
	}
	return free
}
