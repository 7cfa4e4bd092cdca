package diagnose

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// MembersChanging is a group whose members keep changing.
const MembersChanging FindingKind = "members-changing"

func findMembersChanging(f *facts) (r result) {
	if f.crashing() {
		return r
	}
	var changes, rebalances int
	sameID := func(a, b group.Member) bool { return a.ID == b.ID }
	for i, now := range f.recent[1:] {
		before := f.recent[i]
		if now.Epoch != before.Epoch || !slices.EqualFunc(now.Members, before.Members, sameID) {
			changes++
		}
		if now.State.Rebalancing() && !before.State.Rebalancing() {
			rebalances++
		}
	}
	if count := max(changes, rebalances); count >= tooManyChanges && count > orderlyChanges(f) {
		r.report(Finding{Evidence: fmt.Sprintf("members changed or a rebalance began between %d of %d samples in %s",
			count, len(f.recent), words.Roughly(f.span()))})
	}
	return r
}

// orderlyChanges is how many changes a rolling restart or a change of scale explains.
// In either, each member comes or goes once.
func orderlyChanges(f *facts) (count int) {
	for _, m := range sampledMemberships(f.recent) {
		switch joined, left := !m.Joined.IsZero(), !m.Left.IsZero(); {
		case joined && left:
			return 0
		case joined || left:
			count += rebalancesPerChange
		}
	}
	return count
}
