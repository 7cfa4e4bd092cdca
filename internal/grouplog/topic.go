// Package grouplog reads what the coordinators have written down in
// __consumer_offsets: each group's commits, and its changes of members.
package grouplog

import (
	"cmp"
	"context"
	"math"
	"unicode/utf16"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// OffsetsTopic is led by the coordinators: a group lives on one of its partitions.
const OffsetsTopic = "__consumer_offsets"

// lookUpLog returns the topic, or why it cannot be read. With permissions, the broker is asked whether it may be.
func lookUpLog(ctx context.Context, r *wire.Router, permissions bool) (wire.Topic, error) {
	topics, err := r.AwaitTopics(ctx, []string{OffsetsTopic}, permissions)
	topic := topics[OffsetsTopic]
	return topic, cmp.Or(err, topic.Check(group.TopicPartition{}), wire.ToRead.CheckTopic(topic.Allowed))
}

// partitionOf places a group as the brokers do, by Java's hash of its name.
func partitionOf(name string, partitions int) group.TopicPartition {
	var hash int32
	for _, unit := range utf16.Encode([]rune(name)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		hash = 0
	}
	return group.TopicPartition{Topic: OffsetsTopic, Partition: max(hash, -hash) % int32(partitions)}
}
