package kgroups

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/internal/kind"
)

// Offsets that kgroups has just reset, or whose group it has just emptied, are to last for a full retention period.

func expiryError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its offsets may expire early, since their retention could not be restarted: %w", err)
}

// emptiesGroup reports whether the removal takes the last members of a group whose offsets can then expire at once.
func (t *removeTask) emptiesGroup() bool {
	return kind.ExpiresFromCommits(t.Traits) && !t.describeDenied && len(t.result.Members) >= len(t.result.Before)
}

func (t *removeTask) restartRetention(ctx context.Context) {
	removed := func(m MemberResult) bool { return m.Outcome == OutcomeDone }
	if t.earlierCommits != nil && slices.ContainsFunc(t.result.Members, removed) {
		none := func(TopicPartition) bool { return false }
		t.result.ExpiryErr = expiryError(kind.Recommit(ctx, t.router, t.Group, t.earlierCommits(), none))
	}
}

func (t *resetTask) restartRetention(ctx context.Context) {
	switch {
	case len(t.removed) > 0 && kind.ExpiresFromCommits(t.Traits):
		done := t.result.with(OutcomeDone)
		wasReset := func(tp TopicPartition) bool {
			_, found := slices.BinarySearchFunc(done, tp, (*PartitionReset).Compare)
			return found
		}
		t.result.ExpiryErr = expiryError(kind.Recommit(ctx, t.router, t.Group, kind.Commits{}, wasReset))
	// A client that commits without being a member would be refused while we are one.
	case t.expiresFromEmptying && !t.deletesGroup && !t.result.CommitsMoving && len(t.result.with(OutcomeDone)) > 0:
		t.result.ExpiryErr = expiryError(kind.JoinAndLeave(ctx, t.router, t.Group))
	}
}
