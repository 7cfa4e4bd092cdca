package wire

import (
	"cmp"
	"iter"
	"slices"
)

// TopicPartition names one partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// Compare orders partitions by topic, then by number.
func (tp TopicPartition) Compare(other TopicPartition) int {
	if tp.Topic != other.Topic {
		return cmp.Compare(tp.Topic, other.Topic)
	}
	return cmp.Compare(tp.Partition, other.Partition)
}

// SortPartitions sorts in place and drops repeats.
func SortPartitions(partitions []TopicPartition) []TopicPartition {
	slices.SortFunc(partitions, TopicPartition.Compare)
	return slices.Compact(partitions)
}

// ByTopic yields the runs of items that share a topic.
func ByTopic[T interface{ topic() string }](items []T) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for len(items) > 0 {
			n := 1
			for n < len(items) && items[n].topic() == items[0].topic() {
				n++
			}
			if !yield(items[0].topic(), items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

// topic lets ByTopic take whatever embeds a TopicPartition.
func (tp TopicPartition) topic() string { return tp.Topic }
