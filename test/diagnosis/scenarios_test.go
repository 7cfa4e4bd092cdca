package diagnosis

import (
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

type scenario struct {
	id string
	// notFor is a library on which the scenario makes no sense.
	notFor kafkatest.Library

	static, longSession bool
	commits             kafkatest.Commits
	// partitionsEach is how many partitions a member owns, by default two.
	partitionsEach int
	// ownLog gives the group a partition of the coordinator's log that no other cell uses.
	ownLog bool

	// feed starts the traffic. Without one the topic is quiet after its first records.
	feed func(*group)
	// event follows the warm-up and calls ask. Without one, the group is asked about at once.
	event func(*group)
	fault fault
}

// fault is what is wrong with the first member.
type fault int

const (
	none fault = iota
	// handlerFault leaves the process alive.
	handlerFault
	// processFault needs a process that holds no other member.
	processFault
)

const (
	// withinSession is about half of the default session timeout.
	withinSession = 22 * time.Second
	// pastSession is longer than the default session timeout.
	pastSession = 50 * time.Second
	longSession = 5 * time.Minute
)

var scenarios = []scenario{
	{id: "idle"},
	{id: "bursty", feed: bursty},
	{id: "slow", feed: slow},
	{id: "long-batches", feed: longBatches, partitionsEach: 1},
	{id: "manual-commits", feed: busy, commits: kafkatest.CommitsManual, notFor: kafkatest.Streams},
	{id: "transactional", feed: busy, commits: kafkatest.CommitsTransactional},
	// sarama works on all its partitions at once.
	{id: "one-partition-at-a-time", feed: backlog, notFor: kafkatest.Sarama},
	{id: "rolling-restart", feed: busy, event: rollingRestart},
	{id: "rolling-restart-static", feed: busy, event: rollingRestart, static: true},
	{id: "coordinator-move", feed: busy, event: moveCoordinator, ownLog: true},

	{id: "killed-busy", fault: processFault, feed: busy, event: kill(withinSession)},
	{id: "killed-quiet", fault: processFault, event: kill(withinSession)},
	{id: "killed-busy-static", fault: processFault, feed: busy, event: kill(pastSession), static: true,
		longSession: true},
	{id: "killed-quiet-static", fault: processFault, event: kill(pastSession), static: true, longSession: true},
	{id: "frozen-busy", fault: processFault, feed: busy, event: freeze},
	{id: "frozen-quiet", fault: processFault, event: freeze},
	{id: "stuck", fault: handlerFault, feed: busy, event: stick},
	{id: "poison", fault: handlerFault, feed: busy, event: poison},
	{id: "crash-loop", fault: processFault, feed: busy, event: crashLoop},
	{id: "crash-loop-static", fault: processFault, feed: busy, event: crashLoop, static: true},
}

// traceable reports whether the cell's fault changes anything that Kafka sees before the session ends.
func (c *cell) traceable() bool {
	return c.scenario.fault != none && (c.scenario.feed != nil || c.client.commitsByTheClock())
}

func busy(g *group) { g.feedEvery(2*time.Second, 1, 0) }

// bursty has its fourth burst arrive just before the question.
func bursty(g *group) { g.feedEvery((g.client.warmUp-time.Second)/3, 20, 100*time.Millisecond) }

// slow brings a fifth more work than a member can do.
func slow(g *group) {
	work := 1200 * time.Millisecond
	if g.client.library == kafkatest.Sarama {
		work *= 2
	}
	g.feedEvery(2*time.Second, 1, work)
}

// longBatches has one record stand for a batch, so that no client can commit in the middle of it.
func longBatches(g *group) { g.feedEvery(21*time.Second, 1, 20*time.Second) }

// backlog gives each partition 200 seconds of work, which fit into one fetch.
func backlog(g *group) { g.produce(8000, kafkatest.Work(25*time.Millisecond), g.partitions...) }

func rollingRestart(g *group) {
	const down = 15 * time.Second
	for i := range members {
		g.apps[i].Stop()
		time.Sleep(down / 2)
		if i == members/2 {
			g.ask()
		}
		time.Sleep(down / 2)
		g.start(i)
		g.awaitRecord(i)
	}
}

func moveCoordinator(g *group) {
	g.site.moveCoordinator(g.t, g.name)
	g.ask()
}

func kill(askAfter time.Duration) func(*group) {
	return func(g *group) {
		g.apps[victim].Kill()
		time.Sleep(askAfter)
		g.ask()
	}
}

func freeze(g *group) {
	g.apps[victim].Freeze()
	time.Sleep(withinSession)
	g.ask()
}

// stick blocks the handler on each of the member's partitions, since sarama has one for each.
func stick(g *group) { spoil(g, kafkatest.Work(time.Hour), g.victim.Partitions...) }

func poison(g *group) { spoil(g, kafkatest.Poison(500*time.Millisecond), g.victim.Partitions[0]) }

func spoil(g *group, value []byte, partitions ...int32) {
	bad := g.produce(1, value, partitions...)
	time.Sleep(pastSession)
	g.checkStoppedAt(bad)
	g.ask()
}

// crashLoop plays a supervisor whose process dies soon after each start. It goes on until the answers are in.
func crashLoop(g *group) {
	const down, up = 3 * time.Second, 12 * time.Second
	for restarts := 1; !g.answered(); restarts++ {
		g.apps[victim].Kill()
		time.Sleep(down)
		g.start(victim)
		g.noteNewcomers(up / 2)
		// Kafka notices the death of a dynamic member a session later, and that of its successors after another.
		if restarts == 7 {
			g.ask()
		}
		g.noteNewcomers(up / 2)
	}
}
