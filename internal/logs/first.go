package logs

import (
	"context"
	"time"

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
			if result.Err != nil {
				firsts[i].Offset = group.Offset{Err: result.Err}
			}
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

// mostDatedAhead bounds the search for a record whose time can be true.
const mostDatedAhead = 10_000

// takeFirst takes the first record. If its producer has dated it ahead, it has waited at least as long as
// any record after it, so the time is that of the first one that is not in the future.
func takeFirst(into *group.Unread) func(*Record) (more bool) {
	datedAhead := 0
	return func(r *Record) bool {
		switch {
		case r.Control:
			return true
		case !into.Offset.Valid:
			*into = group.Unread{Offset: group.OffsetAt(r.Offset), Time: r.Time(), Transactional: r.Transactional}
		case r.Timestamp >= 0 && r.Time().Before(into.Time):
			into.Time = r.Time()
		}
		datedAhead++
		return into.Time.After(time.Now()) && datedAhead < mostDatedAhead
	}
}
