package kgroups

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// outsiderPatience is how long a group is watched that shows signs of consumers without membership.
const outsiderPatience = 2 * time.Second

func (g *Group) mayHaveOutsiders() bool {
	return g.State == StateEmpty && !g.traits().SharedPartitions && len(g.Partitions) > 0
}

// showsOutsiders goes by the leader epoch, which consumers commit with and tools do not.
func (g *Group) showsOutsiders() bool {
	return g.mayHaveOutsiders() && g.ProtocolType == "" && slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.LeaderEpoch >= 0 })
}

// glanceAtCommits is the one more look that most memberless groups get. An executed reset takes it itself.
func glanceAtCommits(ctx context.Context, r *wire.Router, s Snapshot, resets []GroupReset) (moving map[string]bool) {
	var names []string
	for _, reset := range resets {
		if reset.Err == nil && s.group(reset.Group).mayHaveOutsiders() {
			names = append(names, reset.Group)
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, outsiderPatience)
	defer cancel()
	return movedSince(ctx, r, s, names)
}

// watchForOutsiders sets CommitsMoving where a group that shows signs of them is seen to move.
func watchForOutsiders(ctx context.Context, r *wire.Router, s Snapshot, resets []GroupReset) {
	suspects := map[string]*GroupReset{}
	for i := range resets {
		if reset := &resets[i]; reset.Err == nil && !reset.CommitsMoving && s.group(reset.Group).showsOutsiders() {
			suspects[reset.Group] = reset
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, outsiderPatience)
	defer cancel()
	for p := (wire.Poll{Interval: pollInterval}); len(suspects) > 0 && p.Next(ctx); {
		for name := range movedSince(ctx, r, s, slices.Sorted(maps.Keys(suspects))) {
			suspects[name].CommitsMoving = true
			delete(suspects, name)
		}
	}
}

// movedSince reads the commits of groups again, and returns the groups in which one differs from the snapshot.
func movedSince(ctx context.Context, r *wire.Router, s Snapshot, names []string) map[string]bool {
	var mu sync.Mutex
	moving := map[string]bool{}
	r.AtCoordinators(ctx, names, wire.GroupsPerRequest, func(ctx context.Context, node int32, names []string) map[string]error {
		read := make([]kind.Commits, len(names))
		r.Send(ctx, node, s.group(names[0]).kind().Offsets().ReadOffsets(names, read))
		mu.Lock()
		defer mu.Unlock()
		for i, name := range names {
			before := s.group(name)
			hasMoved := func(c kind.Commit) bool {
				now := partitionOf(&c)
				return moved(before.commit(now.TopicPartition), now.Commit)
			}
			if read[i].Err == nil && slices.ContainsFunc(read[i].Partitions, hasMoved) {
				moving[name] = true
			}
		}
		return nil
	})
	return moving
}
