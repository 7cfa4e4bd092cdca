package diagnose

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

// story builds eleven samples of a healthy group, in which member a owns
// partitions 0 and 1 and member b partition 2, and lets edit spoil each.
func story(edit func(i int64, g *group.Group)) []group.Snapshot {
	var snapshots []group.Snapshot
	for i := range int64(11) {
		g := group.Group{Name: "g", Type: group.TypeConsumer, State: group.StateStable, Epoch: 5, TargetEpoch: 5,
			Members: []group.Member{{ID: "a", Epoch: 5}, {ID: "b", Epoch: 5}}}
		end := group.OffsetAt(100 + 10*i)
		for partition, owner := range []int{0, 0, 1} {
			g.Members[owner].Assignment = append(g.Members[owner].Assignment, tp(partition))
			g.Partitions = append(g.Partitions, group.Partition{
				TopicPartition: tp(partition),
				Commit:         group.OffsetAt(95 + 10*i),
				Owner:          &g.Members[owner],
				Log:            &group.Log{Start: group.OffsetAt(0), Stable: end, End: end},
			})
		}
		edit(i, &g)
		snapshots = append(snapshots, group.Snapshot{Time: time.Unix(i, 0), Groups: []group.Group{g}})
	}
	return snapshots
}

func tp(partition int) group.TopicPartition {
	return group.TopicPartition{Topic: "t", Partition: int32(partition)}
}

// standStill stops partitions at offset 50, where a record waits.
func standStill(g *group.Group, partitions ...int) {
	for _, p := range partitions {
		g.Partitions[p].Commit = group.OffsetAt(50)
		g.Partitions[p].Unread = &group.Unread{Offset: group.OffsetAt(50)}
	}
}

// quiet makes partition 2 one that nothing is written to.
func quiet(g *group.Group, commit, stable, end int64, unread *group.Unread) {
	p := &g.Partitions[2]
	p.Commit = group.OffsetAt(commit)
	p.Log.Stable, p.Log.End = group.OffsetAt(stable), group.OffsetAt(end)
	p.Unread = unread
}

// loggedGroup is a classic group as its log shows it at second 300. Members a and b own a partition each.
type loggedGroup struct {
	group group.Group
	past  Past
	// skew is how far this machine's clock is ahead.
	skew time.Duration
	// logEnd answers any question about where a log ended.
	logEnd int64
	// window is the user's own, and has passed. Without one, the second sample has just been taken.
	window time.Duration
}

func second(n float64) time.Time { return time.Unix(1e9, int64(n*1e9)) }

// commits has a member commit every five seconds in a span, moving by step each time.
func (n *loggedGroup) commits(member int, from, until float64, step int64) {
	series, p := &n.past.Partitions[member].Commits, &n.group.Partitions[member]
	for at := from; at <= until; at += 5 {
		p.Commit.At += step
		*series = append(*series, group.TimedCommit{Time: second(at), Offset: p.Commit.At})
	}
	p.Log.Stable, p.Log.End = p.Commit, p.Commit
	n.logEnd = p.Commit.At + step
}

// waits gives member b a backlog, whose first record was written then.
func (n *loggedGroup) waits(records int64, since float64) {
	p := &n.group.Partitions[1]
	p.Log.End.At = p.Commit.At + records
	p.Log.Stable = p.Log.End
	p.Unread = &group.Unread{Offset: p.Commit, Time: second(since)}
}

// lived adds former members of one host and client id, each with the seconds at which it joined and left.
func (n *loggedGroup) lived(times ...float64) {
	for i := 0; i < len(times); i += 2 {
		n.past.Members = append(n.past.Members, group.Membership{
			ID: fmt.Sprint("old-", i/2), ClientID: "app", Joined: second(times[i]), Left: second(times[i+1]),
		})
	}
}

// poison stops member b at a record from second 250 on, while both members go on committing.
func (n *loggedGroup) poison() {
	n.past.Partitions[0].Commits = nil
	n.commits(0, 0, 300, 10)
	n.commits(1, 0, 250, 10)
	n.commits(1, 255, 300, 0)
	n.waits(100, 250)
	n.logEnd += 10
}

// overshoots puts member b's commit of that second 100 records further on.
func (n *loggedGroup) overshoots(at float64) {
	series := n.past.Partitions[1].Commits
	i := slices.IndexFunc(series, func(c group.TimedCommit) bool { return c.Time.Equal(second(at)) })
	series[i].Offset += 100
}

// diedTwice has Kafka expel a static member of a KIP-848 group twice. Member b takes over its partition each time.
func (n *loggedGroup) diedTwice() {
	n.commits(1, 0, 180, 0)
	n.commits(1, 230, 240, 0)
	n.commits(1, 290, 300, 0)
	n.lived(0, 225, 235, 285)
	n.group.Type = group.TypeConsumer
	n.past.Members[2].InstanceID, n.past.Members[3].InstanceID = "c", "c"
}

// verdict judges the group, and answers the questions of a first pass.
func (n *loggedGroup) verdict() Verdict {
	at := second(300).Add(n.skew)
	first := at.Add(-cmp.Or(n.window, 200*time.Millisecond))
	groups := []group.Group{n.group}
	e := Evidence{
		Snapshots:      []group.Snapshot{{Time: first, Groups: groups}, {Time: at, Groups: groups}},
		Window:         cmp.Or(n.window, 15*time.Second),
		WindowExplicit: n.window > 0,
		Pasts:          map[string]*Past{"g": &n.past},
		Answers:        []LogEnd{},
	}
	for _, q := range e.Verdicts()[0].Questions {
		q.End = n.logEnd
		e.Answers = append(e.Answers, q)
	}
	return e.Verdicts()[0]
}

func (n *loggedGroup) judge() Diagnosis { return Summarize([]Verdict{n.verdict()}, 0, 0) }

func newLoggedGroup() *loggedGroup {
	n := &loggedGroup{
		group: group.Group{Name: "g", Type: group.TypeClassic, State: group.StateStable,
			Members: []group.Member{{ID: "a"}, {ID: "b"}}},
		past: Past{Timeline: group.Timeline{From: second(0), Until: second(300)}, Now: second(300)},
	}
	for i := range n.group.Members {
		m := &n.group.Members[i]
		m.Assignment = []group.TopicPartition{tp(i)}
		n.group.Partitions = append(n.group.Partitions, group.Partition{
			TopicPartition: tp(i), Commit: group.OffsetAt(0), Owner: m, Log: &group.Log{Start: group.OffsetAt(0)},
		})
		n.past.Partitions = append(n.past.Partitions, group.CommitSeries{TopicPartition: tp(i)})
		n.past.Members = append(n.past.Members, group.Membership{ID: m.ID, SessionTimeout: 45 * time.Second})
	}
	return n
}

// expectFindings compares kinds and members, as in "member-silent[b]! undecided[a]". The mark is for Alive.
func expectFindings(t *testing.T, d Diagnosis, want string) {
	t.Helper()
	have := each.Map(d.Findings, func(f Finding) string {
		text := fmt.Sprint(f.Kind, each.Map(f.Members, group.Member.Name))
		if f.Alive {
			text += "!"
		}
		return text
	})
	if strings.Join(have, " ") != want {
		t.Errorf("want %q, have %q: %q", want, have, each.Map(d.Findings, func(f Finding) string { return f.Evidence }))
	}
}
