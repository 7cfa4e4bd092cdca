package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// Judge finds what is wrong in snapshots of the same groups, oldest first, read at DetailLogs.
// It is pure, and so has no use of the coordinator's log. A backlog on a partition whose
// commit stood still counts only as far as the last snapshot's Partition.Unread confirms it,
// or the log kept growing. A member is stalled only if the snapshots show how often its peers commit.
func Judge(snapshots []Snapshot) Diagnosis {
	if len(snapshots) == 0 {
		return Diagnosis{}
	}
	e := evidence{Snapshots: snapshots, Window: snapshots[len(snapshots)-1].Time.Sub(snapshots[0].Time), Chosen: true}
	return diagnosisOf(e.verdicts(), e.Window, len(snapshots))
}

// verdict is what the evidence shows of one group.
type verdict struct {
	// group has Err set if it could not be checked in full.
	group    Group
	findings []Finding
	// open is set if watching for longer could change the findings.
	open bool
	// questions holds what the judge had to assume.
	questions []arrival
}

func diagnosisOf(verdicts []verdict, window time.Duration, samples int) Diagnosis {
	d := Diagnosis{Window: window, Samples: samples}
	slices.SortFunc(verdicts, func(a, b verdict) int { return cmp.Compare(a.group.Name, b.group.Name) })
	for _, v := range verdicts {
		d.Groups, d.Findings = append(d.Groups, v.group), append(d.Findings, v.findings...)
	}
	slices.SortStableFunc(d.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(totalLag(b.Partitions), totalLag(a.Partitions)))
	})
	return d
}

// verdicts is pure.
func (e *evidence) verdicts() (verdicts []verdict) {
	for _, g := range e.Snapshots[len(e.Snapshots)-1].Groups {
		if v, judged := e.verdictOn(g); judged {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// verdictOn passes over a group that was created during the window.
func (e *evidence) verdictOn(g Group) (v verdict, judged bool) {
	first, last := e.Snapshots[0], e.Snapshots[len(e.Snapshots)-1]
	j := judge{evidence: e, name: g.Name, recent: samplesOf(g.Name, e.Snapshots), full: last.Time.Sub(first.Time) >= e.Window}
	j.group = *last.Group(g.Name)
	switch atFirst := first.Group(g.Name); {
	case j.group.Err != nil:
		j.open = !j.full && atFirst != nil && atFirst.Err == nil
	case g.OwnersErr() != nil:
		j.group.Err = g.OwnersErr()
	case atFirst == nil:
		return v, false
	case atFirst.Err != nil:
		j.group.Err = atFirst.Err
	case len(j.recent) < 2:
		j.group.Err = errors.New("one snapshot shows no movement")
	case !j.full && (e.Chosen || e.Logs[g.Name] == nil):
		j.open = true
	default:
		j.judge()
	}
	return j.verdict, true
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
	case each.All(partitions, func(p Partition) bool { return p.Commit.Valid }):
		return fmt.Sprint("lag ", totalLag(partitions))
	case each.All(partitions, func(p Partition) bool { return !p.Commit.Valid }):
		return "records but no commit"
	}
	return fmt.Sprint("lag over ", totalLag(partitions))
}

// judge weighs the evidence on one group.
type judge struct {
	*evidence
	verdict
	name string
	// recent holds the samples of the window, which is full once it has all passed. all has the earlier ones too.
	recent, all []sample
	full        bool

	// past comes from the coordinator's log if logged is set, and else from the samples.
	past   *loggedPast
	logged bool
	// changes holds, sorted, when members came, went or got other partitions.
	changes []time.Time
	streams bool
	// longest and usual are those gaps between commits, and fastest the records a second, each the most of any member.
	longest, usual time.Duration
	fastest        float64
	// paused holds the partitions that stand still in a group that commits and gets nowhere.
	paused []*worker
}

func (j *judge) last() *Group      { return j.recent[len(j.recent)-1].Group }
func (j *judge) lastAt() time.Time { return j.recent[len(j.recent)-1].at }

func (j *judge) span() time.Duration     { return words.Roughly(j.lastAt().Sub(j.recent[0].at)) }
func (j *judge) observed() time.Duration { return j.lastAt().Sub(j.all[0].at) }

// likelyNow falls back on this machine's clock, which may raise a doubt but never convicts.
func (j *judge) likelyNow() time.Time {
	if j.past.Exact {
		return j.past.Now
	}
	return latest(j.past.Now, j.lastAt())
}

func (j *judge) add(f Finding) {
	f.Group, f.Type, f.Abandoned = j.name, j.last().Type, j.abandoned()
	j.findings = append(j.findings, f)
}

func (j *judge) report(kind FindingKind, members []Member, partitions []Partition, evidence string) {
	j.add(Finding{Kind: kind, Members: members, Partitions: partitions, Evidence: evidence})
}

// doubt notes what only a pause of needed would decide. m may be the zero Member.
func (j *judge) doubt(m Member, partitions []Partition, needed time.Duration, evidence string) {
	const step = 5 * time.Second
	window := max(cmp.Or(needed, longestPoll)*5/4, j.observed()*3/2).Truncate(step) + step
	f := Finding{Kind: FindingUndecided, Partitions: partitions, Evidence: evidence, Window: window}
	if m.ID != "" {
		f.Members = []Member{m}
	}
	j.add(f)
	j.open = true
}

// abandonedAfter is how long a group must have been empty for nobody to be waiting on it.
const abandonedAfter = time.Hour

// abandoned reports whether the group has no members, and nothing shows that it had any lately.
func (j *judge) abandoned() bool {
	return each.All(j.past.Members, func(t group.Membership) bool { return !t.Left.IsZero() && j.likelyNow().Sub(t.Left) > abandonedAfter }) &&
		len(j.last().Members) == 0
}

// reportIfAny ends the evidence with the partitions' names.
func (j *judge) reportIfAny(kind FindingKind, partitions []Partition, evidence string) {
	if len(partitions) > 0 {
		j.report(kind, nil, partitions, evidence+": "+namesOf(partitions))
	}
}

func namesOf(partitions []Partition) string {
	return words.Some(each.Map(partitions, Partition.Name))
}

func (j *judge) judge() {
	j.all, j.streams = append(samplesOf(j.name, j.Earlier), j.recent...), j.last().LooksLikeStreams()
	if j.past, j.logged = j.Logs[j.name], j.Logs[j.name] != nil; !j.logged {
		j.past = pastOf(j.all)
	}
	for _, t := range j.past.Members {
		j.changes = append(j.changes, t.Joined, t.Changed, t.Left)
	}
	j.changes = slices.CompactFunc(slices.SortedFunc(slices.Values(j.changes), time.Time.Compare), time.Time.Equal)

	groups := each.Map(j.recent, func(s sample) *Group { return s.Group })
	uncommitted := readsUncommitted(groups)
	judged := slices.DeleteFunc(slices.Clone(j.last().Partitions), func(p Partition) bool { return neverRead(j.last(), p) })
	tracks := each.Map(judged, func(p Partition) track {
		t := follow(p, groups, uncommitted)
		// Before the window is full, the log is read only where a commit is late.
		if !j.full && p.Unread == nil && p.Err() == nil {
			t.err, t.backlog, t.maybeMarker = nil, false, false
		}
		if t.err != nil {
			j.group.Err = cmp.Or(j.group.Err, fmt.Errorf("%s could not be checked: %w", t.Name(), t.err))
			// Without READ on the topic, only a log that keeps growing shows a backlog.
			j.open = j.open || !j.full && p.Err() == nil
		}
		t.measureStandstill(j.all, j.Window)
		return t
	})
	workers := j.workers(tracks)

	j.judgeRanges(tracks)
	j.judgeAway(tracks)
	// Each crash starts all evidence afresh, so nothing more could be decided.
	if !j.judgeCrashLoops(tracks) {
		j.judgeChurn()
		if j.last().Traits().SharedPartitions {
			j.judgeShared(tracks)
			return
		}
		if rebalancing := j.judgeRebalance(); !rebalancing || j.last().Traits().Epochs {
			j.judgeProgress(tracks, workers)
		}
	}
	j.takeNotes(tracks)
}

// neverRead is true for a partition without a commit, on a topic that no member is assigned. Nothing shows that the
// group is meant to read it: a client that assigns itself some partitions of a topic never commits on the others.
func neverRead(g *Group, p Partition) bool {
	onTopic := func(tp TopicPartition) bool { return tp.Topic == p.Topic }
	return p.Share == nil && p.Owner == nil && p.Commit == (Offset{}) &&
		!slices.ContainsFunc(g.Members, func(m Member) bool { return slices.ContainsFunc(m.Assignment, onTopic) })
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
		gone += p.Log.Start.At - p.FinishedTo()
	}
	j.reportIfAny(FindingRecordsLost, below, fmt.Sprintf("%d records were deleted unread; the commit lies below the log's start", gone))
	j.reportIfAny(FindingCommitBeyondEnd, pick(tracks, func(t track) bool { return t.beyondEnd }),
		"the commit lies beyond the log's end, as after a truncation or a topic made anew")
}

func (j *judge) takeNotes(tracks []track) {
	last := j.last()
	if growing := pick(tracks, func(t track) bool { return t.moved }); len(growing) > 0 && j.full {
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
	if idle := slices.DeleteFunc(slices.Clone(last.Members), func(m Member) bool { return len(m.Assignment) > 0 || m.StandsBy() }); len(idle) > 0 && last.State == StateStable {
		j.report(FindingIdleMembers, idle, nil, "without partitions: "+words.Some(each.Map(idle, Member.Name)))
	}
}

// noteGrowth compares the lowest lag of each third of the window, since lag
// rises and falls between the commits of a healthy consumer too.
func (j *judge) noteGrowth(partitions []Partition) {
	lags := each.Map(j.recent, func(g sample) (total int64) {
		for _, p := range partitions {
			if then := g.Partition(p.TopicPartition); then != nil {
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
		j.report(FindingLagGrowing, nil, partitions, fmt.Sprintf("commits move, but lag grew from %d to %d in %s", lags[0], lags[len(lags)-1], j.span()))
	}
}
