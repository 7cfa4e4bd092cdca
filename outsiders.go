package kgroups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// An outsider is a client that commits for a group without being a member, as a consumer does after assign().
// Kafka calls its group Empty and accepts a change, which the outsider's next commit overwrites.

const (
	// outsiderReadTimeout bounds a single look at commits.
	outsiderReadTimeout = 2 * time.Second
	// outsiderWatch covers a default commit interval, with a margin. No watch is longer than longestOutsiderWatch.
	outsiderWatch, longestOutsiderWatch = group.UsualCommitInterval * 3 / 2, 10 * time.Second
	// ownRecommitWithin covers the commit that kgroups makes when it has removed the last member of a group.
	ownRecommitWithin = time.Second
	// outsiderClockSlack is how far our clock may be ahead of the broker's.
	outsiderClockSlack = 10 * time.Second
)

var errOutsider = errors.New("a client that commits without being a member has overwritten the change, or will; " +
	"stop it and repeat the change")

func mayHaveOutsiders(g *Group) bool {
	return g.State == StateEmpty && !g.Traits().SharedPartitions && len(g.Partitions) > 0
}

// showsOutsiders is a group that never had a member, and has a leader epoch, which consumers commit and tools do not.
func showsOutsiders(g *Group) bool {
	return mayHaveOutsiders(g) && g.ProtocolType == "" &&
		slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.LeaderEpoch >= 0 })
}

// worthSearching spares a change of many groups the search in those that show no sign of outsiders.
func worthSearching(g *Group, groups int) bool {
	return showsOutsiders(g) || mayHaveOutsiders(g) && groups < observe.ManyGroups
}

// outsiders is what a search found, by group.
type outsiders struct {
	// evidence holds the groups that have one.
	evidence map[string]string
	// unchecked holds those that may have an idle one. It repeats its offsets, which only the coordinator's log shows.
	unchecked map[string]bool
}

func (o outsiders) hazardsOf(group string) []Hazard {
	if o.evidence[group] == "" {
		return nil
	}
	return []Hazard{{Kind: HazardOverwritten,
		Harm: "a client that is no member, as after assign(), would overwrite the change: " + o.evidence[group]}}
}

// outsiderSearch looks for outsiders in the coordinator's log, or else in the commits themselves.
type outsiderSearch struct {
	outsiders
	router   *wire.Router
	snapshot Snapshot
	// earlier, if set, is a change whose commits are no outsider's.
	earlier *Change
	tails   grouplog.Tails
	// watched holds the groups that are in doubt.
	watched map[string]*outsiderSuspect
}

type outsiderSuspect struct {
	// lastCommit is zero if the log cannot be read.
	lastCommit, watchUntil time.Time
}

// findOutsiders searches the named groups of a snapshot. It takes time only where one has just been committed to.
func findOutsiders(ctx context.Context, r *wire.Router, s Snapshot, names []string, earlier *Change) outsiders {
	o := &outsiderSearch{outsiders: outsiders{map[string]string{}, map[string]bool{}},
		router: r, snapshot: s, earlier: earlier, watched: map[string]*outsiderSuspect{}}
	names = slices.DeleteFunc(names, func(name string) bool { return !worthSearching(s.Group(name), len(s.Groups)) })
	o.readLog(ctx, names)
	for _, name := range names {
		o.judge(s.Group(name))
	}
	o.watch(ctx)
	return o.outsiders
}

func (o *outsiderSearch) readLog(ctx context.Context, names []string) {
	needs := make([]grouplog.Need, len(names))
	for i, name := range names {
		needs[i] = grouplog.Need{Group: name, Span: 6 * group.UsualCommitInterval, OnlyCommits: true}
		if o.snapshot.Group(name).ProtocolType == "" {
			needs[i].Span = observe.RhythmSpan
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()
	o.tails.Read(ctx, o.router, needs)
}

// ownChange returns the group's part of the earlier change, or the zero value.
func (o *outsiderSearch) ownChange(group string) GroupChange {
	if o.earlier == nil || o.earlier.group(group) == nil {
		return GroupChange{}
	}
	return *o.earlier.group(group)
}

// judge clears a group, finds its outsider, or leaves it to the watch.
func (o *outsiderSearch) judge(g *Group) {
	past, err := o.tails.Timeline(g.Name)
	if err != nil || past.Until.IsZero() {
		if showsOutsiders(g) && !o.ownChange(g.Name).stillStands(g) {
			o.watched[g.Name], o.unchecked[g.Name] = &outsiderSuspect{watchUntil: time.Now().Add(outsiderWatch)}, true
		}
		return
	}
	tp, commits := latestOutsideCommits(past, o.ownChange(g.Name).Ended)
	if len(commits) == 0 {
		return
	}
	interval, age := outsiderRhythm(commits, g.PartitionOrBlank(tp).LeaderEpoch >= 0, time.Now())
	switch overdueAfter := interval * 3 / 2; {
	case interval == 0:
	case overdueAfter <= longestOutsiderWatch:
		o.watched[g.Name] = &outsiderSuspect{commits[len(commits)-1].Time, time.Now().Add(overdueAfter)}
	default:
		o.evidence[g.Name] = fmt.Sprintf("it commits every %s, and last did %s ago",
			interval.Round(time.Second), max(age, 0).Round(time.Second))
	}
}

// outsiderRhythm returns the interval of a client whose next commit is not overdue, or 0, and the age of its last.
// That need not be the last of all, since a tool may have reset the group in between.
func outsiderRhythm(commits []group.TimedCommit, lastHasEpoch bool, now time.Time) (interval, age time.Duration) {
	for n := len(commits); n > 0; n-- {
		every, since := steadyInterval(commits[:n]), now.Sub(commits[n-1].Time)
		if n == len(commits) && lastHasEpoch {
			every = max(every, group.UsualCommitInterval)
		}
		if every > interval && since <= every*3/2+outsiderClockSlack {
			interval, age = every, since
		}
	}
	return interval, age
}

// latestOutsideCommits returns, of the partition that was committed last, the commits that are later than any member
// and than since.
func latestOutsideCommits(past *group.Timeline, since time.Time) (tp TopicPartition, commits []group.TimedCommit) {
	since = each.Latest(since, past.Regrouped.Add(ownRecommitWithin))
	var last time.Time
	for _, p := range past.Partitions {
		first := slices.IndexFunc(p.Commits, func(c group.TimedCommit) bool { return c.Time.After(since) })
		if first >= 0 && p.Commits[len(p.Commits)-1].Time.After(last) {
			tp, commits, last = p.TopicPartition, p.Commits[first:], p.Commits[len(p.Commits)-1].Time
		}
	}
	return tp, commits
}

// steadyInterval returns the time between the last three commits if it is alike, as a timer's is and a person's is not.
func steadyInterval(commits []group.TimedCommit) time.Duration {
	n := len(commits)
	if n < 3 {
		return 0
	}
	a, b := commits[n-1].Time.Sub(commits[n-2].Time), commits[n-2].Time.Sub(commits[n-3].Time)
	if longer := max(a, b); longer < time.Second || (a-b).Abs() <= longer/10 {
		return max(longer, time.Second)
	}
	return 0
}

// watch waits for each suspect's next commit, for up to half the time that is left.
func (o *outsiderSearch) watch(ctx context.Context) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	for p := (wire.Poll{Interval: pollInterval}); len(o.watched) > 0 && p.Next(ctx); {
		began := time.Now()
		for name := range o.committedAgain(ctx) {
			o.evidence[name] = "it committed just now"
		}
		maps.DeleteFunc(o.watched, func(name string, s *outsiderSuspect) bool {
			return o.evidence[name] != "" || began.After(s.watchUntil) && ctx.Err() == nil
		})
	}
	for name := range o.watched {
		o.evidence[name] = "one has committed, and the timeout is too short to see whether it still does"
	}
}

func (o *outsiderSearch) committedAgain(ctx context.Context) map[string]bool {
	names := slices.Sorted(maps.Keys(o.watched))
	again := movedSince(ctx, o.router, o.snapshot, names)
	logged := slices.DeleteFunc(names, func(name string) bool { return o.watched[name].lastCommit.IsZero() })
	o.readLog(ctx, logged)
	for _, name := range logged {
		if past, err := o.tails.Timeline(name); err == nil {
			_, commits := latestOutsideCommits(past, o.watched[name].lastCommit)
			again[name] = again[name] || len(commits) > 0
		}
	}
	maps.DeleteFunc(again, func(_ string, committed bool) bool { return !committed })
	return again
}
