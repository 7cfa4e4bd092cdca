package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/crashable"
)

const (
	topic      = "orders"
	partitions = 6
	group      = "billing"
	victim     = "billing-2"
)

// shop is an embedded cluster with a producer and three static consumers.
type shop struct {
	kafka     *kfake.Cluster
	consumers map[string]*crashable.Consumer
	producer  sync.WaitGroup
	stop      context.CancelFunc
}

func openShop(ctx context.Context) (*shop, error) {
	kafka, err := kfake.NewCluster(
		kfake.NumBrokers(3), kfake.SeedTopics(partitions, topic), kfake.GroupMaxSessionTimeout(time.Hour))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	s := &shop{kafka: kafka, consumers: map[string]*crashable.Consumer{}, stop: stop}
	if err := s.start(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *shop) start(ctx context.Context) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(s.server()), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return err
	}
	s.producer.Go(func() {
		defer producer.Close()
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			producer.Produce(ctx, &kgo.Record{Topic: topic, Value: []byte("an order")}, nil)
		}
	})
	for _, id := range []string{"billing-1", victim, "billing-3"} {
		consumer, err := crashable.Consume(func(*kgo.Record) {},
			kgo.SeedBrokers(s.server()), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic),
			kgo.Balancers(kgo.RangeBalancer()), kgo.ClientID("billing"), kgo.InstanceID(id),
			kgo.SessionTimeout(30*time.Minute), kgo.HeartbeatInterval(500*time.Millisecond))
		if err != nil {
			return err
		}
		s.consumers[id] = consumer
	}
	if _, err := s.kafka.WaitGroupStable(ctx, group, len(s.consumers)); err != nil {
		return err
	}
	return s.awaitLag(ctx, func(lags []int64) bool { return slices.Max(lags) < 10 })
}

func (s *shop) server() string { return s.kafka.ListenAddrs()[0] }

// awaitLag waits until every partition has a commit and the lags are as wanted.
func (s *shop) awaitLag(ctx context.Context, wanted func(lags []int64) bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
		var lags []int64
		for partition, commit := range s.kafka.GroupInfo(group).Commits[topic] {
			lags = append(lags, s.kafka.PartitionInfo(topic, partition).HighWatermark-commit.Offset)
		}
		if len(lags) == partitions && wanted(lags) {
			return nil
		}
	}
	return fmt.Errorf("waiting for the consumers: %w", ctx.Err())
}

// crash kills one consumer and waits until its partitions have fallen behind.
func (s *shop) crash(ctx context.Context) error {
	s.consumers[victim].Crash()
	return s.awaitLag(ctx, func(lags []int64) bool { return slices.Max(lags) >= 50 })
}

func (s *shop) close() {
	s.stop()
	s.producer.Wait()
	for _, consumer := range s.consumers {
		consumer.Crash()
	}
	s.kafka.Close()
}
