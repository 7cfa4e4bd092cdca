package diagnose

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// MemberStalled is a member with a backlog that has gone far longer than usual without a commit, while others go on.
const MemberStalled FindingKind = "member-stalled"

func findStalledMembers(f *facts) (r result) {
	for _, o := range f.ownersThatAre(stoppedAlone) {
		if len(o.waiting) == 0 {
			continue
		}
		session, alive := f.describeSession(o)
		r.usesSessionTimeout = true
		r.report(Finding{
			Members:    []group.Member{o.Member},
			Partitions: partitionsOf(o.waiting),
			Alive:      alive,
			Evidence: fmt.Sprintf("%s committed nothing in %s%s, while other members' commits moved%s",
				nameAndHost(o.Member), words.Roughly(o.pause.certain), o.describeBacklog(), session),
		})
	}
	for _, o := range f.ownersThatAre(overdueOnly) {
		r.doubt(doubt{
			member:       o.Member,
			partitions:   partitionsOf(o.waiting),
			decidedAfter: o.pause.allowed,
			evidence:     describeOverdue(f, o),
		})
	}
	// Only samples show whether a member has work, if the log has no commit of it.
	r.needsMoreSamples = !f.windowFull && slices.ContainsFunc(f.ownersThatAre(committing), awaitsFirstCommit)
	return r
}

func describeOverdue(f *facts, o *owner) string {
	text := fmt.Sprintf("%s has not committed for %s", o.Name(), words.Roughly(o.pause.likely))
	switch {
	case o.pause.allowed == 0:
		return text + ", and nothing has shown how often it does"
	case o.pause.tooLong():
		return text + ", but no other member keeps a pace to compare it with"
	case o.pause.allowed == f.timeToRestart(o):
		return text + ", and may be restarting"
	}
	return text + fmt.Sprintf(", and a healthy one might take %s", words.Roughly(o.pause.allowed))
}

func awaitsFirstCommit(o *owner) bool {
	return each.All(o.partitions, func(p partitionState) bool { return !p.Commit.Valid }) &&
		slices.ContainsFunc(o.partitions, partitionState.holdsRecords)
}
