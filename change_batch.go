package kgroups

import (
	"context"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// batchTask is a task that has no members to remove, and so can share its reads with other groups'.
type batchTask interface {
	task
	canBatch() bool
	partitions() int
	Offsets() kind.Offsets
	// prepare returns the change as one call, and what to make of it given the commits from before and after.
	prepare() (change wire.Call, settle func(before, after kind.Commits) error)
	// readsBack reports whether settle needs the commits from after.
	readsBack() bool
	// doubts reports whether those contradict the broker's answer.
	doubts(after kind.Commits) bool
	// resume goes on alone from what settle returned.
	resume(ctx context.Context, node int32, err error) error
}

// groupsPerBatch keeps a few hundred groups in flight at each coordinator, or fewer if their requests and answers would
// fill the memory.
func groupsPerBatch(groups, partitions, brokers int) int {
	const mostGroups, mostPartitionsInFlight = 24, 200_000
	if partitions <= mostPartitionsInFlight {
		return mostGroups
	}
	groupsInFlight := mostPartitionsInFlight / max(1, partitions/groups)
	return max(1, min(mostGroups, groupsInFlight/(max(1, brokers)*wire.InFlightPerBroker)))
}

// tryBatch tries the tasks together that can be batched, and the others one by one.
func tryBatch(ctx context.Context, r *wire.Router, node int32, tasks []task) map[string]error {
	errs, batched := map[string]error{}, map[kind.Offsets][]batchTask{}
	for _, t := range tasks {
		if q, ok := t.(batchTask); ok && q.canBatch() {
			batched[q.Offsets()] = append(batched[q.Offsets()], q)
		} else {
			errs[t.group()] = t.try(ctx, node)
		}
	}
	for _, tasks := range batched {
		send := func(first wire.Call, then ...wire.Call) { r.Send(ctx, node, first, wire.Join(then...)) }
		for i, err := range changeBetweenReads(tasks, send) {
			errs[tasks[i].group()] = tasks[i].resume(ctx, node, err)
		}
	}
	return errs
}

// changeBetweenReads reads the commits that are about to go, makes the changes and reads back, all in one call of send.
func changeBetweenReads(tasks []batchTask, send func(first wire.Call, then ...wire.Call)) []error {
	groups, offsets := each.Map(tasks, batchTask.group), tasks[0].Offsets()
	before, after := make([]kind.Commits, len(tasks)), make([]kind.Commits, len(tasks))
	calls, settles := make([]wire.Call, len(tasks)), make([]func(before, after kind.Commits) error, len(tasks))
	for i, t := range tasks {
		calls[i], settles[i] = t.prepare()
	}
	if tasks[0].readsBack() {
		calls = append(calls, offsets.ReadOffsets(groups, after))
	}
	send(offsets.ReadOffsets(groups, before), calls...)

	for i, t := range tasks {
		// Some brokers serve a connection's requests side by side, so the read-back can overtake the change.
		if t.doubts(after[i]) {
			send(offsets.ReadOffsets(groups, after))
			break
		}
	}
	errs := make([]error, len(tasks))
	for i, settle := range settles {
		errs[i] = settle(before[i], after[i])
	}
	return errs
}
