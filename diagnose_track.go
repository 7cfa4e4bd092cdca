package kgroups

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
)

// track is what the samples show of one partition of a group.
type track struct {
	// Partition is as last seen.
	Partition
	err error
	// uncommitted is set if the group is known not to wait for open transactions.
	uncommitted bool

	moved bool
	// owner is the member that owned it in every sample that shows owners, if most do.
	owner      string
	neverOwned bool

	belowStart, trimmedMarker, beyondEnd bool
	// backlog is set if the commit stood still with a record to read all along.
	backlog bool
	// still is for how long the samples show that, under one owner and without a rebalance.
	still time.Duration
	// These say why lag on a commit that stood still is no backlog.
	onlyMarkers, maybeMarker, behindTransaction bool
}

func (t track) holdsRecords() bool { return t.err == nil && t.Log.Stable.At > t.Log.Start.At }

var errNoLogs = errors.New("the snapshots were not read at DetailLogs")

func follow(last Partition, samples []*Group, uncommitted bool) track {
	t := track{Partition: last, uncommitted: uncommitted}
	// A partition that a sample does not list had no owner and no commit then.
	series := each.Map(samples, func(g *Group) Partition { return g.PartitionOrBlank(last.TopicPartition) })
	t.followOwners(series, samples)

	first := series[0]
	if t.err = cmp.Or(last.Err(), first.Err()); t.err == nil && (last.Log == nil || !last.Log.Stable.Valid) {
		t.err = errNoLogs
	}
	if t.err != nil {
		return t
	}
	// Twice in a row, since the commit is read a moment before the log.
	recent := series[len(series)-2:]
	t.belowStart = each.All(recent, func(p Partition) bool { return p.Log != nil && p.Commit.Valid && p.Commit.At < p.Log.Start.At })
	if expired, _ := last.Expired(); t.belowStart && expired == 0 {
		t.belowStart, t.trimmedMarker = false, true
	}
	// Without the broker's lag, the deleted records of a share group may all have been finished.
	t.belowStart = t.belowStart && (last.Share == nil || last.Share.LagKnown)
	t.beyondEnd = each.All(recent, func(p Partition) bool { lag, _ := p.Lag(); return lag < 0 })
	if !t.moved && first.Log != nil {
		t.weighBacklog(series)
	}
	return t
}

func (t *track) followOwners(series []Partition, samples []*Group) {
	var owners []string
	for i, p := range series {
		overshot := series[0].Commit.Valid && t.Commit.Valid && series[0].Commit.At == t.Commit.At && p.Commit.At >= t.Commit.At
		if i > 0 && group.Moved(series[i-1].Commit, p.Commit) && !overshot {
			t.moved = true
		}
		if !samples[i].StoppedToRebalance() {
			owners = append(owners, ownerID(p))
		}
	}
	// A sample in between may have failed to read the commit.
	t.moved = t.moved || group.Moved(series[0].Commit, t.Commit)
	if mostlySeen := 2*len(owners) > len(samples); mostlySeen && len(slices.Compact(owners)) == 1 {
		t.neverOwned = owners[0] == ""
		if samples[len(samples)-1].Member(owners[0]) != nil {
			t.owner = owners[0]
		}
	}
}

func ownerID(p Partition) string {
	if p.Owner == nil {
		return ""
	}
	return p.Owner.ID
}

// readsUncommitted reports whether a commit moved past an open transaction. One
// that merely stands there proves nothing: a reset may have put it there.
func readsUncommitted(samples []*Group) bool {
	for i, g := range samples[1:] {
		for _, p := range g.Partitions {
			if p.Log != nil && p.Log.Stable.Valid && p.Commit.At > p.Log.Stable.At && group.Moved(samples[i].Commit(p.TopicPartition), p.Commit) {
				return true
			}
		}
	}
	return false
}

// readable returns where the part of a log ends that the group's consumers get to see.
func (t *track) readable(log *Log) int64 {
	if t.uncommitted {
		return log.End.At
	}
	return log.Stable.At
}

// mayHoldRecordBelow is false if reading the log showed nothing but markers and aborted records there.
func (t *track) mayHoldRecordBelow(offset int64) bool {
	return t.Unread == nil || t.Unread.Offset.Err != nil || t.Unread.Offset.Valid && t.Unread.Offset.At < offset
}

// weighBacklog decides whether a commit that stood still had a reason to move.
func (t *track) weighBacklog(series []Partition) {
	atFirst, now := t.readable(series[0].Log), t.readable(t.Log)
	// A single new offset can be a marker; more are a producer at work.
	grewSinceFirst := func(p Partition) bool { return p.Log != nil && t.readable(p.Log) > atFirst+1 }
	if !t.Commit.Valid {
		// An owner may have begun at the log's end, so only what came since counts.
		if early := series[max(1, len(series)/4)]; len(series) > 2 && grewSinceFirst(early) {
			t.backlog = t.mayHoldRecordBelow(t.readable(early.Log))
		} else if t.neverOwned && atFirst > t.Log.Start.At {
			t.backlog = t.mayHoldRecordBelow(atFirst)
		}
		return
	}
	position := max(t.Commit.At, t.Log.Start.At)
	behindTransaction := now < t.Log.End.At && position < t.Log.End.At
	switch waiting := atFirst - position; {
	case t.Unread != nil && t.Unread.Offset.Valid && t.Unread.Offset.At < now:
		t.backlog = t.Unread.Offset.At < atFirst
	case position >= now:
		t.behindTransaction = behindTransaction
	case t.Unread != nil && t.Unread.Offset.Err == nil:
		t.behindTransaction, t.onlyMarkers = behindTransaction, !behindTransaction
	case waiting <= 0:
	case waiting > 1 && grewSinceFirst(t.Partition):
		t.backlog = true
	case waiting == 1:
		t.maybeMarker = true
	case t.Unread != nil:
		t.err = failure.Reword("cannot tell records from transaction markers: "+t.Unread.Offset.Err.Error(), t.Unread.Offset.Err)
	default:
		t.err = errors.New("cannot tell records from transaction markers: the log was not read")
	}
}

// measureStandstill goes back through the samples for as long as the same owner had the same record waiting.
// A rebalance that is still under way takes nothing from what was seen before it.
func (t *track) measureStandstill(samples []sample, window time.Duration) {
	for len(samples) > 1 && samples[len(samples)-1].StoppedToRebalance() {
		samples = samples[:len(samples)-1]
	}
	end := samples[len(samples)-1]
	owner := ownerID(end.PartitionOrBlank(t.TopicPartition))
	for _, s := range slices.Backward(samples) {
		p := s.Partition(t.TopicPartition)
		if !t.backlog || p == nil || s.StoppedToRebalance() || ownerID(*p) != owner || group.Moved(p.Commit, t.Commit) {
			return
		}
		// Within the window, weighBacklog has found the record waiting.
		waited := end.at.Sub(s.at) <= window || p.Log != nil && t.mayHoldRecordBelow(t.readable(p.Log)) && t.readable(p.Log) > p.Commit.At+1 ||
			p.Log != nil && t.Unread != nil && t.Unread.Offset.Valid && t.Unread.Offset.At < t.readable(p.Log)
		if waited {
			t.still = end.at.Sub(s.at)
		}
	}
}

// writtenAt returns the timestamp of the oldest unread record.
func (t track) writtenAt() (at time.Time, known bool) {
	if t.Unread == nil || !t.Unread.Offset.Valid {
		return at, false
	}
	return t.Unread.Time, true
}

// mayHaveWorkBefore is false if the partition has no record waiting, or only ones that were written after a time.
func (t track) mayHaveWorkBefore(limit time.Time) bool {
	if written, known := t.writtenAt(); known {
		return written.Before(limit)
	}
	lag, known := t.Lag()
	return t.err != nil || (lag > 0 || !known && t.holdsRecords()) && t.mayHoldRecordBelow(t.Log.End.At)
}
