package logs

import (
	"bytes"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

const longestKeyKept = 256

// offsetsOfSample are the steps of a sample. The first only shows how large the records are.
var offsetsOfSample = []int64{8, 992}

// SampleKeys counts the keys in the 1,000 offsets before the end of each log, or in fewer where records are large
// or partitions many. Aborted records are left out.
func SampleKeys(ctx context.Context, r *wire.Router, ends []Position) map[group.TopicPartition]group.KeySample {
	samples := make(map[group.TopicPartition]group.KeySample, len(ends))
	for some := range slices.Chunk(ends, BackwardsAtOnce) {
		counters, readers := make([]keyCounter, len(some)), make([]*Backwards, len(some))
		for i, end := range some {
			counters[i].counts = map[uint64]int{}
			readers[i] = &Backwards{Position: end, Each: counters[i].add}
		}
		for _, offsets := range offsetsOfSample {
			StepBack(ctx, r, readers, offsets, BytesPerStep(len(ends)))
		}
		for i, end := range some {
			counters[i].Err = readers[i].Err
			samples[end.TopicPartition] = counters[i].KeySample
		}
	}
	return samples
}

type keyCounter struct {
	group.KeySample
	// counts goes by a key's hash, since keys may be large.
	counts map[uint64]int
}

func (c *keyCounter) add(r *Record) {
	if r.Aborted {
		return
	}
	c.Records++
	if r.Key == nil {
		c.NullKeys++
		return
	}
	hash := xxhash.Sum64(r.Key)
	c.counts[hash]++
	if c.counts[hash] > c.Count {
		c.Count = c.counts[hash]
		c.Commonest = bytes.Clone(r.Key[:min(len(r.Key), longestKeyKept)])
	}
}
