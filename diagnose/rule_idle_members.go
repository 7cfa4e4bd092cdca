package diagnose

import (
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// IdleMembers is members without partitions.
const IdleMembers FindingKind = "idle-members"

func findIdleMembers(f *facts) (r result) {
	if f.judgedAsShareGroup() || f.group.State != group.StateStable {
		return r
	}
	idle := filter(f.group.Members, func(m group.Member) bool { return len(m.Assignment) == 0 && !m.StandsBy() })
	if len(idle) > 0 {
		names := words.Some(each.Map(idle, group.Member.Name))
		r.report(Finding{Members: idle, Evidence: "without partitions: " + names})
	}
	return r
}
