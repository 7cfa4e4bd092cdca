package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// DeleteOffsetsOptions say which of a group's offsets to delete.
type DeleteOffsetsOptions struct {
	Topics []TopicSelection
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

var errSubscribed = plain("members of the group are subscribed to the topic", kerr.GroupSubscribedToTopic)

// DeleteOffsets deletes a group's commits on topics that none of its members is
// subscribed to. It needs Kafka 2.4 or later, DELETE on the group and READ on the topics.
func (c *Client) DeleteOffsets(ctx context.Context, group string, opts DeleteOffsetsOptions) (OffsetDeletion, error) {
	deletion := OffsetDeletion{Group: group}
	if deletion.Err = errors.Join(Groups(group).validate(), validateTopics(opts.Topics)); len(opts.Topics) == 0 {
		deletion.Err = invalid("no topic is selected")
	}
	if deletion.Err != nil {
		return deletion, deletion.Err
	}
	r := c.route(ctx)
	defer r.close()
	backingUp := opts.Backup != nil && !opts.DryRun
	s, _ := r.snapshot(ctx, Groups(group), reading{commits: true, logsFollow: backingUp})
	g := &s.Groups[0]
	g.requireConsumers()

	if _, unreachable := errors.AsType[*BrokerError](g.Err); unreachable || isContextError(g.Err) {
		deletion.Err = g.Err
	} else if topics, err := r.awaitTopics(ctx, each.Map(opts.Topics, func(t TopicSelection) string { return t.Topic }), false); err != nil {
		deletion.Err = err
	} else {
		deletion = planOffsetDeletion(g, expand(opts.Topics, topics), topics)
	}

	var f failures
	if !opts.DryRun && len(deletion.pending()) > 0 {
		if backingUp {
			r.glanceAtLogs(ctx, s.Groups)
		}
		work := func(ctx context.Context, node int32) error { return r.deleteOffsets(ctx, node, g, &deletion) }
		f = append(f, opts.Backup.around(
			func() Backup { return deletion.backup(g) },
			func() { deletion.fail(r.atCoordinator(ctx, group, work)) },
			deletion.fail))
	}
	f.group(group, deletion.Err)
	for _, p := range deletion.Partitions {
		if deletion.Err == nil {
			f.partition(group, p.TopicPartition, p.Err)
		}
	}
	return deletion, f.err()
}

func planOffsetDeletion(g *Group, partitions []TopicPartition, topics map[string]topic) OffsetDeletion {
	consumed := map[string]bool{}
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			consumed[tp.Topic] = true
		}
	}
	return OffsetDeletion{Group: g.Name, State: g.State, Err: g.Err, Partitions: each.Map(partitions, func(tp TopicPartition) PartitionDeletion {
		p := PartitionDeletion{TopicPartition: tp, Old: g.commit(tp), Outcome: OutcomePlanned}
		if p.Err = cmp.Or(topics[tp.Topic].check(tp), g.Err, p.Old.Err); p.Err == nil && consumed[tp.Topic] {
			p.Err = errSubscribed
		}
		if p.Err != nil {
			p.Outcome = OutcomeFailed
		}
		return p
	})}
}

func (d *OffsetDeletion) pending() []*PartitionDeletion {
	var pending []*PartitionDeletion
	for i := range d.Partitions {
		if d.Partitions[i].Outcome == OutcomePlanned {
			pending = append(pending, &d.Partitions[i])
		}
	}
	return pending
}

// fail gives up on the partitions that have no outcome yet, if err is not nil.
func (d *OffsetDeletion) fail(err error) {
	if err == nil {
		return
	}
	pending := d.pending()
	for _, p := range pending {
		p.Outcome, p.Err = giveUp(p.unsure, err)
	}
	_, d.Err = giveUp(slices.ContainsFunc(pending, func(p *PartitionDeletion) bool { return p.unsure }), err)
}

func (d *OffsetDeletion) backup(g *Group) (b Backup) {
	var partitions []Partition
	for _, p := range d.Partitions {
		if known := g.partition(p.TopicPartition); known != nil && p.Outcome != OutcomeFailed {
			partitions = append(partitions, *known)
		}
	}
	b.add(g.Name, committedOnly(partitions))
	return b
}

// deleteOffsets is one try, and returns why another is needed.
func (r *router) deleteOffsets(ctx context.Context, node int32, g *Group, d *OffsetDeletion) (retry error) {
	pending := d.pending()
	req := &kmsg.OffsetDeleteRequest{Group: g.Name}
	for topic, run := range byTopic(each.Map(pending, func(p *PartitionDeletion) TopicPartition { return p.TopicPartition })) {
		req.Topics = append(req.Topics, kmsg.OffsetDeleteRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(tp TopicPartition) kmsg.OffsetDeleteRequestTopicPartition {
				return kmsg.OffsetDeleteRequestTopicPartition{Partition: tp.Partition}
			})})
	}
	answers := r.pipeline(ctx, node, commitsRequest(g.Name), req)
	last := commitsOfOne(answers[0])
	if last.err == nil {
		g.refreshCommits(last)
	}

	whole, codes := answers[1].err, map[TopicPartition]int16{}
	if resp, ok := answers[1].resp.(*kmsg.OffsetDeleteResponse); ok {
		whole = toDeleteOffsets.check(resp.ErrorCode)
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				codes[TopicPartition{t.Topic, p.Partition}] = p.ErrorCode
			}
		}
	}
	for _, p := range pending {
		p.Old = g.commit(p.TopicPartition)
		code, answered := codes[p.TopicPartition]
		err := cmp.Or(whole, toDeleteOffsets.check(code))
		if err == nil && !answered {
			err = errUnanswered
		}
		p.unsure = p.unsure || answers[1].lost() || mayHaveActed(err)
		switch {
		// A group without offsets can vanish before the request is repeated.
		case err == nil || p.unsure && errors.Is(err, ErrGroupNotFound) && !last.of(p.TopicPartition).Commit.Valid:
			p.Outcome = OutcomeDone
		case whole != nil || r.passing(err, time.Now()):
			retry = err
		case errors.Is(err, kerr.GroupSubscribedToTopic):
			p.Outcome, p.Err = giveUp(p.unsure, errSubscribed)
		default:
			p.Outcome, p.Err = giveUp(p.unsure, err)
		}
	}
	return retry
}
