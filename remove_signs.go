package kgroups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// commitWindow is the default commit interval of 5 s, and a margin.
const commitWindow = 7 * time.Second

// RosterWatch is the longest that a removal by a Roster watches for signs of life. It takes half
// of that unless a rebalance ends meanwhile. A context's deadline has to leave room for it.
const RosterWatch = 2 * commitWindow

// keepLiveMembers takes the unlisted members that may be alive out of the plans.
func keepLiveMembers(ctx context.Context, r *wire.Router, roster Roster, s Snapshot, removals []Removal) {
	joins := readJoins(ctx, r, s, removals, roster.Made.Add(-roster.Grace))
	var watches []*rosterWatch
	for i := range removals {
		removal, g := &removals[i], s.Group(removals[i].Group)
		removal.keepNewcomers(g, joins[removal.Group])
		// The members of a share group own no partition, so no progress is any one's.
		if removal.countPlanned() > 0 && !g.Traits().SharedPartitions {
			watches = append(watches, &rosterWatch{Removal: removal, roster: roster, first: g, last: g})
		}
	}
	var tails grouplog.Tails
	p := wire.PollFor(RosterWatch, 2*pollInterval)
	for len(watches) > 0 && p.Next(ctx) {
		watches = lookForSigns(ctx, r, &tails, watches)
	}
	if !p.Last() {
		for _, w := range watches {
			w.failToWatch(ctx.Err())
		}
	}
}

// lookForSigns takes one look at the groups, and returns the watches that need another.
func lookForSigns(ctx context.Context, r *wire.Router, tails *grouplog.Tails, watches []*rosterWatch) []*rosterWatch {
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	now := time.Now()
	var needs []grouplog.Need
	for _, w := range watches {
		if w.LogErr == nil {
			needs = append(needs, grouplog.Need{Group: w.Group, Span: max(now.Sub(w.roster.Made), commitWindow)})
		}
	}
	// The log is read between two descriptions, which show who owned a partition meanwhile.
	tails.Read(ctx, r, needs)
	names := each.Map(watches, func(w *rosterWatch) string { return w.Group })
	s, _ := observe.Snapshot(ctx, r, observe.Named(names...), observe.Reading{Commits: len(needs) < len(watches)})

	return slices.DeleteFunc(watches, func(w *rosterWatch) bool {
		g := s.Group(w.Group)
		if errors.Is(g.Err, ErrGroupNotFound) {
			return true
		}
		var past *group.Timeline
		err := g.Err
		if err == nil && w.LogErr == nil {
			past, err = tails.Timeline(w.Group)
		}
		if err != nil {
			w.failToWatch(err)
			return true
		}
		return w.see(g, past, now)
	})
}

// rosterWatch looks for signs of life in the members that one group would lose.
type rosterWatch struct {
	*Removal
	roster Roster
	// first is the group as it was planned on, and last as it was at the look before.
	first, last *Group
	// past is the log as it was at the look before.
	past *group.Timeline
	// since is the time of the first look, or of the end of a rebalance, where a client's commit interval starts anew.
	since time.Time
}

func (w *rosterWatch) failToWatch(err error) {
	w.fail(fmt.Errorf("watching whether the unlisted members are alive: %w", err))
}

// see takes a look at the group, with its past or else its commits. It reports whether that settles every member.
func (w *rosterWatch) see(g *Group, past *group.Timeline, now time.Time) (settled bool) {
	if w.since.IsZero() || w.last.StoppedToRebalance() && !g.StoppedToRebalance() {
		w.since = now
	}
	settled = true
	for i := range w.Verdicts {
		if v := &w.Verdicts[i]; v.Reason == RosterNotListed {
			v.Reason = w.judge(v.Member, g, past)
			settled = settled && (v.Reason != RosterNotListed || w.watchedLongEnough(v.ID, g, past, now))
		}
	}
	w.planUnlisted()
	w.last, w.past, w.State = g, past, g.State
	w.Before = each.Once(append(w.Before, memberIDs(g)...))
	return settled
}

// judge returns why an unlisted member stays, or RosterNotListed.
func (w *rosterWatch) judge(planned Member, g *Group, past *group.Timeline) RosterReason {
	m := g.Member(planned.ID)
	switch {
	case m == nil && g.Instance(planned.InstanceID) != nil:
		return RosterJustJoined
	case m == nil:
		return RosterNotListed
	case w.hasCommitted(m, g, past):
		return RosterCommitted
	case past != nil || len(planned.Assignment) > 0:
		return RosterNotListed
	case len(m.Assignment) > 0:
		return RosterJustJoined
	case w.first.State.Rebalancing():
		// A newcomer has no partitions yet, and gets none while a dead member holds up the rebalance.
		// Before Kafka 4.0 no member shows any then, so none can be told from a newcomer.
		return RosterJoinUnknown
	}
	return RosterNotListed
}

// hasCommitted goes by the partitions that the member owned at the time, since a commit names no member.
func (w *rosterWatch) hasCommitted(m *Member, g *Group, past *group.Timeline) bool {
	before := w.last.Member(m.ID)
	return before != nil && slices.ContainsFunc(m.Assignment, func(tp TopicPartition) bool {
		if !slices.Contains(before.Assignment, tp) {
			return false
		}
		if past == nil {
			// The first description came without commits.
			return w.last != w.first && g.Commit(tp).Valid && group.Moved(w.last.Commit(tp), g.Commit(tp))
		}
		at := lastCommit(past, tp)
		// One that appears during the watch is newer than the list, whatever the broker's clock says.
		isNew := at.After(w.roster.Made) || w.past != nil && at.After(w.past.Until)
		return isNew && at.After(lastChange(past, m.ID))
	})
}

func lastCommit(past *group.Timeline, tp TopicPartition) time.Time {
	commits := past.CommitsOn(tp)
	if len(commits) == 0 {
		return time.Time{}
	}
	return commits[len(commits)-1].Time
}

// lastChange is since when a member is known to have the partitions that it has now.
func lastChange(past *group.Timeline, id string) time.Time {
	for _, membership := range slices.Backward(past.Members) {
		if membership.ID == id {
			return membership.Changed
		}
	}
	return time.Time{}
}

// watchedLongEnough reports whether a live member would have shown a sign by now.
func (w *rosterWatch) watchedLongEnough(id string, g *Group, past *group.Timeline, now time.Time) bool {
	m := g.Member(id)
	if m == nil || len(m.Assignment) == 0 && !g.State.Rebalancing() || now.Sub(w.since) >= commitWindow {
		return true
	}
	if past == nil {
		return false
	}
	from := slices.MaxFunc([]time.Time{w.roster.Made, past.From, lastChange(past, id)}, time.Time.Compare)
	// A quiet log does not show the broker's time, which may be behind ours by the grace.
	return past.Until.Sub(from) >= commitWindow || now.Sub(from) >= commitWindow+w.roster.Grace
}
