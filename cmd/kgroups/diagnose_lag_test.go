package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func (s scene) configure(t *testing.T, key, value string) {
	t.Helper()
	altered, err := s.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, s.topic)
	must(t, err)
	must(t, altered[0].Err)
}

func TestRetentionRiskByTime(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	written := time.Now().Add(-150 * time.Minute)
	s.ProduceAt(t, written, s.topic, 10, 0)
	s.Produce(t, s.topic, 10, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4, 1: 4})
	s.configure(t, "retention.ms", fmt.Sprint((3 * time.Hour).Milliseconds()))

	found := s.awaitFinding(t, "retention-risk")
	found.expect(t, "problem members [] partitions [0]", "(lag 6)",
		"from "+written.Add(3*time.Hour).UTC().Format(time.TimeOnly)+" UTC on", "raise retention.ms of topic "+s.topic)
	runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout(" 2h3"))
}

func TestRetentionRiskBySize(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	// A record takes about ten bytes. Kafka deletes nothing yet, since that would leave less than the limit.
	s.ProduceAt(t, time.Now().Add(-time.Hour), s.topic, 1000, 0, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0, 1: 999})
	s.configure(t, "retention.bytes", "2000")

	found := s.awaitFinding(t, "retention-risk")
	found.expect(t, "problem members [] partitions [0]", "at any moment",
		"raise retention.bytes of topic "+s.topic+", which is 2000")
}

func TestRecordsThatWereLostAreFoundAfterTheFact(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	opts := s.member(kafkatest.Java, "")
	opts.Properties = map[string]string{"enable.auto.commit": "true", "auto.commit.interval.ms": "500"}
	consumer := s.start(t, opts)
	s.awaitMembers(t, 1)
	stop := s.traffic(t, 1<<20)
	s.awaitCommitsFrom(t, 40)
	stop()
	s.awaitCaughtUp(t)
	consumer.Stop()

	read := s.logEnds(t)[0]
	s.produce(t, 1001)
	var before kadm.Offsets
	before.AddOffset(s.topic, 0, read+1000, -1)
	deleted, err := s.Admin.DeleteRecords(t.Context(), before)
	must(t, errors.Join(err, deleted.Error()))
	s.awaitFinding(t, "records-lost").expect(t, "problem members [] partitions [0]", "1000 offsets were deleted unread")

	s.start(t, opts)
	s.awaitCaughtUp(t)
	found := s.awaitFinding(t, "records-lost")
	found.expect(t, "problem members [] partitions [0]", "the commit passed over 1000 offsets that are deleted")
	runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout(s.topic+":0"))
}

func TestAnOpenTransactionIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	opts := s.member(kafkatest.Franz, "reader")
	opts.Franz = []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadCommitted())}
	s.Consume(t, opts)
	s.produce(t, 1)
	s.awaitCaughtUp(t)
	beforeItBegan := time.Now()
	s.openTransaction(t)
	afterItBegan := time.Now()
	s.awaitFinding(t, "open-transaction").expect(t, "note members [] partitions [0]")

	atLeast := time.Since(afterItBegan)
	holdsUp := func(f finding) bool { return f.Kind == "open-transaction" && f.Problem }
	found := s.awaitFindingThat(t, holdsUp, "--window", "2s")
	if !s.Jars.AtLeast(3, 0) { // No request tells whose transaction it is.
		return
	}
	found.expect(t, "problem members [] partitions [0]", "The producer '"+s.group+"'", "timeout of 10m,")
	text := regexp.MustCompile(`began it (\S+) ago`).FindString(found.Evidence)
	age, err := time.ParseDuration(strings.TrimSuffix(strings.TrimPrefix(text, "began it "), " ago"))
	if err != nil || age < atLeast+time.Second || age > time.Since(beforeItBegan)+time.Second {
		t.Errorf("it began %s ago: %s", time.Since(afterItBegan), found.Evidence)
	}
	runPrinted(t, found.Command).Expect(t, 0)
}

func TestLagOnATopicThatTheGroupHasLeftDoesNotCount(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		left := s.topic + "-old"
		s.CreateTopic(t, left, 2)
		s.ProduceAt(t, time.Now().Add(-time.Hour), left, 10, 0, 1)
		s.Commit(t, s.group, left, map[int32]int64{0: 3})
		s.Consume(t, s.member(kafkatest.Franz, "reader"))
		s.awaitMembers(t, 1)
		s.produce(t, 1)
		s.awaitCaughtUp(t)

		s.kgroups(t, "--check", "--json").Expect(t, 0, clitest.Measured(nil, 1, 0))
		s.kgroups(t, "--diagnose", "--window", "300ms", "--json").Expect(t, 0, clitest.Findings("topic-left"))
		found := s.awaitFinding(t, "topic-left")
		found.expect(t, "note members [] partitions [0]", left)
		runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout(left))
		same(t, "the commits after the dry run", fmt.Sprint(s.Committed(t, s.group, left)), "map[0:3]")
		runPrinted(t, strings.TrimSuffix(found.Command, "--dry-run")).Expect(t, 0)
		s.kgroups(t, "--diagnose", "--json").Expect(t, 0, clitest.Findings())
	})
}

func TestThePrintedResetKeepsAConsumerFromSkippingOnAGainedPartition(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	opts := s.member(kafkatest.Java, "")
	opts.Properties = map[string]string{"auto.offset.reset": "latest"}
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	first := s.start(t, opts)
	s.produce(t, 1)
	s.awaitCaughtUp(t)

	grown, err := s.Admin.UpdatePartitions(t.Context(), 2, s.topic)
	must(t, errors.Join(err, grown.Error()))
	kafkatest.Eventually(t, func() error {
		s.Client.ForceMetadataRefresh()
		return s.Client.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Partition: 1}).FirstErr()
	})
	found := s.awaitFinding(t, "unowned-backlog")
	found.expect(t, "problem members [] partitions [1]", "1 offset", "latest")
	runPrinted(t, found.Command).Expect(t, 0)
	runPrinted(t, strings.Replace(found.Command, "--dry-run", "--execute", 1)).Expect(t, 0)

	// Left alone, it would take up to five minutes to look at the topic again.
	first.Stop()
	second := s.start(t, opts)
	kafkatest.Eventually(t, func() error {
		if read := append(first.Records(), second.Records()...); !slices.Contains(read,
			kafkatest.Position{Partition: 1}) {
			return fmt.Errorf("they have read %v", read)
		}
		return nil
	})
}

// With the coordinator's log this would take a minute of growth. The embedded broker has none, so a window will do.
func TestTheKeyOfAHotPartitionIsShownOnlyWithVerbose(t *testing.T) {
	t.Parallel()
	const key = "customer-7"
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 4)
	s.ProduceAt(t, time.Now().Add(-time.Minute), s.topic, 2000, 0)
	var position int64
	repeatInBackground(t, 1<<20, func(ctx context.Context) error {
		var records []*kgo.Record
		for range 10 {
			records = append(records, &kgo.Record{Topic: s.topic, Key: []byte(key)})
		}
		position++
		s.Commit(t, s.group, s.topic, map[int32]int64{0: position, 1: 0, 2: 0, 3: 0})
		return s.Client.ProduceSync(ctx, records...).FirstErr()
	})
	s.kgroups(t, "--check", "--min-members", "0", "--wait").Expect(t, 0)

	lines := []string{"", "--json", "--verbose", "--verbose --json"}
	results := make([]result, len(lines))
	var watching sync.WaitGroup
	for i, flags := range lines {
		watching.Go(func() { results[i] = s.kgroups(t, strings.Fields("--diagnose --window 12s "+flags)...) })
	}
	watching.Wait()
	for i, r := range results {
		r.Expect(t, 3, clitest.Stdout("hot-partition", "One key has"))
		if strings.Contains(r.Stdout+r.Stderr, key) != strings.Contains(lines[i], "--verbose") {
			t.Errorf("with %q: %s", lines[i], r)
		}
	}
}
