package kgroups

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// offsetsTopic is led by the coordinators: a group lives on one of its partitions.
const offsetsTopic = "__consumer_offsets"

// census finds what no broker's list admits to: groups whose partition of the
// offsets topic has no coordinator, or changed hands while the lists were made.
// Without DESCRIBE on that topic there is nothing to go by.
type census struct {
	// probes names a made-up group on each partition. Metadata alone does not do:
	// it names a new leader before that broker has taken the groups up.
	probes []string
}

func (r *router) newCensus() (c census) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Kafka places a group by Java's hash of its name, and these hash to consecutive numbers.
	const javaHashBase = 31
	for i := range rune(len(r.topics[offsetsTopic].leaders)) {
		c.probes = append(c.probes, "kgroups-probe-"+string([]rune{'A' + i/javaHashBase, 'A' + i%javaHashBase}))
	}
	return c
}

// around returns the requests for one broker, with list in the middle.
func (c census) around(list kmsg.Request) []kmsg.Request {
	if len(c.probes) == 0 {
		return []kmsg.Request{list}
	}
	partitions := make([]TopicPartition, len(c.probes))
	for i := range partitions {
		partitions[i] = TopicPartition{offsetsTopic, int32(i)}
	}
	return []kmsg.Request{
		logEnd.request(partitions),
		metadataRequest([]string{offsetsTopic}), &kmsg.DescribeGroupsRequest{Groups: c.probes},
		list,
		&kmsg.DescribeGroupsRequest{Groups: c.probes}, metadataRequest([]string{offsetsTopic}),
	}
}

// caughtUp reports whether every partition's leader told its log's end. A new
// leader does not until it knows that the last writes are replicated, and until
// then its coordinator hides the groups that those writes created.
func (c census) caughtUp(answers [][]answer) bool {
	told := map[TopicPartition]bool{}
	for _, a := range answers {
		for tp, end := range parseLogOffsets(a[0].resp) {
			if !kerr.IsRetriable(end.Err) {
				told[tp] = true
			}
		}
	}
	return len(told) >= len(c.probes)
}

// check takes the answers of each of the brokers that were asked.
func (c census) check(answers [][]answer, asked []int32) error {
	if len(c.probes) == 0 {
		return nil
	}
	var agreed []int32
	var moving bool
	served := map[string]bool{}
	for _, a := range answers {
		ends, a := a[0], a[1:]
		if err := cmp.Or(ends.err, a[0].err, a[1].err, a[3].err, a[4].err); err != nil {
			return err
		}
		before, after := a[0].resp.(*kmsg.MetadataResponse), a[4].resp.(*kmsg.MetadataResponse)
		leaders := parseTopics(after)[offsetsTopic].leaders
		if slices.ContainsFunc(leaders, func(leader int32) bool { return !slices.Contains(asked, leader) }) {
			return plain("some groups have no coordinator: part of "+offsetsTopic+" is offline", kerr.CoordinatorNotAvailable)
		}
		moving = moving || !maps.Equal(leaderEpochs(before), leaderEpochs(after)) || agreed != nil && !slices.Equal(agreed, leaders)
		agreed = leaders

		servedBefore := coordinated(a[1])
		for probe := range coordinated(a[3]) {
			served[probe] = served[probe] || servedBefore[probe]
		}
	}
	if moving || !c.caughtUp(answers) || slices.ContainsFunc(c.probes, func(probe string) bool { return !served[probe] }) {
		return plain("coordinators are moving", kerr.NotCoordinator)
	}
	return nil
}

// leaderEpochs show even a leader that went and came back.
func leaderEpochs(resp *kmsg.MetadataResponse) map[int32]int32 {
	epochs := map[int32]int32{}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			epochs[p.Partition] = p.LeaderEpoch
		}
	}
	return epochs
}

// coordinated returns the probes that a broker did not send elsewhere. A refusal tells nothing, and counts too.
func coordinated(a answer) map[string]bool {
	probes := map[string]bool{}
	for _, g := range a.resp.(*kmsg.DescribeGroupsResponse).Groups {
		if !kerr.IsRetriable(kerr.ErrorForCode(g.ErrorCode)) {
			probes[g.Group] = true
		}
	}
	return probes
}
