package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// resetTask carries one group's planned offsets through.
type resetTask struct {
	takeover
	result *GroupReset
	before *Group
	target Target
	grace  time.Duration
}

func newResetTask(r *wire.Router, result *GroupReset, before *Group, opts ResetOptions) *resetTask {
	// Members may have joined a group that was empty when its plan was let through in part.
	force := opts.Force && all(result.Partitions, func(p PartitionReset) bool { return p.Outcome == OutcomePlanned })
	t := &resetTask{takeover: newTakeover(r, before, force, "offsets reset by kgroups"),
		result: result, before: before, target: opts.To, grace: cmp.Or(opts.Grace, DefaultGrace)}
	if force && t.Kind.Traits().Holdable && len(before.Members) > 0 {
		t.hold = kind.NewHold(r, before.Name, before.hints, t.grace)
	}
	return t
}

func (t *resetTask) pending() bool { return len(t.result.with(OutcomePlanned)) > 0 }

func (t *resetTask) backUp(b *Backup) {
	partitions := make([]Partition, 0, len(t.result.Partitions))
	for _, p := range t.result.Partitions {
		if p.Outcome != OutcomeFailed {
			partitions = append(partitions, Partition{TopicPartition: p.TopicPartition, Commit: p.Old, Metadata: p.oldMetadata, Log: &p.log.Log})
		}
	}
	b.add(t.Group, partitions)
}

func (t *resetTask) try(ctx context.Context, node int32) error { return t.run(ctx, node, t.commit) }

func (t *resetTask) conclude(ctx context.Context, err error) {
	defer t.hold.Release()
	if t.result.Removed = t.removed; err == nil {
		t.verify(ctx)
	} else if t.result.fail(err); errors.Is(err, ErrGroupActive) {
		t.result.Members = t.members
	}
}

func (t *resetTask) report(f *failures) {
	f.group(t.Group, t.result.Err)
	f.group(t.Group, doubtAbout(t.result.Removed))
	for _, p := range t.result.Partitions {
		if t.result.Err == nil || p.Err != nil && !errors.Is(p.Err, t.result.Err) {
			f.partition(t.Group, p.TopicPartition, p.Err)
		}
	}
}

// commit is one try: read the commits that are about to be replaced, remove
// the members if forced, commit, and read back.
func (t *resetTask) commit(ctx context.Context, node int32) error {
	pending := t.result.with(OutcomePlanned)
	firstInEmptyGroup := len(t.members) == 0 && t.tries == 1
	prepare := t.seize
	if t.force && t.target.followsCommits() && !firstInEmptyGroup {
		prepare = t.followLastCommits
	}
	if err := prepare(ctx, node); err != nil {
		return err
	}

	readBefore, before := readCommits(t.Kind, t.Group)
	readAfter, readBack := readCommits(t.Kind, t.Group)
	write, verdicts := t.write(pending)
	leaveErr := t.send(ctx, node, readBefore, write, readAfter)
	t.noteReplaced(pending, before(), firstInEmptyGroup)
	after := readBack()
	// Some brokers serve a connection's requests side by side, so the read-back can overtake the commit.
	for i, p := range pending {
		if verdicts[i].Err == nil && moved(p.New, after.of(p.TopicPartition).Commit) {
			t.router.Send(ctx, node, readAfter)
			after = readBack()
			break
		}
	}

	var retry error
	for i, p := range pending {
		found := after.of(p.TopicPartition).Commit
		found.Err = cmp.Or(after.err, found.Err)
		retry = cmp.Or(retry, t.settle(p, verdicts[i], found))
	}
	if slices.ContainsFunc(pending, func(p *PartitionReset) bool { return p.Outcome == OutcomeDone }) {
		t.confirmEmptied()
	}
	if errors.Is(retry, kind.ErrOccupied) {
		return cmp.Or(leaveErr, retry)
	}
	return retry
}

func (t *resetTask) write(partitions []*PartitionReset) (wire.Call, []kind.Verdict) {
	verdicts := make([]kind.Verdict, len(partitions))
	return t.Kind.WriteOffsets(t.Group, t.hold, each.Map(partitions, func(p *PartitionReset) kind.Commit {
		return kind.Commit{TopicPartition: p.twin(), Offset: p.New.At, Metadata: p.newMetadata}
	}), verdicts), verdicts
}

// noteReplaced takes in the commits from just before ours. A reading that
// shows our own offset is passed over, since it may have been served too late.
func (t *resetTask) noteReplaced(pending []*PartitionReset, before commits, firstInEmptyGroup bool) {
	for _, p := range pending {
		if replaced := before.of(p.TopicPartition); before.err == nil && moved(p.New, replaced.Commit) && !p.unsure {
			if firstInEmptyGroup && moved(p.Old, replaced.Commit) {
				t.result.CommitsMoving = true
			}
			if !t.target.followsCommits() {
				p.Old, p.oldMetadata = replaced.Commit, replaced.Metadata
			}
		}
	}
}

// settle gives a partition its outcome, or returns why it must be tried again.
func (t *resetTask) settle(p *PartitionReset, v kind.Verdict, readBack Offset) error {
	// Finding the target there proves our commit only if it was not there before.
	landed := readBack == p.New && p.Old != p.New
	p.unsure = p.unsure || v.Unsure()
	switch {
	case v.Err == nil && moved(p.New, readBack):
		t.result.CommitsMoving = true
		p.Outcome = OutcomeUnknown
		p.Err = fmt.Errorf("%w: the offset was committed, and at once overwritten by another client", ErrOutcomeUnknown)
	case v.Err == nil || p.unsure && landed:
		p.Outcome = OutcomeDone
	case v.Occupied():
		return kind.ErrOccupied
	case v.Lost || t.router.IsTransient(v.Err):
		return v.Err
	default:
		p.Outcome, p.Err = giveUp(p.unsure, v.Err)
	}
	return nil
}
