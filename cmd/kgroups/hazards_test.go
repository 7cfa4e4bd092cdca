package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func expectWarnings(t *testing.T, r result, count int, phrase string) {
	t.Helper()
	if r.Exit != 0 || strings.Count(r.Stderr, phrase) != count {
		t.Errorf("want exit 0 and %d times %q, have %s", count, phrase, r)
	}
}

func TestAFileOfAnotherLogIsAHazard(t *testing.T) {
	t.Parallel()
	for name, records := range map[string]int{"shorter": 2, "grown past the offset": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
			saved := time.Now().Add(-time.Hour)
			s.ProduceAt(t, saved.Add(-time.Hour), s.topic, 10, 0, 1)
			path := filepath.Join(t.TempDir(), "old.csv")
			must(t, os.WriteFile(path, fmt.Appendf(nil, "%s,0,5\n%[1]s,1,5\n", s.topic), 0o600))
			must(t, os.Chtimes(path, saved, saved))
			s.kgroups(t, "--reset-offsets", "--from-file", path, "--json").Expect(t, 0, clitest.Hazards())

			s.recreateTopic(t, 2)
			s.Client.PurgeTopicsFromClient(s.topic)
			s.produce(t, records)

			stdin, err := os.Open(path)
			must(t, err)
			defer func() { _ = stdin.Close() }()
			var stdout, stderr strings.Builder
			exit := cli.Run(t.Context(),
				[]string{"kgroups", "--bootstrap-server", s.Bootstrap(), "--reset-offsets", "--group", s.group,
					"--from-file", "-", "--json"},
				cli.Streams{In: stdin, Out: &stdout, Err: &stderr, Getenv: func(string) string { return "" }})
			result{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}.Expect(t, 0,
				clitest.Hazards("other-log"))
			s.kgroups(t, "--reset-offsets", "--from-file", path, "--execute", "--json").
				Expect(t, 1, clitest.Hazards("other-log"))
			expectCommits(t, s.Cluster, s.group, s.topic, nil)
		})
	}
}

func TestTheUndoOfATopicThatWasCreatedAgainIsAHazard(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	if !s.Jars.AtLeast(2, 8) {
		t.Skip("topics have ids from Kafka 2.8 on")
	}
	s.produce(t, 10)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 5})
	record, err := os.ReadFile(clitest.Decode[resetReport](t, s.kgroups(t, "--delete", "--json")).Backup)
	must(t, err)

	// The new records are dated back, and the record is a copy, so that only the topic's id can tell.
	s.recreateTopic(t, 1)
	s.Client.PurgeTopicsFromClient(s.topic)
	s.ProduceAt(t, time.Now().Add(-time.Hour), s.topic, 20, 0)
	path := filepath.Join(t.TempDir(), "copy")
	must(t, os.WriteFile(path, record, 0o600))
	run(t, s.Bootstrap(), "--undo", path, "--execute", "--json").Expect(t, 1, clitest.Hazards("other-log"))
	s.kgroups(t, "--reset-offsets", "--from-file", path, "--execute", "--json").
		Expect(t, 1, clitest.Hazards("other-log"))
	expectCommits(t, s.Cluster, s.group, s.topic, nil)
	run(t, s.Bootstrap(), "--undo", path, "--execute", "--accept", "other-log").Expect(t, 0)
	expectCommits(t, s.Cluster, s.group, s.topic, map[int32]int64{0: 5})
}

func TestTheUndoOfAnotherClustersChangeIsAHazard(t *testing.T) {
	t.Parallel()
	prod, other := clusterWithID(t, "P"), clusterWithID(t, "O")
	d := newOperator(t, map[string]string{"prod": "bootstrap.servers=" + prod.Bootstrap(),
		"other": "bootstrap.servers=" + other.Bootstrap()})
	id := clitest.Decode[struct{ Record struct{ ID string } }](t,
		d.run(t, "kgroups --cluster prod --delete --group g --json")).Record.ID
	d.run(t, "kgroups --cluster other --undo --execute").Expect(t, 1, clitest.Stderr("no record"))
	other.Commit(t, "g", "t", map[int32]int64{0: 7})
	d.run(t, "kgroups --cluster other --execute --json --undo "+id).Expect(t, 1, clitest.Hazards("other-log"))
	expectCommits(t, other, "g", "t", map[int32]int64{0: 7})
}

// An exactly-once group that has caught up stands before the last marker.
func TestPassingAMarkerSkipsNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	must(t, s.openTransaction(t).EndTransaction(kafkatest.Context(t), kgo.TryCommit))
	kafkatest.Eventually(t, func() error {
		if end := s.logEnds(t)[0]; end != 2 {
			return fmt.Errorf("the log ends at %d", end)
		}
		return nil
	})
	for commit, want := range map[int64][]string{0: {"skips"}, 1: nil} {
		s.Commit(t, s.group, s.topic, map[int32]int64{0: commit})
		s.kgroups(t, "--reset-offsets", "--all-topics", "--to-offset", "99", "--json").
			Expect(t, 0, clitest.Hazards(want...))
	}
}

func TestTheJavaToolsNameAsksNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.produce(t, 10)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 3})
	runAsJava(t, s.Bootstrap(), "--reset-offsets", "--group", s.group, "--all-topics", "--to-offset", "810",
		"--execute").Expect(t, 0)
	expectCommits(t, s.Cluster, s.group, s.topic, map[int32]int64{0: 10})
}

// recreateTopic replaces the topic with an empty one.
func (s scene) recreateTopic(t *testing.T, partitions int) {
	t.Helper()
	_, err := s.Admin.DeleteTopic(kafkatest.Context(t), s.topic)
	must(t, err)
	kafkatest.Eventually(t, func() error {
		_, err := s.Admin.CreateTopic(kafkatest.Context(t), int32(partitions), -1, nil, s.topic)
		return err
	})
	kafkatest.Eventually(t, func() error {
		ends, err := s.Admin.ListEndOffsets(kafkatest.Context(t), s.topic)
		empty := 0
		ends.Each(func(end kadm.ListedOffset) {
			if end.Err == nil && end.Offset == 0 {
				empty++
			}
		})
		if err != nil || empty != partitions {
			return fmt.Errorf("the new topic shows %v, %w", ends, err)
		}
		return nil
	})
}
