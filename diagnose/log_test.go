package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
)

func TestJudgeWithTheLog(t *testing.T) {
	const a, b = 0, 1
	for name, c := range map[string]struct {
		play func(*loggedGroup)
		want string
		says string
	}{
		"idle": {func(n *loggedGroup) { n.commits(b, 2, 300, 0) }, "", ""},
		"killed on a quiet topic": {func(n *loggedGroup) {
			n.commits(b, 4, 274, 0)
		}, "member-silent[b]", "every 5s, and has been silent for 26s"},
		"when Kafka expels it": {func(n *loggedGroup) {
			n.commits(b, 4, 274, 0)
		}, "member-silent[b]", "dead or busy"},
		"silent past its session": {func(n *loggedGroup) {
			n.commits(b, 0, 200, 0)
		}, "member-silent[b]!", "alive and stuck"},
		"one commit missed": {func(n *loggedGroup) { n.commits(b, 0, 290, 0) }, "undecided[b]", ""},
		"our clock is an hour ahead": {func(n *loggedGroup) {
			n.commits(b, 2, 300, 0)
			n.skew = time.Hour
		}, "undecided[a] undecided[b]", ""},
		"our clock is an hour behind": {func(n *loggedGroup) {
			n.commits(b, 4, 274, 0)
			n.skew = -time.Hour
		}, "member-silent[b]", ""},
		"killed on a busy topic": {func(n *loggedGroup) {
			n.commits(b, 4, 274, 10)
			n.waits(50, 274)
		}, "member-silent[b] member-stalled[b]", ""},
		"commits on progress, and has nothing to read": {func(n *loggedGroup) {
			n.commits(b, 0, 100, 10)
		}, "", ""},
		"a record with an old timestamp has just come": {func(n *loggedGroup) {
			n.commits(b, 0, 100, 10)
			n.waits(1, 20)
		}, "undecided[b]", ""},
		"its first burst": {func(n *loggedGroup) {
			n.commits(b, 0, 270, 0)
			n.waits(400, 271)
			n.logEnd = 400
		}, "undecided[b]", "might take 5m0s"},
		"a batch as long as one before": {func(n *loggedGroup) {
			n.commits(b, 0, 100, 0)
			n.commits(b, 140, 140, 400)
			n.commits(b, 145, 270, 0)
			n.waits(400, 271)
		}, "", ""},
		"a static member that closed in order": {func(n *loggedGroup) {
			n.group.Members[b].InstanceID = "b"
			n.commits(b, 0, 275, 0)
			n.commits(b, 277, 277, 0)
		}, "undecided[b]", "may be restarting"},
		"a rebalance since": {func(n *loggedGroup) {
			n.commits(b, 0, 200, 0)
			n.past.Members[b].Changed = second(297)
		}, "", ""},
		"the first to resume after an outage": {func(n *loggedGroup) {
			n.past.Partitions[a].Commits = nil
			n.commits(a, 0, 240, 10)
			n.commits(a, 300, 300, 120)
			n.commits(b, 0, 240, 10)
			n.waits(120, 240)
		}, "undecided[b]", ""},
		"a crash loop whose dead members overlap": {func(n *loggedGroup) {
			n.commits(b, 0, 200, 0)
			n.lived(0, 245, 215, 265, 230, 280)
		}, "crash-loop[old-2]", "has gone 3 times"},
		"a staggered start and a rolling restart soon after": {func(n *loggedGroup) {
			n.commits(b, 2, 300, 0)
			n.lived(200, 250, 210, 260, 220, 270)
		}, "", ""},
		"a crash loop that has ended": {func(n *loggedGroup) {
			n.commits(b, 2, 300, 0)
			n.lived(0, 100, 103, 115, 118, 130)
		}, "", ""},
		"it polls and gets nowhere": {(*loggedGroup).poison, "partition-stuck[b]", ""},
		"its commit ran ahead of the bad record and fell back": {func(n *loggedGroup) {
			n.poison()
			n.overshoots(270)
			n.overshoots(295)
		}, "partition-stuck[b]", "stood still for 50s"},
		"its commit has run ahead once more": {func(n *loggedGroup) {
			n.poison()
			n.overshoots(270)
			n.overshoots(300)
			n.group.Partitions[b].Commit.At += 100
			n.group.Partitions[b].Unread = nil
		}, "undecided[b]", "fallen back to offset 510"},
		"it has run ahead once more since the last sample": {func(n *loggedGroup) {
			n.poison()
			n.overshoots(270)
			n.overshoots(300)
		}, "undecided[b]", "fallen back to offset 510"},
		"it fell back once, and has got past the record since": {func(n *loggedGroup) {
			n.commits(b, 0, 250, 10)
			n.commits(b, 255, 285, 0)
			n.overshoots(270)
			n.commits(b, 290, 300, 50)
		}, "", ""},
		"a static KIP-848 member that died twice": {(*loggedGroup).diedTwice, "crash-loop[c]", "has gone 2 times"},
		"a static KIP-848 member that was shut down twice": {func(n *loggedGroup) {
			n.diedTwice()
			n.past.Members[2].Away, n.past.Members[3].Away = true, true
		}, "", ""},
		"a static classic member, whose shutdowns look like deaths": {func(n *loggedGroup) {
			n.diedTwice()
			n.group.Type = group.TypeClassic
		}, "", ""},
		"a static KIP-848 member that was removed twice": {func(n *loggedGroup) {
			n.diedTwice()
			n.past.Partitions[b].Commits = nil
			n.commits(b, 0, 300, 0)
		}, "", ""},
		"a static KIP-848 member that died twice, and has lasted since": {func(n *loggedGroup) {
			n.commits(b, 0, 10, 0)
			n.commits(b, 175, 300, 0)
			n.lived(0, 55, 110, 170)
			n.group.Type = group.TypeConsumer
			n.past.Members[b].Joined = second(172)
			for i := range n.past.Members[b:] {
				n.past.Members[b+i].InstanceID = "b"
			}
		}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			n := newLoggedGroup()
			n.commits(a, 0, 300, 0)
			c.play(n)
			d := n.judge()
			expectFindings(t, d, c.want)
			must(t, d.Groups[0].Err)
			if len(d.Findings) > 0 && !strings.Contains(d.Findings[0].Evidence, c.says) {
				t.Errorf("%q does not say %q", d.Findings[0].Evidence, c.says)
			}
		})
	}
}

func TestALogThatIsReadLateAccusesNobodyWhoCommits(t *testing.T) {
	// Member a works through a backlog on partition 0, and has not begun on partition 1.
	snapshots := story(func(i int64, g *group.Group) {
		standStill(g, 1)
		g.Partitions[0].Commit = group.OffsetAt(10 * i)
	})
	for i := range snapshots {
		snapshots[i].Time = second(280 + 2*float64(i))
	}
	n := newLoggedGroup()
	n.commits(0, 0, 299, 1)
	n.past.Partitions = append(n.past.Partitions, group.CommitSeries{TopicPartition: tp(2)})
	for at := 0.0; at <= 300; at += 5 {
		c := group.TimedCommit{Time: second(at), Offset: int64(at)}
		n.past.Partitions[2].Commits = append(n.past.Partitions[2].Commits, c)
	}
	// Every reading before this one failed, so UntilAtStart is zero.
	e := Evidence{Window: 15 * time.Second, Snapshots: snapshots, Pasts: map[string]*Past{"g": &n.past}}
	for _, f := range Summarize(e.Verdicts(), 0, 0).Findings {
		t.Errorf("%s: %s", f.Kind, f.Evidence)
	}
}
