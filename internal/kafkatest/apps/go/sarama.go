package main

import (
	"context"
	"errors"
	"log"

	"github.com/IBM/sarama"
)

func (a app) runSarama(ctx context.Context) error {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.InstanceId = a.instance
	group, err := sarama.NewConsumerGroup(a.brokers, a.group, config)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		err := group.Consume(ctx, []string{a.topic}, saramaHandler{a})
		if errors.Is(err, sarama.ErrFencedInstancedId) {
			return err
		}
		if err != nil {
			log.Print(err)
		}
	}
	return group.Close()
}

type saramaHandler struct{ app }

func (saramaHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h saramaHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for {
		select {
		case <-session.Context().Done():
			return nil
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			h.handle(message.Partition, message.Offset)
			session.MarkMessage(message, "")
		}
	}
}
