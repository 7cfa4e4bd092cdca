package diagnose

import (
	"fmt"

	"github.com/kgroups/kgroups/internal/words"
)

// MemberStalled is a member with a backlog that has gone far longer than usual without a commit.
const MemberStalled FindingKind = "member-stalled"

func findStalledMembers(f *facts) (r result) {
	for _, o := range f.stoppedSingly() {
		if len(o.waiting()) == 0 {
			continue
		}
		finding := stoppedFinding(f, o)
		finding.Evidence = fmt.Sprintf("%s has committed nothing for %s%s%s%s",
			f.nameAndHost(o.Member), o.pause.lasted(f), o.describeBacklog(), describeOthers(f, o),
			describeSession(f, o))
		finding.Evidence += describeHang(f, finding, o.waiting())
		r.report(finding)
	}
	for _, o := range f.ownersThatAre(late) {
		r.doubt(doubt{
			member: o.Member, partitions: o.waiting(), pause: o.pause, removable: true,
			evidence: fmt.Sprintf("%s has not committed for %s%s. %s",
				f.nameOf(o.Member), o.pause.lasted(f), o.describeBacklog(), describeAllowance(f, o.pause)),
		})
	}
	return r
}

func describeAllowance(f *facts, p pause) string {
	switch {
	case p.forRecords:
		return "It may be waiting for as many records as its other commits take"
	case p.watch:
		return "No clock proves how long that has been due"
	}
	return fmt.Sprintf("A healthy one might take %s once a commit is due, which is until %s",
		words.Roughly(p.allowed), f.timeOfDay(p.decidedAt()))
}
