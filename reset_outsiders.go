package kgroups

import (
	"context"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// outsiderPatience is how long a group is watched that shows signs of consumers without membership.
const outsiderPatience = 2 * time.Second

// noticeMovingCommits reads the commits of memberless groups again. One more
// look is all that most groups get, and an executed reset takes that one itself.
func noticeMovingCommits(ctx context.Context, r *wire.Router, s Snapshot, resets []GroupReset, lookOnce bool) {
	watched := map[string]*GroupReset{}
	var names, suspects []string
	for i := range resets {
		if g := s.group(resets[i].Group); resets[i].Err == nil && g.State == StateEmpty && !g.traits().SharedPartitions && len(g.Partitions) > 0 {
			watched[g.Name], names = &resets[i], append(names, g.Name)
			// Consumers commit with a leader epoch, and tools without.
			if g.ProtocolType == "" && slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.LeaderEpoch >= 0 }) {
				suspects = append(suspects, g.Name)
			}
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, outsiderPatience)
	defer cancel()
	look := func(ctx context.Context, node int32, names []string) map[string]error {
		read := make([]kind.Commits, len(names))
		r.Send(ctx, node, s.group(names[0]).kind().Offsets().ReadOffsets(names, read))
		for i, name := range names {
			if before, now := s.group(name), commitsOf(read[i]); now.err == nil {
				hasMoved := func(p Partition) bool { return moved(before.commit(p.TopicPartition), p.Commit) }
				watched[name].CommitsMoving = slices.ContainsFunc(now.partitions(), hasMoved)
			}
		}
		return nil
	}
	if lookOnce {
		r.AtCoordinators(ctx, names, wire.GroupsPerRequest, look)
	}
	for p := (wire.Poll{Interval: pollInterval}); len(suspects) > 0 && p.Next(ctx); {
		r.AtCoordinators(ctx, suspects, wire.GroupsPerRequest, look)
		suspects = slices.DeleteFunc(suspects, func(name string) bool { return watched[name].CommitsMoving })
	}
}
