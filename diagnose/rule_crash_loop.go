package diagnose

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// CrashLoop is a process that keeps joining and going again.
const CrashLoop FindingKind = "crash-loop"

func findCrashLoops(f *facts) (r result) {
	for _, loop := range f.crashLoops {
		m := loop.member
		lifeBeforeLast := loop.lives[len(loop.lives)-2]
		standing := f.partitionsWhere(func(p partitionState) bool {
			return p.backlog && !f.past.movesOn(p.TopicPartition, time.Time{}).last().at.After(lifeBeforeLast.Joined)
		})
		evidence := fmt.Sprintf("%s (host %s) has gone %d times in %s, each time soon after it had come back",
			cmp.Or(m.InstanceID, "client '"+m.ClientID+"'"), m.Host, len(loop.lives), words.Roughly(loop.span))
		if len(standing) > 0 {
			evidence += fmt.Sprintf("; %s stood still meanwhile, so a record there may bring it down",
				namesOf(standing))
		}
		r.report(Finding{Members: []group.Member{m}, Partitions: standing, Evidence: evidence})
	}
	return r
}
