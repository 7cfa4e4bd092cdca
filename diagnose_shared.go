package kgroups

import (
	"fmt"
	"slices"
)

// judgeShared is for a share group. The others take over a dead member's records by themselves, so no member is blamed.
func (j *judge) judgeShared(tracks []track) {
	// A start offset trails the work, so progress shows as lag that falls, or grows more slowly than the log.
	progressed := func(t track) bool {
		first := j.all[0].partition(t.TopicPartition)
		if t.err != nil || first == nil || first.Log == nil || first.Share == nil {
			return false
		}
		const inFlight = 2 // the lag is read a moment before the log's end
		grown := t.Log.End.At - first.Log.End.At
		return t.moved || t.Share.Lag < first.Share.Lag || t.Share.Lag-first.Share.Lag < grown/2-inFlight
	}
	waiting := func(t track) bool { return t.backlog && (t.Share.Lag > 0 || !t.Share.LagKnown) && !progressed(t) }

	unowned := pick(tracks, func(t track) bool { return waiting(t) && len(t.Share.Owners) == 0 })
	j.reportIfAny(FindingUnownedBacklog, unowned, fmt.Sprintf("no member reads a backlog (%s)", describeLag(unowned)))

	stalled := pick(tracks, func(t track) bool { return waiting(t) && len(t.Share.Owners) > 0 && t.Share.LagKnown })
	evidence := fmt.Sprintf("a backlog waits (%s), and no record was finished in %s", describeLag(stalled), roughly(j.observed()))
	switch {
	case len(stalled) == 0 || slices.ContainsFunc(tracks, progressed):
	case j.Chosen || j.observed() >= unknownPatience:
		j.reportIfAny(FindingGroupStalled, stalled, evidence)
	default:
		j.doubt(Member{}, stalled, unknownPatience, evidence)
	}
}
