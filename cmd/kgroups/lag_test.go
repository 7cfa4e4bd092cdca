package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// totalIs compares the group's total lag in every view. The total is as --summary writes it.
func (s kindScene) totalIs(lag int64, complete bool, total string) {
	s.t.Helper()
	s.do("--describe --group G --summary", 0, clitest.Stdout("G Empty 0 "+total+" "))
	want := fmt.Sprint(lag, complete)
	for _, line := range []string{"--describe --group G --json", "--describe --group G --summary --json"} {
		g := clitest.Decode[struct {
			Groups []struct {
				TotalLag    int64
				LagComplete bool
			}
		}](s.t, s.do(line, 0)).Groups[0]
		same(s.t, line, fmt.Sprint(g.TotalLag, g.LagComplete), want)
	}
	inLibrary := func(what string, snapshot kgroups.Snapshot, err error) {
		must(s.t, err)
		sum := snapshot.Groups[0].TotalLag()
		same(s.t, what, fmt.Sprint(sum.Lag, sum.Complete), want)
	}
	client, group := kgroups.New(s.Client), kgroups.Groups(s.group)
	snapshot, err := client.Describe(s.t.Context(), group, kgroups.DescribeOptions{Detail: kgroups.DetailLag})
	inLibrary("Describe", snapshot, err)
	for sample, err := range client.Watch(s.t.Context(), group, kgroups.WatchOptions{}) {
		inLibrary("Watch", sample.Snapshot, err)
		break
	}
}

func TestACommitBeyondTheEndIsNotNoLag(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		s := newScene(t, c, kafkatest.Classic, 2).asLines(t)
		s.produce(t, 200)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 9000, 1: 200})
		s.do("--check --group G --max-lag 0 --json", 1, clitest.Verdicts("unknown"),
			clitest.Field("groups.conditions.evidence", "0, not counting T:0"), clitest.Stderr("beyond the log's end"))
		s.totalIs(0, false, "0+")
		s.do("--describe --group G --json", 0, clitest.Field("groups.partitions.lag", -8800, 0))
	})
}

func TestAShareGroupThatStartsBeyondTheEndIsNotWithoutLag(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.produce(t, 10)
	s.SetStartOffsets(t, s.group, s.topic, map[int32]int64{0: 999})
	s.do("--check --group G --max-lag 0", 1, clitest.Stderr("beyond the log's end"))
	s.totalIs(0, false, "-")
}

func TestAPartlyCommittedGroupIsIncompleteEverywhere(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		s := newScene(t, c, kafkatest.Classic, 2).asLines(t)
		s.ProduceAt(t, time.Now().Add(-2*time.Hour), s.topic, 10, 0)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 4})
		// An empty partition hides nothing.
		s.totalIs(6, true, "6")
		s.do("--check --group G --max-lag 6", 0)

		s.Produce(t, s.topic, 10, 1)
		s.totalIs(6, false, "6+")
		s.do("--check --group G --max-lag 6 --json", 1, clitest.Verdicts("unknown"),
			clitest.Field("groups.conditions.evidence", "6, not counting T:1"), clitest.ErrorCodes("no-commit"))
		s.do("--check --group G --max-time-lag 3h", 1, clitest.Stdout("unknown 2h"))
		s.do("--check --group G --max-lag 5", 3, clitest.Stdout("fails 6 (most on T:0: 6), not counting T:1"),
			clitest.Stderr("no committed offset"))
		s.do("--check --group G --max-time-lag 1h", 3, clitest.Stdout("fails 2h", "(too old on T:0), not counting T:1"))
		s.do("--check --group G --caught-up", 3, clitest.Stdout("fails 6 to go (on T:0), not counting T:1"))
		s.do("--check --group G --max-lag 5 --json", 3, clitest.ErrorCodes(), clitest.Measured(6),
			clitest.Field("groups.conditions.error.code", "no-commit"))
		// The Java tool has no row for a partition without an owner or a commit.
		s.printsOnly("--describe --group G",
			"\nGROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"+
				"G T 0 4 10 6 - - -\n")

		// Nothing shows that the group ever read the other partition, so a diagnosis finds no backlog there.
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 10})
		s.do("--diagnose --group G --window 100ms", 0)
	})
}
