package kgroups

import (
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
)

// watchOf returns a watch of m1, which is not listed and owns one partition, by a list made at second 100.
func watchOf(t *testing.T) (*rosterWatch, *Group) {
	g := groupSeenAs("g", "a b")
	g.Members[1].Assignment = []TopicPartition{{Topic: "t", Partition: 0}}
	r := plannedBy(t, Groups("g"), RemoveMembersOptions{Selector: Selector{NotIn: rosterOf("a")}}, g)[0]
	return &rosterWatch{Removal: &r, roster: Roster{}.withDefaults(time.Unix(100, 0)), first: &g, last: &g}, &g
}

// logAt takes the seconds of m1's last change, of the last commit on its partition, and of the log's end.
func logAt(changed, committed, until int64) *group.Timeline {
	return &group.Timeline{Until: time.Unix(until, 0),
		Members: []group.Membership{{ID: "m1", Changed: time.Unix(changed, 0)}},
		Partitions: []group.CommitSeries{{TopicPartition: TopicPartition{Topic: "t", Partition: 0},
			Commits: []group.TimedCommit{{Time: time.Unix(committed, 0)}}}}}
}

func TestWhatCommitsSayOfAnUnlistedMember(t *testing.T) {
	for name, c := range map[string]struct {
		past    *group.Timeline
		now     int64
		want    RosterReason
		settled bool
	}{
		"a commit since the list":           {logAt(1, 101, 101), 102, RosterCommitted, true},
		"a commit just before the list":     {logAt(1, 99, 108), 108, RosterNotListed, true},
		"a fresh list":                      {logAt(1, 99, 101), 101, RosterNotListed, false},
		"a commit of the previous owner":    {logAt(105, 104, 120), 120, RosterNotListed, true},
		"a partition that it has just got":  {logAt(118, 104, 120), 120, RosterNotListed, false},
		"a quiet log, or a clock behind":    {logAt(1, 99, 99), 120, RosterNotListed, false},
		"a quiet log, and a list of an age": {logAt(1, 99, 99), 140, RosterNotListed, true},
	} {
		w, g := watchOf(t)
		settled := w.see(g, c.past, time.Unix(c.now, 0))
		if have := w.Verdicts[1].Reason; have != c.want || settled != c.settled {
			t.Errorf("%s: %s, and settled is %t", name, have, settled)
		}
	}
}

func TestACommitDuringTheWatchCountsWhateverTheBrokersClockSays(t *testing.T) {
	w, g := watchOf(t)
	w.see(g, logAt(1, 50, 52), time.Unix(100, 0))
	if !w.see(g, logAt(1, 55, 55), time.Unix(103, 0)) || w.countPlanned() > 0 {
		t.Errorf("%+v", w.Verdicts)
	}
}

func TestWhoIsSeenJoiningWithoutTheLog(t *testing.T) {
	for name, change := range map[string]func(before, after *Member){
		"gets its first partitions": func(before, _ *Member) { before.Assignment = nil },
		"restarts":                  func(_, after *Member) { after.ID = "m2" },
	} {
		w, before := watchOf(t)
		_, after := watchOf(t)
		change(&w.Verdicts[1].Member, &after.Members[1])
		before.Members[1] = w.Verdicts[1].Member
		if !w.see(after, nil, time.Unix(101, 0)) || w.Verdicts[1].Reason != RosterJustJoined {
			t.Errorf("a member that %s: %+v", name, w.Verdicts)
		}
	}
}

func TestNobodyGoesWithoutTheLogWhileARebalanceHidesAllAssignments(t *testing.T) {
	w, g := watchOf(t)
	g.State = StatePreparingRebalance
	for i := range g.Members {
		g.Members[i].Assignment, w.Verdicts[i].Assignment = nil, nil
	}
	w.see(g, nil, time.Unix(101, 0))
	if w.Verdicts[1].Reason != RosterJoinUnknown || w.countPlanned() > 0 {
		t.Errorf("%+v", w.Verdicts)
	}
}
