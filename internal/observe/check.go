package observe

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kgroups/kgroups/check"
	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// CheckReader reads the facts of one check, once or several times.
type CheckReader struct {
	Selection  Selection
	Conditions check.Conditions
	// Repeats is set if more readings may follow the first.
	Repeats bool

	// ends holds each log's end as it was first read.
	ends map[group.TopicPartition]int64
	last group.Snapshot
	// sampler is for a check without conditions.
	sampler *sampler
}

// Read reads no more than the conditions need.
func (c *CheckReader) Read(ctx context.Context, r *wire.Router) check.Facts {
	if c.ends == nil {
		c.ends = map[group.TopicPartition]int64{}
	}
	aboutLag := c.Conditions.AboutLag()
	readsLogs := aboutLag || c.Conditions.IsDefault()
	what := Reading{Commits: readsLogs, LogsFollow: readsLogs}
	f := check.Facts{Ends: c.ends}
	f.Snapshot, f.ListErr = Snapshot(ctx, r, c.Selection, what)
	for i := range f.Groups {
		f.Groups[i].Require(c.Selection.Kinds)
	}
	if what.Commits {
		f.TopicErrs = CompleteTopics(ctx, r, f.Groups)
	}
	if aboutLag {
		c.readLogs(ctx, r, f.Groups)
	}
	if c.Conditions.IsDefault() {
		c.diagnose(ctx, r, &f)
	}
	c.last = f.Snapshot
	return f
}

// diagnose never watches. What the user may not read is not evident, but a fault in reading must not pass for health.
func (c *CheckReader) diagnose(ctx context.Context, r *wire.Router, f *check.Facts) {
	c.sampler = cmp.Or(c.sampler, newSampler(Sampling{}))
	boundsCtx, cancel := wire.Step(ctx)
	defer cancel()
	AttachLogs(boundsCtx, r, f.Groups, logs.Start, logs.Stable, logs.End)
	f.Verdicts, f.VerdictErrs = map[string]diagnose.Verdict{}, map[string]error{}
	sample := c.sampler.judge(ctx, r, f.Snapshot, nil)
	for _, v := range sample.Verdicts {
		name, err := v.Group.Name, v.Group.Err
		f.Verdicts[name] = v
		switch logErr := c.sampler.log.errs[name]; {
		case err != nil && !wire.IsDenied(err):
			f.VerdictErrs[name] = err
		case logErr != nil && !grouplog.IsWithheld(logErr):
			f.VerdictErrs[name] = fmt.Errorf("the coordinator's log could not be read: %w", logErr)
		}
	}
}

func (c *CheckReader) readLogs(ctx context.Context, r *wire.Router, groups []group.Group) {
	boundsCtx, cancel := wire.Step(ctx)
	defer cancel()
	AttachLogs(boundsCtx, r, groups, logs.Start, logs.Stable, logs.End)
	topicsUnknown := len(groups) == 0
	for _, g := range groups {
		topicsUnknown = topicsUnknown || len(g.Partitions) == 0
		for _, p := range g.Partitions {
			c.noteEnd(p.TopicPartition, p.Log.End)
		}
	}
	if c.Conditions.CaughtUp && c.Repeats && c.last.Time.IsZero() && topicsUnknown {
		c.noteAllEnds(ctx, r)
	}
	FindUnread(ctx, r, groups, c.searchFrom)
}

func (c *CheckReader) searchFrom(g *group.Group, p *group.Partition) group.Offset {
	switch {
	case p.Err() != nil || KeepUnread(p, c.last.Partition(g.Name, p.TopicPartition)):
	case c.Conditions.MaxTimeLag != nil && p.Commit.Valid:
		return p.Commit
	case !c.Conditions.CaughtUp || check.HasReached(*p, c.ends[p.TopicPartition]):
	case p.Commit.Valid:
		return p.Commit
	default:
		return p.Log.Start
	}
	return group.Offset{}
}

func (c *CheckReader) noteEnd(tp group.TopicPartition, end group.Offset) {
	if _, noted := c.ends[tp]; !noted && end.Valid {
		c.ends[tp] = end.At
	}
}

// noteAllEnds is for a group that has yet to show which topics it reads.
// An end that this misses is noted later, which can only ask more of the group.
func (c *CheckReader) noteAllEnds(ctx context.Context, r *wire.Router) {
	ctx, cancel := wire.OptionalStep(ctx, OptionalTimeout)
	defer cancel()
	bounds := logs.Set{}
	for _, tp := range r.AllPartitions(ctx) {
		bounds.Add(tp)
	}
	bounds.Read(ctx, r, logs.End.Optional())
	for tp, b := range bounds {
		c.noteEnd(tp, b.End)
	}
}
