package mirror

import (
	"slices"

	"github.com/kgroups/kgroups/internal/logs"
)

// checkNoneLeftOut fails if the mirror skips a record of the source near a place. That happens when the copier
// spreads records over other partitions, and a match is then a coincidence. A record removed by compaction does not
// count, and is recognised by the unused offset that it leaves.
func (s *search) checkNoneLeftOut(place int64) error {
	const unranked = -1
	stretch := slices.Clone(s.read)
	slices.Reverse(stretch)
	// The copy of a record without a time gets one, and cannot be recognised.
	stretch = slices.DeleteFunc(append(stretch, s.unread...), func(r record) bool { return r.time < 0 })
	rank := make(map[identity]int, len(stretch))
	for i, r := range stretch {
		rank[r.identity] = i
		if s.isRead[r.identity]+s.isUnread[r.identity] > 1 {
			rank[r.identity] = unranked
		}
	}
	last, next, leftOut := unranked, int64(-1), false
	from, until := max(s.mirror.Start, place-int64(len(s.read))), min(s.mirror.End, place+int64(len(s.unread)))
	err := s.mirror.walk(logs.Committed, from, until, s.scope.mirror, func(r record) bool {
		if r.offset != next {
			last = unranked
		}
		next = r.offset + 1
		if i, known := rank[r.identity]; known {
			leftOut, last = last != unranked && i > last+1, i
		}
		return !leftOut
	})
	if leftOut {
		return ErrLeftOut
	}
	return err
}
