package kgroups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/wire"
)

// ToCommitsAt targets the commits that were in effect at t, by the brokers' clock, with their metadata. It takes the
// partitions that had one, narrowed by ResetOptions.Topics, and so restores a deleted group. Those that had none are
// left alone, and named in GroupReset.NoCommitThen. A group without any fails with ErrNoOffsets.
//
// If the coordinator's log cannot prove the answer for a partition, the group fails with an [*UnprovenCommitsError] and
// is not changed. It needs READ on the topic __consumer_offsets. A share group fails with ErrRefused.
func ToCommitsAt(t time.Time) Target {
	target := resolvedBy(func(ctx context.Context, r *wire.Router, groups []*Group,
		scope topicScope) map[string]resolution {
		return commitsAt(ctx, r, t, groups, scope)
	})
	target.time = t
	if t.IsZero() {
		target.err = invalid("the target is the zero time")
	}
	return target
}

// looksBack reports whether the target is ToCommitsAt.
func (t Target) looksBack() bool { return t.kind == toResolved && !t.time.IsZero() }

// UnprovenCommitsError means that the coordinator's log no longer tells where a group stood at a time.
type UnprovenCommitsError struct {
	Partitions []TopicPartition
	// Earliest is the first time after that one for which it does, or zero if there is none.
	Earliest time.Time
}

const instantLayout = "2006-01-02T15:04:05.000Z"

func (e *UnprovenCommitsError) Error() string {
	earliest := "nor can it prove a later time"
	if !e.Earliest.IsZero() {
		earliest = "the earliest time that it can prove is " + e.Earliest.UTC().Format(instantLayout)
	}
	return fmt.Sprintf("nothing was changed: the coordinator's log was compacted, "+
		"and cannot prove where the group stood on %s; %s",
		group.SomePartitions(e.Partitions), earliest)
}

var errProgressNotInLog = fmt.Errorf("%w: a share group's past offsets are not in %s",
	ErrRefused, grouplog.OffsetsTopic)

func commitsAt(ctx context.Context, r *wire.Router, at time.Time, groups []*Group,
	scope topicScope) map[string]resolution {
	found := map[string]resolution{}
	only, err := scope.partitions(ctx, r)
	var questions []grouplog.Question
	for _, g := range groups {
		switch {
		case err != nil:
			found[g.Name] = resolution{err: err}
		case g.Traits().SharedPartitions:
			found[g.Name] = resolution{err: errProgressNotInLog}
		default:
			q := grouplog.Question{Group: g.Name, Only: only}
			for _, p := range g.Partitions {
				if p.Commit != (Offset{}) && scope.contains(p.TopicPartition) {
					q.Current = append(q.Current, p.TopicPartition)
				}
			}
			questions = append(questions, q)
		}
	}
	for i, standing := range grouplog.At(ctx, r, at, questions) {
		found[questions[i].Group] = resolutionOf(standing, questions[i].Current, at)
	}
	return found
}

// partitions lists what the scope names, and fails if any of it does not exist.
func (s topicScope) partitions(ctx context.Context, r *wire.Router) ([]group.TopicPartition, error) {
	if len(s) == 0 {
		return nil, nil
	}
	topics, err := r.AwaitTopics(ctx, each.Map(s, func(t TopicSelection) string { return t.Topic }), false)
	if err != nil {
		return nil, err
	}
	named := expand(s, topics)
	for _, tp := range named {
		if err := topics[tp.Topic].Check(tp); errors.Is(err, wire.ErrNoSuchPartition) || tp.Partition < 0 {
			return nil, fmt.Errorf("%s: %w", tp.Name(), err)
		}
	}
	return named, nil
}

func resolutionOf(s grouplog.Standing, current []group.TopicPartition, at time.Time) resolution {
	switch {
	case errors.Is(s.Err, context.DeadlineExceeded):
		return resolution{err: s.Err}
	case s.Err != nil:
		return resolution{err: fmt.Errorf("nothing was changed, and no time can be proved: %w", explainLogError(s.Err))}
	case len(s.Lost) > 0:
		return resolution{err: &UnprovenCommitsError{s.Lost, s.ProvenFrom}}
	case len(s.Commits) == 0 && s.Compacted:
		return resolution{
			err: failure.Reword("the coordinator's log has no such commit from "+at.UTC().Format(instantLayout)+
				" or before; it was compacted, which leaves nothing of offsets that were deleted more than a day ago",
				ErrNoOffsets)}
	case len(s.Commits) == 0:
		return resolution{err: failure.Reword("it had no such commit at "+at.UTC().Format(instantLayout), ErrNoOffsets)}
	}
	return resolution{
		commits: each.Map(s.Commits, func(c grouplog.OffsetCommitted) wantedCommit {
			return wantedCommit{c.TopicPartition, StoredCommit{true, -1, c.Offset, c.Metadata}, c.TopicID}
		}),
		compacted: s.Traceless,
		annotate: func(g *GroupReset) {
			for _, tp := range current {
				if _, had := slices.BinarySearchFunc(s.Commits, tp, grouplog.OffsetCommitted.Compare); !had {
					g.NoCommitThen = append(g.NoCommitThen, tp)
				}
			}
		},
	}
}
