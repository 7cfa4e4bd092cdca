package grouplog

import "github.com/kgroups/kgroups/internal/logs"

// point is a record's place in the log, and its time in milliseconds.
type point struct{ offset, time int64 }

// entry is an event of a group, or a marker, whose group is empty.
type entry struct {
	point
	group string
	event Event
	err   error
}

// stretch is a range of offsets, reduced to what bears on some groups.
type stretch struct {
	groups map[string]*asked
	// begin is where the range begins, and next is the offset after its last record.
	begin, next int64
	entries     []entry
	// inTransaction tells for a producer whether its next marker matters. The first always may, for the stretch before.
	inTransaction map[int64]bool

	records int
	first   point
	newest  int64
	// afterGap is the first record after the last gap. Its offset is 0 if there is none.
	afterGap              point
	firstEpoch, lastEpoch int32
	// newLeader is the time of the first record after the last change of epoch.
	newLeader int64
}

func newStretch(groups map[string]*asked, begin int64) *stretch {
	return &stretch{groups: groups, begin: begin, next: begin, inTransaction: map[int64]bool{}}
}

// add takes the next record. One of another group costs no allocation.
func (s *stretch) add(r *logs.Record) bool {
	at := point{r.Offset, r.Timestamp}
	if s.records++; s.records == 1 {
		s.first, s.firstEpoch = at, r.LeaderEpoch
	} else if r.LeaderEpoch != s.lastEpoch {
		s.newLeader = at.time
	}
	if r.Offset != s.next {
		s.afterGap = at
	}
	s.next, s.lastEpoch, s.newest = r.Offset+1, r.LeaderEpoch, max(s.newest, at.time)

	if r.Control {
		open, seen := s.inTransaction[r.ProducerID]
		if marker, ok := markerOf(r); ok && (open || !seen) {
			s.inTransaction[r.ProducerID] = false
			s.entries = append(s.entries, entry{point: at, event: marker})
		}
		return true
	}
	name, ok := GroupOf(r)
	group := s.groups[string(name)]
	if !ok || group == nil {
		return true
	}
	event, err := Decode(r)
	if err != nil {
		err = unreadableAt(r.Offset, err)
	}
	if event != nil || err != nil {
		s.entries = append(s.entries, entry{at, group.Group, event, err})
	}
	if r.Transactional {
		s.inTransaction[r.ProducerID] = true
	}
	return true
}
