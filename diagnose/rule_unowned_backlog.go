package diagnose

import (
	"fmt"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// UnownedBacklog is a backlog on partitions that no member owns.
const UnownedBacklog FindingKind = "unowned-backlog"

// findUnownedBacklog may go by this machine's clock, since it names no member.
func findUnownedBacklog(f *facts) (r result) {
	if f.judgedAsShareGroup() {
		unread := f.sharedWith(waitsForAnOwner)
		r.reportPartitions(unread, fmt.Sprintf("no member reads a backlog (%s)", describeLag(unread)))
		return r
	}
	unowned := filter(f.partitions, func(p partitionState) bool { return p.backlog && p.neverOwned })
	if !f.progressIsJudged() || len(unowned) == 0 {
		return r
	}
	quiet := f.observed()
	if f.past.logged {
		commits := f.past.rhythmOf(topicPartitionsOf(unowned), time.Time{})
		quiet = max(quiet, f.likelyNow().Sub(each.Latest(commits.last().at, f.past.lastChange(), f.past.From)))
		// Consumers that assign themselves partitions commit without being members.
		selfAssigned := commits.hasEnoughGaps() && len(f.past.Members) == 0
		if selfAssigned && quiet < allowance(commits.longestGap(), f.streams) {
			return r
		}
	}
	if !f.windowFull && quiet < f.window {
		return result{needsMoreSamples: true}
	}
	partitions := partitionsOf(unowned)
	r.reportPartitions(partitions, fmt.Sprintf("no member owns a backlog (%s), and nothing was committed in %s",
		describeLag(partitions), words.Roughly(quiet)))
	return r
}
