package faults

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

const sourceCluster = "old"

// source is the group of --from-group.
type source struct {
	*group
	// elsewhere is its cluster, if the command's own is a mirror of that. The faults strike there if unwell is set.
	elsewhere *world
	unwell    bool
}

func (s *source) takesTheFaults() bool { return s != nil && s.unwell }

// victims returns the groups that a fault can be aimed at.
func (c *command) victims() []*group {
	if c.source == nil || c.source.elsewhere != nil {
		return c.groups
	}
	return append(slices.Clone(c.groups), c.source.group)
}

// asSeenBySource returns the part of a command that goes to the source's cluster.
func (c *command) asSeenBySource() *command {
	return &command{groups: []*group{c.source.group}, fetches: c.fetches,
		requests: slices.DeleteFunc(slices.Clone(c.requests), func(key kmsg.Key) bool { return !onlyReads(key) })}
}

func fromGroup(c *command, w *world, rng *rand.Rand) {
	c.source = &source{group: w.groups[len(w.groups)-1]}
	others := w.groups[:len(w.groups)-1]
	now := w.state()
	c.copyTo(w, rng, others[rng.IntN(len(others)):],
		func(p partition) int64 { return now[partitionItem(commit, c.source.name, p)] })
}

// fromCluster makes the cluster that w mirrors.
// Its logs begin earlier, so each record has another offset there, and may end later.
func fromCluster(c *command, w *world, rng *rand.Rand) {
	old := emptyWorld(w.t, rng, kfake.ClusterID(sourceCluster))
	commits, places := map[partition]int64{}, map[partition]int64{}
	for _, p := range partitions {
		earlier, end := 1+rng.Int64N(9), w.ends[p]+pick[int64](rng, 0, 3)
		old.fill(p, -earlier, end)
		firstUnread := pick(rng, 5+rng.Int64N(10), 5+rng.Int64N(10), w.ends[p], end)
		commits[p], places[p] = earlier+firstUnread, min(firstUnread, w.ends[p])
	}
	targets := w.groups[rng.IntN(len(w.groups)):]
	g := &group{name: targets[0].name, members: make([]member, rng.IntN(2))}
	old.add(g, func(p partition) int64 { return commits[p] })
	c.source = &source{group: g, elsewhere: old, unwell: oneIn(rng, 2)}
	c.add("--from-cluster", sourceCluster)
	c.sends(kmsg.Fetch, kmsg.Fetch, kmsg.ListOffsets)
	c.fetches = 2 * len(c.copyTo(w, rng, targets, func(p partition) int64 { return places[p] }))
}

// copyTo resets the targets, or a new group, to the source's places. It returns the partitions that this is about.
func (c *command) copyTo(w *world, rng *rand.Rand, targets []*group, place func(partition) int64) []partition {
	if !w.share && oneIn(rng, 3) {
		targets = []*group{w.addMissing()}
	}
	c.add("--reset-offsets", "--from-group", c.source.name)
	c.on(targets...)
	topic, scope := somePartitions(rng)
	if oneIn(rng, 2) {
		c.add("--topic", topic)
	} else {
		scope = partitions
	}
	c.resetTo(rng, scope, func(i item) int64 { return place(i.partition) })
	return scope
}

func (w *world) nameCluster(name string, other *world) {
	w.configHome = w.t.TempDir()
	dir := filepath.Join(w.configHome, "kgroups", "clusters")
	must(w.t, os.MkdirAll(dir, 0o700))
	must(w.t, os.WriteFile(filepath.Join(dir, name+".properties"),
		[]byte("bootstrap.servers="+strings.Join(other.proxy.Addrs, ",")), 0o600))
}

func (tr *trial) sourceIsOnlyRead() {
	switch s := tr.source; {
	case s == nil:
	case s.elsewhere != nil:
		for key := range s.elsewhere.proxy.Requests() {
			if !onlyReads(key) {
				tr.lie("the source's cluster got a %s", key.Name())
			}
		}
	case tr.wroteTo(s.group):
		tr.lie("the source, %s, got a request that can change it", s.name)
	}
}

// copiesAreWhole allows for a broker that refuses a part of a commit without warning.
func (tr *trial) copiesAreWhole() {
	if tr.source == nil || tr.struck(partitionFails) && tr.disturbance.acts && !tr.source.unwell {
		return
	}
	for _, lacking := range tr.missing() {
		for i := range tr.changes {
			if i.aspect == commit && i.group == lacking.group {
				tr.lie("the %s was copied, and the %s was not", i, lacking)
			}
		}
	}
}

// sourceIsOutOfReach reports whether the disturbance hit the source group or its coordinator.
func (tr *trial) sourceIsOutOfReach() bool {
	d, s := tr.disturbance, tr.source
	if s == nil || s.elsewhere != nil && !s.unwell {
		return false
	}
	return d.is(groupFails, groupHidden) && d.group == s.group ||
		d.killsBroker() && tr.victim.Fake.CoordinatorFor(s.name) == d.node
}

// Kafka takes the rest of a commit that it refuses for one topic.
func TestWithoutREADOnOneTopicNothingIsCopiedOrForced(t *testing.T) {
	t.Parallel()
	w := plainWorld(t)
	w.addIdle("green")
	w.addRunning("running")
	w.add(&group{name: "blue"}, func(partition) int64 { return startingCommit + 1 })
	then := new(command).writePast(w, rand.New(rand.NewPCG(0, 0)))[firstRoundOfAudit]
	before := w.state()
	w.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Topic: audit, Err: kerr.TopicAuthorizationFailed,
		Count: -1})
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if req, ok := call.Request().(*kmsg.MetadataRequest); ok && req.IncludeTopicAuthorizedOperations {
			topics := call.Forward().(*kmsg.MetadataResponse).Topics
			for i := range topics {
				if *topics[i].Topic == audit {
					topics[i].AuthorizedOperations = 1 << kmsg.ACLOperationDescribe
				}
			}
		}
	})
	const copyBlue = "--reset-offsets --from-group blue --group "
	w.runLine(copyBlue+"green --dry-run").Expect(t, 0, clitest.Stdout(audit))
	for _, line := range []string{copyBlue + "green", copyBlue + "running --force --grace 1ms",
		"--reset-offsets --group running --force --grace 1ms --topic orders --topic audit --to-commits-at " +
			instant(then)} {
		w.runLine(line+" --execute").Expect(t, 1, clitest.Stderr("nothing was changed", "needs READ on the topic"))
	}
	if !maps.Equal(before, w.state()) {
		t.Errorf("the state went from %v to %v", before, w.state())
	}
	w.runLine(copyBlue+"green --execute --topic orders").Expect(t, 0, clitest.Stdout(orders))
}
