package kgroups

import (
	"context"

	"github.com/kgroups/kgroups/internal/each"
)

// Commit is one committed offset.
type Commit struct {
	TopicPartition
	Offset int64
	// Metadata is what the consumer stored with the offset. ToOffsets restores it.
	Metadata string
}

// GroupOffsets is the committed offsets of one group.
type GroupOffsets struct {
	Group string
	// Type is that of the group. ToOffsets ignores it. A share group's commits are its start offsets.
	Type GroupType
	// Commits is sorted.
	Commits []Commit
	// TopicIDs holds the ids that are known of the topics. With them, ToOffsets notices one that was created again.
	TopicIDs map[string][16]byte
	// Negative holds the commits that are negative numbers. They are no positions,
	// and ToOffsets ignores them.
	Negative []Commit
	// Err says why some or all of the commits are missing.
	Err error
}

// ExportOffsets returns the committed offsets of groups, running or stopped.
// ResetOffsets with ToOffsets restores them.
func (c *Client) ExportOffsets(ctx context.Context, groups GroupSelection) ([]GroupOffsets, error) {
	s, err := c.Describe(ctx, groups, DescribeOptions{Detail: DetailCommits})
	return each.Map(s.Groups, func(g Group) GroupOffsets {
		offsets := GroupOffsets{Group: g.Name, Type: g.Type, Err: g.Err}
		for _, p := range g.Partitions {
			if p.Commit.Valid {
				offsets.Commits = append(offsets.Commits, commitOf(p))
			} else if p.Commit.Negative() {
				offsets.Negative = append(offsets.Negative, commitOf(p))
			} else if offsets.Err == nil {
				offsets.Err = p.Commit.Err
			}
		}
		return offsets
	}), err
}

func commitOf(p Partition) Commit { return Commit{p.TopicPartition, p.Commit.At, p.Metadata} }
