package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// resetFacts is all that the plan of a reset depends on, besides its options.
type resetFacts struct {
	Snapshot
	// listed is set if the groups came from a listing, and were not named.
	listed    bool
	kinds     []GroupKind
	clusterID string
	topics    map[string]wire.Topic
	logs      map[TopicPartition]*targetLog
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

const partitionsPerAllocation = 2048

// planResets reads nothing. It calls planned for each group that it is done with.
// An error means that nothing may be changed.
func planResets(f resetFacts, opts ResetOptions, planned func(*Group)) ([]GroupReset, error) {
	resets := f.admit(opts)
	if !slices.ContainsFunc(resets, admitted) {
		return resets, nil
	}
	if err := f.checkNamedPartitions(resets, opts); err != nil {
		return nil, err
	}
	if f.listed && (opts.Force || opts.DryRun && opts.PreviewRunning) {
		resets = slices.DeleteFunc(resets, func(g GroupReset) bool {
			return ignoresTopics(f.Group(g.Group), opts.Topics)
		})
	}
	named := expand(opts.Topics, f.topics)
	var wanted []wantedCommit
	var room []PartitionReset
	for i := range resets {
		if reset, g := &resets[i], f.Group(resets[i].Group); reset.Err == nil {
			wanted = slices.AppendSeq(wanted[:0], f.wantedOf(g.Name, named, opts))
			// Groups share allocations, since Go would round each group's own up by a tenth.
			if len(room) < len(wanted) {
				room = make([]PartitionReset, len(wanted)*min(len(resets)-i, 1+partitionsPerAllocation/len(wanted)))
			}
			reset.Partitions, room = room[:len(wanted):len(wanted)], room[len(wanted):]
			for j, c := range wanted {
				reset.Partitions[j] = f.planPartition(g, c, opts.To)
			}
			f.failOrPlanRemovals(reset, g, opts)
			if annotate := f.resolved[g.Name].annotate; annotate != nil {
				annotate(reset)
			}
			planned(g)
		}
	}
	return resets, nil
}

func admitted(g GroupReset) bool { return g.Err == nil }

// errMixedGroup also stands for a group whose remaining members are all classic:
// Kafka does not show whether those would let go of their positions.
var errMixedGroup = fmt.Errorf("%w: this KIP-848 group has classic members; "+
	"if one rejoins first, Java's KIP-848 consumers exit, and a cooperative one can ignore the reset unseen; "+
	"stop the application and reset then", ErrRefused)

var errForceDoesNotHold = fmt.Errorf("%w: a running share or streams group cannot be reset by force, "+
	"since a removed member may read on from where it was, or exit; "+
	"stop the application and reset then, or remove its members first if they are dead", ErrRefused)

// creates reports whether a missing group is created. Among several kinds, nothing tells as which.
func (f resetFacts) creates(opts ResetOptions) bool {
	hasPartitions := !opts.AllTopics || opts.To.kind == toResolved
	return hasPartitions && len(f.kinds) == 1 && (f.kinds[0] == KindConsumer || opts.Create)
}

// groupOf returns the group of a reset, with the type that it will have.
func (f resetFacts) groupOf(reset GroupReset) *Group {
	g := *f.Group(reset.Group)
	g.Type = reset.Type
	return &g
}

// admit decides which groups can be reset at all. It needs only the snapshot, and heeds what is resolved.
func (f resetFacts) admit(opts ResetOptions) []GroupReset {
	var resets []GroupReset
	for _, g := range f.Groups {
		unresolved := f.resolved[g.Name].err
		if opts.To.kind == toOffsets && len(opts.To.offsets[g.Name]) == 0 {
			unresolved = ErrNoOffsets
		}
		if f.listed && errors.Is(unresolved, ErrNoOffsets) {
			continue
		}
		kinds, creates := f.kinds, f.creates(opts)
		if opts.To.undone != nil {
			kinds, creates = opts.To.undone.group(g.Name).kinds(), true
		}
		g.Require(kinds)
		if errors.Is(g.Err, ErrGroupNotFound) && creates {
			g.Type, g.State, g.Err = kinds[0].Type(), StateDead, nil
		}
		reset := GroupReset{Group: g.Name, Type: g.Type, State: g.State, Streams: g.LooksLikeStreams(),
			InternalTopics: g.InternalTopics}
		reset.Err = cmp.Or(g.Err, checkTakeover(&g, opts.Force))
		reset.Forcible = g.Traits().ForcedResetHolds && !g.MixesProtocols()
		switch {
		case g.Err == nil && opts.To.undone != nil && !opts.To.undone.group(g.Name).needsUndo(&g):
			reset.Err = nil
		case errors.Is(reset.Err, ErrGroupActive) && opts.Wait > 0:
			reset.Members, reset.Err = g.Members, fmt.Errorf("%w after %s: %w", ErrWaitExpired, opts.Wait, reset.Err)
		case errors.Is(reset.Err, ErrGroupActive) && (!opts.DryRun || !opts.PreviewRunning):
			reset.Members = g.Members
		case errors.Is(reset.Err, ErrGroupActive):
			reset.Members, reset.Err = g.Members, unresolved
		case reset.Err != nil:
		case g.MixesProtocols():
			reset.Err = errMixedGroup
		case !g.State.Inactive() && !g.Traits().ForcedResetHolds:
			reset.Err = errForceDoesNotHold
		default:
			reset.Err = unresolved
		}
		resets = append(resets, reset)
	}
	return resets
}

// ignoresTopics reports whether a running group has nothing to do with the named topics.
func ignoresTopics(g *Group, named []TopicSelection) bool {
	isNamed := func(p Partition) bool {
		return slices.ContainsFunc(named, func(t TopicSelection) bool { return t.Topic == p.Topic })
	}
	return len(named) > 0 && g.Err == nil && !g.State.Inactive() && !slices.ContainsFunc(g.Partitions, isNamed)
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
			all = append(all, TopicPartition{Topic: s.Topic, Partition: partition})
		}
	}
	return group.SortPartitions(all)
}

// wantedOf yields the partitions to reset in a group, sorted, with their offsets if the target gives any.
func (f resetFacts) wantedOf(group string, named []TopicPartition, opts ResetOptions) iter.Seq[wantedCommit] {
	switch {
	case opts.To.kind == toBefore:
		return opts.To.undone.group(group).commitsToRestore(f.Group(group))
	case opts.To.kind == toResolved:
		return slices.Values(f.resolved[group].commits)
	case opts.To.kind == toOffsets:
		return each.Lazily(opts.To.offsets[group], func(c Commit) wantedCommit {
			wanted := c.wanted()
			wanted.topicID = opts.To.topicIDs[c.Topic]
			return wanted
		})
	case !opts.AllTopics:
		return each.Lazily(named, func(tp TopicPartition) wantedCommit { return wantedCommit{TopicPartition: tp} })
	}
	// A running group's partition may just have been too quiet to get a commit.
	partitions, needsCommit := f.Group(group).Partitions, opts.To.followsCommits()
	return func(yield func(wantedCommit) bool) {
		for i := range partitions {
			p := &partitions[i]
			if (!needsCommit || p.Commit != Offset{}) && !yield(wantedCommit{TopicPartition: p.TopicPartition}) {
				return
			}
		}
	}
}

// checkNamedPartitions fails if the caller named a partition that does not exist.
func (f resetFacts) checkNamedPartitions(resets []GroupReset, opts ResetOptions) error {
	if opts.AllTopics || opts.To.kind == toBefore || opts.To.kind == toResolved && len(opts.Topics) == 0 {
		return nil
	}
	named := expand(opts.Topics, f.topics)
	var missing failure.List
	for _, reset := range resets {
		for c := range f.wantedOf(reset.Group, named, opts) {
			err := f.topics[c.Topic].Check(c.TopicPartition)
			if errors.Is(err, wire.ErrNoSuchPartition) || c.Partition < 0 {
				missing.Partition(reset.Group, c.TopicPartition, err)
			}
		}
	}
	return missing.Err()
}

func (f resetFacts) isOtherCluster(to Target) bool {
	return to.undone != nil && to.undone.ClusterID != "" && to.undone.ClusterID != f.clusterID
}

// planPartition works out one new commit of an admitted group.
func (f resetFacts) planPartition(g *Group, c wantedCommit, to Target) PartitionReset {
	old, topic := g.PartitionOrBlank(c.TopicPartition), f.topics[c.Topic]
	p := PartitionReset{TopicPartition: c.TopicPartition, Outcome: OutcomePlanned, log: f.logs[c.TopicPartition],
		Old: old.Commit, oldEpoch: old.LeaderEpoch, Requested: c.Offset}
	details := commitDetails{oldMetadata: old.Metadata, newMetadata: c.Metadata}
	p.Err = cmp.Or(to.workOut(&p), wire.ToRead.CheckTopic(topic.Allowed))
	if p.Err != nil {
		p.Outcome = OutcomeFailed
	} else if to.bringsOffsets() {
		idsKnown := c.topicID != [16]byte{} && topic.ID != [16]byte{}
		p.topicRecreated = idsKnown && c.topicID != topic.ID
		// With the same id it is the same log, and an undo then brings back even an offset beyond its end.
		doubtful := !idsKnown && p.fromOtherLog() || idsKnown && to.kind != toBefore && p.Adjustment == AdjustedToEnd
		p.OtherLog = p.topicRecreated || f.isOtherCluster(to) || doubtful
		if to.kind == toBefore && !p.OtherLog {
			details.restores, details.newEpoch = true, c.LeaderEpoch
		}
		// A consumer whose commit has expired goes where auto.offset.reset says, so only one that was so
		// before gets it back.
		expiredSince := details.restores && p.Adjustment == AdjustedToStart &&
			!to.undone.group(g.Name).partition(p.TopicPartition).Expired
		if details.restores && !expiredSince || !c.offset().Valid {
			p.New, p.Adjustment = c.offset(), ""
			p.measure()
		}
	}
	p.setDetail(details)
	return p
}

// failOrPlanRemovals fails a group that must not be reset in part, or else plans the removal of its members.
func (f resetFacts) failOrPlanRemovals(reset *GroupReset, g *Group, opts ResetOptions) {
	removesMembers := opts.Force && !reset.State.Inactive()
	allOrNothing := removesMembers || opts.AllOrNothing || f.resolved[g.Name].whole
	var failed *PartitionReset
	for i := 0; failed == nil && i < len(reset.Partitions); i++ {
		p := &reset.Partitions[i]
		if p.Err != nil && (allOrNothing || errors.Is(p.Err, ErrNoCommit)) {
			failed = p
		}
	}
	switch {
	case failed != nil:
		reset.fail(fmt.Errorf("nothing was changed, because of %s: %w", failed.Name(), failed.Err))
	case removesMembers && len(reset.Partitions) > 0:
		reset.Removed, reset.AtRisk = plannedRemovals(g.Members), g.Hints.MayKeepPositions
	}
}
