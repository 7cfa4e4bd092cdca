// Package logs reads partitions: their bounds, offsets by time, and records.
package logs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

const partitionsPerRequest = 5000

// Bounds holds the answers to the queries about one partition.
type Bounds struct {
	group.Log
	// ByTime is the first record at or after a time, if there is one.
	ByTime group.Offset
}

// Query is one question about a partition, and the field of Bounds that takes the answer.
type Query struct {
	timestamp int64
	isolation int8
	field     func(*Bounds) *group.Offset
	optional  bool
}

const (
	latest, earliest               = -1, -2
	readUncommitted, readCommitted = 0, 1
)

// The queries for a log's bounds.
var (
	Start  = Query{timestamp: earliest, field: func(b *Bounds) *group.Offset { return &b.Start }}
	End    = Query{timestamp: latest, field: func(b *Bounds) *group.Offset { return &b.End }}
	Stable = Query{
		timestamp: latest,
		isolation: readCommitted,
		field:     func(b *Bounds) *group.Offset { return &b.Stable },
	}
)

// ByTime asks for the first record at or after t.
func ByTime(t time.Time) Query {
	// Kafka reads a negative timestamp as a special value, such as earliest or latest.
	return Query{timestamp: max(0, t.UnixMilli()), field: func(b *Bounds) *group.Offset { return &b.ByTime }}
}

// Optional returns q as a query whose failure is not retried and does not fail the partition's other queries.
func (q Query) Optional() Query {
	q.optional = true
	return q
}

// Set holds one Bounds for each partition, however many groups read it.
type Set map[group.TopicPartition]*Bounds

// Add returns the partition's Bounds, which Read fills.
func (s Set) Add(tp group.TopicPartition) *Bounds {
	b := s[tp]
	if b == nil {
		b = &Bounds{}
		s[tp] = b
	}
	return b
}

// Read sends the queries to each partition's leader, in the order given.
func (s Set) Read(ctx context.Context, r *wire.Router, queries ...Query) {
	send := func(ctx context.Context, node int32, partitions []group.TopicPartition) map[group.TopicPartition]error {
		errs := map[group.TopicPartition]error{}
		r.Send(ctx, node, each.Map(queries, func(q Query) wire.Call {
			return q.Call(partitions, func(tp group.TopicPartition, offset group.Offset) {
				*q.field(s[tp]) = offset
				if offset.Err != nil && !q.optional {
					errs[tp] = offset.Err
				}
			})
		})...)
		return errs
	}
	for tp, err := range r.AtLeaders(ctx, slices.Collect(maps.Keys(s)), partitionsPerRequest, send) {
		for _, q := range queries {
			*q.field(s[tp]) = group.Offset{Err: err}
		}
	}
}

// Call asks one broker about the partitions, which must be sorted. It calls found once for each.
func (q Query) Call(partitions []group.TopicPartition, found func(group.TopicPartition, group.Offset)) wire.Call {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID, req.IsolationLevel = -1, q.isolation
	for topic, run := range wire.ByTopic(partitions, func(tp *group.TopicPartition) string { return tp.Topic }) {
		req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(tp group.TopicPartition) kmsg.ListOffsetsRequestTopicPartition {
				p := kmsg.NewListOffsetsRequestTopicPartition()
				p.Partition, p.Timestamp = tp.Partition, q.timestamp
				return p
			})})
	}
	const lastByName = 11
	return wire.One(wire.Capped(req, lastByName), func(a wire.Answer) {
		offsets := parseOffsets(a.Resp, len(partitions))
		for _, tp := range partitions {
			offset, answered := offsets[tp]
			// Only a search by time may find nothing.
			if !answered || offset == (group.Offset{}) && q.timestamp < 0 {
				offset.Err = cmp.Or(a.Err, wire.ErrUnanswered)
			}
			found(tp, offset)
		}
	})
}

func parseOffsets(raw kmsg.Response, asked int) map[group.TopicPartition]group.Offset {
	resp, ok := raw.(*kmsg.ListOffsetsResponse)
	if !ok {
		return nil
	}
	offsets := make(map[group.TopicPartition]group.Offset, asked)
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			offset := group.OffsetAt(p.Offset)
			if err := wire.ToDescribe.CheckAtLeader(p.ErrorCode); err != nil {
				offset = group.Offset{Err: err}
			}
			offsets[group.TopicPartition{Topic: t.Topic, Partition: p.Partition}] = offset
		}
	}
	return offsets
}
