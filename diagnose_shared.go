package kgroups

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/words"
)

// judgeShared is for a share group. The others take over a dead member's records by themselves, so no member is blamed.
func (j *judge) judgeShared(tracks []track) {
	var unowned, stalled, behindTransaction []Partition
	var waited time.Duration
	idle, window := j.observed(), j.lastAt().Sub(j.recent[0].at)
	for _, t := range tracks {
		if t.err != nil {
			continue
		}
		s := j.shareStandstill(t)
		idle = min(idle, s.idle)
		switch owned := len(t.Share.Owners) > 0; {
		case t.onlyMarkers || t.maybeMarker:
		case !owned && (s.waited >= window || !t.Share.LagKnown && t.backlog):
			unowned = append(unowned, t.Partition)
		case owned && s.waited > window/2:
			stalled, waited = append(stalled, t.Partition), max(waited, s.waited)
		case s.idle >= window && t.Share.Lag > 0 && t.FinishedTo() >= t.Log.Stable.At && t.Log.Stable.At < t.Log.End.At:
			behindTransaction = append(behindTransaction, t.Partition)
		}
	}
	j.reportIfAny(FindingUnownedBacklog, unowned, fmt.Sprintf("no member reads a backlog (%s)", describeLag(unowned)))
	j.reportIfAny(FindingOpenTransaction, behindTransaction,
		"the lag lies behind an open transaction, which holds up a read_committed share group and no other")

	waited = min(waited, idle)
	evidence := fmt.Sprintf("a backlog waits (%s), and no record was finished in %s", describeLag(stalled), words.Roughly(waited))
	switch {
	case len(stalled) == 0 || idle < window:
	case j.Chosen && waited >= j.Window || waited >= unknownPatience && !j.Chosen:
		j.reportIfAny(FindingGroupStalled, stalled, evidence)
	default:
		j.doubt(Member{}, stalled, unknownPatience, evidence)
	}
}

// shareStandstill is for how long, up to the last sample, nothing was finished on a partition, and for how much of that a record waited.
type shareStandstill struct{ idle, waited time.Duration }

// shareStandstill cannot go by the start offset alone. That trails the work, and also moves when a stuck member's locks expire.
func (j *judge) shareStandstill(t track) (s shareStandstill) {
	began, grown := firstReading(j.all, t), t.Log.End.At-firstReading(j.recent, t).Log.End.At
	lowest, oldestStart := t.FinishedTo(), t.Commit
	// A group that begins at the log's end skips what came before its first fetch, and stores no start offset for that.
	waiting := t.Commit.Valid || grown > 0
	for _, then := range slices.Backward(j.all) {
		p := then.Partition(t.TopicPartition)
		if !isShareReading(p) {
			continue
		}
		if p.Commit.Valid {
			lowest, oldestStart = min(lowest, p.FinishedTo()), p.Commit
		} else if oldestStart.Valid {
			lowest = min(lowest, oldestStart.At) // the first start offset that Kafka stores is where the group began
		}
		if t.finishedSince(p, lowest, grown) {
			break
		}
		s.idle = j.lastAt().Sub(then.at)
		if waiting = waiting && hasSharedBacklog(*p, began); waiting {
			s.waited = s.idle
		}
	}
	return s
}

func isShareReading(p *Partition) bool {
	return p != nil && p.Share != nil && p.Log != nil && p.Err() == nil
}

func firstReading(samples []sample, t track) *Partition {
	for _, s := range samples {
		if p := s.Partition(t.TopicPartition); isShareReading(p) {
			return p
		}
	}
	return &t.Partition
}

// finishedSince compares with an earlier reading. lowest is the least finishedTo since then, and grown what the log gained in the window.
func (t track) finishedSince(then *Partition, lowest, grown int64) bool {
	if !t.Commit.Valid {
		return false
	}
	// The lag is read a moment before the log's end, so what was written in between passes for finished.
	blur := grown / 50
	if t.Commit == then.Commit {
		blur += min(grown, 2)
	}
	return t.Commit.At > lowest || t.Share.Lag < then.Share.Lag || t.FinishedTo()-lowest > blur
}

// hasSharedBacklog counts no record behind an open transaction.
func hasSharedBacklog(p Partition, began *Partition) bool {
	if !p.Commit.Valid {
		// The group may have begun at the log's end, so only what came since counts. A single offset can be a marker.
		return p.Log.Stable.At > began.Log.Stable.At+1
	}
	return p.Share.Lag > 0 && max(p.FinishedTo(), p.Log.Start.At) < p.Log.Stable.At
}
