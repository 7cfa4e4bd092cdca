package faults

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// undoneID is the id of the record that an undo's case starts with.
const undoneID = "0a0a0a0a"

// writeRecord makes up the record of a change that took groups from old offsets to others, or deleted a missing one.
// A real change would have taken their members.
func (w *world) writeRecord(groups []*group, scope []partition, old, left state) {
	metadata, err := w.Admin.Metadata(kafkatest.Context(w.t))
	must(w.t, err)
	stored := func(offset int64) kgroups.StoredCommit {
		if offset == gone {
			return kgroups.StoredCommit{}
		}
		return kgroups.StoredCommit{Exists: true, LeaderEpoch: -1, Offset: offset}
	}
	scope = slices.Clone(scope)
	slices.SortStableFunc(scope, func(a, b partition) int { return strings.Compare(a.topic, b.topic) })
	var plan []kgroups.GroupChange
	for _, g := range groups {
		change := kgroups.GroupChange{Group: g.name, Type: kgroups.TypeClassic, Ended: time.Now()}
		if w.share {
			change.Type = kgroups.TypeShare
		}
		if w.read(g.name) == nil {
			change.Deletion = kgroups.OutcomeDone
		}
		for _, p := range scope {
			i := partitionItem(commit, g.name, p)
			change.Partitions = append(change.Partitions, kgroups.PartitionChange{Outcome: kgroups.OutcomeDone,
				TopicPartition: kgroups.TopicPartition{Topic: p.topic, Partition: p.number},
				TopicID:        metadata.Topics[p.topic].ID, Before: stored(old.of(i)), After: stored(left.of(i))})
		}
		plan = append(plan, change)
	}
	slices.SortFunc(plan, func(a, b kgroups.GroupChange) int { return strings.Compare(a.Group, b.Group) })
	must(w.t, os.RemoveAll(w.recordFolder())) // a test may draw several commands, and run the last
	header := changes.Header{ID: undoneID, Time: time.Now(), Action: "reset-offsets",
		Cluster: changes.Cluster{ID: metadata.Cluster, Servers: w.proxy.Addrs}}
	writer, err := changes.Folder(w.recordFolder()).Create(header, slices.Values(plan))
	must(w.t, err)
	must(w.t, writer.Close(time.Now(), nil))
}

func undo(c *command, w *world, rng *rand.Rand) { c.undoSince(w, rng, 0) }

// undoSince takes back a change after which each group has read so many records.
func (c *command) undoSince(w *world, rng *rand.Rand, read int64) {
	if last := w.groups[len(w.groups)-1]; read == 0 && oneIn(rng, 3) && w.read(last.name) != nil {
		w.addMissing()
	}
	c.groups = w.groups[rng.IntN(len(w.groups)):]
	_, scope := somePartitions(rng)
	now, old, left := w.state(), state{}, state{}
	for _, g := range c.groups {
		for _, p := range scope {
			i := partitionItem(commit, g.name, p)
			if now.of(i) == gone {
				old[i] = startingCommit
				continue
			}
			// The table does not tell a commit that was taken away from a failure, so that is left to JSON.
			left[i] = now[i] - read
			if w.share || !c.json || !oneIn(rng, 4) {
				old[i] = left[i] - 1 - rng.Int64N(2)
			}
		}
	}
	w.writeRecord(c.groups, scope, old, left)

	c.add("--undo")
	if oneIn(rng, 2) {
		c.add(undoneID)
	}
	for _, g := range c.groups {
		for _, p := range scope {
			i := partitionItem(commit, g.name, p)
			c.goals[i] = old.of(i)
		}
	}
	c.resets, c.force, c.extra = true, true, 50*time.Millisecond
	c.add("--grace", c.extra.String())
	c.sends(kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.OffsetFetch, kmsg.ListOffsets)
	c.sends(holdKeys...)
	c.writes = []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetCommit}
	c.removes()
	c.maybeDryRun(rng)
}

// hazardous makes a change that has a hazard in every group, and does not accept it.
func hazardous(c *command, w *world, rng *rand.Rand) {
	if oneIn(rng, 2) {
		c.hazard = "moved-on"
		c.undoSince(w, rng, 1)
	} else {
		c.hazard = "skips"
		c.add("--reset-offsets", "--all-topics", "--to-offset", "810")
		c.onSome(w, rng)
		c.resetTo(rng, partitions, func(i item) int64 { return w.ends[i.partition] })
	}
	if !c.dryRun {
		c.refused, c.goals, c.writes = true, state{}, nil
	}
}

// hazardsStopEverything holds whatever the faults keep the command from reading.
func (tr *trial) hazardsStopEverything() {
	if tr.hazard == "" {
		return
	}
	if len(tr.saboteur.writes) > 0 || tr.Exit == 0 && !tr.dryRun || undoLineOf(tr.result) != "" {
		tr.lie("exit %d and %d requests that can change a group, despite the hazard", tr.Exit, len(tr.saboteur.writes))
	}
	// Members in the way are a refusal that comes before any plan.
	mayPlan := tr.force && !tr.share || slices.ContainsFunc(tr.groups, func(g *group) bool { return g.members == nil })
	if tr.json && mayPlan && !tr.struck(lastingKinds...) && !slices.Contains(tr.hazards, tr.hazard) {
		tr.shortfall("the hazards are %v, without %s", tr.hazards, tr.hazard)
	}
}
