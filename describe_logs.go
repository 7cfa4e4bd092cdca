package kgroups

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

const partitionsPerRequest = 5000

// logQuery is one question to ListOffsets, and the field that takes the answer.
type logQuery struct {
	timestamp int64
	isolation int8
	field     func(*Log) *Offset
	// optional is set if the answer is not worth a retry.
	optional bool
}

const (
	latest, earliest               = -1, -2
	readUncommitted, readCommitted = 0, 1
)

var (
	logStart  = logQuery{timestamp: earliest, field: func(l *Log) *Offset { return &l.Start }}
	logStable = logQuery{timestamp: latest, isolation: readCommitted, field: func(l *Log) *Offset { return &l.Stable }}
	logEnd    = logQuery{timestamp: latest, field: func(l *Log) *Offset { return &l.End }}
)

// logByTime keeps the timestamp from going negative, where it would mean something else.
func logByTime(t time.Time) logQuery {
	return logQuery{timestamp: max(0, t.UnixMilli()), field: func(l *Log) *Offset { return &l.byTime }}
}

// logSince is logByTime for a warning.
func logSince(t time.Time) logQuery {
	return logQuery{timestamp: max(0, t.UnixMilli()), field: func(l *Log) *Offset { return &l.since }, optional: true}
}

// logSet holds one Log for each partition, however many groups read it.
type logSet map[TopicPartition]*Log

func (s logSet) add(tp TopicPartition) *Log {
	log := s[tp]
	if log == nil {
		log = &Log{}
		s[tp] = log
	}
	return log
}

// addUnowned lists the partitions that a topic has gained and its members have not
// noticed. A topic that cannot be looked up fails on the partitions that are listed.
func (r *router) addUnowned(ctx context.Context, groups []Group) {
	assigned := each.Map(groups, func(g Group) []string {
		return topicNames(slices.Concat(each.Map(g.Members, func(m Member) []TopicPartition { return m.Assignment })...))
	})
	topics, _ := r.awaitTopics(ctx, slices.Compact(slices.Sorted(slices.Values(slices.Concat(assigned...)))), false)
	for i := range groups {
		g := &groups[i]
		var unowned []Partition
		for _, name := range assigned[i] {
			for partition := range int32(len(topics[name].leaders)) {
				if tp := (TopicPartition{name, partition}); g.Err == nil && g.partition(tp) == nil {
					unowned = append(unowned, Partition{TopicPartition: tp, LeaderEpoch: -1})
				}
			}
		}
		g.Partitions = append(g.Partitions, unowned...)
		slices.SortFunc(g.Partitions, comparePartitions)
	}
}

func (r *router) attachLogs(ctx context.Context, groups []Group, queries ...logQuery) {
	logs := logSet{}
	for _, g := range groups {
		for i := range g.Partitions {
			g.Partitions[i].Log = logs.add(g.Partitions[i].TopicPartition)
		}
	}
	r.readLogs(ctx, logs, queries...)
}

// readLogs puts the queries to each partition's leader, in the order given.
func (r *router) readLogs(ctx context.Context, logs logSet, queries ...logQuery) {
	send := func(ctx context.Context, node int32, partitions []TopicPartition) map[TopicPartition]error {
		reqs := each.Map(queries, func(q logQuery) kmsg.Request { return q.request(partitions) })
		errs := map[TopicPartition]error{}
		for i, a := range r.pipeline(ctx, node, reqs...) {
			offsets := parseLogOffsets(a.resp)
			for _, tp := range partitions {
				offset, answered := offsets[tp]
				// Only a search by time may find nothing.
				if !answered || offset == (Offset{}) && queries[i].timestamp < 0 {
					offset.Err = cmp.Or(a.err, error(errUnanswered))
				}
				if *queries[i].field(logs[tp]) = offset; offset.Err != nil && !queries[i].optional {
					errs[tp] = offset.Err
				}
			}
		}
		return errs
	}
	for tp, err := range r.atLeaders(ctx, slices.Collect(maps.Keys(logs)), partitionsPerRequest, send) {
		for _, q := range queries {
			*q.field(logs[tp]) = Offset{Err: err}
		}
	}
}

func (q logQuery) request(partitions []TopicPartition) kmsg.Request {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID, req.IsolationLevel = -1, q.isolation
	for topic, run := range byTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(tp TopicPartition) kmsg.ListOffsetsRequestTopicPartition {
				p := kmsg.NewListOffsetsRequestTopicPartition()
				p.Partition, p.Timestamp = tp.Partition, q.timestamp
				return p
			})})
	}
	const lastByName = 11
	return capped{req, min(lastByName, req.MaxVersion())}
}

func parseLogOffsets(raw kmsg.Response) map[TopicPartition]Offset {
	resp, ok := raw.(*kmsg.ListOffsetsResponse)
	if !ok {
		return nil
	}
	offsets := map[TopicPartition]Offset{}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			offset := offsetAt(p.Offset)
			if err := leaderError(toDescribe, p.ErrorCode); err != nil {
				offset = Offset{Err: err}
			}
			offsets[TopicPartition{t.Topic, p.Partition}] = offset
		}
	}
	return offsets
}
