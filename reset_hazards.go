package kgroups

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// addHazards gives the planned resets their hazards, and returns what it has found out about outsiders.
func (f resetFacts) addHazards(ctx context.Context, r *wire.Router, resets []GroupReset,
	opts ResetOptions) (o outsiders) {
	var planned []*GroupReset
	for i := range resets {
		if resets[i].pending() {
			planned = append(planned, &resets[i])
		}
	}
	accept := accepted(opts.Accept)
	markers := findMarkerGaps(ctx, r, planned, opts.To)
	var stateful map[string]string
	if !accept.has(HazardStreamsState) {
		rewound := slices.DeleteFunc(slices.Clone(planned), func(g *GroupReset) bool {
			return len(opts.To.rewound(g)) == 0
		})
		stateful = findStateStores(ctx, r, rewound)
	}
	if !accept.has(HazardOverwritten) {
		o = findOutsiders(ctx, r, f.Snapshot,
			each.Map(planned, func(g *GroupReset) string { return g.Group }), opts.To.undone)
		for name := range f.moving {
			o.evidence[name] = "it committed just now"
		}
	}
	for _, g := range planned {
		if opts.To.undone != nil {
			g.Hazards = opts.To.undone.group(g.Group).movedOnHazard(g, f.Time)
		}
		g.CommitsMoving = o.evidence[g.Group] != ""
		g.Hazards = slices.Concat(g.Hazards, f.otherLogHazard(g, opts.To), opts.To.skipsHazard(g, markers, f.Time),
			o.hazardsOf(g.Group), streamsStateHazard(opts.To.rewound(g), stateful[g.Group]),
			f.lostPartitionsHazard(g, opts), unmatchedHazard(g))
	}
	return o
}

func (g *GroupReset) plannedWhere(test func(*PartitionReset) bool) (partitions []*PartitionReset) {
	for i := range g.Partitions {
		if p := &g.Partitions[i]; p.Outcome == OutcomePlanned && test(p) {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func hazardOn(kind HazardKind, partitions []*PartitionReset, format string, args ...any) []Hazard {
	names := each.Map(partitions, func(p *PartitionReset) TopicPartition { return p.TopicPartition })
	return []Hazard{{Kind: kind, Harm: fmt.Sprintf(format, args...), Partitions: names}}
}

// effectOn words what a reset does, as in "replay 5 offsets on 2 partitions".
func effectOn(partitions []*PartitionReset) string {
	var replayed, skipped int64
	var effects []string
	for _, p := range partitions {
		replayed, skipped = replayed+max(-p.Moves, 0), skipped+max(p.Moves, 0)
	}
	if replayed > 0 {
		effects = append(effects, "replay "+words.Plural(replayed, "offset"))
	}
	if skipped > 0 {
		effects = append(effects, "skip "+words.Plural(skipped, "offset"))
	}
	if len(effects) == 0 {
		effects = []string{"change the commit"}
	}
	return strings.Join(effects, " and ") + " on " + words.Plural(len(partitions), "partition")
}

func (f resetFacts) otherLogHazard(g *GroupReset, to Target) []Hazard {
	foreign := g.plannedWhere(func(p *PartitionReset) bool { return p.OtherLog })
	if len(foreign) == 0 {
		return nil
	}
	p, cause := foreign[0], ""
	switch {
	case f.isOtherCluster(to):
		cause = fmt.Sprintf("the change was made on the cluster %s, and this is %s", to.undone.ClusterID, f.clusterID)
	case p.topicRecreated:
		cause = fmt.Sprintf("topic '%s' has been deleted and created again", p.Topic)
	case p.Requested > p.log.End.At:
		cause = fmt.Sprintf("%d lies beyond the end of %s, %d", p.Requested, p.Name(), p.log.End.At)
	default:
		cause = fmt.Sprintf("every record of %s is newer than the offset %d", p.Name(), p.Requested)
	}
	return hazardOn(HazardOtherLog, foreign, "the offsets belong to another log, and would %s: %s",
		effectOn(foreign), cause)
}

// skipsUnasked reports whether a partition moves ahead by a target that does not say so outright.
func (t Target) skipsUnasked(p *PartitionReset) bool {
	return p.Moves > 0 && (t.kind == toTime || t.kind == toOffset && p.Adjustment == AdjustedToEnd)
}

// markerGaps holds the first record from each position on. A commit trails the markers that end transactions.
type markerGaps map[logs.Position]*Unread

func (p *PartitionReset) position() logs.Position {
	return logs.Position{TopicPartition: p.TopicPartition, Offset: p.New.At - p.Moves}
}

// findMarkerGaps looks into the skips that are short enough to be nothing but markers.
func findMarkerGaps(ctx context.Context, r *wire.Router, resets []*GroupReset, to Target) markerGaps {
	const mostMarkersInARow = 64
	isShortSkip := func(p *PartitionReset) bool { return to.skipsUnasked(p) && p.Moves <= mostMarkersInARow }
	var positions []logs.Position
	for _, g := range resets {
		for _, p := range g.plannedWhere(isShortSkip) {
			positions = append(positions, p.position())
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()
	return logs.FirstRecords(ctx, r, positions)
}

func (m markerGaps) holdsRecords(p *PartitionReset) bool {
	first, read := m[p.position()]
	return !read || first.Offset.Err != nil || first.Offset.Valid && first.Offset.At < p.New.At
}

func (t Target) skipsHazard(g *GroupReset, markers markerGaps, now time.Time) []Hazard {
	skipping := g.plannedWhere(func(p *PartitionReset) bool { return t.skipsUnasked(p) && markers.holdsRecords(p) })
	if len(skipping) == 0 {
		return nil
	}
	cause := "the group has not yet read that far"
	if p := skipping[0]; t.kind == toOffset {
		cause = fmt.Sprintf("%d lies beyond the end of %s, %d", p.Requested, p.Name(), p.New.At)
	} else if t.time.After(now) {
		cause = "the time lies in the future"
	}
	return hazardOn(HazardSkips, skipping, "the reset would %s, since %s", effectOn(skipping), cause)
}

// rewound returns the partitions on which the group would handle records for a second time.
func (t Target) rewound(g *GroupReset) []*PartitionReset {
	return g.plannedWhere(func(p *PartitionReset) bool {
		if p.Moves >= 0 {
			return false
		}
		// Undoing a skip goes back over records that the group never handled.
		return t.undone == nil || t.undone.group(g.Group).partition(p.TopicPartition).After.offset() != p.Old
	})
}

func streamsStateHazard(rewound []*PartitionReset, evidence string) []Hazard {
	if evidence == "" {
		return nil
	}
	return hazardOn(HazardStreamsState, rewound,
		"the reset would %s into Kafka Streams state that has counted them already (%s)", effectOn(rewound), evidence)
}

// lostPartitionsHazard finds where "no commit then" may be the work of compaction, which can take a
// commit and its deletion both.
func (f resetFacts) lostPartitionsHazard(g *GroupReset, opts ResetOptions) []Hazard {
	res := f.resolved[g.Group]
	if !res.compacted {
		return nil
	}
	var scope topicScope = opts.Topics
	if len(scope) == 0 {
		scope = each.Map(each.Once(each.Map(res.commits, func(c wantedCommit) string { return c.Topic })),
			func(topic string) TopicSelection { return TopicSelection{Topic: topic} })
	}
	lacking := slices.DeleteFunc(expand(scope, f.topics), func(tp TopicPartition) bool {
		_, found := slices.BinarySearchFunc(res.commits, tp, wantedCommit.Compare)
		return found
	})
	switch {
	case len(lacking) > 0:
	case len(opts.Topics) > 0:
		return nil
	default: // a topic that has lost all its commits is named nowhere
		return []Hazard{{Kind: HazardUnproven, Harm: fmt.Sprintf(
			"%s would be restored, and the compacted log cannot prove that the group had no commit on another topic; "+
				"name the topics that are meant", words.Plural(len(res.commits), "partition"))}}
	}
	return []Hazard{{Kind: HazardUnproven, Partitions: lacking,
		Harm: fmt.Sprintf("only %d of %d partitions would be restored, "+
			"and the compacted log cannot prove that there was no commit on %s",
			len(res.commits), len(res.commits)+len(lacking), group.SomePartitions(lacking))}}
}

func unmatchedHazard(g *GroupReset) []Hazard {
	passing := g.plannedWhere(func(p *PartitionReset) bool { return p.Source != nil && p.Source.Unmatched > 0 })
	if len(passing) == 0 {
		return nil
	}
	var records int64
	for _, p := range passing {
		records += p.Source.Unmatched
	}
	return hazardOn(HazardUnproven, passing, "the group would never read at least %s on %s, "+
		"which producers wrote to the mirror directly",
		words.Plural(records, "record"), words.Plural(len(passing), "partition"))
}
