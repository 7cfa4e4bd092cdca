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
				offsets.Commits = append(offsets.Commits, p.asCommit())
			} else if p.Commit.negative() {
				offsets.Negative = append(offsets.Negative, p.asCommit())
			} else if offsets.Err == nil {
				offsets.Err = p.Commit.Err
			}
		}
		return offsets
	}), err
}

func (p Partition) asCommit() Commit { return Commit{p.TopicPartition, p.Commit.At, p.Metadata} }

// Backup is the offsets that an operation replaces or deletes.
type Backup struct {
	Groups []GroupOffsets
	// Uncommitted counts the partitions that get their first commit, which
	// restoring Groups does not take away.
	Uncommitted int
	// OutOfRange counts the commits that lie outside their log, mostly because
	// their records have expired. A reset cannot put them back.
	OutOfRange int
	// Negative counts the commits that are negative numbers. Groups leaves them out.
	Negative int
}

// BackupFunc saves a Backup. It is called before anything is changed, and an
// error from it stops the operation. If commits turn out to have moved since,
// it is called once more at the end, with the ones that were really replaced.
type BackupFunc func(Backup) error

// add takes the commits of a group's partitions, which partition gives by index with whether each counts.
func (b *Backup) add(group string, groupType GroupType, count int, partition func(int) (Partition, bool)) {
	offsets := GroupOffsets{Group: group, Type: groupType, Commits: make([]Commit, 0, count)}
	for i := range count {
		p, counts := partition(i)
		if !counts {
			continue
		}
		if p.Commit.negative() {
			b.Negative++
			continue
		}
		if !p.Commit.Valid {
			b.Uncommitted++
			continue
		}
		offsets.Commits = append(offsets.Commits, p.asCommit())
		if lag, _ := p.Lag(); lag < 0 || p.Log != nil && p.Commit.At < p.Log.Start.At {
			b.OutOfRange++
		}
	}
	if len(offsets.Commits) > 0 {
		b.Groups = append(b.Groups, offsets)
	}
}
