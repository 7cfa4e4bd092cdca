package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
)

// Judge finds what is wrong in snapshots of the same groups, oldest first, read
// at DetailLogs. It is pure. A backlog on a partition whose commit stood still
// counts only as far as the last snapshot's Partition.Unread confirms it, or
// the log kept growing.
func Judge(snapshots []Snapshot) Diagnosis {
	if len(snapshots) == 0 {
		return Diagnosis{}
	}
	first, last := snapshots[0], snapshots[len(snapshots)-1]
	d := Diagnosis{Window: last.Time.Sub(first.Time), Samples: len(snapshots)}
	for _, g := range last.Groups {
		j := judge{name: g.Name, window: d.Window.Round(100 * time.Millisecond)}
		for _, s := range snapshots {
			if seen := s.group(g.Name); seen != nil && seen.Err == nil {
				j.samples = append(j.samples, seen)
			}
		}
		switch atFirst := first.group(g.Name); {
		case g.Err != nil:
		case g.ownersErr() != nil:
			g.Err = g.ownersErr()
		case atFirst == nil:
			continue // created since
		case atFirst.Err != nil:
			g.Err = atFirst.Err
		case len(j.samples) < 2:
			g.Err = errors.New("one snapshot shows no movement")
		default:
			j.judge()
			g.Err = j.unchecked
			d.Findings = append(d.Findings, j.findings...)
		}
		d.Groups = append(d.Groups, g)
	}
	slices.SortStableFunc(d.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Kind.rank(), b.Kind.rank()), cmp.Compare(totalLag(b.Partitions), totalLag(a.Partitions)))
	})
	return d
}

func totalLag(partitions []Partition) (total int64) {
	for _, p := range partitions {
		lag, _ := p.Lag()
		total += max(lag, 0)
	}
	return total
}

// describeLag keeps a partition without a commit from passing for one without lag.
func describeLag(partitions []Partition) string {
	switch {
	case all(partitions, func(p Partition) bool { return p.Commit.Valid }):
		return fmt.Sprint("lag ", totalLag(partitions))
	case all(partitions, func(p Partition) bool { return !p.Commit.Valid }):
		return "records but no commit"
	}
	return fmt.Sprint("lag over ", totalLag(partitions))
}

// judge weighs the samples of one group.
type judge struct {
	name     string
	window   time.Duration
	samples  []*Group
	findings []Finding
	// unchecked is the first thing that could not be checked.
	unchecked error
}

func (j *judge) last() *Group { return j.samples[len(j.samples)-1] }

func (j *judge) report(kind FindingKind, members []Member, partitions []Partition, evidence string) {
	j.findings = append(j.findings, Finding{kind, j.name, members, partitions, evidence})
}

// reportIfAny ends the evidence with the partitions' names.
func (j *judge) reportIfAny(kind FindingKind, partitions []Partition, evidence string) {
	if len(partitions) > 0 {
		j.report(kind, nil, partitions, evidence+": "+namesOf(partitions))
	}
}

func namesOf(partitions []Partition) string {
	return listSome(each.Map(partitions, Partition.Name))
}

func (j *judge) judge() {
	uncommitted := readsUncommitted(j.samples)
	tracks := each.Map(j.last().Partitions, func(p Partition) track { return follow(p, j.samples, uncommitted) })
	for _, t := range tracks {
		if t.err != nil {
			j.unchecked = cmp.Or(j.unchecked, fmt.Errorf("%s could not be checked: %w", t.Name(), t.err))
		}
	}
	j.judgeRanges(tracks)
	if rebalancing := j.judgeMembership(); !rebalancing || j.last().traits().Epochs {
		j.judgeProgress(tracks)
	}
	j.takeNotes(tracks)
}

func pick(tracks []track, wanted func(track) bool) (partitions []Partition) {
	for _, t := range tracks {
		if wanted(t) {
			partitions = append(partitions, t.Partition)
		}
	}
	return partitions
}

func (j *judge) judgeRanges(tracks []track) {
	var gone int64
	below := pick(tracks, func(t track) bool { return t.belowStart })
	for _, p := range below {
		gone += p.Log.Start.At - p.Commit.At
	}
	j.reportIfAny(FindingRecordsLost, below, fmt.Sprintf("%d records were deleted unread; the commit lies below the log's start", gone))
	j.reportIfAny(FindingCommitBeyondEnd, pick(tracks, func(t track) bool { return t.beyondEnd }),
		"the commit lies beyond the log's end, as after a truncation or a topic made anew")
}

// churnChanges is one more than a restart causes: a leave and a join.
const churnChanges = 3

// judgeMembership reports whether the group was rebalancing throughout.
func (j *judge) judgeMembership() bool {
	var changes, rebalances int
	endless := j.samples[0].State.Rebalancing()
	for i, g := range j.samples[1:] {
		before := j.samples[i]
		endless = endless && g.State.Rebalancing()
		if g.Epoch != before.Epoch || !slices.EqualFunc(g.Members, before.Members, func(a, b Member) bool { return a.ID == b.ID }) {
			changes++
		}
		if g.State.Rebalancing() && !before.State.Rebalancing() {
			rebalances++
		}
	}
	last := j.last()
	if max(changes, rebalances) >= churnChanges {
		j.report(FindingChurn, nil, nil, fmt.Sprintf("members changed or a rebalance began between %d of %d samples in %s",
			max(changes, rebalances), len(j.samples), j.window))
	}
	if !endless {
		return false
	}
	evidence := fmt.Sprintf("the group was rebalancing throughout %s and is %s", j.window, last.State)
	if !last.traits().Epochs {
		j.report(FindingEndlessRebalance, nil, nil, evidence+"; a classic group does not show who is late")
		return true
	}
	// A member that has caught up at any time, or got further, is only following the latest change.
	behind := slices.DeleteFunc(slices.Clone(last.Members), func(m Member) bool {
		return slices.ContainsFunc(j.samples, func(g *Group) bool {
			then := g.member(m.ID)
			return then == nil || then.Epoch >= g.Epoch || then.Epoch != m.Epoch
		})
	})
	if len(behind) > 0 {
		evidence += fmt.Sprintf("; behind its epoch %d: %s", last.Epoch,
			listSome(each.Map(behind, func(m Member) string { return fmt.Sprintf("%s (epoch %d)", m.Name(), m.Epoch) })))
	}
	j.report(FindingEndlessRebalance, behind, nil, evidence)
	return true
}

func (j *judge) judgeProgress(tracks []track) {
	last := j.last()
	unowned := pick(tracks, func(t track) bool { return t.backlog && t.neverOwned })
	j.reportIfAny(FindingUnownedBacklog, unowned, fmt.Sprintf("no member owns a backlog (%s), and nothing was committed in %s", describeLag(unowned), j.window))

	committed := slices.ContainsFunc(tracks, func(t track) bool { return t.Commit.Valid || t.Commit.Err != nil })
	if !committed {
		j.reportIfAny(FindingNeverCommits, pick(tracks, func(t track) bool { return t.holdsRecords() && t.owner != "" }),
			"there are records and members, but no commit; the group is stalled, has had nothing to read, or keeps its offsets outside Kafka")
		return
	}

	waiting := map[string][]Partition{}
	moving := map[string]bool{}
	var anyMoved bool
	for _, t := range tracks {
		anyMoved = anyMoved || t.moved
		for _, id := range t.movers {
			moving[id] = true
		}
		if t.backlog && t.owner != "" {
			waiting[t.owner] = append(waiting[t.owner], t.Partition)
		}
	}
	if !anyMoved {
		stalled := pick(tracks, func(t track) bool { return t.backlog && !t.neverOwned })
		j.reportIfAny(FindingGroupStalled, stalled, fmt.Sprintf("a backlog waits (%s), and no commit of the group moved in %s", describeLag(stalled), j.window))
		return
	}
	for _, p := range pick(tracks, func(t track) bool { return t.backlog && t.owner == "" && !t.neverOwned }) {
		j.report(FindingPartitionStuck, nil, []Partition{p}, fmt.Sprintf(
			"%s stood still for %s with %s while it had no steady owner: a handover, or a record that brings down whoever gets it",
			p.Name(), j.window, describeLag([]Partition{p})))
	}
	for _, m := range last.Members {
		partitions := waiting[m.ID]
		switch {
		case len(partitions) == 0:
		case moving[m.ID]:
			for _, p := range partitions {
				j.report(FindingPartitionStuck, []Member{m}, []Partition{p}, fmt.Sprintf(
					"%s stood still for %s with %s while its owner %s committed on other partitions: likely a record that it cannot process",
					p.Name(), j.window, describeLag([]Partition{p}), m.Name()))
			}
		default:
			j.report(FindingMemberStalled, []Member{m}, partitions, fmt.Sprintf(
				"%s (host %s) committed nothing in %s with a backlog throughout on %s (%s), while other members' commits moved",
				m.Name(), m.Host, j.window, namesOf(partitions), describeLag(partitions)))
		}
	}
}

func (j *judge) takeNotes(tracks []track) {
	last := j.last()
	if growing := pick(tracks, func(t track) bool { return t.moved }); len(growing) > 0 {
		j.noteGrowth(growing)
	}
	j.reportIfAny(FindingOpenTransaction, pick(tracks, func(t track) bool { return t.behindTransaction }),
		"the lag lies behind an open transaction, which holds up read_committed consumers and no others")
	j.reportIfAny(FindingOnlyMarkers, pick(tracks, func(t track) bool { return t.onlyMarkers }),
		"the lag is only transaction markers or aborted records")
	j.reportIfAny(FindingOnlyMarkers, pick(tracks, func(t track) bool { return t.maybeMarker }),
		"a lag of one is likely a transaction marker; reading it takes READ on the topic")
	j.reportIfAny(FindingOnlyMarkers, pick(tracks, func(t track) bool { return t.trimmedMarker }),
		"one offset after the commit is deleted, which on a topic with transactions is a marker and no record")
	if slices.ContainsFunc(tracks, func(t track) bool { return t.Commit.Valid }) {
		j.reportIfAny(FindingUncommitted, pick(tracks, func(t track) bool { return !t.Commit.Valid && t.holdsRecords() && !t.backlog }),
			"there are records but no commit yet, so progress cannot be judged")
	}
	if idle := slices.DeleteFunc(slices.Clone(last.Members), func(m Member) bool { return len(m.Assignment) > 0 }); len(idle) > 0 && last.State == StateStable {
		j.report(FindingIdleMembers, idle, nil, "without partitions: "+listSome(each.Map(idle, Member.Name)))
	}
}

// noteGrowth compares the lowest lag of each third of the window, since lag
// rises and falls between the commits of a healthy consumer too.
func (j *judge) noteGrowth(partitions []Partition) {
	lags := each.Map(j.samples, func(g *Group) (total int64) {
		for _, p := range partitions {
			if then := g.partition(p.TopicPartition); then != nil {
				total += totalLag([]Partition{*then})
			}
		}
		return total
	})
	third := len(lags) / 3
	if third == 0 {
		return
	}
	early, middle, late := lags[:third], lags[third:len(lags)-third], lags[len(lags)-third:]
	if slices.Min(early) < slices.Min(middle) && slices.Min(middle) < slices.Min(late) && slices.Max(early) < slices.Min(late) {
		j.report(FindingLagGrowing, nil, partitions, fmt.Sprintf("commits move, but lag grew from %d to %d in %s", lags[0], lags[len(lags)-1], j.window))
	}
}
