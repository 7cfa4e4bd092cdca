package kgroups

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// resolver is a target that looks its offsets up, for each group on its own. It gets the groups that can be
// reset, after any wait. A missing one is among them, with ErrGroupNotFound: the reset creates it.
type resolver func(ctx context.Context, r *wire.Router, groups []*Group, scope topicScope) map[string]resolution

// resolution is what a resolver found for one group.
type resolution struct {
	// commits may be in any order, and hold partitions outside the scope.
	commits []wantedCommit
	// compacted is set if a partition may lack a commit only because the coordinator's log has lost it.
	compacted bool
	// whole leaves the group unchanged unless every partition can be reset.
	whole bool
	// annotate, if set, adds to the planned result what only the resolver knows.
	annotate func(*GroupReset)
	// err leaves the group unchanged. A listed group is left out for ErrNoOffsets.
	err error
}

func resolvedBy(resolve resolver) Target { return Target{kind: toResolved, resolve: resolve} }

// topicScope is the topics that narrow a resolver's target. Without any, it takes its own partitions.
type topicScope []TopicSelection

func (s topicScope) contains(tp TopicPartition) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(t TopicSelection) bool { return t.Contains(tp) })
}

// narrow keeps the commits that are in scope, sorted.
// Whatever the scope names must have some, since it may be mistyped.
func (s topicScope) narrow(commits []wantedCommit) ([]wantedCommit, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(c wantedCommit) bool {
		return !s.contains(c.TopicPartition)
	})
	slices.SortFunc(commits, func(a, b wantedCommit) int { return a.Compare(b.TopicPartition) })
	var lacking []string
	for _, t := range s {
		if !slices.ContainsFunc(commits, func(c wantedCommit) bool { return c.Topic == t.Topic }) {
			lacking = append(lacking, t.Topic)
			continue
		}
		for _, partition := range t.Partitions {
			tp := TopicPartition{Topic: t.Topic, Partition: partition}
			if _, found := slices.BinarySearchFunc(commits, tp, wantedCommit.Compare); !found {
				lacking = append(lacking, tp.Name())
			}
		}
	}
	switch {
	case len(lacking) > 0:
		return nil, failure.Reword(fmt.Sprintf("the target has no offset for %s", words.Some(lacking)), ErrNoOffsets)
	case len(commits) == 0:
		return nil, ErrNoOffsets
	}
	return commits, nil
}

// resolve asks a resolver about the groups of resets that pass a test. Other targets need nothing.
func (f *resetFacts) resolve(ctx context.Context, r *wire.Router, resets []GroupReset, opts ResetOptions,
	passes func(GroupReset) bool) {
	if opts.To.kind != toResolved {
		return
	}
	var groups []*Group
	for _, reset := range resets {
		if passes(reset) {
			groups = append(groups, f.groupOf(reset))
		}
	}
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	found := opts.To.resolve(ctx, r, groups, opts.Topics)
	f.resolved = make(map[string]resolution, len(groups))
	for _, g := range groups {
		res := found[g.Name]
		if res.err == nil {
			res.commits, res.err = topicScope(opts.Topics).narrow(res.commits)
		}
		if res.err != nil {
			res.commits = nil
		}
		f.resolved[g.Name] = res
	}
}
