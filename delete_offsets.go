package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// DeleteOffsetsOptions say which of a group's offsets to delete.
type DeleteOffsetsOptions struct {
	// Topics must be whole ones for a share group.
	Topics []TopicSelection
	// Kinds is as for GroupSelection.OfKinds.
	Kinds []GroupKind
	// Accept names the kinds of hazard that do not stop the deletion.
	Accept []HazardKind
	// Record, if set, gets all that Undo needs.
	Record Recorder
	// Backup, if set, gets the offsets that are deleted. A dry run does not call it.
	Backup BackupFunc
	// DryRun plans the deletion and changes nothing.
	DryRun bool
}

// OffsetDeletion is the result of deleting offsets of one group.
type OffsetDeletion struct {
	Group string
	// State is empty if the group could not be described.
	State      GroupState
	Partitions []PartitionDeletion
	// Hazards holds what the plan would harm.
	Hazards []Hazard
	// Err is a failure of the group as a whole.
	Err error
}

// PartitionDeletion is the result of deleting one offset. Partition is -1 for a
// topic whose partitions could not be listed.
type PartitionDeletion struct {
	TopicPartition
	// Old is the commit that was deleted, or would be. Deleting none succeeds.
	Old     Offset
	Outcome Outcome
	Err     error

	unsure bool
}

var errSubscribed = failure.Reword("members of the group are subscribed to the topic", kerr.GroupSubscribedToTopic)

// DeleteOffsets deletes a group's commits on topics that none of its members is
// subscribed to. It needs Kafka 2.4 or later, DELETE on the group and READ on the topics.
func (c *Client) DeleteOffsets(ctx context.Context, group string, opts DeleteOffsetsOptions) (OffsetDeletion, error) {
	deletion, selection := OffsetDeletion{Group: group}, Groups(group).OfKinds(opts.Kinds...)
	deletion.Err = errors.Join(selection.validate(), validateTopics(opts.Topics), accepted(opts.Accept).validate())
	if len(opts.Topics) == 0 {
		deletion.Err = invalid("no topic is selected")
	}
	if deletion.Err != nil {
		return deletion, deletion.Err
	}
	r := c.route(ctx)
	defer r.Close()
	s, err := observe.Snapshot(ctx, r, selection.toChange(), observe.Reading{Commits: true})
	deletion.Err = err
	if err != nil {
		return deletion, err
	}
	g := &s.Groups[0]
	g.Require(selection.toChange().Kinds)
	if g.Err == nil && g.Traits().SharedPartitions {
		g.Err = checkSharedDeletion(g, opts.Topics)
	}

	names := each.Map(opts.Topics, func(t TopicSelection) string { return t.Topic })
	if _, unreachable := errors.AsType[*BrokerError](g.Err); unreachable || wire.IsContextError(g.Err) {
		deletion.Err = g.Err
	} else if topics, err := r.AwaitTopics(ctx, names, false); err != nil {
		deletion.Err = err
	} else {
		deletion = planOffsetDeletion(g, expand(opts.Topics, topics), topics)
	}

	task := &deleteOffsetsTask{router: r, result: &deletion, described: g}
	guards := safeguards{opts.DryRun, opts.Accept, opts.Record, opts.Backup}
	if task.pending() {
		outsiders := prepareDeletion(ctx, r, s, []string{group}, guards)
		deletion.Hazards, task.mayHaveOutsider = outsiders.hazardsOf(group), outsiders.unchecked[group]
	}
	err = carryOut(ctx, r, []*deleteOffsetsTask{task}, guards)
	return deletion, err
}

// checkSharedDeletion refuses what the broker would do to more partitions than were named, or not at all.
func checkSharedDeletion(g *Group, topics []TopicSelection) error {
	if slices.ContainsFunc(topics, func(t TopicSelection) bool { return t.Partitions != nil }) {
		return fmt.Errorf("%w: a %s group's offsets can only be deleted for whole topics", ErrRefused, g.Traits().Name)
	}
	return checkTakeover(g, false)
}

func planOffsetDeletion(g *Group, partitions []TopicPartition, topics map[string]wire.Topic) OffsetDeletion {
	d, consumed := OffsetDeletion{Group: g.Name, State: g.State, Err: g.Err}, g.AssignedTopics()
	d.Partitions = each.Map(partitions, func(tp TopicPartition) PartitionDeletion {
		p := PartitionDeletion{TopicPartition: tp, Old: g.Commit(tp), Outcome: OutcomePlanned}
		p.Err = cmp.Or(topics[tp.Topic].Check(tp), g.Err, p.Old.Err)
		if p.Err == nil && slices.Contains(consumed, tp.Topic) {
			p.Err = errSubscribed
		}
		if p.Err != nil {
			p.Outcome = OutcomeFailed
		}
		return p
	})
	return d
}

// deleteOffsetsTask carries the deletion of one group's offsets through.
type deleteOffsetsTask struct {
	router *wire.Router
	result *OffsetDeletion
	// described is kept up to date with the commits that are about to go.
	described       *Group
	mayHaveOutsider bool
}

func (t *deleteOffsetsTask) group() string { return t.result.Group }
func (t *deleteOffsetsTask) pending() bool { return len(t.planned()) > 0 }

func (t *deleteOffsetsTask) planned() (planned []*PartitionDeletion) {
	for i := range t.result.Partitions {
		if p := &t.result.Partitions[i]; p.Outcome == OutcomePlanned {
			planned = append(planned, p)
		}
	}
	return planned
}

func (t *deleteOffsetsTask) hazards() []Hazard { return t.result.Hazards }

func (t *deleteOffsetsTask) account() GroupChange {
	account := GroupChange{Group: t.group(), Type: t.described.Type}
	for _, p := range t.result.Partitions {
		if before := t.described.PartitionOrBlank(p.TopicPartition); before.HasCommit() {
			account.Partitions = append(account.Partitions, deletionOf(before, p.Outcome))
		}
	}
	return account
}

func (t *deleteOffsetsTask) try(ctx context.Context, node int32) (retry error) {
	g, planned := t.described, t.planned()
	partitions := each.Map(planned, func(p *PartitionDeletion) kind.Commit {
		return kind.Commit{TopicPartition: p.TopicPartition}
	})
	verdicts := make([]kind.Verdict, len(planned))
	var whole error
	read, lastCommits := readCommits(kind.Of(g.Type).Offsets(), g.Name)
	t.router.Send(ctx, node, read, kind.Of(g.Type).Offsets().DeleteOffsets(g.Name, partitions, verdicts, &whole))
	last := lastCommits()
	if last.Err == nil {
		refreshCommits(g, last)
	}
	for i, p := range planned {
		err := verdicts[i].Err
		p.Old, p.unsure = g.Commit(p.TopicPartition), p.unsure || verdicts[i].Unsure()
		switch {
		// A group without offsets can vanish before the request is repeated.
		case err == nil || p.unsure && errors.Is(err, ErrGroupNotFound) && !last.Of(p.TopicPartition).Commit.Valid:
			p.Outcome = OutcomeDone
		case whole != nil || t.router.IsTransient(err):
			retry = err
		case errors.Is(err, kerr.GroupSubscribedToTopic):
			p.Outcome, p.Err = giveUp(p.unsure, errSubscribed)
		default:
			p.Outcome, p.Err = giveUp(p.unsure, err)
		}
	}
	return retry
}

func (t *deleteOffsetsTask) conclude(ctx context.Context, err error) {
	if err == nil && t.mayHaveOutsider {
		err = t.checkStillDeleted(ctx)
	}
	if err == nil {
		return
	}
	unsure := false
	for _, p := range t.planned() {
		p.Outcome, p.Err = giveUp(p.unsure, err)
		unsure = unsure || p.unsure
	}
	_, t.result.Err = giveUp(unsure, err)
}

// checkStillDeleted reopens the outcomes if an outsider commits again.
func (t *deleteOffsetsTask) checkStillDeleted(ctx context.Context) error {
	err := awaitOutsider(ctx, t.router, t.group(), kind.Of(t.described.Type).Offsets(), func(now kind.Commits) bool {
		return each.All(t.result.Partitions, func(p PartitionDeletion) bool {
			return p.Outcome != OutcomeDone || !now.Of(p.TopicPartition).HasCommit()
		})
	})
	for i := range t.result.Partitions {
		if p := &t.result.Partitions[i]; err != nil && p.Outcome == OutcomeDone {
			p.Outcome, p.unsure = OutcomePlanned, true
		}
	}
	return err
}

func (t *deleteOffsetsTask) report(f *failure.List) {
	f.Group(t.group(), t.result.Err)
	for _, p := range t.result.Partitions {
		if t.result.Err == nil {
			f.Partition(t.group(), p.TopicPartition, p.Err)
		}
	}
}
