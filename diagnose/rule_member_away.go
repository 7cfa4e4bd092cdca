package diagnose

import (
	"fmt"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// MemberAway is a static KIP-848 member that has shut down, and whose partitions are held for it.
const MemberAway FindingKind = "member-away"

func findMembersAway(f *facts) (r result) {
	allowed := restartTime
	if f.windowExplicit {
		allowed = f.shortestPause()
	}
	for _, m := range filter(f.group.Members, group.Member.Away) {
		gone := f.past.Now.Sub(each.Latest(f.past.membership(m.ID).Changed, f.past.From))
		held := f.partitionsWhere(func(p partitionState) bool { return ownerID(p.Partition) == m.ID })
		evidence := fmt.Sprintf("%s shut down at least %s ago", nameAndHost(m), words.Roughly(gone))
		if len(held) > 0 {
			evidence += fmt.Sprintf(", and %s are held for it (%s)", namesOf(held), describeLag(held))
		}
		if f.sessionTimeout > gone {
			expelledBy := f.lastAt().Add(f.sessionTimeout - gone)
			evidence += ". Unless it returns, Kafka will expel it by " + timeOfDay(expelledBy)
		}
		r.usesSessionTimeout = true
		r.report(Finding{Members: []group.Member{m}, Partitions: held, Evidence: evidence})
		if gone < allowed {
			r.doubt(doubt{
				member:       m,
				partitions:   held,
				decidedAfter: allowed,
				evidence:     m.Name() + " has only just shut down, and may be restarting",
			})
		}
	}
	return r
}
