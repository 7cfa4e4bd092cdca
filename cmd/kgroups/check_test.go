package main

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// asLines lets a test write its commands as lines.
func (s scene) asLines(t *testing.T) kindScene { return kindScene{scene: s, t: t} }

// endTransaction waits until the first partition is stable up to an offset.
func (s scene) endTransaction(t *testing.T, producer *kgo.Client, how kgo.TransactionEndTry, stable int64) {
	t.Helper()
	must(t, producer.EndTransaction(kafkatest.Context(t), how))
	kafkatest.Eventually(t, func() error {
		listed, err := s.Admin.ListCommittedOffsets(kafkatest.Context(t), s.topic)
		if at := listed[s.topic][0].Offset; err == nil && at != stable {
			err = fmt.Errorf("the log is stable up to %d", at)
		}
		return err
	})
}

func TestCheckAmongTransactions(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t)).asLines(t)
	const caughtUp = "--check --group G --caught-up"
	s.endTransaction(t, s.openTransaction(t), kgo.TryCommit, 2)
	s.do(caughtUp+" --json", 3, clitest.Verdicts("fails"), clitest.Measured(2))

	// A consumer commits the offset after its last record, which is the marker's.
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	s.do(caughtUp+" --max-time-lag 1ms", 0)
	s.do("--check --group G --max-lag 0 --json", 3, clitest.Verdicts("fails"), clitest.Measured(1))

	open := s.openTransaction(t)
	s.do(caughtUp, 3, clitest.Stdout("a transaction is open on T:0"))
	s.endTransaction(t, open, kgo.TryAbort, 4)
	s.do(caughtUp, 0)

	s.produce(t, 1)
	s.do(caughtUp+" --json", 3, clitest.Verdicts("fails"), clitest.Measured(4))
}

func TestCheckSeesPartitionsThatTheMembersHaveNotNoticed(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.crashAt(t, 1)
	s.do("--check --group G", 0)
	_, err := s.Admin.UpdatePartitions(kafkatest.Context(t), 2, s.topic)
	must(t, err)
	kafkatest.Eventually(t, func() error {
		topics, err := s.Admin.ListEndOffsets(kafkatest.Context(t), s.topic)
		if len(topics[s.topic]) != 2 || topics.Error() != nil {
			return fmt.Errorf("%v, %w", topics, err)
		}
		return nil
	})
	s.do("--check --group G --json", 3, clitest.Verdicts("holds", "fails"),
		clitest.Field("groups.conditions.partitions.partition", 1))
}

func TestCheckOfStoppedShareAndStreamsGroups(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.produce(t, 5)
	for name, at := range map[string]int64{"-behind": 2, "-done": 5} {
		s.SetStartOffsets(t, s.group+name+"-share", s.topic, map[int32]int64{0: at})
		s.StoppedStreamsGroup(t, s.group+name+"-streams", s.topic, map[int32]int64{0: at})
	}
	const conditions = " --group-type all --max-lag 2 --max-time-lag 1h --caught-up"
	s.do("--check --group-regex G-done-.*"+conditions+" --json", 0, clitest.Field("groups.verdict", "holds", "holds"))
	s.do("--check --group-regex G-behind-.*"+conditions+" --json", 3,
		clitest.Verdicts("fails", "holds", "fails", "fails", "holds", "fails"))
	s.do("--check --group G-done-share --group-type streams --wait --json", 1,
		clitest.ErrorCodes("not-a-consumer-group"))
}
