package wire

import "iter"

// ByTopic yields each run of consecutive items that share a topic, since requests list partitions by topic.
func ByTopic[T any](items []T, topicOf func(*T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for len(items) > 0 {
			topic, n := topicOf(&items[0]), 1
			for n < len(items) && topicOf(&items[n]) == topic {
				n++
			}
			if !yield(topic, items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}
