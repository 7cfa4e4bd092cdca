package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func (r result) expectWarnings(t *testing.T, count int, phrase string) {
	t.Helper()
	if r.exit != 0 || strings.Count(r.stderr, phrase) != count {
		t.Errorf("want exit 0 and %d times %q, have %s", count, phrase, r)
	}
}

func TestAFileOfAnotherLogIsWarnedOf(t *testing.T) {
	t.Parallel()
	const warning = "may have been deleted and created again"
	for name, records := range map[string]int{"shorter": 2, "grown past the offset": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
			saved := time.Now().Add(-time.Hour)
			s.ProduceAt(t, saved.Add(-time.Hour), s.topic, 10, 0, 1)
			path := filepath.Join(t.TempDir(), "old.csv")
			must(t, os.WriteFile(path, fmt.Appendf(nil, "%s,0,5\n%[1]s,1,5\n", s.topic), 0o600))
			must(t, os.Chtimes(path, saved, saved))
			s.kgroups(t, "--reset-offsets", "--from-file", path).expectWarnings(t, 0, warning)

			s.recreateTopic(t, 2)
			s.Client.PurgeTopicsFromClient(s.topic)
			s.produce(t, records)

			stdin, err := os.Open(path)
			must(t, err)
			defer func() { _ = stdin.Close() }()
			var stdout, stderr strings.Builder
			exit := cli.Run(t.Context(), []string{"kgroups", "--bootstrap-server", s.Bootstrap(), "--reset-offsets", "--group", s.group, "--from-file", "-"},
				cli.Streams{In: stdin, Out: &stdout, Err: &stderr, Getenv: func(string) string { return "" }})
			result{exit, stdout.String(), stderr.String()}.expectWarnings(t, 1, warning)
			s.kgroups(t, "--reset-offsets", "--from-file", path, "--execute").expectWarnings(t, 1, warning)
		})
	}
}

func TestNegativeCommitsAreNotSavedInSilence(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: -1, 1: -2})
	s.kgroups(t, "--export-offsets").expectWarnings(t, 1, "leaves out 2 negative commits")
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-latest", "--execute").expectWarnings(t, 1, "the negative commit of 2 partitions")
}

func TestOnlyAGroupWithCommitsCanMissAnUndo(t *testing.T) {
	t.Parallel()
	const warning = "an undo cannot be whole"
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	reset := func(partition string) result {
		return s.kgroups(t, "--reset-offsets", "--topic", s.topic+":"+partition, "--to-latest", "--execute")
	}
	reset("0").expectWarnings(t, 0, warning)
	reset("1").expectWarnings(t, 1, warning)

	s.group = kafkatest.Name("without-commits")
	consumer := s.Consume(t, s.member(kafkatest.Franz, ""))
	s.awaitMembers(t, 1)
	consumer.Stop()
	s.kgroups(t, "--reset-offsets", "--topic", s.topic, "--to-latest", "--execute", "--wait").expectWarnings(t, 0, warning)
}

func TestRewindingStreamsIsWarnedOf(t *testing.T) {
	t.Parallel()
	const warning = "counts records twice"
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.produce(t, 10)
	var commits kadm.Offsets
	streamTime := base64.StdEncoding.EncodeToString([]byte{1, 0, 0, 1, 0x90, 0, 0, 0, 0})
	commits.Add(kadm.Offset{Topic: s.topic, At: 5, LeaderEpoch: -1, Metadata: streamTime})
	must(t, s.Admin.CommitAllOffsets(kafkatest.Context(t), s.group, commits))
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-earliest").expectWarnings(t, 1, warning)
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-latest").expectWarnings(t, 0, warning)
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
