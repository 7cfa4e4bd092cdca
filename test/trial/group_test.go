package trial

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// group is a running application.
type group struct {
	*kafkatest.Cluster
	app     kafkatest.AppOptions
	members []*member
	// exits counts the processes that ended by themselves.
	exits int
}

// member is a process that is started again if it exits, as a supervisor would.
type member struct {
	process *kafkatest.Consumer
	earlier []kafkatest.Position
}

func (m *member) records() []kafkatest.Position { return slices.Concat(m.earlier, m.process.Records()) }

// startGroup starts a new group at an offset, and waits until all members are at work.
func startGroup(t *testing.T, c *kafkatest.Cluster, app kafkatest.AppOptions, at int64) *group {
	t.Helper()
	binary(t) // built now, or the members would read far ahead meanwhile
	app.Group, app.Topic, app.Pause = kafkatest.Name(string(app.Library)), topic, pause
	offsets := map[int32]int64{}
	for partition := range int32(members) {
		offsets[partition] = at
	}
	c.Commit(t, app.Group, topic, offsets)
	g := &group{Cluster: c, app: app}
	for range members {
		g.members = append(g.members, &member{process: c.StartApp(t, app)})
	}
	c.AwaitStable(t, app.Group, members, members)
	g.work(t)
	return g
}

func (g *group) kill() {
	for _, m := range g.members {
		m.process.Kill()
	}
}

func (g *group) restartExited(t *testing.T) {
	t.Helper()
	for _, m := range g.members {
		if m.process.Exited() {
			g.exits++
			m.earlier, m.process = m.records(), g.StartApp(t, g.app)
		}
	}
}

// marks holds how many records each member had received at some moment.
type marks [members]int

func (g *group) mark() (now marks) {
	for i, m := range g.members {
		now[i] = len(m.records())
	}
	return now
}

// since returns what each member has received after the marks.
func (g *group) since(then marks) (received [members][]kafkatest.Position) {
	for i, m := range g.members {
		received[i] = m.records()[then[i]:]
	}
	return received
}

// work waits until each member has worked on one partition for a random while, so that
// resets fall on every phase of the clients' heartbeats and commits.
func (g *group) work(t *testing.T) {
	t.Helper()
	start, want := g.mark(), int((time.Second+rand.N(5*time.Second))/pause)
	kafkatest.Eventually(t, func() error {
		g.restartExited(t)
		for i, received := range g.since(start) {
			if len(received) < want || !onOnePartition(received[len(received)-want:]) {
				return fmt.Errorf("member %d has not received %d records of one partition in a row: %s", i, want,
					spans(received))
			}
		}
		return nil
	})
}

func onOnePartition(records []kafkatest.Position) bool {
	return !slices.ContainsFunc(records, func(r kafkatest.Position) bool { return r.Partition != records[0].Partition })
}

// settled reports whether all members are in the group, with a partition each.
func (g *group) settled(t *testing.T) bool {
	t.Helper()
	described := g.Describe(t, g.app.Group)
	return described.State == "Stable" && len(described.Members) == members &&
		!slices.ContainsFunc(described.Members, func(m kafkatest.Member) bool { return len(m.Partitions) != 1 })
}

// span is a partition's records from first to last, received in that order.
type span struct {
	partition   int32
	first, last int64
}

func (s span) String() string { return fmt.Sprintf("%d:%d-%d", s.partition, s.first, s.last) }

func spans(records []kafkatest.Position) (all []span) {
	latest := map[int32]int{}
	for _, r := range records {
		if i, seen := latest[r.Partition]; seen && all[i].last+1 == r.Offset {
			all[i].last++
			continue
		}
		latest[r.Partition] = len(all)
		all = append(all, span{r.Partition, r.Offset, r.Offset})
	}
	return all
}
