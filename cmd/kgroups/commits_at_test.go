package main

import (
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func (s scene) resetToCommitsAt(t *testing.T, at string, args ...string) result {
	t.Helper()
	return s.kgroups(t, append(args, "--reset-offsets", "--to-commits-at", at)...)
}

func (s scene) standsAt(t *testing.T, want map[int32]int64) {
	t.Helper()
	if have := s.Committed(t, s.group, s.topic); !maps.Equal(have, want) {
		t.Fatalf("the group stands at %v, want %v", have, want)
	}
}

func TestAResetToTheCommitsOfATime(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 3)
	s.produce(t, 9)
	beforeAll := nextMillisecond(t)
	var noted kadm.Offsets
	noted.Add(kadm.Offset{Topic: s.topic, Partition: 0, At: 2, LeaderEpoch: -1, Metadata: "note"})
	must(t, s.Admin.CommitAllOffsets(kafkatest.Context(t), s.group, noted))
	s.Commit(t, s.group, s.topic, map[int32]int64{1: 3})
	s.CommitInTransaction(t, s.group, s.topic, 7)(false)
	then := nextMillisecond(t)
	skipped := map[int32]int64{0: 9, 1: 9, 2: 9}
	s.Commit(t, s.group, s.topic, skipped)

	s.resetToCommitsAt(t, then, "--all-topics", "--json").Expect(t, 0, clitest.Field("dryRun", true))
	s.resetToCommitsAt(t, beforeAll, "--all-topics", "--execute").
		Expect(t, 1, clitest.Stderr("had no such commit at "+beforeAll))
	s.resetToCommitsAt(t, then, "--topic", s.topic+":1,2", "--execute").
		Expect(t, 1, clitest.Stderr("no offset for "+s.topic+":2"))
	s.resetToCommitsAt(t, then, "--topic", s.topic+"x", "--execute", "--json").
		Expect(t, 1, clitest.ErrorCodes("unknown-partition"))
	s.resetToCommitsAt(t, "2999-01-01", "--all-topics", "--execute").Expect(t, 2, clitest.Stderr("in the future"))
	s.standsAt(t, skipped)

	s.resetToCommitsAt(t, then, "--topic", s.topic+":1", "--execute").Expect(t, 0, clitest.Stderr("To undo:"))
	s.standsAt(t, map[int32]int64{0: 9, 1: 3, 2: 9})
	s.resetToCommitsAt(t, then, "--all-topics", "--execute", "--json").
		Expect(t, 0, clitest.Field("groups.noCommitThen.partition", 2))
	s.standsAt(t, map[int32]int64{0: 2, 1: 3, 2: 9})

	s.deleteGroup(t)
	s.resetToCommitsAt(t, then, "--all-topics", "--execute").Expect(t, 0, clitest.Stderr("did not exist"))
	s.standsAt(t, map[int32]int64{0: 2, 1: 3})
	restored, err := s.Admin.FetchOffsets(kafkatest.Context(t), s.group)
	must(t, err)
	same(t, "the metadata", restored[s.topic][0].Metadata, "note")

	s.recreateTopic(t, 3)
	s.resetToCommitsAt(t, then, "--all-topics", "--json").Expect(t, 0, clitest.Hazards("other-log"))
}

func TestARunningGroupIsForcedBackToTheCommitsOfATime(t *testing.T) {
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		s.produce(t, 4)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 1, 1: 2})
		then := nextMillisecond(t)
		s.crashAt(t, 2)
		s.resetToCommitsAt(t, then, "--all-topics", "--execute", "--json").
			Expect(t, 1, clitest.ErrorCodes("group-active"))
		s.resetToCommitsAt(t, then, "--all-topics", "--execute", "--force", "--grace", "100ms", "--json").
			Expect(t, 0, clitest.ForcedOut("done"))
		s.standsAt(t, map[int32]int64{0: 1, 1: 2})
	})
}

// refusesWhatWasCompacted takes a time whose commit on partition 0 the cleaner has taken, and the last commits.
func (s scene) refusesWhatWasCompacted(t *testing.T, lost string, last map[int32]int64) {
	t.Helper()
	r := s.resetToCommitsAt(t, lost, "--all-topics", "--execute", "--json")
	r.Expect(t, 1)
	g := clitest.Decode[struct {
		Groups []struct {
			EarliestProvenTime time.Time
			Error              struct{ Code string }
		}
	}](t, r).Groups[0]
	earliest := g.EarliestProvenTime.Format("2006-01-02T15:04:05.000Z")
	same(t, "the error", g.Error.Code, "unproven")
	s.resetToCommitsAt(t, lost, "--all-topics", "--execute", "--json").
		Expect(t, 1, clitest.ErrorCodes("unproven"), clitest.Stderr("the earliest time that it can prove is "+earliest))
	s.standsAt(t, last)

	s.resetToCommitsAt(t, lost, "--topic", s.topic+":1").Expect(t, 0)
	s.resetToCommitsAt(t, earliest, "--all-topics", "--execute").Expect(t, 0)
	s.standsAt(t, last)
}
