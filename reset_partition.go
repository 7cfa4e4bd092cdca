package kgroups

import (
	"cmp"

	"github.com/kgroups/kgroups/group"
)

// PartitionReset is the result of resetting one partition.
type PartitionReset struct {
	TopicPartition
	// Old is the commit that was replaced, or would be.
	Old Offset
	// New is not Valid if no target could be worked out, or if the partition is left with a negative commit or none.
	New Offset
	// Moves is how many offsets the group skips, or replays if it is negative. Deleted records
	// do not count. It is zero unless both commits stand for a position.
	Moves int64
	// Requested differs from New if Adjustment says that it was out of range.
	Requested  int64
	Adjustment Adjustment
	Outcome    Outcome
	Err        error
	// Source is set for a FromGroup target, where the source has a position.
	Source *ResetSourcePartition
	// OtherLog is set if an offset that the target brings cannot have come from this log: it has another topic id or
	// cluster, or lies beyond the end, or past records that are all later than ResetOptions.SavedAt
	// or the target's time.
	OtherLog bool

	topicRecreated bool
	// unsure is set once a commit may have taken effect.
	unsure   bool
	oldEpoch int32
	log      *targetLog
	details  *commitDetails
}

// commitDetails is nil for the many partitions that have no metadata and are not restored, to save memory.
type commitDetails struct {
	oldMetadata, newMetadata string
	// restores is set if the new commit is to be as it once was, with newEpoch, whatever the old one has.
	restores bool
	newEpoch int32
}

func (p *PartitionReset) detail() commitDetails {
	if p.details == nil {
		return commitDetails{}
	}
	return *p.details
}

func (p *PartitionReset) setDetail(d commitDetails) {
	p.details = nil
	if d != (commitDetails{}) {
		p.details = new(d)
	}
}

func (p *PartitionReset) oldCommit() StoredCommit {
	return storedCommit(p.Old, p.oldEpoch, p.detail().oldMetadata)
}

// newCommit keeps the leader epoch and metadata of an offset that does not move, unless the target brings others.
func (p *PartitionReset) newCommit() StoredCommit {
	switch d := p.detail(); {
	case d.restores:
		return storedCommit(p.New, d.newEpoch, d.newMetadata)
	case p.New == p.Old:
		return storedCommit(p.New, p.oldEpoch, cmp.Or(d.newMetadata, d.oldMetadata))
	default:
		return storedCommit(p.New, -1, d.newMetadata)
	}
}

// setOld takes in a commit that was read after the log.
func (p *PartitionReset) setOld(old Partition) {
	if group.Moved(p.Old, old.Commit) {
		p.log = new(*p.log)
		p.log.End.At = max(p.log.End.At, old.Commit.At) // the log has grown as far as a member has read it
	}
	d := p.detail()
	p.Old, p.oldEpoch, d.oldMetadata = old.Commit, old.LeaderEpoch, old.Metadata
	p.setDetail(d)
	p.measure()
}

// measure sets Moves. kafkajs commits -2 for the log's start.
func (p *PartitionReset) measure() {
	const logStart = -2
	isPosition := func(o Offset) bool { return o.Valid || o.At == logStart }
	within := func(o Offset) int64 { return max(p.log.Start.At, min(o.At, p.log.End.At)) }
	p.Moves = 0
	if isPosition(p.Old) && isPosition(p.New) {
		p.Moves = within(p.New) - within(p.Old)
	}
}

// Adjustment says why a partition's new offset is not simply the one asked for.
type Adjustment string

// The adjustments of a target. The empty one is none.
const (
	AdjustedToStart Adjustment = "below-start"
	AdjustedToEnd   Adjustment = "beyond-end"
	// AdjustedNoRecord is the log's end, since no record is as late as the time.
	AdjustedNoRecord Adjustment = "no-record"
	// AdjustedNoCommit is the log's end, since ToCurrent found no commit.
	AdjustedNoCommit Adjustment = "no-commit"
)
