package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// racesWithFreshCommits is how often a target that follows the commits is worked
// out between the removal and the commit, which leaves the members a round trip
// to return in. Later races work it out just before the removal and leave them none.
const racesWithFreshCommits = 2

// lastCommits returns the commits that the members leave behind, and in the first races removes them to that end.
func (w *rewind) lastCommits(ctx context.Context, node int32, pending []*PartitionReset) (commits, error) {
	if w.lostRaces >= racesWithFreshCommits {
		last := commitsOfOne(w.router.pipeline(ctx, node, commitsRequest(w.group))[0])
		return last, last.err
	}
	answers, err := w.send(ctx, node, nil, stableCommitsRequest(w.group))
	last := commitsOfOne(answers[0])
	if err == nil {
		last = w.awaitTransactions(ctx, node, pending, last)
	}
	return last, cmp.Or(err, last.err)
}

func (w *rewind) stableCommits(ctx context.Context, node int32) commits {
	return commitsOfOne(w.router.pipeline(ctx, node, stableCommitsRequest(w.group))[0])
}

var errOpenTransaction = errors.New("a transaction that commits the group's offsets is still open; try again when it has ended")

// awaitTransactions completes a reading with what open transactions leave, which can commit
// after their member is removed. It goes by partition, as a busy group always has one open.
func (w *rewind) awaitTransactions(ctx context.Context, node int32, pending []*PartitionReset, read commits) commits {
	open := func(p Partition) bool { return errors.Is(p.Commit.Err, kerr.UnstableOffsetCommit) }
	awaited := func(p *PartitionReset) bool { return open(read.of(p.TopicPartition)) }
	for a := firstAttempt(); read.err == nil && slices.ContainsFunc(pending, awaited); {
		a.next(ctx)
		again := w.stableCommits(ctx, node)
		if read.err = again.err; ctx.Err() != nil {
			read.err = outOfTime(ctx, errOpenTransaction)
		}
		for i, p := range read.partitions {
			if open(p) {
				read.partitions[i] = again.of(p.TopicPartition)
			}
		}
	}
	return read
}

// aimAgain works out the targets from the commits that the removed members left.
// A target that may already be committed stays, or a shift would count twice.
func (w *rewind) aimAgain(ctx context.Context, pending []*PartitionReset, left commits) error {
	beyondEnd := logSet{}
	for _, p := range pending {
		last := left.of(p.TopicPartition)
		if p.unsure || !moved(p.Old, last.Commit) {
			continue
		}
		// The log has grown at least as far as a member has just read it.
		grown := *p.log
		grown.End.At = max(grown.End.At, last.Commit.At)
		p.Old, p.oldMetadata, p.log = last.Commit, last.Metadata, &grown
		if err := w.target.aim(p); err != nil {
			return err
		}
		if p.Adjustment == AdjustedToEnd {
			beyondEnd[p.TopicPartition] = p.log
		}
	}
	if len(beyondEnd) == 0 {
		return nil
	}
	w.router.readLogs(ctx, beyondEnd, logEnd)
	for _, p := range pending {
		if beyondEnd[p.TopicPartition] != nil {
			if err := w.target.aim(p); err != nil {
				return errors.New("reading the log's end: " + err.Error()) // final: readLogs has retried
			}
		}
	}
	return nil
}
