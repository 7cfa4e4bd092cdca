package kgroups

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// task is one group's part of a planned change. It keeps its outcome in the operation's result.
type task interface {
	group() string
	// pending reports whether the plan left anything to do.
	pending() bool
	// backUp adds the offsets that have changed, may have, or will.
	backUp(*Backup)
	// try applies what is pending at the coordinator. It is repeated while its error is transient.
	try(ctx context.Context, node int32) error
	// conclude takes the end of the tries, or the reason why there were none. It may look again, and take its time.
	conclude(ctx context.Context, err error)
	report(*failures)
}

// carryOut takes planned tasks through backup, applying and verifying, and returns all that failed.
func carryOut[T task](ctx context.Context, r *wire.Router, tasks []T, dryRun bool, save BackupFunc) error {
	var f failures
	if !dryRun {
		f = append(f, applyWithBackup(ctx, r, tasks, save))
	}
	for _, t := range tasks {
		t.report(&f)
	}
	return f.err()
}

func applyWithBackup[T task](ctx context.Context, r *wire.Router, tasks []T, save BackupFunc) error {
	if save == nil {
		apply(ctx, r, tasks)
		return nil
	}
	current := func() (b Backup) {
		for _, t := range tasks {
			t.backUp(&b)
		}
		return b
	}
	first := current()
	if err := save(first); err != nil {
		for _, t := range tasks {
			if t.pending() {
				t.conclude(ctx, fmt.Errorf("nothing was changed, for lack of a backup: %w", err))
			}
		}
		return nil
	}
	apply(ctx, r, tasks)
	if !stillHolds(first, tasks) {
		if err := save(current()); err != nil {
			return fmt.Errorf("the backup holds the commits from just before, not the last ones: %w", err)
		}
	}
	return nil
}

// stillHolds compares group by group, since a second whole backup would double the memory.
func stillHolds[T task](first Backup, tasks []T) bool {
	var now Backup
	for _, t := range tasks {
		if t.backUp(&now); len(now.Groups) == 0 {
			continue
		}
		if len(first.Groups) == 0 || first.Groups[0].Group != now.Groups[0].Group || !slices.Equal(first.Groups[0].Commits, now.Groups[0].Commits) {
			return false
		}
		first.Groups, now.Groups = first.Groups[1:], now.Groups[:0]
	}
	return len(first.Groups) == 0 && first.Uncommitted == now.Uncommitted && first.OutOfRange == now.OutOfRange && first.Negative == now.Negative
}

func apply[T task](ctx context.Context, r *wire.Router, tasks []T) {
	byGroup, quietPartitions := map[string]task{}, 0
	var quiet, others []string
	for _, t := range tasks {
		if !t.pending() {
			continue
		}
		byGroup[t.group()] = t
		if q, ok := task(t).(quietTask); ok && q.isQuiet() {
			quiet, quietPartitions = append(quiet, t.group()), quietPartitions+q.partitions()
		} else {
			others = append(others, t.group())
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	send := func(ctx context.Context, node int32, groups []string) map[string]error {
		errs := tryBatch(ctx, r, node, each.Map(groups, func(group string) task { return byGroup[group] }))
		for _, group := range groups {
			if errs[group] == nil {
				// At once, since a group that is held must not wait for the other groups' turns.
				running.Go(func() { byGroup[group].conclude(ctx, nil) })
			}
		}
		return errs
	}
	inBatches := func(groups []string, size int) {
		for group, err := range r.AtCoordinators(ctx, groups, size, send) {
			running.Go(func() { byGroup[group].conclude(ctx, err) })
		}
	}
	running.Go(func() { inBatches(others, 1) })
	inBatches(quiet, quietPerBatch(len(quiet), quietPartitions, len(r.Nodes())))
}
