package kgroups

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// task is one group's part of a planned change. It keeps its outcome in the operation's result.
type task interface {
	group() string
	// pending reports whether the plan left anything to do.
	pending() bool
	hazards() []Hazard
	// account returns what has changed, may have, or will.
	account() GroupChange
	// try applies what is pending at the coordinator. It is repeated while its error is transient.
	try(ctx context.Context, node int32) error
	// conclude takes the end of the tries, or the reason why there were none. It may look again, and take its time.
	conclude(ctx context.Context, err error)
	report(*failure.List)
}

// safeguards is the options that stand between a plan and its execution.
type safeguards struct {
	dryRun bool
	accept accepted
	record Recorder
	backup BackupFunc
}

// carryOut takes planned tasks through the safeguards, applying and verifying, and returns all that failed.
func carryOut[T task](ctx context.Context, r *wire.Router, tasks []T, s safeguards) error {
	pending := slices.DeleteFunc(slices.Clone(tasks), func(t T) bool { return !t.pending() })
	refused := false
	for _, t := range pending {
		refused = s.accept.mark(t.hazards()) || refused
	}
	var f failure.List
	switch {
	case s.dryRun || len(pending) == 0:
	case refused:
		for _, t := range pending {
			t.conclude(ctx, refusalFor(t.hazards()))
		}
	default:
		f = append(f, saveAndApply(ctx, r, pending, s))
	}
	for _, t := range tasks {
		t.report(&f)
	}
	return f.Err()
}

func saveAndApply[T task](ctx context.Context, r *wire.Router, tasks []T, s safeguards) (err error) {
	var saved Backup
	if s.backup != nil {
		saved = backupOf(tasks)
		err = s.backup(saved)
	}
	if err == nil && s.record != nil {
		err = s.record.Begin(r.ClusterID(), each.Lazily(tasks, func(t T) GroupChange {
			return t.account().withTopicIDs(r)
		}))
	}
	if err != nil {
		err = fmt.Errorf("nothing was changed, for lack of a backup: %w", err)
		for _, t := range tasks {
			t.conclude(ctx, err)
		}
		return nil
	}

	var recording sync.Mutex
	apply(ctx, r, tasks, func(t task) {
		if s.record != nil {
			recording.Lock()
			defer recording.Unlock()
			account := t.account().withTopicIDs(r)
			account.Ended = time.Now()
			s.record.Conclude(account)
		}
	})
	if s.backup != nil {
		return updateBackup(s.backup, saved, tasks)
	}
	return nil
}

func apply[T task](ctx context.Context, r *wire.Router, tasks []T, concluded func(task)) {
	byGroup, batchedPartitions := map[string]task{}, 0
	var batched, others []string
	for _, t := range tasks {
		byGroup[t.group()] = t
		if q, ok := task(t).(batchTask); ok && q.canBatch() {
			batched, batchedPartitions = append(batched, t.group()), batchedPartitions+q.partitions()
		} else {
			others = append(others, t.group())
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	conclude := func(group string, err error) {
		running.Go(func() {
			byGroup[group].conclude(ctx, err)
			concluded(byGroup[group])
		})
	}
	send := func(ctx context.Context, node int32, groups []string) map[string]error {
		errs := tryBatch(ctx, r, node, each.Map(groups, func(group string) task { return byGroup[group] }))
		for _, group := range groups {
			if errs[group] == nil {
				// At once, since a group that is held must not wait for the other groups' turns.
				conclude(group, nil)
			}
		}
		return errs
	}
	inBatches := func(groups []string, size int) {
		for group, err := range r.AtCoordinators(ctx, groups, size, send) {
			conclude(group, err)
		}
	}
	running.Go(func() { inBatches(others, 1) })
	inBatches(batched, groupsPerBatch(len(batched), batchedPartitions, len(r.Nodes())))
}
