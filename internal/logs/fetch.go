package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// errNothingSent is how Kafka answers when remote storage takes longer than remote.fetch.max.wait.ms. It is retried.
var errNothingSent = failure.Reword("the broker sent no records below the log's end; its remote storage may be slow", kerr.RequestTimedOut)

// throttled is the end of a read during a quota's pause.
type throttled struct{ error }

// fetcher reads from one broker, round after round.
type fetcher struct {
	*reader
	node int32
	errs map[group.TopicPartition]error
	// sizes are by topic, for partitions that have sent nothing yet.
	sizes map[string]sizes
	// credit is the bytes that were needed, less those that riders wasted.
	credit int64
	// room and depth bound a round's bytes and requests. They shrink when the broker throttles.
	room  int64
	depth int
	// outOfRange holds, of this round, each partition's highest offset that was not in its log.
	outOfRange map[group.TopicPartition]int64
}

// fetchFrom serves the partitions' cursors, and returns the errors of those that it had to leave.
func (rd *reader) fetchFrom(ctx context.Context, node int32, names []group.TopicPartition) map[group.TopicPartition]error {
	f := &fetcher{
		reader: rd, node: node, credit: firstCredit, room: bytesPerRound, depth: requestsPerRound,
		errs: map[group.TopicPartition]error{}, sizes: map[string]sizes{}, outOfRange: map[group.TopicPartition]int64{},
	}
	partitions := each.Map(names, func(tp group.TopicPartition) *partition { return rd.partitions[tp] })
	for {
		partitions = slices.DeleteFunc(partitions, func(p *partition) bool {
			p.tidy()
			return len(p.cursors) == 0 || f.errs[p.TopicPartition] != nil
		})
		if len(partitions) == 0 {
			return f.errs
		}
		if err := f.run(ctx, f.plan(partitions)); err != nil {
			for _, p := range partitions {
				// As the partition's error, it would be taken for a mere lack of time.
				if quota, ok := errors.AsType[throttled](err); ok {
					for _, c := range p.cursors {
						c.fail(quota.error)
					}
				}
				if p.tidy(); len(p.cursors) > 0 {
					f.errs[p.TopicPartition] = cmp.Or(f.errs[p.TopicPartition], err)
				}
			}
			return f.errs
		}
	}
}

// run carries out a round. An error is the broker's as a whole.
func (f *fetcher) run(ctx context.Context, r round) error {
	weight := min(r.bytes, bytesInFlight)
	if err := f.inFlight.Acquire(ctx, weight); err != nil {
		return stopped(err)
	}
	began := time.Now()
	var failure error
	var throttle, pause time.Duration
	for i, a := range f.router.Pipeline(ctx, f.node, each.Map(r.requests, f.request)...) {
		resp, ok := a.Resp.(*kmsg.FetchResponse)
		if !ok {
			failure = cmp.Or(failure, a.Err)
			continue
		}
		// The broker itself made each answer wait for the throttle of the one before.
		pause = time.Duration(resp.ThrottleMillis) * time.Millisecond
		throttle = max(throttle, pause)
		failure = cmp.Or(failure, f.take(ctx, r.requests[i], resp))
	}
	f.inFlight.Release(weight)
	if failure == nil && len(f.errs) == 0 {
		f.router.Progressed(f.node, began)
	}
	if throttle > 0 {
		// Kafka refuses for good a fetch that is larger than the quota's whole window.
		f.room, f.depth = max(min(f.room, r.bytes)/4, 1), 1
		if !wire.Sleep(ctx, pause) {
			return throttled{fmt.Errorf("the broker's quota holds back this client's fetches, by %v at a time: %w", throttle, ctx.Err())}
		}
	} else {
		f.room, f.depth = min(f.room+f.room/4+smallestGuess, bytesPerRound), min(f.depth+1, requestsPerRound)
	}
	f.moveIntoRange(ctx)
	return failure
}

func stopped(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return failure.Reword("interrupted while reading records", cause)
	}
	return failure.Reword("time ran out while reading records", cause)
}

// take hands an answer to the partitions that it is for.
func (f *fetcher) take(ctx context.Context, probes []probe, resp *kmsg.FetchResponse) error {
	if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
		return err
	}
	fetched := make(map[group.TopicPartition]*kmsg.FetchResponseTopicPartition, len(probes))
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			fetched[group.TopicPartition{Topic: t.Topic, Partition: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	for i, pr := range probes {
		switch part := fetched[pr.TopicPartition]; {
		case part == nil && resp.ThrottleMillis > 0:
		case part == nil:
			f.errs[pr.TopicPartition] = wire.ErrUnanswered
		case part.ErrorCode == kerr.OffsetOutOfRange.Code:
			f.outOfRange[pr.TopicPartition] = max(f.outOfRange[pr.TopicPartition], pr.offset)
		case part.ErrorCode != 0:
			f.errs[pr.TopicPartition] = wire.ToRead.CheckAtLeader(part.ErrorCode)
		default:
			size := f.deliver(ctx, pr, part)
			if size > 0 {
				f.learn(pr, size, int64(len(part.RecordBatches)))
			} else if waiting := !pr.scout.done && pr.scout.at == pr.offset; waiting && resp.ThrottleMillis <= 0 {
				if pr.scout.misses, pr.scout.tooFew = pr.scout.misses+1, pr.bytes; i == 0 {
					f.errs[pr.TopicPartition] = errNothingSent
				}
			}
		}
	}
	return nil
}

// learn notes the size of the batch that a probe was after, and how much came with it.
func (f *fetcher) learn(pr probe, size, fetched int64) {
	topic := f.sizes[pr.Topic]
	topic.add(size)
	f.sizes[pr.Topic] = topic
	pr.partition.sizes.add(size)
	if f.credit += size; pr.guessed {
		f.credit -= fetched - size
	}
}

// moveIntoRange takes cursors up to their log's start, which a fetch that is out of range does not tell.
func (f *fetcher) moveIntoRange(ctx context.Context) {
	if len(f.outOfRange) == 0 {
		return
	}
	names := group.SortPartitions(slices.Collect(maps.Keys(f.outOfRange)))
	f.router.Send(ctx, f.node, Start.Call(names, func(tp group.TopicPartition, start group.Offset) {
		if start.Err != nil {
			f.errs[tp] = start.Err
			return
		}
		for _, c := range f.partitions[tp].cursors {
			if c.at < start.At {
				c.skipTo(start.At)
			} else if refused := f.outOfRange[tp]; refused >= start.At && c.at >= refused && !c.done {
				c.done, c.AtEnd = true, true
			}
		}
	}))
	clear(f.outOfRange)
}
