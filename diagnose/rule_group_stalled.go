package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// GroupStalled is a backlog in a group none of whose commits moved.
const GroupStalled FindingKind = "group-stalled"

func findGroupStalled(f *facts) (r result) {
	if f.judgedAsShareGroup() {
		return findShareGroupStalled(f)
	}
	var waiting []group.Partition
	var pauses []time.Duration
	for _, o := range f.ownersThatAre(stoppedWithAll) {
		waiting = append(waiting, partitionsOf(o.waiting)...)
		pauses = append(pauses, o.pause.certain)
	}
	for _, o := range f.ownersThatAre(committing) {
		for _, s := range o.standstills {
			if s.cause == nothingMoves {
				waiting = append(waiting, s.partition)
				pauses = append(pauses, s.pause.certain)
			}
		}
	}
	if len(pauses) == 0 {
		return r
	}
	shortest := words.Roughly(slices.Min(pauses))
	if len(waiting) == 0 {
		r.report(Finding{Evidence: "its members used to commit by the clock, and none has for " + shortest.String()})
		return r
	}
	slices.SortFunc(waiting, func(a, b group.Partition) int { return a.Compare(b.TopicPartition) })
	r.reportPartitions(waiting,
		fmt.Sprintf("a backlog waits (%s), and no commit of the group moved in %s", describeLag(waiting), shortest))
	return r
}

func findShareGroupStalled(f *facts) (r result) {
	var waited time.Duration
	idle := f.observed()
	for _, s := range f.shared {
		idle = min(idle, s.idle)
		if s.backlog == waitsForItsOwners {
			waited = max(waited, s.waited)
		}
	}
	waiting := f.sharedWith(waitsForItsOwners)
	if len(waiting) == 0 || idle < f.span() {
		return r
	}
	waited = min(waited, idle)
	evidence := fmt.Sprintf("a backlog waits (%s), and no record was finished in %s",
		describeLag(waiting), words.Roughly(waited))
	allowed := unknownIntervalWait
	if f.windowExplicit {
		allowed = f.window
	}
	if waited >= allowed {
		r.reportPartitions(waiting, evidence)
	} else {
		r.doubt(doubt{partitions: waiting, decidedAfter: unknownIntervalWait, evidence: evidence})
	}
	return r
}
