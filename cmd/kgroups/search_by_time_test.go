package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// brokersSearch returns the broker's own answer to a search by time in a topic's first partition.
func brokersSearch(t *testing.T, c *kafkatest.Cluster, topic string, at time.Time) int64 {
	t.Helper()
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Timestamp = at.UnixMilli()
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{
		{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}},
	}
	resp, err := req.RequestWith(kafkatest.Context(t), c.Client)
	must(t, err)
	answer := resp.Topics[0].Partitions[0]
	must(t, kerr.ErrorForCode(answer.ErrorCode))
	return answer.Offset
}

func TestAResetByDurationAfterRecordsWereDeleted(t *testing.T) {
	t.Parallel()
	c := kafkatest.Real(t)
	s := scene{c, kafkatest.Classic, kafkatest.Name("group"), kafkatest.Name("topic"), 1}
	_, err := c.Admin.CreateTopic(kafkatest.Context(t), 1, 1, map[string]*string{"segment.ms": new("1800000")}, s.topic)
	must(t, err)
	// Segments roll by the records' times. The first ends at 150, and all that it has of the last hour gets deleted.
	now := time.Now()
	c.ProduceAt(t, now.Add(-50*time.Minute), s.topic, 140, 0)
	c.ProduceAt(t, now.Add(-70*time.Minute), s.topic, 10, 0)
	c.ProduceAt(t, now, s.topic, 150, 0)
	c.Commit(t, s.group, s.topic, map[int32]int64{0: 290})
	var until kadm.Offsets
	until.AddOffset(s.topic, 0, 140, -1)
	deleted, err := c.Admin.DeleteRecords(kafkatest.Context(t), until)
	must(t, errors.Join(err, deleted.Error()))
	if answer := brokersSearch(t, c, s.topic, now.Add(-time.Hour)); answer != -1 && c.Jars.AtLeast(4, 4) {
		t.Fatalf("the broker is not misled, so nothing is tested: it answers %d", answer)
	}

	s.kgroups(t, "--reset-offsets", "--all-topics", "--by-duration", "1h", "--execute").Expect(t, 0)
	s.standsAt(t, map[int32]int64{0: 150})
}

// seesPastAnEmptiedSegment takes a cluster with a quick cleaner, whose log of the coordinators has one partition.
func seesPastAnEmptiedSegment(t *testing.T, c *kafkatest.Cluster) {
	if !c.Jars.AtLeast(4, 4) {
		t.Skip("only Kafka 4.4 is known to be misled in this way")
	}
	// The cleaner is held back, since it joins an empty segment with the next in a second pass.
	setOnCoordinatorLog(t, c, "min.compaction.lag.ms", "3600000")
	setOnCoordinatorLog(t, c, "segment.ms", "3600000")
	setOnCoordinatorLog(t, c, "segment.bytes", "1048576")
	s := newScene(t, c, kafkatest.Classic, 100)
	c.Produce(t, s.topic, 100, 0)
	c.Commit(t, s.group, s.topic, map[int32]int64{0: 100})
	then := nextMillisecond(t)
	at, err := time.Parse(time.RFC3339, then)
	must(t, err)

	// Two of these commits fill a segment, and each replaces the one before.
	var filler kadm.Offsets
	for partition := range s.partitions {
		filler.Add(kadm.Offset{
			Topic: s.topic, Partition: partition, LeaderEpoch: -1, Metadata: strings.Repeat("m", 4000),
		})
	}
	for range 12 {
		must(t, c.Admin.CommitAllOffsets(kafkatest.Context(t), "filler", filler))
	}
	c.Commit(t, s.group, s.topic, map[int32]int64{0: 90})
	c.Commit(t, s.group, s.topic, map[int32]int64{0: 7})
	setOnCoordinatorLog(t, c, "min.compaction.lag.ms", "0")
	kafkatest.Eventually(t, func() error {
		if answer := brokersSearch(t, c, coordinatorLog, at.Add(time.Millisecond)); answer != -1 {
			return fmt.Errorf("the broker is not misled: it answers %d", answer)
		}
		return nil
	})

	p := s.history(t, "--since", then)
	isTheJump := func(e pastEvent) bool { return e.Kind == "jump-back" && e.moves() == "0:90>7" }
	if !slices.ContainsFunc(p.Events, isTheJump) {
		t.Errorf("the jump is not among %+v", p.Events)
	}
	s.resetToCommitsAt(t, then, "--all-topics", "--execute").Expect(t, 0)
	s.standsAt(t, map[int32]int64{0: 100})
}
