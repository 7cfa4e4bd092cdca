package main

import (
	"context"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (a app) runFranz(ctx context.Context) error {
	opts := []kgo.Opt{kgo.SeedBrokers(a.brokers...), kgo.ConsumerGroup(a.group), kgo.ConsumeTopics(a.topic)}
	if a.instance != "" {
		opts = append(opts, kgo.InstanceID(a.instance))
	}
	if a.mode == "kip-848" {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(func(r *kgo.Record) { a.handle(r.Partition, r.Offset) })
	}
	return nil
}
