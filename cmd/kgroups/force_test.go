package main

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestAForcedShiftWaitsForOffsetsInATransaction(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		s.skipUnlessItShowsPendingOffsets(t)
		s.crashAt(t, 10)
		s.produce(t, 20)
		producer := s.openTransaction(t)

		// The transaction takes its offset just before the removal, and ends once kgroups has read the commits.
		proxy := s.Proxy(t, 0)
		var end sync.Once
		proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.LeaveGroup {
				if err := s.commitInTransaction(t, producer, 20); err != nil {
					t.Error(err)
				}
			}
			if call.Key == kmsg.OffsetFetch && proxy.Requests()[kmsg.LeaveGroup] > 0 {
				call.Forward()
				end.Do(func() {
					if err := producer.EndTransaction(kafkatest.Context(t), kgo.TryCommit); err != nil {
						t.Error(err)
					}
				})
			}
		})
		r := run(t, proxy.Addrs[0], "--reset-offsets", "--group", s.group, "--all-topics", "--shift-by", "1", "--force",
			"--execute", "--grace", "1ms", "--json", "--backup", filepath.Join(t.TempDir(), "old.csv"))
		r.Expect(t, 1, clitest.Stderr("showed signs of life"))
		backup, err := os.ReadFile(clitest.Decode[resetReport](t, r).Backup)
		must(t, err)
		if at := s.Committed(t, s.group, s.topic)[0]; at != 21 || string(backup) != s.topic+",0,20\n" {
			t.Errorf("want 21 after a shift from 20, have %d and the backup %q", at, backup)
		}
	})
}

func TestAHangingTransactionCostsNoMemberItsPlace(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		s.skipUnlessItShowsPendingOffsets(t)
		s.crashAt(t, 10)
		must(t, s.commitInTransaction(t, s.openTransaction(t), 11))
		// On a busy machine the timeout can end the command before it gets that far.
		kafkatest.Eventually(t, func() error {
			r := s.kgroups(t, "--reset-offsets", "--all-topics", "--shift-by", "-1", "--force", "--execute",
				"--timeout", "2000")
			r.Expect(t, 1)
			if !strings.Contains(r.Stderr, "is still open") {
				return errors.New(r.String())
			}
			return nil
		})
		members, at := s.Describe(t, s.group).Members, s.Committed(t, s.group, s.topic)[0]
		if len(members) != 1 || at != 10 {
			t.Errorf("the group has the members %v and stands at %d", members, at)
		}
	})
}

func (s scene) skipUnlessItShowsPendingOffsets(t *testing.T) {
	t.Helper()
	if !s.Jars.AtLeast(2, 5) {
		t.Skip("Kafka tells of pending offsets from 2.5 on")
	}
}

// commitInTransaction sends an offset for partition 0, as an exactly-once application does.
func (s scene) commitInTransaction(t *testing.T, producer *kgo.Client, offset int64) error {
	ctx := kafkatest.Context(t)
	id, epoch, idErr := producer.ProducerID(ctx)
	topics, topicsErr := s.Admin.ListTopics(ctx, s.topic)
	added, addErr := (&kmsg.AddOffsetsToTxnRequest{TransactionalID: s.group, ProducerID: id, ProducerEpoch: epoch,
		Group: s.group}).RequestWith(ctx, producer)
	sent, sendErr := (&kmsg.TxnOffsetCommitRequest{TransactionalID: s.group, ProducerID: id, ProducerEpoch: epoch,
		Group: s.group, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: s.topic, TopicID: topics[s.topic].ID,
			Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}}}}}).
		RequestWith(ctx, producer)
	if err := errors.Join(idErr, topicsErr, addErr, sendErr); err != nil {
		return err
	}
	return errors.Join(kerr.ErrorForCode(added.ErrorCode), kerr.ErrorForCode(sent.Topics[0].Partitions[0].ErrorCode))
}

func TestForcingAllGroupsSparesThoseOfOtherTopics(t *testing.T) {
	t.Parallel()
	c := kafkatest.Fake(t)
	reader, bystander := newScene(t, c, kafkatest.Classic, 1), newScene(t, c, kafkatest.Classic, 1)
	reader.crashAt(t, 5)
	bystander.crashAt(t, 5)

	reset := func(topic string) result {
		return run(t, c.Bootstrap(), "--reset-offsets", "--all-groups", "--topic", topic, "--to-offset", "2", "--force",
			"--execute", "--grace", "1ms")
	}
	reset("mistyped").Expect(t, 1, clitest.Stderr("no such topic"))
	reset(newScene(t, c, kafkatest.Classic, 1).topic).Expect(t, 0, clitest.Stderr("no group to reset"))
	reset(reader.topic).Expect(t, 0)
	if at := c.Committed(t, reader.group, reader.topic); !maps.Equal(at, map[int32]int64{0: 2}) {
		t.Errorf("the topic's reader stands at %v", at)
	}
	members, at := c.Describe(t, bystander.group).Members, c.Committed(t, bystander.group, reader.topic)
	if len(members) != 1 || len(at) > 0 {
		t.Errorf("the other group has the members %v and the commits %v", members, at)
	}
}

func TestACommitThatMovesOnDuringAForcedChangeIsTheOneThatComesBack(t *testing.T) {
	t.Parallel()
	for name, change := range map[string][]string{
		"fixed target": {"--reset-offsets", "--all-topics", "--to-earliest", "--execute", "--grace", "100ms"},
		"shift":        {"--reset-offsets", "--all-topics", "--shift-by", "-1", "--execute", "--grace", "100ms"},
		"deletion":     {"--delete", "--grace", "100ms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
			consumer := s.start(t, s.member(kafkatest.Franz, "pod-0"))
			s.produce(t, 5)
			s.awaitCaughtUp(t)

			proxy := s.Proxy(t, 0)
			var planned sync.Once
			proxy.Intercept(func(call *kafkatest.Call) {
				if call.Key == kmsg.JoinGroup || call.Key == kmsg.LeaveGroup {
					planned.Do(func() {
						s.produce(t, 5)
						s.awaitCaughtUp(t)
						consumer.Kill()
					})
				}
			})
			r := run(t, proxy.Addrs[0], append(change, "--group", s.group, "--force", "--json")...)
			newOperator(t, nil).run(t, clitest.Decode[struct{ Undo string }](t, r).Undo).Expect(t, 0)
			expectCommits(t, s.Cluster, s.group, s.topic, map[int32]int64{0: 10})
		})
	}
}
