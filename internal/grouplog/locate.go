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

// placement says which groups are on each partition of the log.
type placement map[group.TopicPartition][]string

// locate finds each group's partition of the log, or says why the log cannot be read. Nothing else may work out a
// partition. With checkAccess, the broker is asked whether the topic may be read.
func locate(ctx context.Context, r *wire.Router, groups []string, checkAccess bool) (placement, wire.Topic, error) {
	topics, err := r.AwaitTopics(ctx, []string{OffsetsTopic}, checkAccess)
	topic := topics[OffsetsTopic]
	if err := cmp.Or(err, topic.Check(group.TopicPartition{}), wire.ToRead.CheckTopic(topic.Allowed)); err != nil {
		return nil, topic, err
	}
	placed := placement{}
	for _, name := range groups {
		tp := partitionOf(name, len(topic.Leaders))
		placed[tp] = append(placed[tp], name)
	}
	return placed, topic, nil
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
