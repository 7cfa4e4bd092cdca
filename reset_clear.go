package kgroups

import (
	"context"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// A partition that is to have no commit first gets -1, which is also what Kafka tells a consumer that has none.
// Unlike a deletion, that goes with the other commits in one request, needs only READ, and works in a held group.
const noOffset = -1

func (p *PartitionReset) clears() bool { return p.New == Offset{} }

// expected returns what reading the partition shows once its new commit is written.
func (t *resetTask) expected(p *PartitionReset) Offset {
	if p.clears() && !t.Traits.SharedPartitions {
		return Offset{At: noOffset}
	}
	return p.New
}

// deleteCleared deletes the commits of -1 that stand for none, and then a group that an undo has left without any.
// Where Kafka refuses that, as in a running group, the result shows the -1.
func (t *resetTask) deleteCleared(ctx context.Context) {
	cleared := slices.DeleteFunc(t.result.with(OutcomeDone), func(p *PartitionReset) bool { return !p.clears() })
	if len(cleared) == 0 {
		return
	}
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	var left kind.Commits
	err := t.router.AtCoordinator(ctx, t.Group, func(ctx context.Context, node int32) error {
		read, result := readCommits(t.Offsets(), t.Group)
		t.router.Send(ctx, node, read)
		left = result()
		if left.Err != nil || len(t.removed) > 0 {
			return left.Err
		}
		t.router.Send(ctx, node, t.deletion(cleared, left), read)
		left = result()
		return left.Err
	})
	for _, p := range cleared {
		if err != nil || left.Of(p.TopicPartition).HasCommit() {
			p.New = t.expected(p)
		}
	}
}

// deletion leaves alone whatever a client has committed since.
func (t *resetTask) deletion(cleared []*PartitionReset, now kind.Commits) wire.Call {
	cleared = slices.DeleteFunc(slices.Clone(cleared), func(p *PartitionReset) bool {
		return now.Of(p.TopicPartition).Commit != t.expected(p)
	})
	isCleared := func(c kind.Commit) bool {
		_, found := slices.BinarySearchFunc(cleared, c.TopicPartition, (*PartitionReset).Compare)
		return found
	}
	topicsInUse := map[string]bool{}
	for _, c := range now.Partitions {
		if !c.None && !isCleared(c) {
			topicsInUse[c.Topic] = true
		}
	}
	if len(topicsInUse) == 0 && t.deletesGroup {
		return kind.DeleteGroup(t.Group, &kind.Verdict{})
	}
	if t.Traits.SharedPartitions { // it deletes whole topics only
		cleared = slices.DeleteFunc(cleared, func(p *PartitionReset) bool { return topicsInUse[p.Topic] })
	}
	if len(cleared) == 0 {
		return wire.Call{}
	}
	partitions := each.Map(cleared, func(p *PartitionReset) kind.Commit {
		return kind.Commit{TopicPartition: p.TopicPartition}
	})
	return t.Offsets().DeleteOffsets(t.Group, partitions, make([]kind.Verdict, len(partitions)), new(error))
}
