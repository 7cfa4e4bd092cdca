package logs

import (
	"context"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// Position is an offset in a partition.
type Position struct {
	group.TopicPartition
	Offset int64
}

// FirstRecords finds the first record from each position on, even behind an open transaction.
func FirstRecords(ctx context.Context, r *wire.Router, positions []Position) map[Position]*group.Unread {
	found := map[Position]*group.Unread{}
	var wants []Want
	var firsts []*group.Unread
	for _, p := range positions {
		if found[p] == nil {
			found[p] = &group.Unread{}
			firsts = append(firsts, found[p])
			wants = append(wants,
				Want{TopicPartition: p.TopicPartition, From: p.Offset, NoPayload: true, Each: takeFirst(found[p])})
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

func takeFirst(into *group.Unread) func(*Record) (more bool) {
	return func(r *Record) bool {
		if !r.Control {
			*into = group.Unread{Offset: group.OffsetAt(r.Offset), Time: r.Time(), Transactional: r.Transactional}
		}
		return r.Control
	}
}
