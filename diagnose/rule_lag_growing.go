package diagnose

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// LagGrowing is lag that grew throughout although commits move.
const LagGrowing FindingKind = "lag-growing"

// findGrowingLag compares the lowest lag of each third of the window, since lag
// rises and falls between the commits of a healthy consumer too.
func findGrowingLag(f *facts) (r result) {
	moving := f.partitionsWhere(func(p partitionState) bool { return p.moved })
	third := len(f.recent) / 3
	if f.judgedAsShareGroup() || !f.windowFull || len(moving) == 0 || third == 0 {
		return r
	}
	lags := each.Map(f.recent, func(s sample) int64 {
		return totalLag(each.Map(moving, func(p group.Partition) group.Partition {
			return s.PartitionOrBlank(p.TopicPartition)
		}))
	})
	early, middle, late := lags[:third], lags[third:len(lags)-third], lags[len(lags)-third:]
	lowestRose := slices.Min(early) < slices.Min(middle) && slices.Min(middle) < slices.Min(late)
	if lowestRose && slices.Max(early) < slices.Min(late) {
		r.report(Finding{
			Partitions: moving,
			Evidence: fmt.Sprintf("commits move, but lag grew from %d to %d in %s",
				lags[0], lags[len(lags)-1], words.Roughly(f.span())),
		})
	}
	return r
}
