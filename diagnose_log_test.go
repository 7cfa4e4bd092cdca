package kgroups

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// night is a classic group as its log shows it at second 300. Members a and b own a partition each.
type night struct {
	group Group
	past  loggedPast
	// skew is how far this machine's clock is ahead.
	skew    time.Duration
	arrived int64
	// window is the user's own, and has passed. Without one, the second sample has just been taken.
	window time.Duration
}

func second(n float64) time.Time { return time.Unix(1e9, int64(n*1e9)) }

// commits has a member commit every five seconds in a span, moving by step each time.
func (n *night) commits(member int, from, until float64, step int64) {
	series, p := &n.past.Partitions[member].Commits, &n.group.Partitions[member]
	for at := from; at <= until; at += 5 {
		p.Commit.At += step
		*series = append(*series, group.TimedCommit{Time: second(at), Offset: p.Commit.At})
	}
	p.Log.Stable, p.Log.End, n.arrived = p.Commit, p.Commit, p.Commit.At+step
}

// waits gives member b a backlog, whose first record was written then.
func (n *night) waits(records int64, since float64) {
	p := &n.group.Partitions[1]
	p.Log.Stable.At, p.Log.End.At, p.Unread = p.Commit.At+records, p.Commit.At+records, &Unread{Offset: p.Commit, Time: second(since)}
}

// lived adds former members of one host and client id, each with the seconds at which it joined and left.
func (n *night) lived(times ...float64) {
	for i := 0; i < len(times); i += 2 {
		n.past.Members = append(n.past.Members,
			group.Membership{ID: fmt.Sprint("old-", i/2), ClientID: "app", Joined: second(times[i]), Left: second(times[i+1])})
	}
}

// poison stops member b at a record from second 250 on, while both members go on committing.
func (n *night) poison() {
	n.past.Partitions[0].Commits = nil
	n.commits(0, 0, 300, 10)
	n.commits(1, 0, 250, 10)
	n.commits(1, 255, 300, 0)
	n.waits(100, 250)
	n.arrived += 10
}

// overshoots puts member b's commit of that second 100 records further on.
func (n *night) overshoots(at float64) {
	series := n.past.Partitions[1].Commits
	series[slices.IndexFunc(series, func(c group.TimedCommit) bool { return c.Time.Equal(second(at)) })].Offset += 100
}

// diedTwice has Kafka expel a static member of a KIP-848 group twice. Member b takes over its partition each time.
func (n *night) diedTwice() {
	n.commits(1, 0, 180, 0)
	n.commits(1, 230, 240, 0)
	n.commits(1, 290, 300, 0)
	n.lived(0, 225, 235, 285)
	n.group.Type, n.past.Members[2].InstanceID, n.past.Members[3].InstanceID = TypeConsumer, "c", "c"
}

// verdict judges the group, and answers the questions of a first pass.
func (n *night) verdict() verdict {
	at := second(300).Add(n.skew)
	first := at.Add(-cmp.Or(n.window, 200*time.Millisecond))
	e := evidence{
		Snapshots: []Snapshot{{Time: first, Groups: []Group{n.group}}, {Time: at, Groups: []Group{n.group}}},
		Window:    cmp.Or(n.window, 15*time.Second),
		Chosen:    n.window > 0,
		Logs:      map[string]*loggedPast{"g": &n.past},
		Arrivals:  []arrival{},
	}
	for _, q := range e.verdicts()[0].questions {
		q.End = n.arrived
		e.Arrivals = append(e.Arrivals, q)
	}
	return e.verdicts()[0]
}

func (n *night) judge() Diagnosis { return diagnosisOf([]verdict{n.verdict()}, 0, 0) }

func newNight() *night {
	n := &night{group: Group{Name: "g", Type: TypeClassic, State: StateStable, Members: []Member{{ID: "a"}, {ID: "b"}}},
		past: loggedPast{Timeline: group.Timeline{From: second(0), Until: second(300)}, Now: second(300)}}
	for i := range n.group.Members {
		m, tp := &n.group.Members[i], TopicPartition{Topic: "t", Partition: int32(i)}
		m.Assignment = []TopicPartition{tp}
		n.group.Partitions = append(n.group.Partitions, Partition{TopicPartition: tp, Commit: group.OffsetAt(0), Owner: m, Log: &Log{Start: group.OffsetAt(0)}})
		n.past.Partitions = append(n.past.Partitions, group.CommitSeries{TopicPartition: tp})
		n.past.Members = append(n.past.Members, group.Membership{ID: m.ID, SessionTimeout: 45 * time.Second})
	}
	return n
}

func TestJudgeWithTheLog(t *testing.T) {
	const a, b = 0, 1
	for name, c := range map[string]struct {
		play func(*night)
		want string
		says string
	}{
		"idle":                                         {func(n *night) { n.commits(b, 2, 300, 0) }, "", ""},
		"killed on a quiet topic":                      {func(n *night) { n.commits(b, 4, 274, 0) }, "member-silent[b]", "every 5s, and has been silent for 26s"},
		"when Kafka expels it":                         {func(n *night) { n.commits(b, 4, 274, 0) }, "member-silent[b]", "dead or busy"},
		"silent past its session":                      {func(n *night) { n.commits(b, 0, 200, 0) }, "member-silent[b]!", "alive and stuck"},
		"one beat missed":                              {func(n *night) { n.commits(b, 0, 290, 0) }, "undecided[b]", ""},
		"our clock is an hour ahead":                   {func(n *night) { n.commits(b, 2, 300, 0); n.skew = time.Hour }, "undecided[a] undecided[b]", ""},
		"our clock is an hour behind":                  {func(n *night) { n.commits(b, 4, 274, 0); n.skew = -time.Hour }, "member-silent[b]", ""},
		"killed on a busy topic":                       {func(n *night) { n.commits(b, 4, 274, 10); n.waits(50, 274) }, "member-silent[b] member-stalled[b]", ""},
		"commits on progress, and has nothing to read": {func(n *night) { n.commits(b, 0, 100, 10) }, "", ""},
		"a record with an old timestamp has just come": {func(n *night) { n.commits(b, 0, 100, 10); n.waits(1, 20) }, "undecided[b]", ""},
		"its first burst": {func(n *night) {
			n.commits(b, 0, 270, 0)
			n.waits(400, 271)
			n.arrived = 400
		}, "undecided[b]", "might take 5m0s"},
		"a batch as long as one before": {func(n *night) {
			n.commits(b, 0, 100, 0)
			n.commits(b, 140, 140, 400)
			n.commits(b, 145, 270, 0)
			n.waits(400, 271)
		}, "", ""},
		"a static member that closed in order": {func(n *night) {
			n.group.Members[b].InstanceID = "b"
			n.commits(b, 0, 275, 0)
			n.commits(b, 277, 277, 0)
		}, "undecided[b]", "may be restarting"},
		"a rebalance since": {func(n *night) { n.commits(b, 0, 200, 0); n.past.Members[b].Changed = second(297) }, "", ""},
		"the first to resume after an outage": {func(n *night) {
			n.past.Partitions[a].Commits = nil
			n.commits(a, 0, 240, 10)
			n.commits(a, 300, 300, 120)
			n.commits(b, 0, 240, 10)
			n.waits(120, 240)
		}, "undecided[b]", ""},
		"a crash loop whose dead members overlap": {func(n *night) {
			n.commits(b, 0, 200, 0)
			n.lived(0, 245, 215, 265, 230, 280)
		}, "crash-loop[old-2]", "has gone 3 times"},
		"a staggered start and a rolling restart soon after": {func(n *night) {
			n.commits(b, 2, 300, 0)
			n.lived(200, 250, 210, 260, 220, 270)
		}, "", ""},
		"a crash loop that has ended": {func(n *night) {
			n.commits(b, 2, 300, 0)
			n.lived(0, 100, 103, 115, 118, 130)
		}, "", ""},
		"it polls and gets nowhere": {(*night).poison, "partition-stuck[b]", ""},
		"its commit ran ahead of the bad record and fell back": {func(n *night) {
			n.poison()
			n.overshoots(270)
			n.overshoots(295)
		}, "partition-stuck[b]", "stood still for 50s"},
		"its commit has run ahead once more": {func(n *night) {
			n.poison()
			n.overshoots(270)
			n.overshoots(300)
			n.group.Partitions[b].Commit.At += 100
			n.group.Partitions[b].Unread = nil
		}, "undecided[b]", "fallen back to offset 510"},
		"it has run ahead once more since the last sample": {func(n *night) {
			n.poison()
			n.overshoots(270)
			n.overshoots(300)
		}, "undecided[b]", "fallen back to offset 510"},
		"it fell back once, and has got past the record since": {func(n *night) {
			n.commits(b, 0, 250, 10)
			n.commits(b, 255, 285, 0)
			n.overshoots(270)
			n.commits(b, 290, 300, 50)
		}, "", ""},
		"a static KIP-848 member that died twice": {(*night).diedTwice, "crash-loop[c]", "has gone 2 times"},
		"a static KIP-848 member that was shut down twice": {func(n *night) {
			n.diedTwice()
			n.past.Members[2].Away, n.past.Members[3].Away = true, true
		}, "", ""},
		"a static classic member, whose shutdowns look like deaths": {func(n *night) {
			n.diedTwice()
			n.group.Type = TypeClassic
		}, "", ""},
		"a static KIP-848 member that was removed twice": {func(n *night) {
			n.diedTwice()
			n.past.Partitions[b].Commits = nil
			n.commits(b, 0, 300, 0)
		}, "", ""},
		"a static KIP-848 member that died twice, and has lasted since": {func(n *night) {
			n.commits(b, 0, 10, 0)
			n.commits(b, 175, 300, 0)
			n.lived(0, 55, 110, 170)
			n.group.Type, n.past.Members[b].Joined = TypeConsumer, second(172)
			for i := range n.past.Members[b:] {
				n.past.Members[b+i].InstanceID = "b"
			}
		}, "", ""},
	} {
		n := newNight()
		n.commits(a, 0, 300, 0)
		c.play(n)
		d := n.judge()
		have := strings.Join(each.Map(d.Findings, func(f Finding) string {
			return fmt.Sprint(f.Kind, each.Map(f.Members, Member.Name)) + map[bool]string{true: "!"}[f.Alive]
		}), " ")
		if have != c.want || c.says != "" && !strings.Contains(d.Findings[0].Evidence, c.says) || d.Groups[0].Err != nil {
			t.Errorf("%s: want %q saying %q, have %q: %v, %v", name, c.want, c.says, have,
				each.Map(d.Findings, func(f Finding) string { return f.Evidence }), d.Groups[0].Err)
		}
	}
}

func TestALogThatIsReadLateAccusesNobodyWhoCommits(t *testing.T) {
	// Member a works through a backlog on partition 0, and has not begun on partition 1.
	snapshots := story(func(i int64, g *Group) {
		standStill(g, 1)
		g.Partitions[0].Commit = group.OffsetAt(10 * i)
	})
	for i := range snapshots {
		snapshots[i].Time = second(280 + 2*float64(i))
	}
	n := newNight()
	n.commits(0, 0, 299, 1)
	n.past.Partitions = append(n.past.Partitions, group.CommitSeries{TopicPartition: TopicPartition{Topic: "t", Partition: 2}})
	for at := 0.0; at <= 300; at += 5 {
		n.past.Partitions[2].Commits = append(n.past.Partitions[2].Commits, group.TimedCommit{Time: second(at), Offset: int64(at)})
	}
	// Every reading before this one failed.
	l := logReader{readAt: second(298)}
	e := evidence{Window: defaultWindow, Snapshots: snapshots, Logs: map[string]*loggedPast{"g": l.withClock("g", &n.past.Timeline, second(300))}}
	for _, f := range diagnosisOf(e.verdicts(), 0, 0).Findings {
		t.Errorf("%s: %s", f.Kind, f.Evidence)
	}
}

func TestSickMembersAreChosenWithTheirGuards(t *testing.T) {
	member := func(id string, epoch int32) []Member { return []Member{{ID: id, Epoch: epoch}} }
	g := Group{Name: "g", Members: []Member{{ID: "away", Epoch: -2}, {ID: "back", Epoch: -2}, {ID: "dead"}, {ID: "leaving", Epoch: -2}, {ID: "stuck"}}}
	d := Diagnosis{Groups: []Group{g}, Findings: []Finding{
		{Kind: FindingMemberAway, Members: member("away", -2)}, {Kind: FindingMemberAway, Members: member("back", -2)},
		{Kind: FindingMemberAway, Members: member("leaving", -2)}, {Kind: FindingUndecided, Members: member("leaving", -2)},
		{Kind: FindingMemberSilent, Members: member("dead", 0)},
		{Kind: FindingMemberSilent, Members: member("stuck", 0), Alive: true}, {Kind: FindingMemberStalled, Members: member("stuck", 0), Alive: true},
	}}
	for i := range d.Findings {
		d.Findings[i].Group = "g"
	}
	now := &Group{Name: "g", Members: []Member{g.Members[0], {ID: "back", Epoch: 7}, g.Members[2], g.Members[3], g.Members[4]}}
	for want, s := range map[string]Selector{"[away dead]": {Silent: UntilSettled}, "[stuck]": {Stalled: UntilSettled}} {
		if chosen, err := s.choose(now, d); err != nil || fmt.Sprint(each.Map(chosen, Member.Name)) != want {
			t.Errorf("want %s, have %v, %v", want, chosen, err)
		}
	}
}
