package logs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// deliver takes every cursor that is within a fetch through it. It returns the size of the first batch, or 0.
func (rd *reader) deliver(ctx context.Context, pr probe, part *kmsg.FetchResponseTopicPartition) (firstSize int64) {
	rd.decoding.Lock()
	defer rd.decoding.Unlock()
	p, end := pr.partition, part.HighWatermark
	var aborted abortedSet
	if rd.mode != Raw {
		aborted = newAbortedSet(part.AbortedTransactions)
		if part.LastStableOffset >= 0 {
			end = part.LastStableOffset
		}
	}
	from, reached := pr.offset, pr.offset
	var low, high int // p.cursors[low:high] have joined
	var active []*cursor
	for data := part.RecordBatches; ; {
		b, err := nextBatch(data)
		if err != nil {
			for _, c := range p.cursors[p.index(from):p.index(reached+1)] {
				c.fail(fmt.Errorf("cannot read the batch at offset %d: %w", reached, err))
			}
		}
		if err != nil || b.raw == nil || b.base >= end {
			break
		}
		data = data[len(b.raw):]
		b.aborted = rd.mode != Raw && aborted.holds(&b)
		skip := rd.mode != Raw && b.has(control) || rd.mode == Committed && b.aborted
		if b.last < reached {
			continue
		}
		if firstSize == 0 {
			firstSize, from = int64(len(b.raw)), min(from, b.base)
			low = p.index(from)
			high = low
		}
		for reached = b.last + 1; high < len(p.cursors) && p.cursors[high].at < reached; high++ {
			if c := p.cursors[high]; !c.done {
				c.fetches, c.Bytes = c.fetches+1, c.Bytes+int64(len(part.RecordBatches))
				c.misses, c.tooFew = 0, 0
				active = append(active, c)
			}
		}
		if len(active) > 0 && !skip {
			rd.share(ctx, &b, active)
		}
		active = slices.DeleteFunc(active, func(c *cursor) bool { c.skipTo(reached); return c.done })
	}
	for _, c := range p.cursors[low:high] {
		c.at, c.offsets = reached, c.offsets+reached-from
		c.done = c.done || c.satisfied() && c.Next < end
	}
	if firstSize > 0 {
		p.addFence(from)
		p.addFence(reached)
	}
	atEnd := p.index(end)
	for _, c := range p.cursors[atEnd:] {
		if !c.done {
			c.done, c.AtEnd, c.Blocked = true, true, c.Next < part.HighWatermark
		}
	}
	p.cursors = p.cursors[:atEnd]
	return firstSize
}

// share decodes a batch once for all the cursors in it, which are sorted, and no further than they need.
func (rd *reader) share(ctx context.Context, b *batch, cursors []*cursor) {
	err := b.check()
	if err == nil && b.compressed() {
		for _, c := range cursors {
			for c.NoPayload && !c.done && b.tells(max(c.Next, b.base), &rd.decoder.record) {
				c.offer(&rd.decoder.record)
			}
		}
	}
	// needs returns the lowest offset that a cursor still waits for, and the lowest whose payload one does.
	needs := func() (next, payload int64) {
		next, payload = math.MaxInt64, math.MaxInt64
		for _, c := range cursors {
			if !c.done {
				if next = min(next, c.Next); !c.NoPayload {
					payload = min(payload, c.Next)
				}
			}
		}
		return next, payload
	}
	if next, payload := needs(); err == nil && next <= b.last {
		err = rd.decoder.decode(ctx, b, &payload, func(r *Record) bool {
			if r.Offset >= next {
				for _, c := range cursors {
					if !c.done && c.Next <= r.Offset {
						c.offer(r)
					}
				}
				next, payload = needs()
			}
			return next <= b.last
		})
	}
	if err == nil {
		return
	}
	if err = fmt.Errorf("cannot read the batch at offset %d: %w", b.base, err); ctx.Err() != nil {
		err = stopped(ctx.Err())
	}
	for _, c := range cursors {
		if c.Next <= b.last {
			c.fail(err)
		}
	}
}

// abortedSet follows, through one fetch, which producers are within an aborted transaction.
type abortedSet struct {
	ahead []kmsg.FetchResponseTopicPartitionAbortedTransaction
	open  map[int64]bool
}

func newAbortedSet(list []kmsg.FetchResponseTopicPartitionAbortedTransaction) abortedSet {
	slices.SortFunc(list, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return abortedSet{list, map[int64]bool{}}
}

// holds reports whether the next batch has records of an aborted transaction.
func (s *abortedSet) holds(b *batch) bool {
	for ; len(s.ahead) > 0 && s.ahead[0].FirstOffset <= b.last; s.ahead = s.ahead[1:] {
		s.open[s.ahead[0].ProducerID] = true
	}
	if b.has(control) {
		delete(s.open, b.producerID)
		return false
	}
	return b.has(transactional) && s.open[b.producerID]
}
