package diagnosis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	members = 3
	// victim is the index of the application that a fault strikes.
	victim = 0
)

// group is a cell's running applications. Their topic has the group's name.
type group struct {
	*cell
	t          *testing.T
	site       *site
	name       string
	partitions []int32
	apps       [members]*kafkatest.Consumer

	// victim is the member that falls sick, and peers are the ids of the others. Both are empty in a healthy group.
	victim kafkatest.Member
	peers  []string
	truth  truth

	expelled bool
	inquiry  *inquiry
}

// truth is a cell's right answer.
type truth struct {
	Sick      []string `json:"sick"`
	Traceable bool     `json:"traceable"`
}

// startGroup returns once each member has its share of partitions and has read from them.
func startGroup(t *testing.T, s *site, c *cell) *group {
	count := members * cmp.Or(c.scenario.partitionsEach, 2)
	g := &group{cell: c, t: t, site: s, name: s.groupName(c), partitions: kafkatest.Partitions(int32(count)),
		truth: truth{Sick: []string{}}}
	s.CreateTopic(t, g.name, int32(count))
	if c.scenario.longSession && c.client.mode == kafkatest.ModeKIP848 {
		s.setSession(t, g.name, longSession)
	}
	for i := range members {
		g.start(i)
	}
	s.AwaitStable(t, g.name, members, count)
	g.produce(1, kafkatest.Work(0), g.partitions...)
	for i := range members {
		g.awaitRecord(i)
	}
	return g
}

func (g *group) start(i int) {
	const pollLikeJava = 500
	opts := kafkatest.AppOptions{Library: g.client.library, Mode: g.client.mode, Group: g.name, Topic: g.name,
		Commits: g.scenario.commits, Output: outputTopic, PollRecords: pollLikeJava}
	if g.scenario.static {
		opts.InstanceID = fmt.Sprint("instance-", i)
	}
	if g.scenario.longSession && g.client.mode != kafkatest.ModeKIP848 {
		opts.Session = longSession
	}
	if g.client.onJVM() && (i != victim || g.scenario.fault != processFault) {
		g.apps[i] = g.site.host.StartApp(g.t, opts)
	} else {
		g.apps[i] = g.site.StartApp(g.t, opts)
	}
}

func (g *group) awaitRecord(i int) {
	kafkatest.Eventually(g.t, func() error {
		if g.apps[i].Exited() {
			g.t.Fatalf("application %d exited", i)
		}
		if len(g.apps[i].Records()) == 0 {
			return fmt.Errorf("application %d has read nothing", i)
		}
		return nil
	})
}

func (g *group) records(count int, value []byte, partitions []int32) (records []*kgo.Record) {
	for _, partition := range partitions {
		for range count {
			records = append(records, &kgo.Record{Topic: g.name, Partition: partition, Value: value})
		}
	}
	return records
}

// produce appends count records to each of the partitions, and returns where they lie.
func (g *group) produce(count int, value []byte, partitions ...int32) (positions []kafkatest.Position) {
	records := g.records(count, value, partitions)
	must(g.t, g.site.Client.ProduceSync(kafkatest.Context(g.t), records...).FirstErr())
	for _, r := range records {
		positions = append(positions, kafkatest.Position{Partition: r.Partition, Offset: r.Offset})
	}
	return positions
}

// feedEvery appends count records to each partition now and at every interval, until the cell ends.
func (g *group) feedEvery(interval time.Duration, count int, work time.Duration) {
	ctx, done := g.t.Context(), make(chan struct{})
	g.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for tick := time.Tick(interval); ctx.Err() == nil; {
			// The client is shared, and a cancelled context would fail more than these records.
			err := g.site.Client.ProduceSync(kafkatest.Context(g.t),
				g.records(count, kafkatest.Work(work), g.partitions)...).FirstErr()
			if err != nil && ctx.Err() == nil {
				g.t.Errorf("feeding the topic: %v", err)
			}
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	}()
}

func (g *group) play() {
	g.warmUp()
	if g.scenario.event == nil {
		g.ask()
	} else {
		g.scenario.event(g)
	}
}

// warmUp lets the group find its rhythm, and notes who is who.
func (g *group) warmUp() {
	if g.scenario.feed != nil {
		g.scenario.feed(g)
	}
	time.Sleep(g.client.warmUp)
	described := g.site.Describe(g.t, g.name)
	if described.State != "Stable" || len(described.Members) != members {
		g.t.Fatalf("after the warm-up the group is %+v", described)
	}
	if commits := g.site.Committed(g.t, g.name, g.name); len(commits) != len(g.partitions) {
		g.t.Fatalf("after the warm-up the commits are %v", commits)
	}
	if g.scenario.fault == none {
		return
	}
	read := g.apps[victim].Records()
	for _, m := range described.Members {
		if slices.Contains(m.Partitions, read[len(read)-1].Partition) {
			g.victim, g.truth = m, truth{Sick: []string{m.ID}, Traceable: g.traceable()}
		} else {
			g.peers = append(g.peers, m.ID)
		}
	}
	if len(g.peers) != members-1 {
		g.t.Fatalf("cannot tell the victim in %+v", described)
	}
}

// noteNewcomers watches for that long, and takes each new member for a restart of the victim.
func (g *group) noteNewcomers(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		for _, m := range g.site.Describe(g.t, g.name).Members {
			if !slices.Contains(g.peers, m.ID) && !slices.Contains(g.truth.Sick, m.ID) {
				g.truth.Sick = append(g.truth.Sick, m.ID)
			}
		}
	}
}

// checkStoppedAt makes sure that the victim met one of the bad records and got past none.
func (g *group) checkStoppedAt(bad []kafkatest.Position) {
	read, commits := g.apps[victim].Records(), g.site.Committed(g.t, g.name, g.name)
	met := false
	for _, p := range bad {
		met = met || slices.Contains(read, p)
		// librdkafka may commit a record as soon as it has handed it over.
		if commits[p.Partition] > p.Offset+1 {
			g.t.Fatalf("the commits %v are past the bad record %+v", commits, p)
		}
	}
	if !met {
		g.t.Fatalf("the victim met none of the bad records %+v", bad)
	}
}

// ask starts all questions and does not wait for the answers.
func (g *group) ask() {
	if g.scenario.fault != none {
		present := g.site.Describe(g.t, g.name).Members
		g.expelled = !slices.ContainsFunc(present,
			func(m kafkatest.Member) bool { return slices.Contains(g.truth.Sick, m.ID) })
		// A crash loop is there whether or not a member of it happens to be.
		g.expelled = g.expelled && len(g.truth.Sick) == 1
		g.truth.Traceable = g.truth.Traceable && !g.expelled
	}
	g.inquiry = g.site.inquire(g.t, g.cell.name(), g.name)
}

func (g *group) answered() bool { return g.inquiry != nil && g.inquiry.over() }

// finish waits for the answers and scores them, if the healthy members have stayed so.
func (g *group) finish() *result {
	<-g.inquiry.done
	must(g.t, g.site.keepTruth(g.cell.name(), g.truth))
	must(g.t, g.checkHealthy())
	r := &result{expelled: g.expelled, traceable: g.truth.Traceable}
	for _, a := range g.inquiry.answers {
		r.scores = append(r.scores, a.score(g.truth))
	}
	return r
}

func (g *group) checkHealthy() (err error) {
	for i, app := range g.apps {
		if app.Exited() && (i != victim || g.scenario.fault != processFault) {
			err = errors.Join(err, fmt.Errorf("application %d exited", i))
		}
	}
	described := g.site.Describe(g.t, g.name)
	for _, id := range g.peers {
		if _, present := described.Member(id); !present {
			err = errors.Join(err, fmt.Errorf("the healthy member %s has lost its place", id))
		}
	}
	return err
}
