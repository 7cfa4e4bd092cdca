package main

import (
	"errors"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// The broker goes on placing groups by the 3 partitions that it started with.
func TestGroupsAreFoundAfterTheCoordinatorsLogHasGrown(t *testing.T) {
	t.Parallel()
	c := kafkatest.StartReal(t, kafkatest.RealOptions{})
	grown, err := c.Admin.UpdatePartitions(kafkatest.Context(t), 7, coordinatorLog)
	must(t, errors.Join(err, grown.Error()))
	kafkatest.Eventually(t, func() error {
		ends, err := c.Admin.ListEndOffsets(kafkatest.Context(t), coordinatorLog)
		if len(ends[coordinatorLog]) != 7 {
			return errors.New("the log has not grown yet")
		}
		return errors.Join(err, ends.Error())
	})
	// The hash of a name of one letter is the letter's code.
	named := func(t *testing.T, letter string, partitions int32) scene {
		t.Parallel()
		s := newScene(t, c, kafkatest.Classic, partitions)
		s.group = letter
		return s
	}

	t.Run("history and the commits of a time", func(t *testing.T) {
		s := named(t, "a", 1) // on 1, not on 6
		s.produce(t, 100)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 100})
		then := nextMillisecond(t)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 7})
		same(t, "the jump", s.awaitHistory(t, "jump-back").moves(), "0:100>7")
		s.kgroups(t, "--history").Expect(t, 0, clitest.Stdout("__consumer_offsets:1)"))
		s.resetToCommitsAt(t, then, "--all-topics", "--execute").Expect(t, 0)
		s.standsAt(t, map[int32]int64{0: 100})
	})
	t.Run("diagnosis", func(t *testing.T) {
		s := named(t, "b", 1) // on 2, not on 0
		s.crashAt(t, 3)
		s.produce(t, 3)
		r := s.kgroups(t, "--diagnose", "--window", "1s", "--json")
		if doc := clitest.Decode[struct{ LogError any }](t, r); doc.LogError != nil {
			t.Errorf("the log was not read: %s", r)
		}
		r = s.kgroups(t, "--describe", "--time-lag", "--json")
		described := clitest.Decode[struct {
			Groups []struct {
				Partitions []struct{ CommitTime time.Time }
			}
		}](t, r)
		if described.Groups[0].Partitions[0].CommitTime.IsZero() {
			t.Errorf("the commit has no time: %s", r)
		}
	})
	t.Run("a member that joins after the listing", func(t *testing.T) {
		s := named(t, "c", 2) // on 0, not on 1
		s.Consume(t, s.member(kafkatest.Franz, "app-0"))
		s.awaitMembers(t, 1)
		remove := listNow(t, "app-0\n")
		s.Consume(t, s.member(kafkatest.Franz, "new"))
		s.awaitMembers(t, 2)
		s.kgroups(t, remove...).Expect(t, 0, clitest.Stderr("'new' (not listed, but joined at "))
		s.awaitInstances(t, "app-0", "new")
	})
}

func TestALogWithoutTheGroupCountsAsUnreadable(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	then := nextMillisecond(t)
	expect := func(phrase string) {
		t.Helper()
		s.kgroups(t, "--history").Expect(t, 1, clitest.Stderr(phrase, "describe --watch"))
		s.resetToCommitsAt(t, then, "--all-topics").Expect(t, 1, clitest.Stderr(phrase, "--by-duration", "undo"))
		s.kgroups(t, "--diagnose", "--window", "1s").Expect(t, 0, clitest.Stderr(phrase))
	}
	expect("Confluent Cloud and Event Hubs")
	// The embedded broker never writes to it.
	s.CreateTopic(t, coordinatorLog, 3)
	expect("records cannot be found")
}
