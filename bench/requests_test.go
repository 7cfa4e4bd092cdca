//go:build linux

package bench

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// counts holds requests by kind. ApiVersions is left out: connections that are
// opened in advance may or may not get to send it before the command exits.
type counts map[string]int

// shape is what the requests of a run asked for.
type shape struct {
	mu sync.Mutex
	// mostGroups and mostPartitions are of the largest batch.
	mostGroups, mostPartitions int
	// partitions counts the questions about logs, repeats included.
	partitions int
	allTopics  bool
}

func (s *shape) observe(call *kafkatest.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch req := call.Request().(type) {
	case *kmsg.MetadataRequest:
		s.allTopics = s.allTopics || req.Topics == nil
	case *kmsg.DescribeGroupsRequest:
		s.mostGroups = max(s.mostGroups, len(req.Groups))
	case *kmsg.ConsumerGroupDescribeRequest:
		s.mostGroups = max(s.mostGroups, len(req.Groups))
	case *kmsg.OffsetFetchRequest:
		s.mostGroups = max(s.mostGroups, len(req.Groups))
	case *kmsg.ListOffsetsRequest:
		partitions := 0
		for _, topic := range req.Topics {
			partitions += len(topic.Partitions)
		}
		s.mostPartitions, s.partitions = max(s.mostPartitions, partitions), s.partitions+partitions
	}
}

// expectTraffic runs kgroups on the job, and checks its result, requests and trips.
// kgroups asks a second broker when the first is slow, as it may be on a busy
// machine, so a run with other traffic is tried again.
func expectTraffic(t *testing.T, d *dataset, j job, want counts) *shape {
	t.Helper()
	var mismatch error
	for range 4 {
		s := &shape{}
		seen, err := newTrial(t, selfAsKgroups(t), j).counted(newLockstep(t, d.Cluster, s.observe), kafkatest.Patience)
		must(t, err)
		got := counts{}
		for key, count := range seen.requests {
			if key != kmsg.ApiVersions {
				got[key.Name()] = count
			}
		}
		if most, bounded := tripTargets[j.name]; bounded && seen.trips > most {
			mismatch = fmt.Errorf("%d trips, want at most %d", seen.trips, most)
		} else if !maps.Equal(got, want) {
			mismatch = fmt.Errorf("requests %v, want %v", got, want)
		} else {
			return s
		}
	}
	t.Fatal(mismatch)
	return nil
}

// smallDataset leads partitions from every broker, where kfake would pick leaders at random.
func smallDataset(t *testing.T) *dataset {
	const topics = 4
	d := newDataset(t, kafkatest.Fake(t), topics)
	for topic := range topics {
		for p := range int32(partitionsPerTopic) {
			must(t, d.Fake.MoveTopicPartition(topicName(topic), p, p%int32(len(d.Addrs))))
		}
	}
	return d
}

func TestRequestsForOneGroup(t *testing.T) {
	d := smallDataset(t)
	describe := counts{
		"Metadata":              2,
		"FindCoordinator":       1,
		"ConsumerGroupDescribe": 1,
		"DescribeGroups":        1,
		"OffsetFetch":           1,
		"ListOffsets":           3,
	}
	for _, c := range []struct {
		job  job
		want counts
	}{
		{d.describeOne(t), describe},
		{d.describeMembers(t, 60), describe},
		{d.removeMember(), counts{"Metadata": 1, "FindCoordinator": 1, "ConsumerGroupDescribe": 1, "DescribeGroups": 1,
			"LeaveGroup": 1}},
		// It also looks for the coordinator's log, and among all topics for the changelogs of Kafka Streams.
		{d.resetOne(t), counts{"Metadata": 4, "FindCoordinator": 1, "ConsumerGroupDescribe": 1, "DescribeGroups": 1,
			"OffsetFetch": 3, "ListOffsets": 6, "OffsetCommit": 1}},
	} {
		t.Run(c.job.name, func(t *testing.T) {
			if expectTraffic(t, d, c.job, c.want).allTopics && c.job.name != jobResetOne {
				t.Error("the metadata of all topics was fetched")
			}
		})
	}
}

func TestRequestsToDescribeAllGroups(t *testing.T) {
	const groups, largestBatch = 800, 250
	d := smallDataset(t)
	j := d.describeAll(t, groups)
	perBroker, batches := map[int32]int{}, 0
	for g := range groups {
		perBroker[d.Fake.CoordinatorFor(groupName(g))]++
	}
	for _, coordinated := range perBroker {
		batches += (coordinated + largestBatch - 1) / largestBatch
	}
	if slices.Max(slices.Collect(maps.Values(perBroker))) <= largestBatch {
		t.Fatal("too few groups to fill a batch")
	}

	s := expectTraffic(t, d, j,
		counts{"Metadata": 2, "ListGroups": 3, "DescribeGroups": 1 + batches, "OffsetFetch": batches, "ListOffsets": 3})
	if s.mostGroups > largestBatch {
		t.Errorf("a request carried %d groups, want at most %d", s.mostGroups, largestBatch)
	}
	if want := d.topics * partitionsPerTopic; s.partitions != want {
		t.Errorf("%d log ends were asked for, want each of %d once", s.partitions, want)
	}
}

func TestAFilterReadsOnlyItsGroups(t *testing.T) {
	d := smallDataset(t)
	j := d.describeFiltered(t, 200)
	coordinators := map[int32]bool{}
	for g := range filtered {
		coordinators[d.Fake.CoordinatorFor(groupName(g))] = true
	}
	n := len(coordinators)
	s := expectTraffic(t, d, j,
		counts{"Metadata": 2, "ListGroups": 3, "DescribeGroups": 1 + n, "OffsetFetch": n, "ListOffsets": 3})
	if s.mostGroups > filtered {
		t.Errorf("a request carried %d groups, want at most %d", s.mostGroups, filtered)
	}
}

func TestRequestsToResetAllGroups(t *testing.T) {
	const groups = 60
	d := smallDataset(t)
	expectTraffic(t, d, d.resetAll(t, groups), counts{"Metadata": 2, "ListGroups": 3, "DescribeGroups": 1 + 3,
		"OffsetFetch": 3 + 2*3, "ListOffsets": 6, "OffsetCommit": groups})
}

func TestLogEndsAreAskedForInBatches(t *testing.T) {
	const largestBatch = 5000
	d := &dataset{Cluster: kafkatest.Fake(t, kfake.NumBrokers(1), kfake.SeedTopics(largestBatch+1, topicName(0)))}
	empty := standings{}
	for p := range int32(largestBatch + 1) {
		empty[place{groupName(0), topicName(0), p}] = standing{}
	}
	d.commit(t, empty)
	s := expectTraffic(t, d, d.describeJob(jobDescribeOne, "", describeGroup, groupName(0), empty), counts{
		"Metadata":              2,
		"FindCoordinator":       1,
		"ConsumerGroupDescribe": 1,
		"DescribeGroups":        1,
		"OffsetFetch":           1,
		"ListOffsets":           2,
	})
	if s.mostPartitions > largestBatch {
		t.Errorf("a request carried %d partitions, want at most %d", s.mostPartitions, largestBatch)
	}
}
