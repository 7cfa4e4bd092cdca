package kgroups_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
)

func ExampleClient_History() {
	ctx, client, stop := connectToLogOfCommits(40, 0)
	defer stop()

	opts := kgroups.HistoryOptions{Since: time.Now().Add(-6 * time.Hour)}
	coverage, err := client.History(ctx, kgroups.Groups("billing"), opts, func(e kgroups.HistoryEvent) bool {
		if e.Kind == kgroups.HistoryJumpBack {
			fmt.Println(e.Offsets[0].Name(), "went from", e.Offsets[0].From.At, "to", e.Offsets[0].To.At)
		}
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("compacted:", coverage.Compacted)
	// Output:
	// orders:0 went from 40 to 0
	// compacted: false
}

// connectToLogOfCommits writes the coordinator's log itself, since the embedded broker keeps none.
func connectToLogOfCommits(offsets ...int64) (ctx context.Context, client *kgroups.Client, stop func()) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	cluster := check(kfake.NewCluster(kfake.SeedTopics(1, "__consumer_offsets")))
	cl := check(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("__consumer_offsets")))
	for _, offset := range offsets {
		key := kmsg.OffsetCommitKey{Version: 1, Group: "billing", Topic: "orders"}
		value := kmsg.OffsetCommitValue{Version: 3, Offset: offset}
		check(cl.ProduceSync(ctx, &kgo.Record{Key: key.AppendTo(nil), Value: value.AppendTo(nil)}).First())
	}
	return ctx, kgroups.New(cl), func() {
		cancel()
		cl.Close()
		cluster.Close()
	}
}
