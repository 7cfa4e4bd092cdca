package kgroups

import (
	"context"
	"slices"
	"time"
)

// outsiderPatience is how long a group is watched that shows signs of consumers without membership.
const outsiderPatience = 2 * time.Second

// noticeMovingCommits reads the commits of memberless groups again. One more
// look is all that most groups get, and an executed reset takes that one itself.
func (r *router) noticeMovingCommits(ctx context.Context, s Snapshot, resets []GroupReset, lookOnce bool) {
	watched := map[string]*GroupReset{}
	var names, suspects []string
	for i := range resets {
		if g := s.group(resets[i].Group); resets[i].Err == nil && g.State == StateEmpty && len(g.Partitions) > 0 {
			watched[g.Name], names = &resets[i], append(names, g.Name)
			// Consumers commit with a leader epoch, and tools without.
			if g.ProtocolType == "" && slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.LeaderEpoch >= 0 }) {
				suspects = append(suspects, g.Name)
			}
		}
	}
	ctx, cancel := share(ctx, outsiderPatience)
	defer cancel()
	look := func(ctx context.Context, node int32, names []string) map[string]error {
		for name, now := range r.collectCommits(ctx, node, names, r.pipeline(ctx, node, commitsRequest(names...))[0]) {
			if reset := watched[name]; reset != nil && now.err == nil {
				before := s.group(name)
				reset.CommitsMoving = slices.ContainsFunc(now.partitions, func(p Partition) bool { return moved(before.commit(p.TopicPartition), p.Commit) })
			}
		}
		return nil
	}
	if lookOnce {
		r.atCoordinators(ctx, names, groupsPerRequest, look)
	}
	for {
		suspects = slices.DeleteFunc(suspects, func(name string) bool { return watched[name].CommitsMoving })
		if len(suspects) == 0 || !sleep(ctx, pollInterval) {
			return
		}
		r.atCoordinators(ctx, suspects, groupsPerRequest, look)
	}
}

// moved reports whether two readings of a commit are known to differ.
func moved(before, after Offset) bool {
	return before.Err == nil && after.Err == nil && before != after
}
