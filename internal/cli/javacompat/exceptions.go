package javacompat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
)

const javaErrors = "org.apache.kafka.common.errors."

const javaTimeout = javaErrors + "TimeoutException: "

// javaError is a broker's error as the Java client knows it.
type javaError struct {
	cause          error
	class, message string
}

func errorFor(err error) (javaError, bool) {
	for _, known := range []javaError{
		{kerr.GroupIDNotFound, "GroupIdNotFoundException", "The group id does not exist."},
		{kerr.NonEmptyGroup, "GroupNotEmptyException", "The group is not empty."},
		{kerr.GroupAuthorizationFailed, "GroupAuthorizationException", "Group authorization failed."},
		{kerr.TopicAuthorizationFailed, "TopicAuthorizationException", "Topic authorization failed."},
		{kerr.UnknownTopicOrPartition, "UnknownTopicOrPartitionException",
			"This server does not host this topic-partition."},
		{kerr.GroupSubscribedToTopic, "GroupSubscribedToTopicException",
			"Deleting offsets of a topic is forbidden while the consumer group is actively subscribed to it."},
	} {
		if errors.Is(err, known.cause) && !errors.Is(err, kgroups.ErrOutcomeUnknown) {
			return known, true
		}
	}
	return javaError{}, false
}

// Exception returns a broker's error as the Java tool prints it, for scripts that look for the class.
func Exception(err error) string {
	if known, ok := errorFor(err); ok {
		return javaErrors + known.class + ": " + known.message
	}
	if timesOut(err) {
		return javaTimeout + err.Error()
	}
	return err.Error()
}

// timesOut includes a broker that is out of reach, which the Java client tries until its time is up.
func timesOut(err error) bool {
	_, ofBroker := errors.AsType[*kgroups.BrokerError](err)
	op, ofNetwork := errors.AsType[*net.OpError](err)
	lost := ofNetwork && op.Op != "remote error" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return errors.Is(err, context.DeadlineExceeded) || ofBroker && lost
}

func partitionName(tp kgroups.TopicPartition) string {
	return fmt.Sprintf("%s-%d", tp.Topic, tp.Partition)
}

// isWholeTopic is true for what stands for a topic whose partitions could not be listed.
func isWholeTopic(tp kgroups.TopicPartition) bool { return tp.Partition < 0 }
