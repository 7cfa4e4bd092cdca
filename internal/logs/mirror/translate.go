// Package mirror finds, in a copy of a partition, the place that matches a commit in the original.
//
// A mirror copies records in order, with their time, key and value. It may lag, begin late, repeat some records
// after a restart, copy aborted records, and expire and compact on its own. A search by time therefore gives only a
// candidate. The candidate is accepted once a record there proves that nothing unread comes before it, and the
// records before it have been compared with the source's.
//
// A record is "read" if it lies before the commit in the source, and "unread" otherwise. Two records are
// "identical" if they have the same time, key and value. Their copies cannot be told apart.
package mirror

import (
	"errors"
	"slices"

	"github.com/kgroups/kgroups/internal/logs"
)

// Basis says how a Place was found. The root package describes each value.
type Basis string

// The bases of a Place.
const (
	SameRecord    Basis = "same-record"
	AfterLastRead Basis = "after-last-read"
	RecordMissing Basis = "record-missing"
	MirrorBehind  Basis = "mirror-behind"
	Earlier       Basis = "earlier"
	CommitExpired Basis = "commit-expired"
	NoTimestamp   Basis = "no-timestamp"
	NoRecords     Basis = "no-records"
	Unproven      Basis = "unproven"
)

// The reasons why no place is safe.
var (
	ErrAppendTime = errors.New("the mirror stamps records with its own time " +
		"(message.timestamp.type=LogAppendTime), so they cannot be matched")
	ErrBeyondEnd  = errors.New("the source's commit lies beyond the end of its log")
	ErrBeginsLate = errors.New("the mirror does not reach back to the first unread record, " +
		"so the group would miss records")
	ErrLeftOut = errors.New("the mirror leaves out records of this partition: " +
		"it filters them, has lost them, or deals them out to other partitions")
	ErrNoMatch = errors.New("no record near the source's commit is on the mirror with the same time, key and value: " +
		"it is no copy of this partition, changes records, or holds another stretch of it")
)

// Place is the offset in the mirror from which a group should continue.
type Place struct {
	Offset int64
	Basis  Basis
	// Timestamp is that of the first unread record, or else of the last read one. It is -1 if there is none.
	Timestamp int64
	// Unmatched counts the records seen before Offset that are not copies of the source's records.
	Unmatched int64
}

// scope limits how much one search reads.
type scope struct {
	// unread and read limit the source's records after and before the commit. mirror limits the mirror's records.
	unread, read, mirror limit
	// fromOldest makes the search start at the oldest timestamp of the unread records, and not at that of the
	// first.
	fromOldest bool
	// audit limits how much the audit reads before the commit in the source, and before the place in the mirror.
	audit limit
	// minReadCopies is how many copies of read records must precede a place. Fewer could be copies of unread
	// records that happen to be identical to read ones.
	minReadCopies int
}

// scopes holds a cheap search that is enough for most partitions, and a wide one for the others.
var scopes = []scope{
	{
		unread: limit{256, 256 << 10}, read: limit{32, 256 << 10}, mirror: limit{1024, 1 << 20},
		audit: limit{20_000, 1 << 20}, minReadCopies: 32,
	},
	{
		unread: limit{20_000, 8 << 20}, read: limit{20_000, 8 << 20}, mirror: limit{200_000, 32 << 20},
		audit: limit{20_000, 8 << 20}, minReadCopies: 32, fromOldest: true,
	},
}

// Translate returns a place in the mirror such that no copy of an unread record comes before it.
// The mirror's bounds must have been read before the source's, so that it holds nothing newer.
func Translate(source, mirror Log, commit int64) (Place, error) {
	return translate(source, mirror, commit, scopes)
}

func translate(source, mirror Log, commit int64, scopes []scope) (best Place, err error) {
	if commit > source.End {
		return best, ErrBeyondEnd
	}
	newest, err := mirror.before(mirror.End, limit{1, 1})
	if err != nil {
		return best, err
	}
	if len(newest) > 0 && newest[0].appendTime {
		return best, ErrAppendTime
	}
	var refusal error
	for _, scope := range scopes {
		s := search{source: source, mirror: mirror, commit: commit, scope: scope}
		place, err := s.run(len(newest) == 0)
		if errors.Is(err, ErrNoMatch) || errors.Is(err, ErrBeginsLate) {
			refusal = err
			continue
		}
		if err != nil {
			return Place{}, err
		}
		if commit < source.Start {
			// The mirror may still have unread records that the source has deleted.
			return Place{Offset: mirror.Start, Basis: CommitExpired, Timestamp: place.Timestamp}, nil
		}
		if best.Basis == "" || place.Offset >= best.Offset {
			best = place
		}
		if place.Basis != Earlier && place.Basis != MirrorBehind && place.Basis != RecordMissing {
			break
		}
	}
	if best.Basis == "" {
		return best, refusal
	}
	return audit(source, mirror, commit, best, scopes)
}

// search is one try at a translation.
type search struct {
	source, mirror Log
	commit         int64
	scope          scope
	// unread holds the source's records from the commit on, and read those before it. Both start with the record
	// nearest to the commit.
	unread, read     []record
	isUnread, isRead map[identity]int
	// timestamp is that of the first unread record, or else of the last read one.
	timestamp int64
}

func (s *search) run(mirrorIsEmpty bool) (Place, error) {
	var unreadErr, readErr error
	s.unread, unreadErr = s.source.from(s.commit, s.scope.unread)
	if unreadErr == nil {
		s.read, readErr = s.source.before(s.commit, s.scope.read)
	}
	if err := errors.Join(unreadErr, readErr); err != nil {
		return Place{}, &SourceError{err}
	}
	s.isUnread, s.isRead = count(s.unread), count(s.read)
	switch {
	case len(s.unread) > 0:
		s.timestamp = s.unread[0].time
	case len(s.read) > 0:
		s.timestamp = s.read[0].time
	default:
		return Place{Offset: s.mirror.Start, Basis: NoRecords, Timestamp: -1}, nil
	}
	switch {
	case mirrorIsEmpty && s.mirror.Start > 0 && len(s.unread) > 0:
		return Place{}, ErrBeginsLate // the mirror may only be lagging, but there is no way to tell
	case mirrorIsEmpty && s.mirror.Start > 0:
		return s.place(s.mirror.Start, NoRecords)
	case mirrorIsEmpty:
		return s.place(s.mirror.Start, MirrorBehind)
	case s.timestamp < 0:
		return s.place(s.mirror.Start, NoTimestamp)
	}
	since := s.timestamp
	if s.scope.fromOldest {
		since = s.oldest()
	}
	t, err := s.scanMirror(since)
	if err != nil {
		return Place{}, err
	}
	place, err := s.choosePlace(t)
	if err != nil {
		return place, err
	}
	return place, s.checkNoneLeftOut(place.Offset)
}

// SourceError is a failure to read the source, as opposed to the mirror.
type SourceError struct{ error }

func (e *SourceError) Unwrap() error { return e.error }

func (s *search) place(offset int64, basis Basis) (Place, error) {
	return Place{Offset: offset, Basis: basis, Timestamp: s.timestamp}, nil
}

func count(records []record) map[identity]int {
	counts := make(map[identity]int, len(records))
	for _, r := range records {
		counts[r.identity]++
	}
	return counts
}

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
