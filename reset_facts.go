package kgroups

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// readResetFacts reads all that planResets needs, after the wait that opts may ask for.
func readResetFacts(ctx context.Context, r *wire.Router, groups GroupSelection,
	opts ResetOptions) (f resetFacts, err error) {
	f.listed, f.kinds = groups.listed, groups.toChange().Kinds
	f.Snapshot, err = snapshotOnceInactive(ctx, r, groups, opts)
	if err != nil {
		return f, err
	}
	f.clusterID = r.ClusterID()
	resets := f.admit(opts)
	if !slices.ContainsFunc(resets, admitted) {
		return f, nil
	}
	f.resolve(ctx, r, resets, opts, admitted)
	if err := f.readTopics(ctx, r, resets, opts); err != nil {
		return f, err
	}

	bounds, named := logs.Set{}, expand(opts.Topics, f.topics)
	for _, reset := range resets {
		if reset.Err == nil {
			for c := range f.wantedOf(reset.Group, named, opts) {
				bounds.Add(c.TopicPartition)
			}
		}
	}
	logsCtx, cancel := wire.Step(ctx)
	defer cancel()
	bounds.Read(logsCtx, r, opts.queries()...)
	f.logs = make(map[TopicPartition]*targetLog, len(bounds))
	for tp, b := range bounds {
		f.logs[tp] = &targetLog{b.Log, b.ByTime}
	}
	if opts.DryRun && !accepted(opts.Accept).has(HazardOverwritten) {
		f.moving = findMovingCommits(ctx, r, f.Snapshot, resets)
	}
	return f, nil
}

// queries reads the log's end before searching by time, so that a record that arrives in between is not skipped.
func (o ResetOptions) queries() []logs.Query {
	switch {
	case o.To.kind == toTime:
		return []logs.Query{logs.Start, logs.End, logs.ByTime(o.To.time)}
	case o.To.kind == toOffsets && !o.SavedAt.IsZero():
		return []logs.Query{logs.Start, logs.End, logs.ByTime(o.SavedAt).Optional()}
	case o.To.kind == toBefore && !o.To.undone.Groups[0].Ended.IsZero() && o.To.undone.lacksTopicIDs():
		return []logs.Query{logs.Start, logs.End, logs.ByTime(o.To.undone.Groups[0].Ended).Optional()}
	case o.To.looksBack():
		return []logs.Query{logs.Start, logs.End, logs.ByTime(o.To.time).Optional()}
	}
	return []logs.Query{logs.Start, logs.End}
}

// readTopics fails early on a mistyped topic or partition.
func (f *resetFacts) readTopics(ctx context.Context, r *wire.Router, resets []GroupReset,
	opts ResetOptions) (err error) {
	names := map[string]bool{}
	for _, t := range opts.Topics {
		names[t.Topic] = true
	}
	for _, reset := range resets {
		for c := range f.wantedOf(reset.Group, nil, opts) {
			names[c.Topic] = true
		}
	}
	// A broker takes the rest of a commit that it refuses for one topic, and a copy must not be made in part.
	permissions := opts.Force || opts.To.source != nil && !opts.DryRun
	f.topics, err = r.AwaitTopics(ctx, slices.Sorted(maps.Keys(names)), permissions)
	if err != nil {
		return err
	}
	return f.checkNamedPartitions(resets, opts)
}

// checkBeforeWaiting finds a mistyped topic or partition, or a target that resolves for no group, before anyone stops
// an application for the reset.
func (c *Client) checkBeforeWaiting(ctx context.Context, groups GroupSelection, opts ResetOptions) (err error) {
	r := c.route(ctx)
	defer r.Close()
	f := resetFacts{listed: groups.listed, kinds: groups.toChange().Kinds}
	what := observe.Reading{Commits: opts.To.kind == toBefore}
	f.Snapshot, err = observe.Snapshot(ctx, r, groups.toChange(), what)
	if err != nil {
		return err
	}
	resets := f.admit(opts)
	active := func(g GroupReset) bool { return errors.Is(g.Err, ErrGroupActive) }
	if !slices.ContainsFunc(resets, active) {
		return nil // there will be no wait
	}
	f.resolve(ctx, r, resets, opts, func(g GroupReset) bool { return admitted(g) || active(g) })
	var unresolved failure.List
	for _, reset := range resets {
		unresolved.Group(reset.Group, f.resolved[reset.Group].err)
	}
	if len(unresolved) > 0 && len(unresolved) == len(f.resolved) {
		return unresolved.Err()
	}
	return f.readTopics(ctx, r, resets, opts)
}

// snapshotOnceInactive returns the first snapshot in which no group to reset is
// active, or the first after opts.Wait has passed.
func snapshotOnceInactive(ctx context.Context, r *wire.Router, groups GroupSelection,
	opts ResetOptions) (Snapshot, error) {
	selection := groups.toChange()
	whole := observe.Reading{Commits: true, LogsFollow: true, Permissions: opts.Force, Removal: opts.Force}
	waitCtx, cancel := context.WithTimeout(ctx, opts.Wait)
	defer cancel()
	for p := (wire.Poll{Interval: pollInterval}); opts.Wait > 0 && p.Next(waitCtx); {
		// The polls read members only, to spare the coordinators.
		if s, _ := observe.Snapshot(waitCtx, r, selection, observe.Reading{}); anyActive(s, selection.Kinds) {
			continue
		}
		if s, err := observe.Snapshot(ctx, r, selection, whole); err != nil || !anyActive(s, selection.Kinds) {
			return s, err
		}
	}
	return observe.Snapshot(ctx, r, selection, whole)
}

func anyActive(s Snapshot, kinds []GroupKind) bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool {
		return g.Err == nil && slices.Contains(kinds, g.Traits().Kind) && !g.State.Inactive()
	})
}
