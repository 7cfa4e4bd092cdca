package kgroups_test

import (
	"context"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/crashable"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// clusterWithCrashedMembers starts the cluster of the examples. Topic orders has
// two partitions of ten records. Group audit has no members and group billing two
// dead ones; both have read four records of each partition.
func clusterWithCrashedMembers() (servers []string, stop func()) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cluster := check(kfake.NewCluster(kfake.SeedTopics(2, "orders")))
	seeds := kgo.SeedBrokers(cluster.ListenAddrs()...)
	cl := check(kgo.NewClient(seeds, kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer cl.Close()
	produce := func(count int) {
		for range count {
			check(cl.ProduceSync(ctx, &kgo.Record{Topic: "orders"}, &kgo.Record{Topic: "orders", Partition: 1}).First())
		}
	}

	produce(4)
	var read kadm.Offsets
	read.AddOffset("orders", 0, 4, -1)
	read.AddOffset("orders", 1, 4, -1)
	for _, group := range []string{"audit", "billing"} {
		check(kadm.NewClient(cl).CommitOffsets(ctx, group, read))
	}
	var consumers []*crashable.Consumer
	for _, id := range []string{"billing-1", "billing-2"} {
		consumers = append(consumers, check(crashable.Consume(func(*kgo.Record) {}, seeds, kgo.ConsumerGroup("billing"),
			kgo.ConsumeTopics("orders"),
			kgo.InstanceID(id), kgo.Balancers(kgo.RangeBalancer()), kgo.SessionTimeout(5*time.Minute),
			kgo.HeartbeatInterval(100*time.Millisecond))))
	}
	check(cluster.WaitGroupStable(ctx, "billing", len(consumers)))
	for _, consumer := range consumers {
		consumer.Crash()
	}
	produce(6)
	return cluster.ListenAddrs(), cluster.Close
}

func connect() (ctx context.Context, client *kgroups.Client, stop func()) {
	servers, stopCluster := clusterWithCrashedMembers()
	cl := check(kgo.NewClient(kgo.SeedBrokers(servers...)))
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	return ctx, kgroups.New(cl), func() {
		cancel()
		cl.Close()
		stopCluster()
	}
}
