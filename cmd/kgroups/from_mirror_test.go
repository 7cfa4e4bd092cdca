package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// keyed returns records that have keys of their own and one time, in seconds after some day.
func keyed(name string, count, second int) (records []kgo.Record) {
	at := time.Date(2025, 3, 4, 10, 30, second, 0, time.UTC)
	for i := range count {
		records = append(records, kgo.Record{Key: fmt.Append(nil, name, i), Value: []byte("v"), Timestamp: at})
	}
	return records
}

func (s scene) writeRecords(t *testing.T, topic string, runs ...[]kgo.Record) {
	var batch []*kgo.Record
	for _, r := range slices.Concat(runs...) {
		r.Topic = topic
		batch = append(batch, &r)
	}
	must(t, s.Client.ProduceSync(kafkatest.Context(t), batch...).FirstErr())
}

// translate previews the move of a commit to the topic's mirror, which has the prefix "m.".
func (s scene) translate(t *testing.T, commit int64) (kgroups.PartitionReset, []kgroups.Hazard) {
	s.Commit(t, s.group, s.topic, map[int32]int64{0: commit})
	client := kgroups.New(s.Client)
	target := kgroups.FromGroup(kgroups.ResetSource{Group: s.group, Cluster: client, MirrorPrefix: "m."})
	resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups(kafkatest.Name("moved")),
		kgroups.ResetOptions{To: target, DryRun: true})
	must(t, err)
	return resets[0].Partitions[0], resets[0].Hazards
}

func TestRecordsThatProducersWroteToTheMirrorAreReported(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.CreateTopic(t, "m."+s.topic, 1)
	early, late := keyed("early", 100, 1), keyed("late", 500, 3)
	s.writeRecords(t, s.topic, early, late)
	s.writeRecords(t, "m."+s.topic, early, keyed("direct", 80, 2), late)

	p, hazards := s.translate(t, 300)
	if len(hazards) != 1 || hazards[0].Kind != kgroups.HazardUnproven {
		t.Errorf("the hazards are %+v", hazards)
	}
	if p.New.At != 380 || p.Source.Basis != kgroups.BasisUnproven || p.Source.Unmatched != 80 {
		t.Errorf("the offset is %d, by %+v", p.New.At, p.Source)
	}
}

func TestATwinDoesNotStandInForARecordThatWasCompactedAway(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	mirror, ctx := "m."+s.topic, kafkatest.Context(t)
	_, err := s.Admin.CreateTopic(ctx, 1, 1, map[string]*string{"cleanup.policy": new("compact"),
		"segment.ms": new("30000"), "min.cleanable.dirty.ratio": new("0")}, mirror)
	must(t, err)
	twin := keyed("twin", 1, 5)
	for _, topic := range []string{s.topic, mirror} {
		s.writeRecords(t, topic, keyed("read", 100, 1), twin, keyed("updated", 300, 6), keyed("older", 300, 2),
			twin, keyed("updated", 300, 7))
		s.writeRecords(t, topic, keyed("in the next segment", 1, 59))
	}
	kafkatest.Eventually(t, func() error {
		found, err := s.Admin.ListOffsetsAfterMilli(ctx, twin[0].Timestamp.UnixMilli(), mirror)
		if at := found[mirror][0].Offset; at != 701 {
			return fmt.Errorf("the first twin is at %d: %w", at, err)
		}
		return nil
	})

	if p, _ := s.translate(t, 100); p.New.At != 401 || p.Source.Basis != kgroups.BasisEarlier {
		t.Errorf("the offset is %d, by %+v", p.New.At, p.Source)
	}
}
