package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	brokers = 3
	// Members subscribe to orders and never to audit.
	orders, audit = "orders", "audit"
	offsetsTopic  = "__consumer_offsets"
	logStart      = 2
)

type partition struct {
	topic  string
	number int32
}

var partitions = []partition{{orders, 0}, {orders, 1}, {orders, 2}, {orders, 3}, {audit, 0}, {audit, 1}}

// aspect is what an item says about a group.
type aspect string

const (
	existence  aspect = "existence"
	membership aspect = "member"
	commit     aspect = "commit"
	// These follow from the others and the logs.
	size     aspect = "number of members"
	logEnd   aspect = "log end"
	lag      aspect = "lag"
	totalLag aspect = "total lag"
	// nextRecords is a set of offsets, with a bit for each.
	nextRecords aspect = "next records"
	// pastCommit is a commit in the coordinator's log.
	pastCommit aspect = "past commit"
	// peakLag is the highest total lag of a group's past.
	peakLag aspect = "peak lag"
)

// item is one thing that a command can show or change.
type item struct {
	aspect aspect
	group  string
	member string
	partition
	// when is the time of a past commit.
	when string
}

func groupItem(a aspect, group string) item { return item{aspect: a, group: group} }
func memberItem(group, id string) item      { return item{aspect: membership, group: group, member: id} }

func partitionItem(a aspect, group string, p partition) item {
	return item{aspect: a, group: group, partition: p}
}

func (i item) String() string {
	if i.topic != "" {
		return strings.TrimSpace(fmt.Sprintf("%s of %s on %s:%d %s", i.aspect, i.group, i.topic, i.number, i.when))
	}
	return fmt.Sprintf("%s %s of %s", i.aspect, i.member, i.group)
}

// state gives items their values. Groups and members are just present.
type state map[item]int64

const present, gone = 1, -1

func (s state) of(i item) int64 {
	if value, ok := s[i]; ok {
		return value
	}
	return gone
}

type group struct {
	name    string
	kip848  bool
	members []member
}

// features says what the groups of a world may use.
type features struct{ static, kip848 bool }

var everyFeature = features{static: true, kip848: true}

// world is an embedded cluster with groups, and the proxy that only kgroups goes through.
type world struct {
	*kafkatest.Cluster
	t      *testing.T
	proxy  *kafkatest.Proxy
	groups []*group
	ends   map[partition]int64
	// instances maps the id of every member there ever was to its instance id.
	instances map[string]string
	stateHome string
	// configHome holds the named clusters, if there are any.
	configHome string
	// past is what the coordinator's log holds, if a command needs one.
	past state
	// share is set if all groups are share groups. Their start offsets stand in for commits.
	share bool
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func oneIn(rng *rand.Rand, n int) bool { return rng.IntN(n) == 0 }

// newWorld returns a world that has logs and no groups yet.
func newWorld(t *testing.T, rng *rand.Rand, opts ...kfake.Opt) *world {
	w := emptyWorld(t, rng, opts...)
	for _, p := range partitions {
		w.fill(p, 0, 20+rng.Int64N(10))
	}
	return w
}

func emptyWorld(t *testing.T, rng *rand.Rand, opts ...kfake.Opt) *world {
	opts = append(opts, kfake.SeedTopics(4, orders), kfake.SeedTopics(2, audit), kfake.SeedTopics(50, offsetsTopic))
	w := &world{Cluster: kafkatest.Fake(t, opts...), t: t, ends: map[partition]int64{}, instances: map[string]string{},
		stateHome: t.TempDir()}
	for _, p := range partitions {
		must(t, w.Fake.MoveTopicPartition(p.topic, p.number, rng.Int32N(brokers)))
	}
	w.proxy = w.Proxy(t, 0)
	return w
}

var recordsWritten = time.Now().Add(-time.Hour)

// fill writes the records from one number up to another.
// A number gives the same record in every world, and three share a time.
func (w *world) fill(p partition, first, end int64) {
	var records []*kgo.Record
	for n := first; n < end; n++ {
		records = append(records, &kgo.Record{Topic: p.topic, Partition: p.number,
			Value:     fmt.Append([]byte{0, 0, 0, 0, 1}, n), // framed with a schema id
			Timestamp: recordsWritten.Add(time.Duration(n/3) * time.Second)})
	}
	w.produce(records...)
	must(w.t, w.Fake.DeleteRecords(p.topic, p.number, logStart))
	w.ends[p] = end - first
}

func (w *world) produce(records ...*kgo.Record) {
	must(w.t, w.Client.ProduceSync(kafkatest.Context(w.t), records...).FirstErr())
}

func (w *world) populate(rng *rand.Rand, allowed features) {
	for i := range 2 + rng.IntN(4) {
		g := &group{name: fmt.Sprintf("g%d-%d", i, rng.IntN(100))}
		for j := range pick(rng, 0, 0, 1, 2, 3) {
			m := member{clientID: fmt.Sprintf("app-%d", j)}
			if allowed.static && oneIn(rng, 2) {
				m.instanceID = fmt.Sprintf("pod-%d", j)
			}
			g.members = append(g.members, m)
		}
		g.kip848 = allowed.kip848 && i > 0 && len(g.members) > 0 && oneIn(rng, 2)
		w.add(g, func(partition) int64 { return 5 + rng.Int64N(10) })
	}
}

// add creates a group with a commit on every partition.
func (w *world) add(g *group, offset func(partition) int64) {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Version, req.Group, req.Generation = 5, g.name, -1
	for _, p := range partitions {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.topic,
			Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: p.number, Offset: offset(p),
				LeaderEpoch: -1}}})
	}
	if w.share {
		w.ask(g.name, "setup", asStartOffsets(req))
	} else {
		w.ask(g.name, "setup", req)
	}
	w.groups = append(w.groups, g)
	w.form(g)
	if have, want := len(w.read(g.name)), 1+len(g.members)+len(partitions); have != want {
		w.t.Fatalf("group %s was set up with %d items, not %d", g.name, have, want)
	}
}

// read returns what the broker itself holds of a group. Only start offsets take a request.
func (w *world) read(name string) state {
	info := w.Fake.GroupInfo(name)
	if info == nil {
		return nil
	}
	s := state{groupItem(existence, name): present}
	for _, m := range info.Members {
		if !isHolder(m.InstanceID) {
			s[memberItem(name, m.MemberID)] = present
		}
	}
	for topic, commits := range info.Commits {
		for number, c := range commits {
			s[partitionItem(commit, name, partition{topic, number})] = c.Offset
		}
	}
	if w.share {
		w.readStartOffsets(name, s)
	}
	return s
}

// isHolder knows the member that a forced reset joins as.
func isHolder(instanceID *string) bool {
	return instanceID != nil && strings.HasPrefix(*instanceID, "kgroups-hold-")
}

func (w *world) isHeld(name string) bool {
	info := w.Fake.GroupInfo(name)
	for i := 0; info != nil && i < len(info.Members); i++ {
		if isHolder(info.Members[i].InstanceID) {
			return true
		}
	}
	return false
}

func (w *world) state() state {
	all := state{}
	for _, g := range w.groups {
		for i, value := range w.read(g.name) {
			all[i] = value
		}
	}
	return all
}

// figures returns a state with all that follows from it.
func (w *world) figures(s state) state {
	all := state{}
	maps.Copy(all, w.past)
	for i, value := range s {
		all[i] = value
		switch i.aspect {
		case existence:
			all[groupItem(size, i.group)] += 0
		case membership:
			all[groupItem(size, i.group)]++
		case commit:
			end := w.ends[i.partition]
			all[partitionItem(logEnd, i.group, i.partition)] = end
			all[partitionItem(lag, i.group, i.partition)] = end - value
			all[partitionItem(nextRecords, i.group, i.partition)] = (1<<peeked - 1) << value
			all[groupItem(totalLag, i.group)] += end - value
		}
	}
	return all
}

// startingCommit is where the groups of addIdle and addRunning stand.
const startingCommit = 10

// plainWorld is for tests that add their own groups.
func plainWorld(t *testing.T, opts ...kfake.Opt) *world {
	return newWorld(t, rand.New(rand.NewPCG(0, 0)), opts...)
}

func (w *world) addIdle(name string) {
	w.add(&group{name: name}, func(partition) int64 { return startingCommit })
}

// addRunning adds a classic group of the instances pod-0 and pod-1.
func (w *world) addRunning(name string) *group {
	g := &group{name: name,
		members: []member{{instanceID: "pod-0", clientID: "app-0"}, {instanceID: "pod-1", clientID: "app-1"}}}
	w.add(g, func(partition) int64 { return startingCommit })
	return g
}
