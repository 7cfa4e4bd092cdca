package logs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// A search wants one record, so it fetches little. Kafka sends the first batch
// of a request whatever its size, so every request gets somewhere.
const (
	partitionsPerFetch = 64
	bytesPerPartition  = 64 << 10
	largestBatch       = 4 << 20
	lastFetchByName    = 12
)

// search looks for the oldest unread record from one offset on.
type search struct {
	from   int64
	bytes  int32
	result *First
	// blocked is set once the search has come to an open transaction.
	blocked bool
}

// Position is an offset in a partition.
type Position struct {
	wire.TopicPartition
	Offset int64
}

// First is the first record from some position on. Transaction markers and aborted
// records do not count: if there is nothing else, Offset is not Valid and has no error.
type First struct {
	Offset        Offset
	Time          time.Time
	Transactional bool
}

// FirstRecords finds the first record from each position on, even behind an open transaction.
func FirstRecords(ctx context.Context, r *wire.Router, positions []Position) map[Position]*First {
	found, searches := map[Position]*First{}, map[Position]*search{}
	for _, p := range positions {
		found[p] = &First{}
		searches[p] = &search{from: p.Offset, bytes: bytesPerPartition, result: found[p]}
	}
	runQueues(ctx, r, queuesOf(searches), readCommitted)
	maps.DeleteFunc(searches, func(_ Position, s *search) bool { return !s.blocked })
	runQueues(ctx, r, queuesOf(searches), readUncommitted)
	return found
}

// searchQueues holds each partition's searches in turn, since a request can name a partition only once.
type searchQueues map[wire.TopicPartition]*[]*search

func queuesOf(searches map[Position]*search) searchQueues {
	queues := searchQueues{}
	for start, s := range searches {
		queue := cmp.Or(queues[start.TopicPartition], new([]*search))
		*queue, queues[start.TopicPartition] = append(*queue, s), queue
	}
	return queues
}

func runQueues(ctx context.Context, r *wire.Router, queues searchQueues, isolation int8) {
	send := func(ctx context.Context, node int32, partitions []wire.TopicPartition) map[wire.TopicPartition]error {
		return runSearches(ctx, r, node, slices.Clone(partitions), queues, isolation)
	}
	for tp, err := range r.AtLeaders(ctx, slices.Collect(maps.Keys(queues)), partitionsPerFetch, send) {
		for _, s := range *queues[tp] {
			s.result.Offset = Offset{Err: err}
		}
	}
}

// runSearches empties the partitions' queues.
func runSearches(ctx context.Context, r *wire.Router, node int32, partitions []wire.TopicPartition, queues searchQueues, isolation int8) map[wire.TopicPartition]error {
	errs := map[wire.TopicPartition]error{}
	for len(partitions) > 0 {
		a := r.Pipeline(ctx, node, fetchRequest(partitions, queues, isolation))[0]
		fetched := map[wire.TopicPartition]*kmsg.FetchResponseTopicPartition{}
		if resp, ok := a.Resp.(*kmsg.FetchResponse); ok {
			a.Err = kerr.ErrorForCode(resp.ErrorCode)
			for _, t := range resp.Topics {
				for i := range t.Partitions {
					fetched[wire.TopicPartition{Topic: t.Topic, Partition: t.Partitions[i].Partition}] = &t.Partitions[i]
				}
			}
		}
		first := partitions[0]
		partitions = slices.DeleteFunc(partitions, func(tp wire.TopicPartition) bool {
			queue := queues[tp]
			if fetched[tp] == nil {
				errs[tp] = cmp.Or(a.Err, wire.ErrUnanswered)
				return true
			}
			done, err := advance(ctx, r, node, tp, (*queue)[0], fetched[tp], tp == first)
			if err != nil {
				errs[tp] = err
			} else if done {
				*queue = (*queue)[1:]
			}
			return err != nil || len(*queue) == 0
		})
	}
	return errs
}

func fetchRequest(partitions []wire.TopicPartition, queues searchQueues, isolation int8) kmsg.Request {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.SessionEpoch, req.IsolationLevel, req.MaxBytes = -1, -1, isolation, 2*largestBatch
	for topic, run := range wire.ByTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(tp wire.TopicPartition) kmsg.FetchRequestTopicPartition {
				s := (*queues[tp])[0]
				p := kmsg.NewFetchRequestTopicPartition()
				p.Partition, p.FetchOffset, p.PartitionMaxBytes = tp.Partition, s.from, s.bytes
				return p
			})})
	}
	return wire.Capped(req, lastFetchByName)
}

// advance takes a search past the markers and aborted records that a fetch
// returned, and reports whether it has come to a record or to the end.
func advance(ctx context.Context, r *wire.Router, node int32, tp wire.TopicPartition, s *search, fetched *kmsg.FetchResponseTopicPartition, first bool) (done bool, err error) {
	if fetched.ErrorCode == kerr.OffsetOutOfRange.Code {
		// The answer does not say where the log starts now.
		var start Offset
		r.Send(ctx, node, Start.Call([]wire.TopicPartition{tp}, func(_ wire.TopicPartition, o Offset) { start = o }))
		if start.Err != nil {
			return false, start.Err
		}
		done, s.from = start.At <= s.from, start.At
		return done, nil
	}
	if err := wire.ToRead.CheckAtLeader(fetched.ErrorCode); err != nil {
		return false, err
	}
	batch, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: s.from, IsolationLevel: kgo.ReadCommitted(), Topic: tp.Topic, Partition: tp.Partition,
	}, fetched, kgo.DefaultDecompressor(), nil)
	end := fetched.LastStableOffset
	if s.blocked {
		end = fetched.HighWatermark
	}
	switch {
	case len(batch.Records) > 0:
		record := batch.Records[0]
		*s.result = First{Offset: OffsetAt(record.Offset), Time: record.Timestamp, Transactional: record.Attrs.IsTransactional()}
		return true, nil
	case batch.Err != nil:
		return false, batch.Err
	case next >= end:
		s.from, s.blocked = next, next < fetched.HighWatermark
		return true, nil
	case next > s.from:
		s.from = next
	case first && s.bytes == largestBatch:
		return false, errors.New("the broker returned no records below the log's end")
	default:
		s.bytes = min(8*s.bytes, largestBatch)
	}
	return false, nil
}
