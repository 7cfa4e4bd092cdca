package group

import (
	"fmt"
	"strings"
)

// Few is how many names a message shows.
const Few = 6

// Some joins up to most names and counts the rest, which keeps a message readable however many it is about.
func Some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// SomePartitions is Some for a few partitions.
func SomePartitions(partitions []TopicPartition) string {
	names := make([]string, len(partitions))
	for i, tp := range partitions {
		names[i] = tp.Name()
	}
	return Some(names, Few)
}
