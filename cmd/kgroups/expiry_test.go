package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/kafkatest"

	"github.com/kgroups/kgroups/test/clitest"
)

// TestOffsetsOutlastAChangeByTheRetention runs on a broker that keeps offsets for one minute, the least that it can.
// Each group has a twin that kgroups does not touch. When the twins' offsets are gone, the others' must be there.
func TestOffsetsOutlastAChangeByTheRetention(t *testing.T) {
	t.Parallel()
	c := kafkatest.StartReal(t, kafkatest.RealOptions{Properties: map[string]string{
		"offsets.retention.minutes": "1", "offsets.retention.check.interval.ms": "500",
		"group.initial.rebalance.delay.ms": "3000"}})
	stopped := func() scene {
		s := newScene(t, c, kafkatest.Classic, 1)
		s.produce(t, 5)
		app := s.Consume(t, s.member(kafkatest.Franz, ""))
		s.awaitCaughtUp(t)
		app.Stop()
		return s
	}
	gone := func(s scene) func() error {
		return func() error {
			if commits := s.Committed(t, s.group, s.topic); len(commits) > 0 {
				return fmt.Errorf("%s still has %v", s.group, commits)
			}
			return nil
		}
	}
	var running, forced scene
	var apps []*kafkatest.Consumer
	if c.HasConsumerProtocol() {
		running, forced = newScene(t, c, kafkatest.KIP848, 1), newScene(t, c, kafkatest.KIP848, 2)
		for _, s := range []scene{running, forced} {
			s.produce(t, 5)
			apps = append(apps, s.Consume(t, s.member(kafkatest.Franz, "pod-0")))
			s.awaitCaughtUp(t)
		}
	}
	// The twin stops last, so its offsets would outlast all the others.
	reset, twin := stopped(), stopped()
	ageing := time.Now().Add(20 * time.Second)
	kafkatest.Eventually(t, func() error {
		if time.Now().Before(ageing) {
			return errors.New("the commits are too young")
		}
		return nil
	})

	reset.kgroups(t, "--reset-offsets", "--all-topics", "--to-offset", "2", "--execute").Expect(t, 0)
	if state := c.Describe(t, reset.group).State; state != "Empty" {
		t.Errorf("the reset has left the group %s", state)
	}
	if c.HasConsumerProtocol() {
		for _, app := range apps {
			app.Kill()
		}
		running.kgroups(t, "--remove-members", "--member", "pod-0").Expect(t, 0)
		forced.kgroups(t, "--reset-offsets", "--topic", forced.topic+":0", "--to-offset", "2", "--execute",
			"--force", "--grace", "100ms").Expect(t, 0)
	}
	kafkatest.Eventually(t, gone(twin))
	reset.standsAt(t, map[int32]int64{0: 2})
	if c.HasConsumerProtocol() {
		running.standsAt(t, map[int32]int64{0: 5})
		forced.standsAt(t, map[int32]int64{0: 2, 1: 5})
	}
}

func TestACommitTooLargeForOneBatchIsSplit(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 300)
	metadata := strings.Repeat("m", 4000)
	for chunk := range slices.Chunk(kafkatest.Partitions(300), 100) {
		var offsets kadm.Offsets
		for _, partition := range chunk {
			offsets.Add(kadm.Offset{Topic: s.topic, Partition: partition, LeaderEpoch: -1, Metadata: metadata})
		}
		kafkatest.Eventually(t, func() error {
			return s.Admin.CommitAllOffsets(kafkatest.Context(t), s.group, offsets)
		})
	}
	deleted := s.kgroups(t, "--delete", "--json")
	deleted.Expect(t, 0)
	newOperator(t, nil).run(t, clitest.Decode[struct{ Undo string }](t, deleted).Undo).Expect(t, 0)
	restored := s.storedCommits(t)
	for _, partition := range kafkatest.Partitions(300) {
		if restored[partition].Metadata != metadata {
			t.Fatalf("partition %d has %d bytes of metadata", partition, len(restored[partition].Metadata))
		}
	}
}
