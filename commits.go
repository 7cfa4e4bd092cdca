package kgroups

import (
	"sort"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// commits is a group's committed offsets. Most are only compared, so they become the larger Partitions on demand.
type commits struct {
	sorted []kind.Commit
	err    error
}

func commitsOf(c kind.Commits) commits { return commits{c.Partitions, c.Err} }

func (c commits) find(tp wire.TopicPartition) kind.Commit {
	i, found := sort.Find(len(c.sorted), func(i int) int { return tp.Compare(c.sorted[i].TopicPartition) })
	if !found {
		return kind.Commit{TopicPartition: tp, LeaderEpoch: -1, None: true}
	}
	return c.sorted[i]
}

func (c commits) of(tp TopicPartition) Partition { return partitionOf(new(c.find(tp.twin()))) }

func (c commits) partitions() []Partition {
	if c.sorted == nil {
		return nil
	}
	partitions := make([]Partition, 0, len(c.sorted))
	for i := range c.sorted {
		partitions = append(partitions, partitionOf(&c.sorted[i]))
	}
	return partitions
}

// moved reports whether two readings of a commit are known to differ.
func moved(before, after Offset) bool {
	return before.Err == nil && after.Err == nil && before != after
}
