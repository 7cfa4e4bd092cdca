package grouplog

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/cespare/xxhash/v2"
)

// placementRule is one way in which brokers spread groups over the partitions of the log.
type placementRule struct {
	// partitions is the count that the brokers go by. Kafka's keep the one that they saw at their start.
	partitions int
	redpanda   bool
}

func (p placementRule) partitionOf(name string) int32 {
	if p.redpanda {
		return jumpHash(xxhash.Sum64String(name), p.partitions)
	}
	var hash int32 // Java's String.hashCode
	for _, unit := range utf16.Encode([]rune(name)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		hash = 0
	}
	return max(hash, -hash) % int32(p.partitions)
}

// jumpHash is the consistent hash of Lamping and Veach, https://arxiv.org/abs/1406.2294.
func jumpHash(key uint64, buckets int) int32 {
	const multiplier = 2862933555777941757
	for bucket := int64(0); ; {
		key = key*multiplier + 1
		next := int64(float64(bucket+1) * (float64(1<<31) / float64(key>>33+1)))
		if next >= int64(buckets) {
			return int32(bucket)
		}
		bucket = next
	}
}

// possibleRules returns the rules for a topic of so many partitions, of which the brokers use at least inUse.
func possibleRules(partitions, inUse int) []placementRule {
	rules := []placementRule{{partitions: partitions, redpanda: true}}
	for count := max(inUse, 1); count <= partitions; count++ {
		rules = append(rules, placementRule{partitions: count})
	}
	return rules
}

// sighting is a record of some group, which shows where the brokers put that group then.
type sighting struct {
	group     string
	partition int32
	time      int64
}

// enoughSightings is how many groups a rule must place rightly before older ones may contradict it.
const enoughSightings = 3

// fittingRules keeps the rules that place the groups where they were seen. The newest records count first, since the
// brokers change their rule when they restart after the topic has been grown.
func fittingRules(rules []placementRule, seen []sighting) []placementRule {
	slices.SortFunc(seen, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.group, b.group))
	})
	for i, s := range seen {
		fitting := slices.DeleteFunc(slices.Clone(rules), func(p placementRule) bool {
			return p.partitionOf(s.group) != s.partition
		})
		if len(fitting) == 0 && i >= enoughSightings {
			break
		}
		rules = fitting
	}
	return rules
}

// partitionsBy returns where the rules place a group, sorted and each once.
func partitionsBy(rules []placementRule, name string) []int32 {
	partitions := make([]int32, len(rules))
	for i, rule := range rules {
		partitions[i] = rule.partitionOf(name)
	}
	slices.Sort(partitions)
	return slices.Compact(partitions)
}
