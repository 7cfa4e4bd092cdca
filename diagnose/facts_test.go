package diagnose

import (
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
)

func TestAPartitionIsNotStuckIfItsOwnerHasOnlyJustCaughtUpOnAnother(t *testing.T) {
	expectFindings(t, Judge(story(func(i int64, g *group.Group) {
		standStill(g, 1)
		if i < 10 {
			g.Partitions[0].Commit = group.OffsetAt(10 * i)
		}
	})), "undecided[a]")
}

func TestTheLogShowsWhetherAnOwnerKeptUpWithItsOtherPartition(t *testing.T) {
	for step, want := range map[int64]string{10: "partition-stuck[b]", 100: "undecided[b]"} {
		n := newLoggedGroup()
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
	n := newLoggedGroup()
	n.window = 30 * time.Second
	n.commits(0, 0, 100, 10)
	n.commits(0, 200, 300, 10)
	n.commits(1, 100, 100, 10)
	n.waits(50, 100)
	expectFindings(t, n.judge(), "member-stalled[b]")
}

func TestResetsBeforeTheFirstJoinAreNoCommitInterval(t *testing.T) {
	n := newLoggedGroup()
	n.window = 30 * time.Second
	n.commits(0, 215, 300, 10)
	n.commits(1, 0, 0, 10)
	n.commits(1, 200, 200, 10)
	for i := range n.past.Members {
		n.past.Members[i].Joined = second(210)
		n.past.Members[i].Changed = second(210)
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
		n := newLoggedGroup()
		n.window = c.window
		n.commits(0, 0, 300, 0)
		p := &n.group.Partitions[1]
		p.Commit = group.Offset{}
		p.Log.Stable = group.OffsetAt(c.records)
		p.Log.End = group.OffsetAt(c.records)
		if v := n.verdict(); v.NeedsMoreSamples != c.want {
			t.Errorf("%s: %s", name, describeVerdict(v))
		}
	}
}

func TestAGroupIsAbandonedAnHourAfterItsLastMemberLeft(t *testing.T) {
	for emptyFor, want := range map[time.Duration]bool{59 * time.Minute: false, 61 * time.Minute: true} {
		n := newLoggedGroup()
		n.commits(0, 0, 0, 10)
		n.commits(1, 0, 0, 10)
		n.waits(50, 100)
		n.group.State = group.StateEmpty
		n.group.Members = nil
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
