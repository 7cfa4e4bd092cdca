package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// showsTheGap checks every view of a group that has a lag of 6 on partition 0, and no commit on partition 1.
func (s kindScene) showsTheGap() {
	s.t.Helper()
	s.totalIs(6, false, "6+")
	s.do("--describe --group G --summary --time-lag", 0, clitest.Stdout("T:0 6 2h", "+\n"),
		clitest.Stderr("incomplete"))
	for _, line := range []string{"--describe --group G --json", "--describe --group G --time-lag --json"} {
		s.do(line, 0, clitest.Field("groups.partitions.partition", 0, 1), clitest.Field("groups.lagComplete", false))
	}
	s.do("--peek --group G --json", 0, clitest.Field("groups.partitions.standing", "behind", "no-commit"))
	s.do("--peek --group G", 0, clitest.Stdout("T:1 commit -, log end 10, no owner"))
	for _, condition := range []string{"--max-lag 6", "--max-time-lag 3h"} {
		s.do("--check --group G "+condition, 1, clitest.Stdout("not counting T:1"))
	}

	note := clitest.Stderr("group 'G' has neither an owner nor a commit on T:1")
	s.do("--describe --group G --time-lag", 0, note)
	own := run(s.t, s.Bootstrap(), "--describe", "--group", s.group)
	s.do("--describe --group G", 0, note)
	java := runAsJava(s.t, s.Bootstrap(), "--describe", "--group", s.group)
	if own.Stdout != java.Stdout || strings.Contains(java.Stderr, "neither") {
		s.t.Errorf("as kgroups: %v\nunder the Java name: %v", own, java)
	}

	snapshot, err := kgroups.New(s.Client).Describe(s.t.Context(), kgroups.Groups(s.group),
		kgroups.DescribeOptions{Detail: group.DetailLagInUse})
	must(s.t, err)
	if total := snapshot.Groups[0].TotalLag(); total.Complete {
		s.t.Errorf("the total of the partitions in use is %+v", total)
	}
}

func TestAPartitionThatATopicGainedIsNotHidden(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.ProduceAt(t, time.Now().Add(-2*time.Hour), s.topic, 10, 0)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4})
	s.totalIs(6, true, "6")
	if r := s.do("--describe --group G", 0); strings.Contains(r.Stderr, "neither") {
		t.Error(r)
	}

	grown, err := s.Admin.UpdatePartitions(kafkatest.Context(t), 2, s.topic)
	must(t, errors.Join(err, grown.Error()))
	kafkatest.Eventually(t, func() error {
		ends, err := kadm.NewClient(s.NewClient(t)).ListEndOffsets(kafkatest.Context(t), s.topic)
		if len(ends[s.topic]) < 2 {
			return fmt.Errorf("the topic has not grown: %v, %w", ends, err)
		}
		return ends.Error()
	})
	// The shared client still knows the topic as it was.
	producer := s.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for range 10 {
		must(t, producer.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Partition: 1}).FirstErr())
	}
	s.showsTheGap()
}

func TestAPartitionWhoseCommitExpiredIsNotHidden(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2).asLines(t)
	s.ProduceAt(t, time.Now().Add(-2*time.Hour), s.topic, 10, 0, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4, 1: 10})
	s.totalIs(6, true, "6")

	// Kafka writes the same tombstone for a deletion as for an expiry.
	deleted, err := s.Admin.DeleteOffsets(kafkatest.Context(t), s.group, kadm.TopicsSet{s.topic: {1: {}}})
	must(t, errors.Join(err, deleted.Error()))
	s.showsTheGap()

	s.Commit(t, s.group+"-too", s.topic, map[int32]int64{1: 0})
	s.do("--describe --group-regex G.*", 0, clitest.Stderr("groups 'G', 'G-too' have partitions with neither"))
}

// Only a reading of the log can tell how many records lie between two offsets. Here a marker takes an offset, as
// do the records that compaction has removed.
func TestADifferenceOfOffsetsIsNotCalledRecords(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.endTransaction(t, s.openTransaction(t), kgo.TryCommit, 2)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	const reset = "--reset-offsets --group G --all-topics --dry-run "
	s.do(reset+"--to-latest --force", 0, clitest.Stdout("NEW-OFFSET OFFSETS\nG T 0 0 2 2 skipped"),
		clitest.Stderr("This would replay 0 offsets and skip 2."))
	s.do(reset+"--to-offset 99", 0, clitest.Stderr("skip 2 offsets on 1 partition"))
}

func TestACommitOfMinusOneShowsNoLeaderEpoch(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2).asLines(t)
	var offsets kadm.Offsets
	offsets.AddOffset(s.topic, 0, -1, 7)
	offsets.AddOffset(s.topic, 1, 0, 7)
	must(t, s.Admin.CommitAllOffsets(kafkatest.Context(t), s.group, offsets))
	s.do("--describe --group G --verbose", 0, clitest.Stdout("G T 0 - - 0 - ", "G T 1 7 0 0 0 "))
}
