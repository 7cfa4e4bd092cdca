package diagnose

import (
	"fmt"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// PartitionStuck is one partition standing still on a member that has time for it, and goes on committing.
const PartitionStuck FindingKind = "partition-stuck"

func findStuckPartitions(f *facts) (r result) {
	for _, o := range f.ownersThatAre(committing) {
		for _, s := range o.standstills {
			partitions := []group.Partition{s.partition}
			switch s.cause {
			case stuckAlone:
				r.report(Finding{
					Members:    []group.Member{o.Member},
					Partitions: partitions,
					Evidence: fmt.Sprintf("%s stood still for %s with %s while its owner %s had time for it "+
						"and went on committing: likely a record that it cannot process",
						s.partition.Name(), words.Roughly(s.pause.certain), describeLag(partitions), o.Name()),
				})
			case causeUnknown:
				r.doubt(doubt{
					member:       o.Member,
					partitions:   partitions,
					decidedAfter: stuckDecidedAfter(s.pause.allowed),
					evidence: fmt.Sprintf("%s has stood still for %s while its owner %s goes on committing",
						s.partition.Name(), words.Roughly(s.pause.likely), o.Name()),
				})
			}
		}
		for _, p := range o.partitions {
			if offset, found := mayFallBackTo(f, o, p); found {
				r.doubt(doubt{
					member:       o.Member,
					partitions:   []group.Partition{p.Partition},
					decidedAfter: f.window,
					evidence: fmt.Sprintf(
						"the commit on %s has run ahead and fallen back to offset %d, as when a record there fails",
						p.Name(), offset),
				})
			}
		}
	}
	return r
}

// mayFallBackTo finds an offset that the commit has fallen back to before, and now only seems to have moved on from.
func mayFallBackTo(f *facts, o *owner, p partitionState) (offset int64, found bool) {
	series := f.past.CommitsOn(p.TopicPartition)
	level := withoutOvershoots(series)
	lastOvershoot := len(series) - 1
	for lastOvershoot >= 0 && series[lastOvershoot].Offset == level[lastOvershoot].Offset {
		lastOvershoot--
	}
	if lastOvershoot < 0 || !series[lastOvershoot].Time.After(o.membership.Changed) {
		return 0, false
	}
	offset = level[lastOvershoot].Offset
	later := filter(level[lastOvershoot:], func(c group.TimedCommit) bool { return c.Offset != offset })
	justRanAhead := len(later) == 1 && f.past.Now.Sub(later[0].Time) < overdue(o.expectedGap)
	return offset, justRanAhead || len(later) == 0 && !p.backlog
}
