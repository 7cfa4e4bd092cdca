package kgroups

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// outsiderPatience is how long a group is watched that shows signs of consumers without membership.
const outsiderPatience = 2 * time.Second

// findMovingCommits reads the commits of admitted, memberless groups again. One more
// look is all that most groups get, and an executed reset takes that one itself.
func findMovingCommits(ctx context.Context, r *wire.Router, s Snapshot, resets []GroupReset, lookOnce bool) map[string]bool {
	var names, suspects []string
	for i := range resets {
		if g := s.group(resets[i].Group); resets[i].Err == nil && g.State == StateEmpty && !g.traits().SharedPartitions && len(g.Partitions) > 0 {
			names = append(names, g.Name)
			// Consumers commit with a leader epoch, and tools without.
			if g.ProtocolType == "" && slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.LeaderEpoch >= 0 }) {
				suspects = append(suspects, g.Name)
			}
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, outsiderPatience)
	defer cancel()
	var mu sync.Mutex
	moving := map[string]bool{}
	look := func(ctx context.Context, node int32, names []string) map[string]error {
		read := make([]kind.Commits, len(names))
		r.Send(ctx, node, s.group(names[0]).kind().Offsets().ReadOffsets(names, read))
		for i, name := range names {
			before, now := s.group(name), commitsOf(read[i])
			if now.err == nil && slices.ContainsFunc(now.sorted, func(c kind.Commit) bool {
				return moved(before.commit(TopicPartition(c.TopicPartition)), partitionOf(&c).Commit)
			}) {
				mu.Lock()
				moving[name] = true
				mu.Unlock()
			}
		}
		return nil
	}
	if lookOnce {
		r.AtCoordinators(ctx, names, wire.GroupsPerRequest, look)
	}
	for p := (wire.Poll{Interval: pollInterval}); len(suspects) > 0 && p.Next(ctx); {
		r.AtCoordinators(ctx, suspects, wire.GroupsPerRequest, look)
		suspects = slices.DeleteFunc(suspects, func(name string) bool { return moving[name] })
	}
	return moving
}
