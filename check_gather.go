package kgroups

import (
	"context"
	"errors"
	"slices"

	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// checker takes the looks of one check.
type checker struct {
	client *Client
	groups GroupSelection
	opts   CheckOptions

	// ends holds each log's end as it was first read.
	ends map[TopicPartition]int64
	last Snapshot
	// admitted is set once the cluster has answered about a group.
	admitted bool
}

// checkFacts is what one look has read.
type checkFacts struct {
	Snapshot
	listErr error
	// topicErrs holds the topics whose partitions are not all known.
	topicErrs map[string]error
	ends      map[TopicPartition]int64
}

// look reads no more than the conditions need.
func (k *checker) look(ctx context.Context) checkFacts {
	r := k.client.route(ctx)
	defer r.Close()
	f := checkFacts{ends: k.ends}
	what := observe.Reading{Commits: k.opts.readsLogs() || k.opts.isDefault(), LogsFollow: k.opts.readsLogs()}
	f.Snapshot, f.listErr = observe.Snapshot(ctx, r, k.groups.toRead(), what)
	for i := range f.Groups {
		g := &f.Groups[i]
		g.Require(k.groups.toRead().Kinds)
		k.admitted = k.admitted || g.State != "" || errors.Is(g.Err, ErrGroupNotFound)
	}
	if what.Commits {
		f.topicErrs = observe.CompleteTopics(ctx, r, f.Groups)
	}
	if k.opts.readsLogs() {
		k.readLogs(ctx, r, f.Snapshot)
	}
	k.last = f.Snapshot
	return f
}

func (k *checker) readLogs(ctx context.Context, r *wire.Router, s Snapshot) {
	boundsCtx, cancel := wire.Step(ctx)
	defer cancel()
	observe.AttachLogs(boundsCtx, r, s.Groups, logs.Start, logs.Stable, logs.End)
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			k.fixEnd(p.TopicPartition, p.Log.End)
		}
	}
	topicsUnknown := len(s.Groups) == 0 || slices.ContainsFunc(s.Groups, func(g Group) bool { return len(g.Partitions) == 0 })
	if k.opts.CaughtUp && k.opts.Wait > 0 && k.last.Time.IsZero() && topicsUnknown {
		k.fixAllEnds(ctx, r)
	}
	observe.FindUnread(ctx, r, s.Groups, func(g *Group, p *Partition) Offset {
		switch {
		case p.Err() != nil || observe.KeepUnread(p, k.last.Partition(g.Name, p.TopicPartition)):
		case k.opts.MaxTimeLag != nil && p.Commit.Valid:
			return p.Commit
		case !k.opts.CaughtUp || hasReached(*p, k.ends[p.TopicPartition]):
		case p.Commit.Valid:
			return p.Commit
		default:
			return p.Log.Start
		}
		return Offset{}
	})
}

func (k *checker) fixEnd(tp TopicPartition, end Offset) {
	if _, fixed := k.ends[tp]; !fixed && end.Valid {
		k.ends[tp] = end.At
	}
}

// fixAllEnds is for a group that has yet to show which topics it reads. An end that
// this misses is fixed later, which can only ask more of the group.
func (k *checker) fixAllEnds(ctx context.Context, r *wire.Router) {
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()
	bounds := logs.Set{}
	for _, tp := range r.AllPartitions(ctx) {
		bounds.Add(tp)
	}
	bounds.Read(ctx, r, logs.End.Optional())
	for tp, b := range bounds {
		k.fixEnd(tp, b.End)
	}
}
