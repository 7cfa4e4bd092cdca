package diagnose

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
)

// partitionState is what the samples show of one partition of a group.
type partitionState struct {
	// Partition is as last seen.
	group.Partition
	// err says why it could not be checked. If it is nil, Log is set.
	err error
	// readsUncommitted is set if the group is known not to wait for open transactions.
	readsUncommitted bool

	moved bool
	// steadyOwner is the id of the member that owned it in every sample that shows owners, if most do.
	steadyOwner string
	neverOwned  bool

	// These say that the commit lies outside the log. With deletedMarker, only by one offset that held no record.
	belowStart, deletedMarker, beyondEnd bool
	// backlog is set if the commit stood still with a record to read all along.
	backlog bool
	// stillFor is for how long the samples show that, under one owner and without a rebalance.
	stillFor time.Duration
	// These say why lag on a commit that stood still is no backlog.
	onlyMarkers, maybeMarker, behindTransaction bool
}

func partitionStates(f *facts) (states []partitionState) {
	uncommitted := readsUncommitted(f.recent)
	for _, last := range f.group.Partitions {
		if NeverRead(f.group, last) {
			continue
		}
		p := newPartitionState(last, f.recent, uncommitted)
		// Before the window is full, the log is read only where a commit is late.
		if !f.windowFull && last.Unread == nil && last.Err() == nil {
			p.err = nil
			p.backlog = false
			p.maybeMarker = false
		}
		p.stillFor = standstillIn(f.all, p, f.window)
		states = append(states, p)
	}
	return states
}

var errNoLogs = errors.New("the snapshots were not read at DetailLogs")

func newPartitionState(last group.Partition, samples []sample, uncommitted bool) partitionState {
	// A partition that a sample does not list had no owner and no commit then.
	series := each.Map(samples, func(s sample) group.Partition { return s.PartitionOrBlank(last.TopicPartition) })
	p := partitionState{
		Partition:        last,
		err:              cmp.Or(last.Err(), series[0].Err()),
		readsUncommitted: uncommitted,
		moved:            commitMoved(series),
	}
	p.steadyOwner, p.neverOwned = steadyOwnerOf(series, samples)
	if p.err == nil && (last.Log == nil || !last.Log.Stable.Valid) {
		p.err = errNoLogs
	}
	if p.err != nil {
		return p
	}
	p.setOutOfRange(series)
	if !p.moved && series[0].Log != nil {
		p.setBacklog(series)
	}
	return p
}

// commitMoved does not count a commit that ran ahead and fell back.
func commitMoved(series []group.Partition) bool {
	first, last := series[0].Commit, series[len(series)-1].Commit
	for i := 1; i < len(series); i++ {
		overshot := first.Valid && last.Valid && first.At == last.At && series[i].Commit.At >= last.At
		if group.Moved(series[i-1].Commit, series[i].Commit) && !overshot {
			return true
		}
	}
	// A sample in between may have failed to read the commit.
	return group.Moved(first, last)
}

func steadyOwnerOf(series []group.Partition, samples []sample) (id string, neverOwned bool) {
	var owners []string
	for i, p := range series {
		if !samples[i].StoppedToRebalance() {
			owners = append(owners, ownerID(p))
		}
	}
	if mostlySeen := 2*len(owners) > len(samples); !mostlySeen || len(slices.Compact(owners)) != 1 {
		return "", false
	}
	if samples[len(samples)-1].Member(owners[0]) != nil {
		id = owners[0]
	}
	return id, owners[0] == ""
}

func ownerID(p group.Partition) string {
	if p.Owner == nil {
		return ""
	}
	return p.Owner.ID
}

// readsUncommitted reports whether a commit moved past an open transaction. One
// that merely stands there proves nothing: a reset may have put it there.
func readsUncommitted(samples []sample) bool {
	for i, s := range samples[1:] {
		for _, p := range s.Partitions {
			pastStable := p.Log != nil && p.Log.Stable.Valid && p.Commit.At > p.Log.Stable.At
			if pastStable && group.Moved(samples[i].Commit(p.TopicPartition), p.Commit) {
				return true
			}
		}
	}
	return false
}

func (p *partitionState) setOutOfRange(series []group.Partition) {
	// It must be so twice in a row, since the commit is read a moment before the log.
	lastTwo := series[len(series)-2:]
	below := each.All(lastTwo, func(then group.Partition) bool {
		return then.Log != nil && then.Commit.Valid && then.Commit.At < then.Log.Start.At
	})
	expired, _ := p.Expired()
	p.deletedMarker = below && expired == 0
	// Without the broker's lag, the deleted records of a share group may all have been finished.
	p.belowStart = below && expired > 0 && (p.Share == nil || p.Share.LagKnown)
	p.beyondEnd = each.All(lastTwo, func(then group.Partition) bool {
		lag, _ := then.Lag()
		return lag < 0
	})
}

// setBacklog decides whether a commit that stood still had a reason to move.
func (p *partitionState) setBacklog(series []group.Partition) {
	atFirst, now := p.readableEnd(series[0].Log), p.readableEnd(p.Log)
	// A single new offset can be a marker; more are a producer at work.
	grewSinceFirst := func(then group.Partition) bool { return then.Log != nil && p.readableEnd(then.Log) > atFirst+1 }
	if !p.Commit.Valid {
		// An owner may have begun at the log's end, so only what came since counts.
		if early := series[earlySample(len(series))]; len(series) > 2 && grewSinceFirst(early) {
			p.backlog = p.mayHoldRecordBelow(p.readableEnd(early.Log))
		} else if p.neverOwned && atFirst > p.Log.Start.At {
			p.backlog = p.mayHoldRecordBelow(atFirst)
		}
		return
	}
	const unclear = "cannot tell records from transaction markers: "
	position := max(p.Commit.At, p.Log.Start.At)
	behindTransaction := now < p.Log.End.At && position < p.Log.End.At
	switch waiting := atFirst - position; {
	case p.holdsRecordBelow(now):
		p.backlog = p.holdsRecordBelow(atFirst)
	case position >= now:
		p.behindTransaction = behindTransaction
	case p.Unread != nil && p.Unread.Offset.Err == nil:
		p.behindTransaction = behindTransaction
		p.onlyMarkers = !behindTransaction
	case waiting <= 0:
	case waiting > 1 && grewSinceFirst(p.Partition):
		p.backlog = true
	case waiting == 1:
		p.maybeMarker = true
	case p.Unread != nil:
		p.err = failure.Reword(unclear+p.Unread.Offset.Err.Error(), p.Unread.Offset.Err)
	default:
		p.err = errors.New(unclear + "the log was not read")
	}
}

// standstillIn goes back through the samples for as long as the same owner had the same record waiting.
// A rebalance that is still under way takes nothing from what was seen before it.
func standstillIn(samples []sample, p partitionState, window time.Duration) (still time.Duration) {
	if !p.backlog {
		return 0
	}
	for len(samples) > 1 && samples[len(samples)-1].StoppedToRebalance() {
		samples = samples[:len(samples)-1]
	}
	end := samples[len(samples)-1]
	owner := ownerID(end.PartitionOrBlank(p.TopicPartition))
	for _, s := range slices.Backward(samples) {
		then := s.Partition(p.TopicPartition)
		if then == nil || s.StoppedToRebalance() || ownerID(*then) != owner || group.Moved(then.Commit, p.Commit) {
			break
		}
		// Within the window, setBacklog has found the record waiting.
		if end.at.Sub(s.at) <= window || p.hadRecordWaiting(then) {
			still = end.at.Sub(s.at)
		}
	}
	return still
}

func (p partitionState) hadRecordWaiting(then *group.Partition) bool {
	if then.Log == nil {
		return false
	}
	end := p.readableEnd(then.Log)
	return p.holdsRecordBelow(end) || p.mayHoldRecordBelow(end) && end > then.Commit.At+1
}

func (p partitionState) holdsRecords() bool { return p.err == nil && p.Log.Stable.At > p.Log.Start.At }

// readableEnd returns where the part of a log ends that the group's consumers get to see.
func (p partitionState) readableEnd(log *group.Log) int64 {
	if p.readsUncommitted {
		return log.End.At
	}
	return log.Stable.At
}

// holdsRecordBelow is true if reading the log found an unread record there.
func (p partitionState) holdsRecordBelow(offset int64) bool {
	return p.Unread != nil && p.Unread.Offset.Valid && p.Unread.Offset.At < offset
}

// mayHoldRecordBelow is false if reading the log showed nothing but markers and aborted records there.
func (p partitionState) mayHoldRecordBelow(offset int64) bool {
	return p.Unread == nil || p.Unread.Offset.Err != nil || p.holdsRecordBelow(offset)
}

// writtenAt returns the timestamp of the oldest unread record.
func (p partitionState) writtenAt() (at time.Time, known bool) {
	if p.Unread == nil || !p.Unread.Offset.Valid {
		return time.Time{}, false
	}
	return p.Unread.Time, true
}

// mayHaveWorkBefore is false if the partition has no record waiting, or only ones that were written after a time.
func (p partitionState) mayHaveWorkBefore(limit time.Time) bool {
	if written, known := p.writtenAt(); known {
		return written.Before(limit)
	}
	lag, known := p.Lag()
	return p.err != nil || (lag > 0 || !known && p.holdsRecords()) && p.mayHoldRecordBelow(p.Log.End.At)
}

func partitionsOf(states []partitionState) []group.Partition {
	return each.Map(states, func(p partitionState) group.Partition { return p.Partition })
}

func topicPartitionsOf(states []partitionState) []group.TopicPartition {
	return each.Map(states, func(p partitionState) group.TopicPartition { return p.TopicPartition })
}
