package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// racesWithFreshCommits is how often a target that follows the commits is worked
// out between the removal and the commit, which leaves the members a round trip
// to return in. Later races work it out just before the removal and leave them none.
const racesWithFreshCommits = 2

// followLastCommits works out the targets from the commits that the members leave behind.
func (t *resetTask) followLastCommits(ctx context.Context, node int32) error {
	fresh := t.lostRaces < racesWithFreshCommits
	if fresh && len(t.removed) == 0 {
		// A transaction that hangs must not cost the members their places.
		commits, err := t.stableCommits(ctx, node, false)
		if err := cmp.Or(err, t.checkShiftIsSaved(commits)); err != nil {
			return err
		}
	}
	if err := t.acquireHold(ctx, node); err != nil {
		return err
	}
	var left kind.Commits
	var err error
	if fresh {
		left, err = t.stableCommits(ctx, node, true)
	} else {
		read, result := readCommits(t.Offsets(), t.Group)
		t.router.Send(ctx, node, read)
		left = result()
	}
	err = cmp.Or(err, left.Err, t.checkShiftIsSaved(left))
	if err != nil {
		return err
	}
	return t.workOutAgain(ctx, left)
}

var errOpenTransaction = errors.New("a transaction that commits the group's offsets is still open; " +
	"try again when it has ended")

// stableCommits reads the commits, after removing the members if asked to, and waits for the transactions that can
// still move them. It waits partition by partition, as a busy group always has one open.
func (t *resetTask) stableCommits(ctx context.Context, node int32, removeMembers bool) (kind.Commits, error) {
	into := make([]kind.Commits, 1)
	read := t.Offsets().ReadStableOffsets(t.Group, into)
	if !removeMembers {
		t.router.Send(ctx, node, read)
	} else if err := t.send(ctx, node, wire.Call{}, read); err != nil {
		return kind.Commits{}, err
	}
	settled, pending := into[0], t.result.with(OutcomePlanned)
	open := func(c kind.Commit) bool { return errors.Is(c.Err, kerr.UnstableOffsetCommit) }
	awaited := func(p *PartitionReset) bool { return open(settled.Find(p.TopicPartition)) }
	for poll := (wire.Poll{Interval: pollInterval / 10}); settled.Err == nil && slices.ContainsFunc(pending, awaited); {
		poll.Next(ctx)
		t.router.Send(ctx, node, read)
		if ctx.Err() != nil {
			return settled, wire.OutOfTime(ctx, errOpenTransaction)
		}
		again := into[0]
		for i, c := range settled.Partitions {
			if open(c) {
				settled.Partitions[i] = again.Find(c.TopicPartition)
			}
		}
		settled.Err = again.Err
	}
	return settled, settled.Err
}

// workOutAgain leaves alone a target that may already be committed, or a shift would count twice.
func (t *resetTask) workOutAgain(ctx context.Context, left kind.Commits) error {
	var beyondEnd []*PartitionReset
	ends := logs.Set{}
	for _, p := range t.result.with(OutcomePlanned) {
		last := left.Of(p.TopicPartition)
		if p.unsure || last.Commit.Err != nil || storedCommitOf(last) == p.oldCommit() {
			continue
		}
		// Where only the metadata has changed, the target stays: a later end would skip records that were not saved.
		moved := group.Moved(p.Old, last.Commit)
		p.setOld(last)
		if err := t.target.workOut(p); err != nil {
			return err
		}
		if moved && p.Adjustment == AdjustedToEnd {
			beyondEnd = append(beyondEnd, p)
			ends.Add(p.TopicPartition)
		}
	}
	ends.Read(ctx, t.router, logs.End)
	for _, p := range beyondEnd {
		p.log.End = ends[p.TopicPartition].End
		if err := t.target.workOut(p); err != nil {
			return errors.New("reading the log's end: " + err.Error()) // not wrapped, since it has been retried
		}
	}
	return nil
}
