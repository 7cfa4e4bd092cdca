package kgroups

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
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
	result *Unread
	// blocked is set once the search has come to an open transaction.
	blocked bool
}

// searchStart lets groups that stand at the same offset share a search.
type searchStart struct {
	TopicPartition
	offset int64
}

// findUnread fills Unread of the partitions for which from gives an offset below the log's end.
func (r *router) findUnread(ctx context.Context, groups []Group, from func(*Group, *Partition) Offset) {
	searches := map[searchStart]*search{}
	for i := range groups {
		g := &groups[i]
		for j := range g.Partitions {
			p := &g.Partitions[j]
			offset := from(g, p)
			if !offset.Valid || !p.Log.End.Valid || offset.At >= p.Log.End.At {
				continue
			}
			start := searchStart{p.TopicPartition, offset.At}
			if searches[start] == nil {
				searches[start] = &search{from: offset.At, bytes: bytesPerPartition, result: &Unread{}}
			}
			p.Unread = searches[start].result
		}
	}
	r.runQueues(ctx, queuesOf(searches), readCommitted)
	maps.DeleteFunc(searches, func(_ searchStart, s *search) bool { return !s.blocked })
	r.runQueues(ctx, queuesOf(searches), readUncommitted)
}

// searchQueues holds each partition's searches in turn, since a request can name a partition only once.
type searchQueues map[TopicPartition]*[]*search

func queuesOf(searches map[searchStart]*search) searchQueues {
	queues := searchQueues{}
	for start, s := range searches {
		queue := cmp.Or(queues[start.TopicPartition], new([]*search))
		*queue, queues[start.TopicPartition] = append(*queue, s), queue
	}
	return queues
}

func (r *router) runQueues(ctx context.Context, queues searchQueues, isolation int8) {
	send := func(ctx context.Context, node int32, partitions []TopicPartition) map[TopicPartition]error {
		return r.runSearches(ctx, node, slices.Clone(partitions), queues, isolation)
	}
	for tp, err := range r.atLeaders(ctx, slices.Collect(maps.Keys(queues)), partitionsPerFetch, send) {
		for _, s := range *queues[tp] {
			s.result.Offset = Offset{Err: err}
		}
	}
}

// runSearches empties the partitions' queues.
func (r *router) runSearches(ctx context.Context, node int32, partitions []TopicPartition, queues searchQueues, isolation int8) map[TopicPartition]error {
	errs := map[TopicPartition]error{}
	for len(partitions) > 0 {
		a := r.pipeline(ctx, node, fetchRequest(partitions, queues, isolation))[0]
		fetched := map[TopicPartition]*kmsg.FetchResponseTopicPartition{}
		if resp, ok := a.resp.(*kmsg.FetchResponse); ok {
			a.err = kerr.ErrorForCode(resp.ErrorCode)
			for _, t := range resp.Topics {
				for i := range t.Partitions {
					fetched[TopicPartition{t.Topic, t.Partitions[i].Partition}] = &t.Partitions[i]
				}
			}
		}
		first := partitions[0]
		partitions = slices.DeleteFunc(partitions, func(tp TopicPartition) bool {
			queue := queues[tp]
			if fetched[tp] == nil {
				errs[tp] = cmp.Or(a.err, error(errUnanswered))
				return true
			}
			done, err := r.advance(ctx, node, tp, (*queue)[0], fetched[tp], tp == first)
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

func fetchRequest(partitions []TopicPartition, queues searchQueues, isolation int8) kmsg.Request {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.SessionEpoch, req.IsolationLevel, req.MaxBytes = -1, -1, isolation, 2*largestBatch
	for topic, run := range byTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(tp TopicPartition) kmsg.FetchRequestTopicPartition {
				s := (*queues[tp])[0]
				p := kmsg.NewFetchRequestTopicPartition()
				p.Partition, p.FetchOffset, p.PartitionMaxBytes = tp.Partition, s.from, s.bytes
				return p
			})})
	}
	return capped{req, lastFetchByName}
}

// advance takes a search past the markers and aborted records that a fetch
// returned, and reports whether it has come to a record or to the end.
func (r *router) advance(ctx context.Context, node int32, tp TopicPartition, s *search, fetched *kmsg.FetchResponseTopicPartition, first bool) (done bool, err error) {
	if fetched.ErrorCode == kerr.OffsetOutOfRange.Code {
		// The answer does not say where the log starts now.
		a := r.pipeline(ctx, node, logStart.request([]TopicPartition{tp}))[0]
		start := parseLogOffsets(a.resp)[tp]
		if err := cmp.Or(a.err, start.Err); err != nil {
			return false, err
		}
		done, s.from = start.At <= s.from, start.At
		return done, nil
	}
	if err := leaderError(toRead, fetched.ErrorCode); err != nil {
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
		*s.result = Unread{Offset: offsetAt(record.Offset), Time: record.Timestamp, Transactional: record.Attrs.IsTransactional()}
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

// fault returns why the search failed, unless a permission is all that it lacked.
func (u *Unread) fault() error {
	if u == nil || denied(u.Offset.Err) {
		return nil
	}
	return u.Offset.Err
}
