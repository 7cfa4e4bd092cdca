package kgroups

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// awaitOutsider follows the change of a group that could not be checked before. stands judges its commits.
func awaitOutsider(ctx context.Context, r *wire.Router, group string, k kind.Offsets,
	stands func(kind.Commits) bool) error {
	const interval = time.Second
	p := wire.PollFor(outsiderWatch, interval)
	for p.Next(ctx) {
		var now kind.Commits
		err := r.AtCoordinator(ctx, group, func(ctx context.Context, node int32) error {
			read, result := readCommits(k, group)
			r.Send(ctx, node, read)
			now = result()
			return now.Err
		})
		switch {
		case err != nil:
			return fmt.Errorf("the change was made, but could not be watched: %w", err)
		case !stands(now):
			return errOutsider
		}
	}
	if !p.Last() {
		return fmt.Errorf("the change was made, but could not be watched: %w", ctx.Err())
	}
	return nil
}

// findMovingCommits is one more look at the memberless groups of a dry run. An executed reset takes it as it commits.
func findMovingCommits(ctx context.Context, r *wire.Router, s Snapshot, resets []GroupReset) (moving map[string]bool) {
	var names []string
	for _, reset := range resets {
		if reset.Err == nil && mayHaveOutsiders(s.Group(reset.Group)) {
			names = append(names, reset.Group)
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, outsiderReadTimeout)
	defer cancel()
	return movedSince(ctx, r, s, names)
}

// movedSince reads the commits of groups again, and returns the groups in which one differs from the snapshot.
func movedSince(ctx context.Context, r *wire.Router, s Snapshot, names []string) map[string]bool {
	var mu sync.Mutex
	moving := map[string]bool{}
	r.AtCoordinators(ctx, names, wire.GroupsPerRequest,
		func(ctx context.Context, node int32, names []string) map[string]error {
			read := make([]kind.Commits, len(names))
			r.Send(ctx, node, kind.Of(s.Group(names[0]).Type).Offsets().ReadOffsets(names, read))
			mu.Lock()
			defer mu.Unlock()
			for i, name := range names {
				before := s.Group(name)
				hasMoved := func(c kind.Commit) bool {
					now := c.AsPartition()
					return group.Moved(before.Commit(now.TopicPartition), now.Commit)
				}
				if read[i].Err == nil && slices.ContainsFunc(read[i].Partitions, hasMoved) {
					moving[name] = true
				}
			}
			return nil
		})
	return moving
}
