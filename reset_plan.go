package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// resetFacts is all that the plan of a reset depends on, besides its options.
type resetFacts struct {
	Snapshot
	// listed is set if the groups came from a listing, and were not named.
	listed bool
	kinds  []GroupKind
	topics map[string]wire.Topic
	logs   map[TopicPartition]*targetLog
	// resolved is by group, if the target is a resolver.
	resolved map[string]resolution
	// moving holds the groups without members whose commits were seen to move.
	moving map[string]bool
}

// targetLog is what a target is worked out from.
type targetLog struct {
	Log
	// byTime is the first record from the time of a ToTime target on, or from ResetOptions.SavedAt.
	byTime Offset
}

// planResets is pure, but for handing planned each group that it is done with. An error means that nothing may be changed.
func planResets(f resetFacts, opts ResetOptions, planned func(*Group)) ([]GroupReset, error) {
	resets := f.admit(opts)
	if !slices.ContainsFunc(resets, admitted) {
		return resets, nil
	}
	if err := f.checkNamedPartitions(resets, opts); err != nil {
		return nil, err
	}
	if f.listed && opts.Force {
		resets = slices.DeleteFunc(resets, func(g GroupReset) bool { return f.group(g.Group).isBystander(opts.Topics) })
	}
	named := expand(opts.Topics, f.topics)
	var wanted []Commit
	for i := range resets {
		if reset, g := &resets[i], f.group(resets[i].Group); reset.Err == nil {
			wanted = slices.AppendSeq(wanted[:0], f.wantedOf(g.Name, named, opts))
			reset.Partitions = each.Map(wanted, func(c Commit) PartitionReset {
				old := g.partitionOrBlank(c.TopicPartition)
				return PartitionReset{TopicPartition: c.TopicPartition, Outcome: OutcomePlanned, log: f.logs[c.TopicPartition],
					Old: old.Commit, Requested: c.Offset, metadata: metadataOf(old.Metadata, c.Metadata)}
			})
			f.aim(reset, g, opts)
			if annotate := f.resolved[g.Name].annotate; annotate != nil {
				annotate(reset)
			}
			reset.CommitsMoving = reset.Err == nil && f.moving[g.Name]
			planned(g)
		}
	}
	return resets, nil
}

func admitted(g GroupReset) bool { return g.Err == nil }

// errMixedGroup also stands for a group whose remaining members are all classic:
// Kafka does not show whether those would let go of their positions.
var errMixedGroup = fmt.Errorf("%w: this KIP-848 group has classic members; if one rejoins first, Java's KIP-848 consumers exit, "+
	"and a cooperative one can ignore the reset unseen; stop the application and reset then", ErrRefused)

var errForceDoesNotHold = fmt.Errorf("%w: a running share or streams group cannot be reset by force, "+
	"since a removed member may read on from where it was, or exit; "+
	"stop the application and reset then, or remove its members first if they are dead", ErrRefused)

// typeOfKind holds the types whose requests serve a missing or hidden group of a kind. A consumer group's are the default.
var typeOfKind = map[GroupKind]GroupType{KindShare: TypeShare, KindStreams: TypeStreams}

// creates reports whether a missing group is created. Among several kinds, nothing tells as which.
func (f resetFacts) creates(opts ResetOptions) bool {
	hasPartitions := !opts.AllTopics || opts.To.kind == toResolved
	return hasPartitions && len(f.kinds) == 1 && (f.kinds[0] == KindConsumer || opts.Create)
}

// subject returns the group of a reset, with the type that it will have.
func (f resetFacts) subject(reset GroupReset) *Group {
	g := *f.group(reset.Group)
	g.Type = reset.Type
	return &g
}

// admit decides which groups can be reset at all. It needs only the snapshot, and heeds what is resolved.
func (f resetFacts) admit(opts ResetOptions) []GroupReset {
	var resets []GroupReset
	for _, g := range f.Groups {
		hasNoOffsets := opts.To.kind == toOffsets && len(opts.To.offsets[g.Name]) == 0
		unresolved := f.resolved[g.Name].err
		if f.listed && (hasNoOffsets || errors.Is(unresolved, ErrNoOffsets)) {
			continue
		}
		if g.require(f.kinds); errors.Is(g.Err, ErrGroupNotFound) && f.creates(opts) {
			g.Type, g.State, g.Err = typeOfKind[f.kinds[0]], StateDead, nil
		}
		reset := GroupReset{Group: g.Name, Type: g.Type, State: g.State, Streams: g.looksLikeStreams(), InternalTopics: g.InternalTopics}
		reset.Err, reset.Forcible = cmp.Or(g.Err, checkTakeover(&g, opts.Force)), g.traits().ForcedResetHolds && !g.mixesProtocols()
		switch {
		case errors.Is(reset.Err, ErrGroupActive) && opts.Wait > 0:
			reset.Members, reset.Err = g.Members, fmt.Errorf("%w after %s: %w", ErrWaitExpired, opts.Wait, reset.Err)
		case errors.Is(reset.Err, ErrGroupActive):
			reset.Members = g.Members
		case reset.Err != nil:
		case g.mixesProtocols():
			reset.Err = errMixedGroup
		case !g.State.inactive() && !g.traits().ForcedResetHolds:
			reset.Err = errForceDoesNotHold
		case hasNoOffsets:
			reset.Err = ErrNoOffsets
		default:
			reset.Err = unresolved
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

// expand lists the selected partitions. A whole topic that cannot be listed stands as partition -1.
func expand(selections []TopicSelection, topics map[string]wire.Topic) []TopicPartition {
	var all []TopicPartition
	for _, s := range selections {
		partitions, t := s.Partitions, topics[s.Topic]
		if partitions == nil && t.Err != nil {
			partitions = []int32{-1}
		} else if partitions == nil {
			for partition := range int32(len(t.Leaders)) {
				partitions = append(partitions, partition)
			}
		}
		for _, partition := range partitions {
			all = append(all, TopicPartition{s.Topic, partition})
		}
	}
	return sortPartitions(all)
}

// wantedOf yields the partitions to reset in a group, sorted, with their offsets if the target gives any.
func (f resetFacts) wantedOf(group string, named []TopicPartition, opts ResetOptions) iter.Seq[Commit] {
	switch {
	case opts.To.kind == toResolved:
		return slices.Values(f.resolved[group].commits)
	case opts.To.kind == toOffsets:
		return slices.Values(opts.To.offsets[group])
	case !opts.AllTopics:
		return slices.Values(each.Map(named, func(tp TopicPartition) Commit { return Commit{TopicPartition: tp} }))
	}
	// A running group's partition may just have been too quiet to get a commit.
	partitions, needsCommit := f.group(group).Partitions, opts.To.followsCommits()
	return func(yield func(Commit) bool) {
		for i := range partitions {
			if p := &partitions[i]; (!needsCommit || p.Commit != Offset{}) && !yield(Commit{TopicPartition: p.TopicPartition}) {
				return
			}
		}
	}
}

// checkNamedPartitions fails if the caller named a partition that does not exist.
func (f resetFacts) checkNamedPartitions(resets []GroupReset, opts ResetOptions) error {
	if opts.AllTopics || opts.To.kind == toResolved && len(opts.Topics) == 0 {
		return nil
	}
	named := expand(opts.Topics, f.topics)
	var missing failures
	for _, reset := range resets {
		for c := range f.wantedOf(reset.Group, named, opts) {
			if err := f.topics[c.Topic].Check(c.twin()); errors.Is(err, wire.ErrNoSuchPartition) || c.Partition < 0 {
				missing.partition(reset.Group, c.TopicPartition, err)
			}
		}
	}
	return missing.err()
}

// aim works out the new offsets of an admitted group.
func (f resetFacts) aim(reset *GroupReset, g *Group, opts ResetOptions) {
	evicting := opts.Force && !reset.State.inactive()
	var spoiled *PartitionReset
	for i := range reset.Partitions {
		p := &reset.Partitions[i]
		if p.Err = cmp.Or(opts.To.aim(p), wire.ToRead.CheckTopic(f.topics[p.Topic].Allowed)); p.Err == nil {
			p.OtherLog = (opts.To.kind == toOffsets || opts.To.looksBack()) && p.fromOtherLog()
			continue
		}
		p.Outcome = OutcomeFailed
		if spoiled == nil && (evicting || opts.AllOrNothing || f.resolved[g.Name].whole || errors.Is(p.Err, ErrNoCommit)) {
			spoiled = p
		}
	}
	switch {
	case spoiled != nil:
		reset.fail(fmt.Errorf("nothing was changed, because of %s: %w", spoiled.Name(), spoiled.Err))
	case evicting && len(reset.Partitions) > 0:
		reset.Removed, reset.AtRisk = plannedRemovals(g.Members), g.hints.MayKeepPositions
	}
}
