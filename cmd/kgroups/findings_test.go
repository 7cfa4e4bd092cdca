package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// finding is one of those in the JSON of a diagnosis.
type finding struct {
	Kind, Evidence, Command, LookFirst, Key string
	Problem, Alive, SinceOrEarlier          bool
	Since                                   time.Time
	Members                                 []struct{ InstanceID string }
	Partitions                              []struct{ Partition int32 }
}

func (s scene) findings(t *testing.T, flags ...string) []finding {
	t.Helper()
	return clitest.Decode[struct{ Findings []finding }](t,
		s.kgroups(t, append(flags, "--diagnose", "--json")...)).Findings
}

// awaitFinding repeats a diagnosis until it has a finding of the kind.
func (s scene) awaitFinding(t *testing.T, kind string, flags ...string) finding {
	t.Helper()
	return s.awaitFindingThat(t, func(f finding) bool { return f.Kind == kind }, flags...)
}

func (s scene) awaitFindingThat(t *testing.T, is func(finding) bool, flags ...string) (found finding) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		all := s.findings(t, flags...)
		i := slices.IndexFunc(all, is)
		if i < 0 {
			return fmt.Errorf("the findings are %+v", all)
		}
		found = all[i]
		return nil
	})
	return found
}

// expect checks a summary such as "problem members [a] partitions [0]", and phrases of the evidence.
func (f finding) expect(t *testing.T, summary string, phrases ...string) {
	t.Helper()
	severity := "note"
	if f.Problem {
		severity = "problem"
	}
	have := strings.NewReplacer("{", "", "}", "").
		Replace(fmt.Sprint(severity, " members ", f.Members, " partitions ", f.Partitions))
	if have != summary {
		t.Errorf("want %s, have %s in %+v", summary, have, f)
	}
	for _, phrase := range phrases {
		if !strings.Contains(f.Evidence, phrase) {
			t.Errorf("want %q in %q", phrase, f.Evidence)
		}
	}
}

// runPrinted runs a command that kgroups has printed, and that has no quotes.
func runPrinted(t *testing.T, command string) result {
	t.Helper()
	return run(t, "", strings.Fields(strings.TrimPrefix(command, "kgroups "))...)
}

// readJSON starts a franz-go member that gives up on a partition at the first record that is not JSON.
// It goes on with its other partitions, and with its heartbeats.
func (s scene) readJSON(t *testing.T, instanceID string) {
	t.Helper()
	s.readWhile(t, instanceID, json.Valid)
}

func (s scene) readWhile(t *testing.T, instanceID string, isGood func(value []byte) bool) {
	t.Helper()
	const shortestSession = 6 * time.Second
	client := s.NewClient(t, kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.topic), kgo.InstanceID(instanceID),
		kgo.Balancers(kgo.RangeBalancer()), kgo.SessionTimeout(shortestSession),
		kgo.HeartbeatInterval(200*time.Millisecond), kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(500*time.Millisecond))
	var reading sync.WaitGroup
	t.Cleanup(reading.Wait)
	reading.Go(func() {
		stuck := map[int32]bool{}
		for t.Context().Err() == nil {
			for r := range client.PollFetches(t.Context()).RecordsAll() {
				stuck[r.Partition] = stuck[r.Partition] || !isGood(r.Value)
				if !stuck[r.Partition] {
					client.MarkCommitRecords(r)
				}
			}
		}
	})
}

// poison keeps JSON coming on two partitions. Once the members have a habit, it writes a record to partition 0 that is
// not JSON, and returns its offset.
func (s scene) poison(t *testing.T) int64 {
	t.Helper()
	return s.poisonWith(t, []byte(`{"order": 1}`), []byte("<order>1</order>"))
}

func (s scene) poisonWith(t *testing.T, value, badValue []byte) int64 {
	t.Helper()
	repeatInBackground(t, 1<<20, func(ctx context.Context) error {
		return s.Client.ProduceSync(ctx, &kgo.Record{Topic: s.topic, Value: value},
			&kgo.Record{Topic: s.topic, Partition: 1, Value: value}).FirstErr()
	})
	s.awaitCommitsFrom(t, 40)
	bad := &kgo.Record{Topic: s.topic, Value: badValue}
	must(t, s.Client.ProduceSync(t.Context(), bad).FirstErr())
	return bad.Offset
}

func (s scene) awaitCommitsFrom(t *testing.T, offset int64) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		committed := s.Committed(t, s.group, s.topic)
		for partition := range s.partitions {
			if committed[partition] < offset {
				return fmt.Errorf("the commits are %v", committed)
			}
		}
		return nil
	})
}

func needRestartsInTheLog(t *testing.T) {
	t.Helper()
	if !kafkatest.Jars(t).AtLeast(2, 7) {
		t.Skip("this release may not write down that a static member was replaced (KAFKA-10284)")
	}
}
