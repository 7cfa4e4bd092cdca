package mirror

import (
	"slices"

	"github.com/kgroups/kgroups/internal/logs"
)

// oldest returns the lowest timestamp among the known unread records, or s.timestamp if that is lower.
func (s *search) oldest() int64 {
	oldest := s.timestamp
	for _, r := range s.unread {
		oldest = min(oldest, r.time)
	}
	return oldest
}

// mirrorScan is the result of reading the mirror from a time on, up to the first copy of an unread record.
type mirrorScan struct {
	since int64
	// start is the offset that the search by time found. offset is start, moved past the records known to be read.
	start, offset int64
	// passedRead is set if offset moved past a read record, and passedLast if the last read record was among them.
	passedRead, passedLast bool
	// unread is the first copy of an unread record, if the scan found one within its limit.
	unread *record
	// atEnd is set if no record lies at or after offset.
	atEnd bool
}

func (s *search) scanMirror(since int64) (t mirrorScan, err error) {
	t = mirrorScan{since: since, offset: s.mirror.End, atEnd: true}
	t.start, err = s.mirror.firstAt(since)
	if err != nil {
		return t, err
	}
	// A record of that time or later that is not known to be read may have been written to the mirror directly.
	var sawUnknown, appendTime bool
	left := s.scope.mirror
	err = s.mirror.Scan(logs.Committed, t.start, s.mirror.End, func(raw *logs.Record) bool {
		r := recordOf(raw)
		appendTime = r.appendTime
		more := left.spend(r)
		if s.isUnread[r.identity] > 0 {
			t.unread = &r
		} else if s.isRead[r.identity] > 0 && !sawUnknown && more {
			t.passedRead, t.passedLast = true, t.passedLast || r.identity == s.read[0].identity
			t.offset, t.atEnd = s.mirror.End, true
			return true
		}
		sawUnknown = sawUnknown || r.time >= since
		if t.atEnd {
			t.offset, t.atEnd = r.offset, false
		}
		return more && t.unread == nil && !appendTime
	})
	if appendTime {
		return t, ErrAppendTime
	}
	return t, err
}

// choosePlace looks for proof that nothing unread lies before the scan's offset. The mirror keeps the source's
// order, so a read record just before that offset is proof. So is the first unread record at or after it.
func (s *search) choosePlace(t mirrorScan) (Place, error) {
	foundFirst := t.unread != nil && t.unread.identity == s.unread[0].identity
	// If the scan began at or before the oldest known unread record, it stopped at the first copy of any of them.
	missedNone := t.unread != nil && t.since <= s.oldest()
	// If compaction has removed the first unread record, a later identical one could be mistaken for it.
	if foundFirst && (missedNone || t.passedRead || s.isUnread[t.unread.identity] == 1) {
		if t.unread.offset == t.offset && s.isRead[t.unread.identity] == 0 {
			return s.place(t.offset, SameRecord)
		}
		return s.place(t.offset, Earlier)
	}
	var previous []record
	if !t.passedRead {
		var err error
		previous, err = s.mirror.before(t.start, limit{1, 1})
		if err != nil {
			return Place{}, err
		}
	}
	if len(previous) > 0 {
		var err error
		t.passedRead, err = s.wasRead(previous[0])
		if err != nil {
			return Place{}, &SourceError{err}
		}
		t.passedLast = t.passedRead && len(s.read) > 0 && previous[0].identity == s.read[0].identity
	}
	switch {
	case t.passedLast && t.unread != nil && !foundFirst:
		return s.place(t.offset, RecordMissing)
	case t.passedLast:
		return s.place(t.offset, AfterLastRead)
	case t.passedRead && t.atEnd:
		return s.place(t.offset, MirrorBehind)
	case t.passedRead:
		return s.place(t.offset, Earlier)
	case !missedNone:
		return Place{}, ErrNoMatch
	case len(previous) > 0 || t.offset < t.unread.offset:
		return s.place(t.offset, RecordMissing)
	case s.mirror.Start == 0 && t.offset > 0:
		return s.place(t.offset, RecordMissing) // compaction leaves the log's start where it is
	}
	return Place{}, ErrBeginsLate
}

// wasRead reports whether the original of a mirror's record comes before the source's first unread record. The
// original may be an aborted record.
func (s *search) wasRead(copied record) (found bool, err error) {
	same := func(r record) bool { return r.identity == copied.identity }
	if slices.ContainsFunc(s.unread, same) || slices.ContainsFunc(s.read, same) {
		return s.isUnread[copied.identity] == 0, nil
	}
	from, err := s.source.firstAt(copied.time)
	if err != nil {
		return false, err
	}
	until := s.source.End
	if len(s.unread) > 0 {
		until = s.unread[0].offset
	}
	err = s.source.walk(logs.Raw, from, until, s.scope.mirror, func(r record) bool {
		found = same(r)
		return !found
	})
	return found, err
}
