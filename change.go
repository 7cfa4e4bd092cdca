package kgroups

import (
	"context"
	"fmt"
	"reflect"
	"sync"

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
	if final := current(); !reflect.DeepEqual(first, final) {
		if err := save(final); err != nil {
			return fmt.Errorf("the backup holds the commits from just before, not the last ones: %w", err)
		}
	}
	return nil
}

func apply[T task](ctx context.Context, r *wire.Router, tasks []T) {
	var groups []string
	byGroup := map[string]T{}
	for _, t := range tasks {
		if t.pending() {
			groups, byGroup[t.group()] = append(groups, t.group()), t
		}
	}
	var concluding sync.WaitGroup
	defer concluding.Wait()
	errs := r.AtCoordinators(ctx, groups, 1, func(ctx context.Context, node int32, groups []string) map[string]error {
		t := byGroup[groups[0]]
		err := t.try(ctx, node)
		if err == nil {
			// At once, since a group that is held must not wait for the other groups' turns.
			concluding.Go(func() { t.conclude(ctx, nil) })
		}
		return wire.FailAll(groups, err)
	})
	for group, err := range errs {
		concluding.Go(func() { byGroup[group].conclude(ctx, err) })
	}
}
