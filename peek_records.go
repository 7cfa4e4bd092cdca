package kgroups

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/logs/suspect"
	"github.com/kgroups/kgroups/internal/wire"
)

const (
	// peekBytes bounds the records that one Peek holds, and again what they decode to.
	// Each record and header counts with an overhead, so that empty ones add up too.
	peekBytes, peekOverhead = 16 << 20, 256
	mostOffsetsBefore       = 100_000
	suspectsTimeout         = 10 * time.Second
)

var errPeekFull = fmt.Errorf("%w: the records pass the limit of %d MiB in all; ask for fewer records or partitions",
	ErrRefused, peekBytes>>20)

// peeker copies records out of the logs, within the limits.
type peeker struct {
	PeekOptions
	router            *wire.Router
	room, decodedRoom int
	framings          map[string]topicFraming
}

func readPeeks(ctx context.Context, r *wire.Router, peeks []GroupPeek, opts PeekOptions) {
	opts.Records = cmp.Or(opts.Records, defaultPeekRecords)
	k := &peeker{PeekOptions: opts, router: r, room: peekBytes, decodedRoom: peekBytes,
		framings: map[string]topicFraming{}}
	var readable, behind []*PartitionPeek
	for _, g := range peeks {
		for i := range g.Partitions {
			p := &g.Partitions[i]
			if p.Err == nil {
				readable = append(readable, p)
			}
			if p.Err == nil && p.Standing != StandingCaughtUp && p.position().Offset < p.Log.End.At {
				behind = append(behind, p)
			}
		}
	}
	k.readNext(ctx, behind)
	k.readBefore(ctx, readable)
	for _, p := range readable {
		k.decode(ctx, p.Topic, p.Records, p.Before)
	}
	k.findSuspects(ctx, slices.DeleteFunc(behind, func(p *PartitionPeek) bool { return len(p.Records) == 0 }))
}

// position is where a consumer with auto.offset.reset=earliest goes on.
func (p *PartitionPeek) position() logs.Position {
	return logs.Position{TopicPartition: p.TopicPartition, Offset: max(p.Commit.At, p.Log.Start.At)}
}

// read serves one want for each partition, and keeps its error there.
func (k *peeker) read(ctx context.Context, partitions []*PartitionPeek, want func(*PartitionPeek) logs.Want) {
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	for i, result := range logs.ReadData(ctx, k.router, each.Map(partitions, want)) {
		partitions[i].Err = cmp.Or(partitions[i].Err, result.Err)
	}
}

func (k *peeker) readNext(ctx context.Context, partitions []*PartitionPeek) {
	k.read(ctx, partitions, func(p *PartitionPeek) logs.Want {
		return logs.Want{TopicPartition: p.TopicPartition, From: p.position().Offset, Each: func(r *logs.Record) bool {
			return r.Offset < p.Log.End.At && k.keepNext(p, r) && r.Offset+1 < p.Log.End.At
		}}
	})
}

func (k *peeker) keepNext(p *PartitionPeek, r *logs.Record) (more bool) {
	if len(p.Records) >= k.Records && r.Aborted {
		p.MoreAborted++
		return true
	}
	if !k.keep(&p.Records, r) {
		p.Err = errPeekFull
		return false
	}
	// However many are aborted, the next record of a read_committed consumer is shown too.
	return len(p.Records) < k.Records || each.All(p.Records, func(r Record) bool { return r.Aborted })
}

// readBefore goes back in growing steps, since markers and compaction leave offsets without records.
func (k *peeker) readBefore(ctx context.Context, partitions []*PartitionPeek) {
	for near, far := int64(0), int64(k.Before); near < far; near, far = far, min(4*far, mostOffsetsBefore) {
		lacking := slices.DeleteFunc(slices.Clone(partitions), func(p *PartitionPeek) bool {
			inLog := p.Standing == StandingBehind || p.Standing == StandingCaughtUp
			return !inLog || p.Err != nil || len(p.Before) == k.Before || p.Commit.At-near <= p.Log.Start.At
		})
		found := map[*PartitionPeek][]Record{}
		k.read(ctx, lacking, func(p *PartitionPeek) logs.Want {
			return logs.Want{TopicPartition: p.TopicPartition, From: max(p.Commit.At-far, p.Log.Start.At),
				Until: group.OffsetAt(p.Commit.At - near), Each: func(r *logs.Record) bool {
					last := found[p]
					if len(last)+len(p.Before) == k.Before {
						k.room += costOf(last[0].Size, len(last[0].Headers))
						last = slices.Delete(last, 0, 1)
					}
					if !k.keep(&last, r) {
						p.Err = errPeekFull
					}
					found[p] = last
					return p.Err == nil
				}}
		})
		for p, records := range found {
			p.Before = append(records, p.Before...)
		}
	}
}

// findSuspects also reads the suspects that lie beyond the records that were asked for.
func (k *peeker) findSuspects(ctx context.Context, partitions []*PartitionPeek) {
	searching, cancel := wire.OptionalStep(ctx, suspectsTimeout)
	defer cancel()
	searches := suspect.Find(searching, k.router, each.Map(partitions, (*PartitionPeek).position), k.Decoder)
	var wants []logs.Want
	for _, p := range partitions {
		p.Search = searches[p.position()]
		for i, s := range p.Search.Suspects {
			shown := slices.ContainsFunc(p.Records, func(r Record) bool { return r.Offset == s.Offset })
			if shown || s.Offset >= p.Log.End.At || i > 0 && s.Offset == p.Search.Suspects[i-1].Offset {
				continue
			}
			wants = append(wants, logs.Want{TopicPartition: p.TopicPartition, From: s.Offset,
				Until: group.OffsetAt(s.Offset + 1),
				Each:  func(r *logs.Record) bool { return k.keep(&p.Suspected, r) }})
		}
	}
	logs.ReadData(searching, k.router, wants)
	for _, p := range partitions {
		slices.SortFunc(p.Suspected, func(a, b Record) int { return cmp.Compare(a.Offset, b.Offset) })
		k.decode(ctx, p.Topic, p.Suspected)
	}
}

func costOf(size, headers int) int { return size + peekOverhead*(1+headers) }

// keep adds a copy of a record to a list, if there is room.
func (k *peeker) keep(list *[]Record, r *logs.Record) (fits bool) {
	cost := costOf(r.Size, len(r.Headers))
	if cost > k.room {
		return false
	}
	k.room -= cost
	*list = append(*list, copyRecord(r))
	return true
}

func copyRecord(r *logs.Record) Record {
	kept := Record{Offset: r.Offset, Size: r.Size, Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value),
		Compression: r.Codec.String(), Aborted: r.Aborted, Unsettled: r.Unsettled}
	if r.Timestamp >= 0 {
		kept.Time = r.Time()
	}
	kept.Headers = slices.Grow(kept.Headers, len(r.Headers))
	for _, h := range r.Headers {
		kept.Headers = append(kept.Headers, RecordHeader{bytes.Clone(h.Key), bytes.Clone(h.Value)})
	}
	return kept
}
