package kgroups

import (
	"context"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// assignmentTimeout is ample for a live leader. A dead one keeps the state until its session ends.
const assignmentTimeout = 5 * time.Second

// awaitAssignments lets CompletingRebalance pass before members are removed. Kafka never answers a member
// that is removed while it waits for its assignment, so a live one hangs until its own request times out.
//
// It returns the last state that it saw, which is still that one if the time ran out, and empty if it saw none.
func awaitAssignments(ctx context.Context, r *wire.Router, node int32, group string) (last GroupState) {
	// A look keeps ctx, since one that is cut short would cost the connection that the removal needs.
	waiting, cancel := wire.OptionalStep(ctx, assignmentTimeout)
	defer cancel()
	for p := (wire.Poll{Interval: pollInterval / 5}); p.Next(waiting); {
		g := kind.ReadOne(ctx, r, node, group)
		if g.Err != nil {
			break
		}
		last = g.State
		if last != StateCompletingRebalance {
			break
		}
	}
	return last
}
