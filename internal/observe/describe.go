package observe

import (
	"context"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// OptionalTimeout bounds a reading that an operation can do without, such as that of the coordinator's log.
const OptionalTimeout = 3 * time.Second

// Describe reads groups to a level of detail. Its error is that of an incomplete listing.
func Describe(ctx context.Context, r *wire.Router, selection Selection, d group.Detail) (group.Snapshot, error) {
	what := Reading{Commits: d.Includes(group.DetailCommits), LogsFollow: d.Includes(group.DetailLagInUse)}
	s, listErr := Snapshot(ctx, r, selection, what)
	for i := range s.Groups {
		s.Groups[i].Require(selection.Kinds)
	}
	if what.LogsFollow {
		describeLogs(ctx, r, s.Groups, d)
	}
	if d.Includes(group.DetailCommitTimes) {
		timesCtx, cancel := wire.OptionalStep(ctx, OptionalTimeout)
		defer cancel()
		s.LogErr = ReadCommitTimes(timesCtx, r, s.Groups)
	}
	if d.Includes(group.DetailUnread) {
		FindUnread(ctx, r, s.Groups, func(_ *group.Group, p *group.Partition) group.Offset { return p.Commit })
	}
	return s, listErr
}

func describeLogs(ctx context.Context, r *wire.Router, groups []group.Group, d group.Detail) {
	if d.Includes(group.DetailUnread) {
		var cancel context.CancelFunc
		ctx, cancel = wire.Step(ctx)
		defer cancel()
	}
	whole := d.Includes(group.DetailLag)
	if whole {
		CompleteTopics(ctx, r, groups)
	}
	switch {
	case d.Includes(group.DetailLogs):
		AttachLogs(ctx, r, groups, logs.Start, logs.Stable, logs.End)
	// Without a commit, it takes the log's start to tell that there is nothing to read.
	case d.Includes(group.DetailExpired) || whole && slices.ContainsFunc(groups, lacksCommits):
		AttachLogs(ctx, r, groups, logs.Start, logs.End)
	default:
		AttachLogs(ctx, r, groups, logs.End)
	}
	// Finding the logs' leaders has shown how wide the topics are, even if CompleteTopics could not tell.
	for i := range groups {
		groups[i].Omitted = kind.Unused(r, &groups[i])
	}
}

func lacksCommits(g group.Group) bool {
	return slices.ContainsFunc(g.Partitions, func(p group.Partition) bool { return !p.Commit.Valid })
}

// ReadCommitTimes fills Partition.CommitTime as far as the end of the coordinator's log tells.
// It returns why that could not be read.
func ReadCommitTimes(ctx context.Context, r *wire.Router, groups []group.Group) error {
	var tails grouplog.Tails
	tails.Read(ctx, r, each.Map(groups, func(g group.Group) grouplog.Need {
		need := grouplog.Need{Group: g.Name, Commits: 1}
		for _, p := range g.Partitions {
			if p.HasCommit() && !g.Traits().SharedPartitions {
				need.Partitions = append(need.Partitions, p.TopicPartition)
			}
		}
		return need
	}))
	var lastErr error
	for i := range groups {
		timeline, err := tails.Timeline(groups[i].Name)
		if err != nil {
			lastErr = err
			continue
		}
		groups[i].SetCommitTimes(timeline)
	}
	return lastErr
}
