package kgroups

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// expectFindings compares kinds and members, as in "member-silent[b]! undecided[a]". The mark is for Alive.
func expectFindings(t *testing.T, d Diagnosis, want string) {
	t.Helper()
	have := each.Map(d.Findings, func(f Finding) string {
		text := fmt.Sprint(f.Kind, each.Map(f.Members, Member.Name))
		if f.Alive {
			text += "!"
		}
		return text
	})
	if strings.Join(have, " ") != want {
		t.Errorf("want %q, have %q: %q", want, have, each.Map(d.Findings, func(f Finding) string { return f.Evidence }))
	}
}

func TestAPartitionIsNotStuckIfItsOwnerHasOnlyJustCaughtUpOnAnother(t *testing.T) {
	expectFindings(t, Judge(story(func(i int64, g *Group) {
		standStill(g, 1)
		if i < 10 {
			g.Partitions[0].Commit = group.OffsetAt(10 * i)
		}
	})), "undecided[a]")
}

func TestTheLogShowsWhetherAnOwnerKeptUpWithItsOtherPartition(t *testing.T) {
	for step, want := range map[int64]string{10: "partition-stuck[b]", 100: "undecided[b]"} {
		n := newNight()
		n.group.Partitions[0].Owner = &n.group.Members[1]
		n.group.Members, n.past.Members = n.group.Members[1:], n.past.Members[1:]
		n.commits(0, 0, 250, 10)
		n.commits(0, 255, 300, step)
		n.commits(1, 0, 250, 10)
		n.waits(100, 250)
		expectFindings(t, n.judge(), want)
	}
}

func TestAPeersIdleTimeBeforeAnExplicitWindowExcusesNobody(t *testing.T) {
	n := newNight()
	n.window = 30 * time.Second
	n.commits(0, 0, 100, 10)
	n.commits(0, 200, 300, 10)
	n.commits(1, 100, 100, 10)
	n.waits(50, 100)
	expectFindings(t, n.judge(), "member-stalled[b]")
}

func TestResetsBeforeTheFirstJoinAreNoCommitInterval(t *testing.T) {
	n := newNight()
	n.window = 30 * time.Second
	n.commits(0, 215, 300, 10)
	n.commits(1, 0, 0, 10)
	n.commits(1, 200, 200, 10)
	for i := range n.past.Members {
		n.past.Members[i].Joined, n.past.Members[i].Changed = second(210), second(210)
	}
	n.waits(50, 100)
	expectFindings(t, n.judge(), "member-stalled[b]")
}

func TestAMemberWithRecordsAndNoCommitIsWatchedForTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		records int64
		window  time.Duration
		want    bool
	}{
		"records wait":          {records: 50, want: true},
		"its log is empty":      {},
		"the window has passed": {records: 50, window: 15 * time.Second},
	} {
		n := newNight()
		n.window = c.window
		n.commits(0, 0, 300, 0)
		p := &n.group.Partitions[1]
		p.Commit = Offset{}
		p.Log.Stable, p.Log.End = group.OffsetAt(c.records), group.OffsetAt(c.records)
		if v := n.verdict(); v.open != c.want {
			t.Errorf("%s: %s", name, describeVerdict(v))
		}
	}
}

func TestAGroupIsAbandonedAnHourAfterItsLastMemberLeft(t *testing.T) {
	for emptyFor, want := range map[time.Duration]bool{59 * time.Minute: false, 61 * time.Minute: true} {
		n := newNight()
		n.commits(0, 0, 0, 10)
		n.commits(1, 0, 0, 10)
		n.waits(50, 100)
		n.group.State, n.group.Members = StateEmpty, nil
		for i := range n.past.Members {
			n.group.Partitions[i].Owner = nil
			n.past.Members[i].Left = second(300).Add(-emptyFor)
		}
		d := n.judge()
		expectFindings(t, d, "unowned-backlog[]")
		if len(d.Findings) > 0 && d.Findings[0].Abandoned != want {
			t.Errorf("empty for %s: Abandoned is %t", emptyFor, !want)
		}
	}
}
