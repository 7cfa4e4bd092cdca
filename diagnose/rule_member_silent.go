package diagnose

import (
	"fmt"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// MemberSilent is a member that used to commit by the clock, and has missed several commits while others go on.
// With a backlog, it is MemberStalled too.
const MemberSilent FindingKind = "member-silent"

func findSilentMembers(f *facts) (r result) {
	for _, o := range f.ownersThatAre(stoppedAlone) {
		if !f.past.logged || !o.allCommits.byClock() {
			continue
		}
		session, alive := f.describeSession(o)
		r.usesSessionTimeout = true
		r.report(Finding{
			Members:    []group.Member{o.Member},
			Partitions: partitionsOf(o.partitions),
			Alive:      alive,
			Evidence: fmt.Sprintf("%s used to commit every %s, and has been silent for %s%s, while others go on%s",
				nameAndHost(o.Member), words.Roughly(o.allCommits.usualGap()), words.Roughly(o.pause.certain),
				o.describeBacklog(), session),
		})
	}
	return r
}
