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
	if deadline, ok := ctx.Deadline(); ok && opts.Force {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(releasePatience, time.Until(deadline)/10)))
		defer cancel()
	}
	rewinds := map[string]*rewind{}
	work := map[string]func(context.Context, int32) error{}
	var verifiers sync.WaitGroup
	defer verifiers.Wait()
	for i := range resets {
		reset := &resets[i]
		if len(reset.pending()) == 0 {
			continue
		}
		// Members may have joined a group that was empty when its plan was let through in part.
		force, before := opts.Force && len(reset.pending()) == len(reset.Partitions), s.group(reset.Group)
		w := &rewind{takeover: r.newTakeover(before, force, "offsets reset by kgroups"), reset: reset, target: opts.To, grace: cmp.Or(opts.Grace, DefaultGrace)}
		if force && before.Type == TypeClassic && len(before.Members) > 0 {
			w.hold = r.newHold(before, w.grace)
		}
		rewinds[reset.Group] = w
		work[reset.Group] = func(ctx context.Context, node int32) error {
			err := w.run(ctx, node, func() error { return w.commit(ctx, node) })
			if err == nil {
				// At once, since a hold must be kept alive while other groups are worked on.
				w.reset.Removed = w.removed
				verifiers.Go(func() { w.verify(ctx, before) })
			}
			return err
		}
	}
	for group, err := range r.atEachCoordinator(ctx, work) {
		w := rewinds[group]
		verifiers.Go(w.hold.release)
		w.reset.Removed = w.removed
		if w.reset.fail(err); errors.Is(err, ErrGroupActive) {
			w.reset.Members = w.members
		}
	}
}

// rewind carries one group's planned offsets through, across retries.
type rewind struct {
	*takeover
	reset  *GroupReset
	target Target
	grace  time.Duration
}

// commit is one try: read the commits that are about to be replaced, remove
// the members if forced, commit, and read back.
func (w *rewind) commit(ctx context.Context, node int32) error {
	pending := w.reset.pending()
	wasEmpty := len(w.members) == 0
	follows := w.force && w.target.followsCommits() && (!wasEmpty || w.tries > 1)
	if follows && len(w.removed) == 0 && w.lostRaces < racesWithFreshCommits {
		// A transaction that hangs must not cost the members their places.
		if err := w.awaitTransactions(ctx, node, pending, w.stableCommits(ctx, node)).err; err != nil {
			return err
		}
	}
	if err := w.seize(ctx, node); err != nil {
		return err
	}
	if follows {
		left, err := w.lastCommits(ctx, node, pending)
		if err != nil {
			return err
		}
		if err := w.aimAgain(ctx, pending, left); err != nil {
			return err
		}
	}

	answers, leaveErr := w.send(ctx, node, []kmsg.Request{commitsRequest(w.group)}, w.commitRequest(pending), commitsRequest(w.group))
	before, after := commitsOfOne(answers[0]), commitsOfOne(answers[2])
	verdicts := commitVerdicts(answers[1])
	// Some brokers serve a connection's requests side by side, so a read can overtake the commit, or fall behind it.
	if slices.ContainsFunc(pending, func(p *PartitionReset) bool {
		err, answered := verdicts[p.TopicPartition]
		return answered && err == nil && moved(p.New, after.of(p.TopicPartition).Commit)
	}) {
		after = commitsOfOne(w.router.pipeline(ctx, node, commitsRequest(w.group))[0])
	}

	var retry error
	for _, p := range pending {
		if replaced := before.of(p.TopicPartition); before.err == nil && moved(p.New, replaced.Commit) && !p.unsure {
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

// commitRequest commits as the holder, or else as an outsider, which Kafka accepts only while the group is empty.
func (w *rewind) commitRequest(partitions []*PartitionReset) kmsg.Request {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.Generation = w.group, -1
	if w.hold.held() {
		req.Generation, req.MemberID, req.InstanceID = w.hold.generation, w.hold.memberID, w.hold.instance()
	}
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
