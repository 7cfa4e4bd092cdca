package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (r *router) applyResets(ctx context.Context, s Snapshot, resets []GroupReset, opts ResetOptions) {
	rewinds := map[string]*rewind{}
	work := map[string]func(context.Context, int32) error{}
	for i := range resets {
		if reset := &resets[i]; len(reset.pending()) > 0 {
			// Members may have joined a group that was empty when its plan was let through in part.
			force := opts.Force && len(reset.pending()) == len(reset.Partitions)
			w := &rewind{takeover: r.newTakeover(s.group(reset.Group), force, "offsets reset by kgroups"), reset: reset, target: opts.To}
			rewinds[reset.Group] = w
			work[reset.Group] = func(ctx context.Context, node int32) error {
				return w.run(ctx, node, func() error { return w.commit(ctx, node) })
			}
		}
	}
	errs := r.atEachCoordinator(ctx, work)
	var verifiers sync.WaitGroup
	defer verifiers.Wait()
	for group, w := range rewinds {
		w.reset.Removed = w.removed
		if err := errs[group]; err != nil {
			w.reset.fail(err)
			if errors.Is(err, ErrGroupActive) {
				w.reset.Members = w.members
			}
		} else if len(w.removed) > 0 {
			verifiers.Go(func() { w.verifyRejoin(ctx, s.group(group)) })
		}
	}
}

// rewind carries one group's planned offsets through, across retries.
type rewind struct {
	*takeover
	reset  *GroupReset
	target Target
}

// commit is one try: read the commits that are about to be replaced, remove
// the members if forced, commit, and read back.
func (w *rewind) commit(ctx context.Context, node int32) error {
	pending := w.reset.pending()
	wasEmpty := len(w.members) == 0
	if w.force && w.target.followsCommits() && (!wasEmpty || w.tries > 1) {
		left, err := w.lastCommits(ctx, node, pending)
		if err != nil {
			return err
		}
		if err := w.aimAgain(ctx, pending, left); err != nil {
			return err
		}
	}

	answers, leaveErr := w.send(ctx, node, []kmsg.Request{commitsRequest(w.group)}, commitRequest(w.group, pending), commitsRequest(w.group))
	before, after := commitsOfOne(answers[0]), commitsOfOne(answers[2])
	verdicts := commitVerdicts(answers[1])

	var retry error
	for _, p := range pending {
		if replaced := before.of(p.TopicPartition); before.err == nil && replaced.Commit.Err == nil && !p.unsure {
			if wasEmpty && w.tries == 1 && moved(p.Old, replaced.Commit) {
				w.reset.CommitsMoving = true
			}
			if !w.target.followsCommits() {
				p.Old, p.oldMetadata = replaced.Commit, replaced.Metadata
			}
		}
		err, answered := verdicts[p.TopicPartition]
		if !answered {
			err = cmp.Or(answers[1].err, error(errUnanswered))
		}
		readBack := after.of(p.TopicPartition).Commit
		readBack.Err = cmp.Or(after.err, readBack.Err)
		retry = cmp.Or(retry, w.settle(p, err, answers[1].lost(), readBack))
	}
	if slices.ContainsFunc(pending, func(p *PartitionReset) bool { return p.Outcome == OutcomeDone }) {
		w.confirmEmptied()
	}
	if errors.Is(retry, errOccupied) {
		return cmp.Or(leaveErr, retry)
	}
	return retry
}

// settle gives a partition its outcome, or returns why it must be tried again.
func (w *rewind) settle(p *PartitionReset, err error, lost bool, readBack Offset) error {
	// Finding the target there proves our commit only if it was not there before.
	landed := readBack == p.New && p.Old != p.New
	p.unsure = p.unsure || lost || mayHaveActed(err)
	switch {
	case err == nil && moved(p.New, readBack):
		w.reset.CommitsMoving = true
		p.Outcome = OutcomeUnknown
		p.Err = fmt.Errorf("%w: the offset was committed, and at once overwritten by another client", ErrOutcomeUnknown)
	case err == nil || p.unsure && landed:
		p.Outcome = OutcomeDone
	case isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.StaleMemberEpoch):
		return errOccupied
	case lost || w.router.passing(err, time.Now()):
		return err
	default:
		p.Outcome, p.Err = giveUp(p.unsure, err)
	}
	return nil
}

// commitRequest commits as an outsider, which Kafka accepts only while the group is empty.
func commitRequest(group string, partitions []*PartitionReset) kmsg.Request {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.Generation = group, -1
	for _, p := range partitions {
		if len(req.Topics) == 0 || req.Topics[len(req.Topics)-1].Topic != p.Topic {
			req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.Topic})
		}
		commit := kmsg.NewOffsetCommitRequestTopicPartition()
		commit.Partition, commit.Offset, commit.Metadata = p.Partition, p.New.At, new(p.newMetadata)
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, commit)
	}
	return capped{req, lastByTopicName}
}

func commitVerdicts(a answer) map[TopicPartition]error {
	verdicts := map[TopicPartition]error{}
	if resp, ok := a.resp.(*kmsg.OffsetCommitResponse); ok {
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				verdicts[TopicPartition{t.Topic, p.Partition}] = toRead.check(p.ErrorCode)
			}
		}
	}
	return verdicts
}
