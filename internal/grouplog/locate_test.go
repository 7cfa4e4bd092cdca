package grouplog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestKafkasPlacement(t *testing.T) {
	// Their hashes in Java are 99162322, MinInt32, -1008770331 and 1772899.
	for group, want := range map[string]int32{"hello": 22, "polygenelubricants": 0, "orders": 31, "😀": 49} {
		if got := (placementRule{partitions: 50}).partitionOf(group); got != want {
			t.Errorf("%s is on %d, want %d", group, got, want)
		}
	}
}

// The values are worked out by Redpanda's coordinator_ntp_mapper.h and jump_consistent_hash.h, with xxHash's C library.
func TestRedpandasPlacement(t *testing.T) {
	for group, want := range map[string][]int32{
		"hello": {1, 5, 45}, "orders": {0, 14, 35}, "😀": {1, 10, 44},
		"a-group-whose-name-is-longer-than-32-bytes": {0, 13, 41},
	} {
		got := each.Map([]int{3, 16, 50}, func(n int) int32 { return placementRule{n, true}.partitionOf(group) })
		if !slices.Equal(got, want) {
			t.Errorf("%s is on %d, want %d", group, got, want)
		}
	}
}

// placedLog is a log of 16 partitions that the test writes itself.
type placedLog struct {
	*kafkatest.Cluster
	t *testing.T
	// searches counts the ListOffsets requests.
	searches atomic.Int64
}

func newPlacedLog(t *testing.T, opts ...kfake.Opt) *placedLog {
	c := kafkatest.Fake(t, append(opts, kfake.NumBrokers(1))...)
	c.CreateTopic(t, OffsetsTopic, 16)
	return &placedLog{Cluster: c, t: t}
}

func (w *placedLog) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == kmsg.ListOffsets.Int16() {
		w.searches.Add(1)
	}
}

// commit writes so many commits of offset 7 for each group, dated some time ago.
func (w *placedLog) commit(place func(string) int32, ago time.Duration, times int, groups ...string) {
	var records []*kgo.Record
	for range times {
		for _, name := range groups {
			r := commitOf(name, 3, 7)
			records = append(records, &kgo.Record{
				Topic: OffsetsTopic, Partition: place(name), Key: r.Key, Value: r.Value,
				Timestamp: time.Now().Add(-ago),
			})
		}
	}
	must(w.t, w.Client.ProduceSync(kafkatest.Context(w.t), records...).FirstErr())
}

func (w *placedLog) connect() (context.Context, *wire.Router) {
	ctx := kafkatest.Context(w.t)
	r := wire.NewRouter(ctx, w.NewClient(w.t, kgo.WithHooks(w)), wire.ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return context.DeadlineExceeded },
	})
	w.t.Cleanup(r.Close)
	must(w.t, r.Discover(ctx))
	return ctx, r
}

func numberedGroups(prefix string, count int) []string {
	return each.Map(kafkatest.Partitions(int32(count)), func(i int32) string { return fmt.Sprint(prefix, i) })
}

func needsOf(groups []string) []Need {
	return each.Map(groups, func(name string) Need {
		return Need{Group: name, Partitions: []group.TopicPartition{t0}, Commits: 1}
	})
}

// findsEach has every reader look for each group on its own.
func (w *placedLog) findsEach(rule placementRule, groups []string) {
	ctx, r := w.connect()
	for _, name := range groups {
		var tails Tails
		tails.Read(ctx, r, needsOf([]string{name}))
		if past, err := tails.Timeline(name); err != nil || len(past.CommitsOn(t0)) == 0 {
			w.t.Errorf("the tail of %s: %+v, %v", name, past, err)
		}
		if s := At(ctx, r, time.Now(), []Question{{Group: name}})[0]; len(s.Commits) != 1 {
			w.t.Errorf("%s stood at %+v", name, s)
		}
		if j := ReadJoins(ctx, r, map[string]bool{name: true}, time.Now())[name]; j.Err != nil || j.Blank {
			w.t.Errorf("the joins of %s: %+v", name, j)
		}
		window, err := OpenWindow(ctx, r, name, time.Now().Add(-time.Hour))
		must(w.t, err)
		if have, want := window.coverage().LogPartition, rule.partitionOf(name); have != want {
			w.t.Errorf("the window of %s is on %d, want %d", name, have, want)
		}
	}
}

func TestEveryReaderFindsAGroupsPartition(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]placementRule{
		"as created": {partitions: 16}, "grown from 1": {partitions: 1}, "grown from 8": {partitions: 8},
		"grown from 15": {partitions: 15}, "Redpanda behind another cluster id": {16, true},
	} {
		for _, count := range []int{1, 2, 200} {
			t.Run(fmt.Sprint(name, ", groups: ", count), func(t *testing.T) {
				w, groups := newPlacedLog(t), numberedGroups("group-", count)
				w.commit(rule.partitionOf, time.Minute, 2, groups...)
				w.findsEach(rule, groups[:min(count, 6)])
			})
		}
	}
	t.Run("grown, and the brokers restarted", func(t *testing.T) {
		w, groups, rule := newPlacedLog(t), numberedGroups("group-", 40), placementRule{partitions: 11}
		w.commit(placementRule{partitions: 5}.partitionOf, 30*time.Minute, 1, numberedGroups("gone-", 100)...)
		w.commit(rule.partitionOf, time.Minute, 1, groups...)
		w.findsEach(rule, groups[:6])
	})
}

func TestTheUsualPlacementCostsNoRequest(t *testing.T) {
	t.Parallel()
	for clusterID, rule := range map[string]placementRule{"kafka": {partitions: 16}, "redpanda.1": {16, true}} {
		w := newPlacedLog(t, kfake.ClusterID(clusterID))
		quiet, busy := numberedGroups("quiet-", 2000), numberedGroups("busy-", 200)
		w.commit(rule.partitionOf, time.Hour, 1, quiet...)
		w.commit(rule.partitionOf, 0, 200, busy...)
		ctx, r := w.connect()
		for _, groups := range [][]string{busy[:1], quiet[:1], slices.Concat(quiet, busy)} {
			w.searches.Store(0)
			var tails Tails
			tails.Read(ctx, r, each.Map(groups, func(name string) Need { return Need{Group: name, HasRecords: true} }))
			for _, name := range groups {
				_, err := tails.Timeline(name)
				must(t, err)
			}
			if tails.locator.places[quiet[0]] != nil && tails.locator.places[quiet[0]].found {
				t.Fatal("the quiet group's record was reached, so nothing is tested")
			}
			// One asks for the starts and one for the ends. A survey would begin with two more.
			if have := w.searches.Load(); have != 2 {
				t.Errorf("%s, %d groups: %d ListOffsets requests", clusterID, len(groups), have)
			}
		}
	}
}

func TestAQuietGroupIsPlacedByItsNeighbours(t *testing.T) {
	t.Parallel()
	w, rule, quiet := newPlacedLog(t), placementRule{partitions: 5}, numberedGroups("quiet-", 20)
	w.commit(rule.partitionOf, time.Hour, 1, quiet...)
	w.commit(rule.partitionOf, 0, 50, numberedGroups("busy-", 50)...)
	ctx, r := w.connect()
	var tails Tails
	for range 2 {
		w.searches.Store(0)
		tails.Read(ctx, r, needsOf(quiet))
		for _, name := range quiet {
			if past, err := tails.Timeline(name); err != nil || len(past.CommitsOn(t0)) != 1 {
				t.Errorf("%s: %+v, %v", name, past, err)
			}
		}
	}
	if have := w.searches.Load(); have != 2 {
		t.Errorf("following the log took %d ListOffsets requests", have)
	}
}

func TestAGroupWhoseRecordsAreNowhere(t *testing.T) {
	t.Parallel()
	byLastByte := func(name string) int32 { return int32(name[len(name)-1]) * 7 % 16 }
	for name, place := range map[string]func(string) int32{
		"an empty log": nil, "a known rule": placementRule{partitions: 16}.partitionOf, "an unknown rule": byLastByte,
	} {
		t.Run(name, func(t *testing.T) {
			w := newPlacedLog(t)
			if place != nil {
				w.commit(place, time.Minute, 1, numberedGroups("other-", 100)...)
			}
			ctx, r := w.connect()
			var tails Tails
			tails.Read(ctx, r, needsOf([]string{"g"}))
			if _, err := tails.Timeline("g"); !errors.Is(err, ErrNotInLog) {
				t.Errorf("the tail: %v", err)
			}
			question := Question{Group: "g", Current: []group.TopicPartition{t0}}
			if s := At(ctx, r, time.Now(), []Question{question})[0]; !errors.Is(s.Err, ErrNotInLog) {
				t.Errorf("it stood at %+v", s)
			}
			j := ReadJoins(ctx, r, map[string]bool{"g": true}, time.Now())["g"]
			if !j.Blank && !errors.Is(j.Err, ErrNotInLog) {
				t.Errorf("the joins: %+v", j)
			}
			window, err := OpenWindow(ctx, r, "g", time.Now().Add(-time.Hour))
			if err == nil {
				_, err = window.Read(ctx, func([]group.TimelineEntry, float64) bool { return true })
			}
			if !errors.Is(err, ErrNotInLog) && (err != nil || !window.Blank()) {
				t.Errorf("the window is not blank: %v", err)
			}
		})
	}
}
