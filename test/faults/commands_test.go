package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
)

// command is a command line with what it should do, worked out from the broker's state alone.
type command struct {
	// name is that of the generator.
	name  string
	args  []string
	stdin string
	json  bool
	// groups are the ones selected, by name unless allGroups is set.
	groups    []*group
	allGroups bool
	// requests are the kinds that the command sends, and writes those that change something.
	requests, writes []kmsg.Key
	// fetches is about how many it takes, if the command cannot do without records.
	fetches int
	// logs are the partitions of the coordinator's log that it reads.
	logs []partition
	// source is the group whose offsets a reset takes, or nil.
	source *source

	shows []aspect
	// goals holds the value that each item is to get. Nothing else may change.
	goals state
	// skippedFile is that of --save-skipped.
	skippedFile string
	dryRun      bool
	resets      bool
	// force lets the command remove whoever is in its groups.
	force bool
	// refused is set if members stand in the way of a part of what was asked.
	refused bool
	// hazard is one that the plan has, and the command does not accept.
	hazard string
	// judges is set if exit 3 is an answer too.
	judges bool
	// samples is after how many a watch is interrupted.
	samples int
	extra   time.Duration
}

type generator struct {
	name     string
	generate func(*command, *world, *rand.Rand)
}

var (
	readers = []generator{{"list", list}, {"describe", describe}, {"export-offsets", export}, {"diagnose", diagnose},
		{"watch", watch}, {"peek", peek}, {"check", check}, {"status", status}}
	writers = []generator{{"remove-members", removeMembers}, {"reset-offsets", resetOffsets}, {"delete", deleteGroups},
		{"delete-offsets", deleteOffsets}}
	// These need a coordinator's log or a second cluster, which the tests make for consumer groups only.
	forConsumers = []generator{{"history", history}, {"to-commits-at", toCommitsAt}, {"from-cluster", fromCluster}}
	charter      = generator{"lag", pastLag}
	copier       = generator{"from-group", fromGroup}
	guarded      = []generator{{"undo", undo}, {"hazard", hazardous}, {"save-skipped", saveSkipped}}
)

func (g generator) command(w *world, rng *rand.Rand) *command {
	c := &command{name: g.name, json: oneIn(rng, 2), goals: state{},
		requests: []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata}}
	g.generate(c, w, rng)
	if w.share {
		c.forShareGroups()
	}
	if c.json {
		c.add("--json")
	}
	return c
}

func (c *command) add(args ...string)     { c.args = append(c.args, args...) }
func (c *command) sends(keys ...kmsg.Key) { c.requests = append(c.requests, keys...) }

func (c *command) selects(name string) bool {
	return slices.ContainsFunc(c.groups, func(g *group) bool { return g.name == name })
}

func (c *command) on(groups ...*group) {
	c.groups = groups
	c.sends(kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe)
	for _, g := range groups {
		c.add("--group", g.name)
	}
}

func (c *command) onSome(w *world, rng *rand.Rand) {
	if oneIn(rng, 3) {
		c.groups, c.allGroups = w.groups, true
		c.add("--all-groups")
		c.sends(kmsg.ListGroups, kmsg.DescribeGroups)
		return
	}
	first := rng.IntN(len(w.groups))
	c.on(w.groups[first : first+1+rng.IntN(len(w.groups)-first)]...)
}

func (c *command) maybeDryRun(rng *rand.Rand) {
	c.dryRun = oneIn(rng, 10)
	if c.dryRun {
		c.add("--dry-run")
		c.writes = nil
	} else {
		c.add("--execute")
	}
}

// removes notes the requests that take members out of the selected groups.
func (c *command) removes() {
	for _, g := range c.groups {
		if len(g.members) > 0 {
			c.writes = append(c.writes, kmsg.LeaveGroup)
		}
		if len(g.members) > 0 && g.kip848 {
			c.writes = append(c.writes, kmsg.ConsumerGroupHeartbeat)
		}
	}
}

// takeOver returns the selected groups that are empty, or that the command may empty.
func (c *command) takeOver(rng *rand.Rand) []*group {
	c.force = !oneIn(rng, 3) && (!c.allGroups || !slices.Contains(c.args, "--delete"))
	if c.force {
		c.add("--force")
		c.removes()
		return c.groups
	}
	empty := slices.DeleteFunc(slices.Clone(c.groups), func(g *group) bool { return len(g.members) > 0 })
	c.refused = len(empty) < len(c.groups)
	return empty
}

func list(c *command, w *world, _ *rand.Rand) {
	c.add("--list")
	c.sends(kmsg.ListGroups, kmsg.ListGroups)
	c.groups, c.allGroups, c.shows = w.groups, true, []aspect{existence}
}

func describe(c *command, w *world, rng *rand.Rand) {
	c.add("--describe")
	c.onSome(w, rng)
	switch view := pick(rng, "--offsets", "--offsets", "--time-lag", "--summary", "--members", "--state"); view {
	case "--members":
		c.add(view)
		c.shows = []aspect{membership}
	case "--state":
		c.add(view)
		c.shows = []aspect{size}
	case "--summary":
		c.add(view)
		c.sends(kmsg.OffsetFetch, kmsg.ListOffsets)
		c.shows = []aspect{size, totalLag}
	default:
		c.add(view)
		c.sends(kmsg.OffsetFetch, kmsg.ListOffsets)
		c.shows = []aspect{commit, logEnd, lag}
	}
}

func export(c *command, w *world, rng *rand.Rand) {
	c.add("--export-offsets")
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch)
	c.shows = []aspect{commit}
}

func diagnose(c *command, w *world, rng *rand.Rand) {
	c.judges, c.extra = true, 100*time.Millisecond
	c.add("--diagnose", "--window", c.extra.String())
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch, kmsg.DescribeConfigs)
	if c.json {
		c.shows = []aspect{existence}
	}
}

func status(c *command, w *world, rng *rand.Rand) {
	c.judges = true
	c.add("--status")
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch)
	c.add("--sort", pick(rng, "verdict", "name", "lag", "age"), "--by", pick(rng, "group", "topic"))
	if c.json {
		c.shows = []aspect{existence}
	} else if oneIn(rng, 2) {
		c.add("--prometheus")
		c.judges, c.shows = false, []aspect{size, totalLag}
	}
}

// check has no transactions to pass over, so a group's whole lag is left to go.
func check(c *command, w *world, rng *rand.Rand) {
	c.judges = true
	if oneIn(rng, 4) {
		c.extra = 10 * time.Millisecond
		c.add("--check", "--for", c.extra.String())
		c.onSome(w, rng)
		c.sends(kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch, kmsg.DescribeConfigs)
		return
	}
	c.shows = []aspect{size, totalLag}
	c.add("--check", "--min-members", fmt.Sprint(rng.IntN(2)))
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets)
	if oneIn(rng, 2) {
		c.add("--max-lag", pick(rng, "0", "1000"))
		return
	}
	c.add("--caught-up")
	c.sends(kmsg.Fetch)
}

func watch(c *command, w *world, rng *rand.Rand) {
	c.add("--describe", "--watch", "--interval", "10ms")
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets)
	c.samples = 2
	if c.json {
		c.shows = []aspect{membership, commit, logEnd, lag, totalLag}
	}
}

// peeked is how many records of each partition a peek asks for. Every group has more lag than that.
const peeked = 3

func peek(c *command, w *world, rng *rand.Rand) {
	c.add("--peek", "--records", fmt.Sprint(peeked))
	c.on(pick(rng, w.groups...))
	if oneIn(rng, 2) {
		c.add("--topic", orders, "--topic", audit+":0,1")
	}
	c.add("--before", fmt.Sprint(rng.IntN(3)))
	if oneIn(rng, 2) {
		c.add("--schema-registry", w.brokenRegistry())
	}
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch, kmsg.Fetch)
	c.shows = []aspect{logEnd, nextRecords}
}

// brokenRegistry returns the address of a schema registry that fails, which must cost a peek none of its records.
func (w *world) brokenRegistry() string {
	registry := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		answer.WriteHeader(http.StatusInternalServerError)
	}))
	w.t.Cleanup(registry.Close)
	return registry.URL
}

func removeMembers(c *command, w *world, rng *rand.Rand) {
	c.add("--remove-members")
	running := slices.DeleteFunc(slices.Clone(w.groups), func(g *group) bool { return len(g.members) == 0 })
	goes := func(member) bool { return true }
	switch way := rng.IntN(4); {
	case way < 2 && len(running) > 0:
		c.on(pick(rng, running...))
		named := c.groups[0].members[rng.IntN(len(c.groups[0].members)):]
		for _, m := range named {
			if m.instanceID != "" && !oneIn(rng, 3) {
				c.add("--member", m.instanceID)
			} else {
				c.add("--member", m.id)
			}
		}
		goes = func(m member) bool { return slices.Contains(named, m) }
		if oneIn(rng, 6) {
			c.judges, c.extra = true, 100*time.Millisecond
			c.add("--wait", "--wait-timeout", c.extra.String())
		}
	case way == 2 && oneIn(rng, 2) && slices.ContainsFunc(running, startsWithStatic):
		c.on(running[slices.IndexFunc(running, startsWithStatic)])
		listed := c.groups[0].members[0].instanceID
		c.stdin, c.extra = "pod/"+listed+"\n", kgroups.RosterWatch
		c.add("--not-in", "-", "--if-exists", "--max-removals", fmt.Sprint(len(c.groups[0].members)-1))
		goes = func(m member) bool { return m.instanceID != "" && m.instanceID != listed }
	case way == 2:
		c.on(w.groups[rng.IntN(len(w.groups)):]...)
		c.add("--all-members")
	default:
		c.onSome(w, rng)
		clientID := pick(rng, "app-0", "app-1")
		c.add("--client-id", clientID, "--if-exists", "--accept", "everyone")
		goes = func(m member) bool { return m.clientID == clientID }
	}
	for _, g := range c.groups {
		for _, m := range g.members {
			if goes(m) {
				c.goals[memberItem(g.name, m.id)] = gone
			}
		}
	}
	c.removes()
	c.maybeDryRun(rng)
}

func startsWithStatic(g *group) bool { return g.members[0].instanceID != "" }

// somePartitions returns a value for --topic and what it stands for.
func somePartitions(rng *rand.Rand) (string, []partition) {
	switch rng.IntN(3) {
	case 0:
		return orders, partitions[:4]
	case 1:
		return orders + ":1,2", partitions[1:3]
	}
	return audit, partitions[4:]
}

func resetOffsets(c *command, w *world, rng *rand.Rand) {
	c.add("--reset-offsets")
	c.onSome(w, rng)
	topic, scope := somePartitions(rng)
	n := 1 + rng.Int64N(35)
	aim := func(int64) int64 { return n }
	target := pick(rng, "--to-earliest", "--to-latest", "--to-offset", "--shift-by", "--shift-by", "--to-current",
		"--from-file")
	c.add(target)
	switch target {
	case "--to-earliest":
		n = logStart
	case "--to-latest":
		n = 1 << 30
	case "--to-offset":
		c.add(fmt.Sprint(n))
	case "--shift-by":
		n = pick[int64](rng, -2, -1, 1, 3, 12)
		c.add(fmt.Sprint(n))
		aim = func(old int64) int64 { return old + n }
	case "--to-current":
		aim = func(old int64) int64 { return old }
	case "--from-file":
		c.add("-")
		for _, g := range c.groups {
			for _, p := range scope {
				c.stdin += fmt.Sprintf("%s,%s,%d,%d\n", g.name, p.topic, p.number, n)
			}
		}
	}
	if c.stdin == "" && oneIn(rng, 3) {
		scope = partitions
		c.add("--all-topics")
	} else if c.stdin == "" {
		c.add("--topic", topic)
	}

	hazard := map[string]string{"--to-offset": "skips", "--from-file": "other-log"}[target]
	if hazard != "" && slices.ContainsFunc(scope, func(p partition) bool { return n > w.ends[p] }) {
		c.add("--accept", hazard)
	}

	now := w.state()
	c.resetTo(rng, scope, func(i item) int64 { return max(logStart, min(aim(now[i]), w.ends[i.partition])) })
}

// resetTo ends the command line of a reset. A partition whose goal is gone is to be left alone.
func (c *command) resetTo(rng *rand.Rand, scope []partition, goal func(item) int64) {
	c.sends(kmsg.OffsetFetch, kmsg.ListOffsets)
	c.resets, c.writes = true, []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetCommit}
	groups := c.takeOver(rng)
	c.maybeDryRun(rng)
	if c.dryRun { // members do not stand in the way of a preview
		groups, c.refused = c.groups, false
	}
	for _, g := range groups {
		for _, p := range scope {
			if i := partitionItem(commit, g.name, p); goal(i) != gone {
				c.goals[i] = goal(i)
			}
		}
	}
	if c.force {
		c.extra = 50 * time.Millisecond
		c.add("--grace", c.extra.String())
		c.sends(holdKeys...)
	}
}

func deleteGroups(c *command, w *world, rng *rand.Rand) {
	if !w.share && oneIn(rng, 3) {
		deleteIdle(c, w, rng)
		return
	}
	c.add("--delete")
	c.onSome(w, rng)
	c.sends(kmsg.OffsetFetch)
	c.writes = []kmsg.Key{kmsg.DeleteGroups, kmsg.DeleteGroups}
	for _, g := range c.takeOver(rng) {
		c.goals[groupItem(existence, g.name)] = gone
	}
	if c.force {
		c.extra = 50 * time.Millisecond
		c.add("--grace", c.extra.String())
	}
	c.maybeDryRun(rng)
}

func deleteOffsets(c *command, w *world, rng *rand.Rand) {
	// The embedded broker deletes no offsets of a KIP-848 group that has members.
	g := pick(rng, slices.DeleteFunc(slices.Clone(w.groups), func(g *group) bool { return g.kip848 })...)
	if w.share && len(g.members) > 0 {
		g = pick(rng, w.groups...) // a second try, since any member stands in the way
	}
	topic, scope := somePartitions(rng)
	c.add("--delete-offsets", "--topic", topic)
	c.on(g)
	c.sends(kmsg.OffsetFetch)
	c.writes = []kmsg.Key{kmsg.OffsetDelete}
	c.refused = len(g.members) > 0 && strings.HasPrefix(topic, orders)
	if !c.refused {
		for _, p := range scope {
			c.goals[partitionItem(commit, g.name, p)] = gone
		}
	}
	c.maybeDryRun(rng)
}
