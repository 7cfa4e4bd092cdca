package kgroups

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
)

// Recorder keeps an account of a change, from which Undo can take it back. A [*Change] is one that keeps it
// in memory. A dry run does not call it, nor does a call that has nothing to do. Calls never overlap.
type Recorder interface {
	// Begin gets the whole plan, sorted by group, before anything is changed. An error stops the change.
	Begin(clusterID string, plan iter.Seq[GroupChange]) error
	// Conclude gets each group of the plan once more, as soon as its outcome is known.
	Conclude(GroupChange)
}

// Change is the account of one call that changed groups.
type Change struct {
	// ClusterID is empty if the brokers give none.
	ClusterID string
	// Groups is sorted by name.
	Groups []GroupChange
}

// Begin implements Recorder.
func (c *Change) Begin(clusterID string, plan iter.Seq[GroupChange]) error {
	*c = Change{clusterID, slices.Collect(plan)}
	return nil
}

// Conclude implements Recorder.
func (c *Change) Conclude(g GroupChange) {
	if planned := c.group(g.Group); planned != nil {
		*planned = g
	}
}

func (c *Change) group(name string) *GroupChange {
	i, found := sort.Find(len(c.Groups), func(i int) int { return cmp.Compare(name, c.Groups[i].Group) })
	if !found {
		return nil
	}
	return &c.Groups[i]
}

// GroupChange is what a change did to one group. An item that is still OutcomePlanned may or may not have happened.
type GroupChange struct {
	Group string
	// Type is empty for a consumer group that did not exist, and for a group that could not be described.
	Type GroupType
	// Created is set if the group did not exist before.
	Created bool
	// Deletion is the outcome of deleting the group. It is empty for any other change.
	Deletion Outcome
	// Partitions is sorted.
	Partitions []PartitionChange
	Removed    []MemberResult
	// Ended is when the outcome was known, and zero in a plan.
	Ended time.Time
}

// PartitionChange is what a change did to one commit.
type PartitionChange struct {
	TopicPartition
	// TopicID is zero if the brokers gave none, as before Kafka 2.8.
	TopicID       [16]byte
	Before, After StoredCommit
	// Expired is set if Before already lay below the log's start.
	Expired bool
	Outcome Outcome
}

// StoredCommit is all that Kafka keeps of a commit. The zero value is no commit.
type StoredCommit struct {
	Exists bool
	// LeaderEpoch is -1 if the commit has none.
	LeaderEpoch int32
	// Offset may be negative.
	Offset   int64
	Metadata string
}

func storedCommit(at Offset, leaderEpoch int32, metadata string) StoredCommit {
	if !at.Valid && !at.Negative() {
		return StoredCommit{}
	}
	return StoredCommit{true, leaderEpoch, at.At, metadata}
}

func storedCommitOf(p Partition) StoredCommit {
	return storedCommit(p.Commit, p.LeaderEpoch, p.Metadata)
}

func (c StoredCommit) offset() Offset { return Offset{At: c.Offset, Valid: c.Exists && c.Offset >= 0} }

// startsAfter reports whether the record at an offset is known to be deleted. l may be nil.
func startsAfter(l *Log, o Offset) bool {
	return l != nil && o.Valid && l.Start.Valid && o.At < l.Start.At
}

// deletionOf returns the account of deleting a commit.
func deletionOf(p Partition, outcome Outcome) PartitionChange {
	return PartitionChange{TopicPartition: p.TopicPartition, Before: storedCommitOf(p),
		Expired: startsAfter(p.Log, p.Commit), Outcome: outcome}
}

// withTopicIDs fills in the ids of the topics that r has looked up.
func (c GroupChange) withTopicIDs(r *wire.Router) GroupChange {
	for i := range c.Partitions {
		if p := &c.Partitions[i]; i > 0 && p.Topic == c.Partitions[i-1].Topic {
			p.TopicID = c.Partitions[i-1].TopicID
		} else {
			p.TopicID = r.KnownTopic(p.Topic).ID
		}
	}
	return c
}
