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

// errNothingSent is a fetch response without records although the log has some. Kafka answers so when remote
// storage takes longer than remote.fetch.max.wait.ms. It is retried.
var errNothingSent = failure.Reword(
	"the broker sent no records below the log's end; its remote storage may be slow", kerr.RequestTimedOut)

// throttled is the error of a read whose context ended while it waited out a quota's throttle time.
type throttled struct{ error }

// fetcher reads from one broker, round after round.
type fetcher struct {
	*reader
	node int32
	errs map[group.TopicPartition]error
	// sizes holds the batch sizes seen in each topic, as an estimate for partitions that have returned no batch
	// yet.
	sizes map[string]sizes
	// spareBytes is how much may still be wasted on guessed byte limits. It grows by the size of each batch that
	// was needed, and shrinks by what a guess fetched beyond that batch.
	spareBytes int64
	// maxBytes and maxRequests limit one round. They shrink when the broker throttles us.
	maxBytes    int64
	maxRequests int
	// outOfRange holds each partition's highest offset that got OFFSET_OUT_OF_RANGE in this round.
	outOfRange map[group.TopicPartition]int64
}

// fetchFrom serves the cursors of the partitions that one broker leads. It returns the errors of the partitions
// that it could not finish.
func (rd *reader) fetchFrom(
	ctx context.Context, node int32, names []group.TopicPartition,
) map[group.TopicPartition]error {
	f := &fetcher{
		reader:      rd,
		node:        node,
		errs:        map[group.TopicPartition]error{},
		sizes:       map[string]sizes{},
		spareBytes:  initialSpareBytes,
		maxBytes:    bytesPerRound,
		maxRequests: requestsPerRound,
		outOfRange:  map[group.TopicPartition]int64{},
	}
	partitions := each.Map(names, func(tp group.TopicPartition) *partition { return rd.partitions[tp] })
	for {
		partitions = slices.DeleteFunc(partitions, func(p *partition) bool {
			p.dropDoneAndSort()
			return len(p.cursors) == 0 || f.errs[p.TopicPartition] != nil
		})
		if len(partitions) == 0 {
			return f.errs
		}
		if err := f.run(ctx, f.plan(partitions)); err != nil {
			for _, p := range partitions {
				// Fail the cursors directly. The router would report this error as a deadline that was too short,
				// and the quota would go unmentioned.
				if quota, ok := errors.AsType[throttled](err); ok {
					for _, c := range p.cursors {
						c.fail(quota.error)
					}
				}
				p.dropDoneAndSort()
				if len(p.cursors) > 0 {
					f.errs[p.TopicPartition] = cmp.Or(f.errs[p.TopicPartition], err)
				}
			}
			return f.errs
		}
	}
}

// run sends the requests of one round and handles their responses. It returns an error that concerns a whole
// request, and keeps the errors of single partitions in f.errs.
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
		// The broker has already delayed each response by the throttle time of the one before, so only the last
		// throttle time remains to be waited out.
		pause = time.Duration(resp.ThrottleMillis) * time.Millisecond
		throttle = max(throttle, pause)
		failure = cmp.Or(failure, f.handleResponse(ctx, r.requests[i], resp))
	}
	f.inFlight.Release(weight)
	if failure == nil && len(f.errs) == 0 {
		f.router.NoteProgress(f.node, began)
	}
	if throttle > 0 {
		// Kafka never serves a fetch that is larger than the quota allows in its whole window, so ask for less.
		f.maxBytes, f.maxRequests = max(min(f.maxBytes, r.bytes)/4, 1), 1
		if !wire.Sleep(ctx, pause) {
			return throttled{fmt.Errorf("the broker's quota holds back this client's fetches, by %v at a time: %w",
				throttle, ctx.Err())}
		}
	} else {
		f.maxBytes = min(f.maxBytes+f.maxBytes/4+smallestGuess, bytesPerRound)
		f.maxRequests = min(f.maxRequests+1, requestsPerRound)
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

// handleResponse delivers each partition of a fetch response, or records its error.
func (f *fetcher) handleResponse(ctx context.Context, fetches []partitionFetch, resp *kmsg.FetchResponse) error {
	if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
		return err
	}
	fetched := make(map[group.TopicPartition]*kmsg.FetchResponseTopicPartition, len(fetches))
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			fetched[group.TopicPartition{Topic: t.Topic, Partition: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	for i, pf := range fetches {
		switch part := fetched[pf.TopicPartition]; {
		case part == nil && resp.ThrottleMillis > 0:
		case part == nil:
			f.errs[pf.TopicPartition] = wire.ErrUnanswered
		case part.ErrorCode == kerr.OffsetOutOfRange.Code:
			f.outOfRange[pf.TopicPartition] = max(f.outOfRange[pf.TopicPartition], pf.offset)
		case part.ErrorCode != 0:
			f.errs[pf.TopicPartition] = wire.ToRead.CheckAtLeader(part.ErrorCode)
		default:
			size := f.deliver(ctx, pf, part)
			if size > 0 {
				f.noteBatchSize(pf, size, int64(len(part.RecordBatches)))
			} else if waiting := !pf.cursor.done && pf.cursor.at == pf.offset; waiting && resp.ThrottleMillis <= 0 {
				pf.cursor.misses++
				pf.cursor.missedLimit = pf.bytes
				// The first partition of a request should get a batch whatever its byte limit.
				if i == 0 {
					f.errs[pf.TopicPartition] = errNothingSent
				}
			}
		}
	}
	return nil
}

// noteBatchSize records the size of the batch that was wanted. fetched is the size of all that came for the
// partition.
func (f *fetcher) noteBatchSize(pf partitionFetch, size, fetched int64) {
	topic := f.sizes[pf.Topic]
	topic.add(size)
	f.sizes[pf.Topic] = topic
	pf.partition.sizes.add(size)
	f.spareBytes += size
	if pf.guessed {
		f.spareBytes -= fetched - size
	}
}

// moveIntoRange handles OFFSET_OUT_OF_RANGE. It asks for the log start offset, which such a response does not give.
// Cursors below the start move up to it, and cursors beyond the log's end are done.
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
