package main

import (
	"context"
	"log"

	"github.com/segmentio/kafka-go"
)

func (a app) runKafkaGo(ctx context.Context) error {
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: a.brokers, GroupID: a.group, Topic: a.topic})
	for ctx.Err() == nil {
		message, err := reader.ReadMessage(ctx)
		if err != nil {
			log.Print(err)
			continue
		}
		a.handle(int32(message.Partition), message.Offset, message.Value)
	}
	return reader.Close()
}
