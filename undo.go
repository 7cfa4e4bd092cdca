package kgroups

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
)

// UndoOptions shape an undo. Each field is as in ResetOptions.
type UndoOptions struct {
	// Wait, if positive, is how long to wait for running groups to stop. Without it they are taken over, as by Force.
	Wait   time.Duration
	Grace  time.Duration
	Accept []HazardKind
	Record Recorder
	Backup BackupFunc
	DryRun bool
}

// undoAtOnce is for how long after a forced change the group's further work is no reason to refuse its undo.
const undoAtOnce = 30 * time.Second

// Undo puts back the commits that a Change replaced or deleted, with their leader epochs and metadata, and takes
// away those that it added. It brings back a deleted group, and deletes one that the change created. A KIP-848
// or streams group comes back as a classic one, which its application takes over with the offsets.
//
// An old commit whose records have been deleted since becomes the log's start.
//
// It is a reset of the partitions that differ from what they were, so a group that needs none is left alone.
// Removed members cannot be brought back: a Change without offsets fails with ErrNoOffsets.
func (c *Client) Undo(ctx context.Context, change Change, opts UndoOptions) ([]GroupReset, error) {
	change.Groups = slices.DeleteFunc(slices.Clone(change.Groups), func(g GroupChange) bool {
		return !slices.ContainsFunc(g.Partitions, PartitionChange.mayHaveHappened)
	})
	if len(change.Groups) == 0 {
		return nil, fmt.Errorf("%w: the change touched none, so there is nothing to undo", ErrNoOffsets)
	}
	if err := change.validate(); err != nil {
		return nil, err
	}
	names := each.Map(change.Groups, func(g GroupChange) string { return g.Group })
	groups := GroupSelection{names: names, unnamed: names[0] == "", kinds: group.Kinds()}
	return c.ResetOffsets(ctx, groups, ResetOptions{To: Target{kind: toBefore, undone: &change},
		Force: opts.Wait <= 0, Wait: opts.Wait, Grace: opts.Grace,
		Accept: opts.Accept, Record: opts.Record, Backup: opts.Backup, DryRun: opts.DryRun})
}

func (c *Change) validate() error {
	for i, g := range c.Groups {
		inOrder := i == 0 || c.Groups[i-1].Group < g.Group
		for j := 1; j < len(g.Partitions); j++ {
			inOrder = inOrder && g.Partitions[j-1].Compare(g.Partitions[j].TopicPartition) < 0
		}
		if !inOrder {
			return invalid("the Change is not sorted, or names something twice, at group '%s'", g.Group)
		}
	}
	return nil
}

// lacksTopicIDs is true on old brokers, where only the records' times can show that a topic was created again.
func (c *Change) lacksTopicIDs() bool { return c.Groups[0].Partitions[0].TopicID == [16]byte{} }

func (p PartitionChange) mayHaveHappened() bool { return p.Outcome != OutcomeFailed }

// stillStands reports whether the group's commits are those that the change left.
func (c GroupChange) stillStands(g *Group) bool {
	return len(c.Partitions) > 0 && each.All(c.Partitions, func(p PartitionChange) bool {
		return !p.mayHaveHappened() || storedCommitOf(g.PartitionOrBlank(p.TopicPartition)) == p.After
	})
}

// kinds returns what the group may be of by now. Kafka converts between the kinds that keep their offsets alike.
func (c GroupChange) kinds() []GroupKind {
	offsets := kind.Of(c.Type).Offsets()
	return slices.DeleteFunc(group.Kinds(), func(k GroupKind) bool {
		return kind.Of(k.Type()).Offsets() != offsets
	})
}

// commitsToRestore yields the partitions on which the group does not stand where it stood before the change.
func (c GroupChange) commitsToRestore(g *Group) iter.Seq[wantedCommit] {
	return func(yield func(wantedCommit) bool) {
		for _, p := range c.Partitions {
			now := g.PartitionOrBlank(p.TopicPartition)
			asBefore := now.Commit.Err == nil && storedCommitOf(now) == p.Before
			if p.mayHaveHappened() && !asBefore && !yield(wantedCommit{p.TopicPartition, p.Before, p.TopicID}) {
				return
			}
		}
	}
}

func (c GroupChange) needsUndo(g *Group) bool {
	for range c.commitsToRestore(g) {
		return true
	}
	return false
}

func (c GroupChange) partition(tp TopicPartition) PartitionChange {
	i, _ := slices.BinarySearchFunc(c.Partitions, tp, func(p PartitionChange, tp TopicPartition) int {
		return p.Compare(tp)
	})
	return c.Partitions[i]
}

// movedOn reports whether an undo would take back more than the change, on a partition that now stands at an offset.
func (c GroupChange) movedOn(p PartitionChange, now Offset, at time.Time) bool {
	before, after := p.Before.offset(), p.After.offset()
	// An undo that was cut short, or met a running group, leaves the -1 that stands for no commit.
	cleared := now == Offset{At: noOffset} && (!p.Before.Exists || !p.After.Exists)
	switch {
	case now == after || now == before || cleared:
		return false
	case !before.Valid || !after.Valid || !now.Valid || now.At < after.At:
		return true
	case now.At < before.At:
		return false // after a rewind, the way back passes only what the group had read before
	}
	return len(c.Removed) == 0 || at.Sub(c.Ended) > undoAtOnce
}

func (c GroupChange) movedOnHazard(reset *GroupReset, at time.Time) []Hazard {
	moved := reset.plannedWhere(func(p *PartitionReset) bool {
		return !p.OtherLog && c.movedOn(c.partition(p.TopicPartition), p.Old, at)
	})
	if len(moved) == 0 {
		return nil
	}
	first := moved[0]
	return hazardOn(HazardMovedOn, moved, "the group has moved since the change, "+
		"so the undo would %s (%s from %s to %s)",
		effectOn(moved), first.Name(), offsetInWords(first.Old), offsetInWords(first.New))
}

func offsetInWords(o Offset) string {
	if !o.Valid && !o.Negative() {
		return "no commit"
	}
	return fmt.Sprint(o.At)
}
