package kgroups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// planResets reads what the plan needs of topics and logs, and makes it. An
// error means that nothing may be changed.
func (r *router) planResets(ctx context.Context, s Snapshot, allGroups bool, opts ResetOptions) ([]GroupReset, error) {
	resets := admitGroups(s, allGroups, opts)
	if !slices.ContainsFunc(resets, func(g GroupReset) bool { return g.Err == nil }) {
		return resets, nil
	}
	topics, err := r.resolveScope(ctx, s, resets, opts)
	if err != nil {
		return nil, err
	}
	if allGroups && opts.Force {
		resets = slices.DeleteFunc(resets, func(g GroupReset) bool { return s.group(g.Group).isBystander(opts.Topics) })
	}

	logs := logSet{}
	for _, g := range resets {
		for i := range g.Partitions {
			g.Partitions[i].log = logs.add(g.Partitions[i].TopicPartition)
		}
	}
	logsCtx, cancel := stage(ctx)
	defer cancel()
	r.readLogs(logsCtx, logs, opts.queries()...)

	for i := range resets {
		if resets[i].Err == nil {
			aimGroup(&resets[i], s.group(resets[i].Group), topics, opts)
		}
	}
	return resets, nil
}

// errMixedGroup also stands for a group whose remaining members are all classic:
// Kafka does not show whether those would let go of their positions.
var errMixedGroup = fmt.Errorf("%w: this KIP-848 group has classic members; if one rejoins first, Java's KIP-848 consumers exit, "+
	"and a cooperative one can ignore the reset unseen; stop the application and reset then", ErrRefused)

// admitGroups decides which groups can be reset at all.
func admitGroups(s Snapshot, allGroups bool, opts ResetOptions) []GroupReset {
	var resets []GroupReset
	for i := range s.Groups {
		g := &s.Groups[i]
		hasNoOffsets := opts.To.kind == toOffsets && len(opts.To.offsets[g.Name]) == 0
		if hasNoOffsets && allGroups {
			continue
		}
		if g.requireConsumers(); errors.Is(g.Err, ErrGroupNotFound) && !opts.AllTopics {
			g.State, g.Err = StateDead, nil
		}
		reset := GroupReset{Group: g.Name, Type: g.Type, State: g.State, Streams: g.looksLikeStreams(), Err: g.Err}
		if reset.Err == nil {
			reset.Err = checkTakeover(g, opts.Force)
		}
		if reset.Err == nil && g.mixesProtocols() {
			reset.Err = errMixedGroup
		}
		if errors.Is(reset.Err, ErrGroupActive) {
			reset.Members = g.Members
			if opts.Wait > 0 {
				reset.Err = waitExpired(reset.Err, opts.Wait)
			}
		}
		if reset.Err == nil && hasNoOffsets {
			reset.Err = ErrNoOffsets
		}
		resets = append(resets, reset)
	}
	return resets
}

// isBystander reports whether a running group has nothing to do with the named topics.
func (g *Group) isBystander(named []TopicSelection) bool {
	return len(named) > 0 && g.Err == nil && !g.State.inactive() && !slices.ContainsFunc(g.Partitions, func(p Partition) bool {
		return slices.ContainsFunc(named, func(t TopicSelection) bool { return t.Topic == p.Topic })
	})
}

// resolveScope is scopeResets with the topics as the cluster has them, which it returns.
func (r *router) resolveScope(ctx context.Context, s Snapshot, resets []GroupReset, opts ResetOptions) (map[string]topic, error) {
	topics, err := r.awaitTopics(ctx, topicsOfResets(s, resets, opts), opts.Force)
	if err != nil {
		return nil, err
	}
	return topics, scopeResets(s, resets, topics, opts)
}

func topicsOfResets(s Snapshot, resets []GroupReset, opts ResetOptions) []string {
	names := map[string]bool{}
	for _, t := range opts.Topics {
		names[t.Topic] = true
	}
	for _, reset := range resets {
		for _, c := range opts.To.offsets[reset.Group] {
			names[c.Topic] = true
		}
		if opts.AllTopics {
			for _, p := range s.group(reset.Group).Partitions {
				names[p.Topic] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// expand lists the selected partitions. A whole topic that cannot be listed stands as partition -1.
func expand(selections []TopicSelection, topics map[string]topic) []TopicPartition {
	var all []TopicPartition
	for _, s := range selections {
		all = appendPartitions(all, s.Topic, s.Partitions)
		if t := topics[s.Topic]; s.Partitions == nil && t.err != nil {
			all = append(all, TopicPartition{s.Topic, -1})
		} else if s.Partitions == nil {
			for partition := range int32(len(t.leaders)) {
				all = append(all, TopicPartition{s.Topic, partition})
			}
		}
	}
	return sortPartitions(all)
}

// scopeResets gives each admitted group its partitions, and fails if the caller named one that does not exist.
func scopeResets(s Snapshot, resets []GroupReset, topics map[string]topic, opts ResetOptions) error {
	named := expand(opts.Topics, topics)
	var f failures
	for i := range resets {
		reset, g := &resets[i], s.group(resets[i].Group)
		wanted := each.Map(named, func(tp TopicPartition) Commit { return Commit{TopicPartition: tp} })
		wanted = append(wanted, opts.To.offsets[g.Name]...)
		for _, c := range wanted {
			if err := topics[c.Topic].check(c.TopicPartition); errors.Is(err, errNoSuchPartition) || c.Partition < 0 {
				f.partition(g.Name, c.TopicPartition, err)
			}
		}
		if reset.Err != nil {
			continue
		}
		for _, p := range g.Partitions {
			// A running group's partition may just have been too quiet to get a commit.
			if opts.AllTopics && (p.Commit != Offset{} || !opts.To.followsCommits()) {
				wanted = append(wanted, Commit{TopicPartition: p.TopicPartition})
			}
		}
		reset.Partitions = each.Map(wanted, func(c Commit) PartitionReset {
			old := commits{partitions: g.Partitions}.of(c.TopicPartition)
			return PartitionReset{TopicPartition: c.TopicPartition, Outcome: OutcomePlanned,
				Old: old.Commit, oldMetadata: old.Metadata, Requested: c.Offset, newMetadata: c.Metadata}
		})
	}
	return f.err()
}

// aimGroup works out the new offsets of an admitted group.
func aimGroup(reset *GroupReset, g *Group, topics map[string]topic, opts ResetOptions) {
	evicting := opts.Force && !g.State.inactive()
	var spoiled *PartitionReset
	for i := range reset.Partitions {
		p := &reset.Partitions[i]
		p.Err = opts.To.aim(p)
		if p.Err == nil && topics[p.Topic].allowed.forbid(kmsg.ACLOperationRead) {
			p.Err = toRead.check(kerr.TopicAuthorizationFailed.Code)
		}
		if p.Err == nil {
			p.OtherLog = opts.To.kind == toOffsets && p.fromOtherLog()
			continue
		}
		p.Outcome = OutcomeFailed
		if spoiled == nil && (evicting || opts.AllOrNothing || errors.Is(p.Err, ErrNoCommit)) {
			spoiled = p
		}
	}
	switch {
	case spoiled != nil:
		reset.fail(fmt.Errorf("nothing was changed, because of %s: %w", spoiled.Name(), spoiled.Err))
	case evicting && len(reset.Partitions) > 0:
		reset.Removed, reset.AtRisk = plannedRemovals(g.Members), g.claims.possible
	}
}
