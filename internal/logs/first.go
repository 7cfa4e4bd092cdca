package logs

import (
	"context"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
)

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
	found := map[Position]*First{}
	var wants []Want
	var firsts []*First
	for _, p := range positions {
		if found[p] == nil {
			found[p] = &First{}
			firsts = append(firsts, found[p])
			wants = append(wants, Want{TopicPartition: p.TopicPartition, From: p.Offset, NoPayload: true, Each: found[p].take})
		}
	}
	for _, mode := range []Mode{Committed, Raw} {
		blocked := 0
		for i, result := range Read(ctx, r, mode, wants) {
			firsts[i].Offset.Err = result.Err
			if result.Blocked {
				wants[i].From = result.Next
				wants[blocked], firsts[blocked] = wants[i], firsts[i]
				blocked++
			}
		}
		wants = wants[:blocked]
	}
	return found
}

func (f *First) take(r *Record) (more bool) {
	if !r.Control {
		*f = First{Offset: OffsetAt(r.Offset), Time: r.Time(), Transactional: r.Transactional}
	}
	return r.Control
}
