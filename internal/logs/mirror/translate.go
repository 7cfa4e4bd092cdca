// Package mirror finds, in a copy of a partition, the place that matches a commit in the original.
//
// A mirror copies records in order, with their time, key and value. It may lag, begin late, repeat a
// stretch after a restart, copy aborted records, and expire and compact on its own. So a search by time
// only proposes a place. The place is taken once a record there proves that nothing unread comes before it,
// and the records before it have been held against the source's.
package mirror

import (
	"errors"
	"slices"

	"github.com/kgroups/kgroups/internal/logs"
)

// Basis says what a Place rests on. The root package has twins of these, and describes them.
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
	ErrAppendTime = errors.New("the mirror stamps records with its own time (message.timestamp.type=LogAppendTime), so they cannot be matched")
	ErrBeyondEnd  = errors.New("the source's commit lies beyond the end of its log")
	ErrBeginsLate = errors.New("the mirror does not reach back to the first unread record, so the group would miss records")
	ErrLeftOut    = errors.New("the mirror leaves out records of this partition: it filters them, has lost them, or deals them out to other partitions")
	ErrNoMatch    = errors.New("no record near the source's commit is on the mirror with the same time, key and value: " +
		"it is no copy of this partition, changes records, or holds another stretch of it")
)

// Place is where a group goes on in the mirror.
type Place struct {
	Offset int64
	Basis  Basis
	// Timestamp is that of the first unread record, or else of the last read one. It is -1 if there is none.
	Timestamp int64
	// Unmatched counts the records that were seen before Offset, and are no copies of the source's.
	Unmatched int64
}

// reach bounds one search: in the source after and before the commit, and in the mirror.
type reach struct {
	unread, read, mirror limit
	// fromOldest starts at the oldest time of the unread records, and not at that of the first.
	fromOldest bool
	// behind bounds the audit, before the commit and before the place.
	behind limit
	// trust is how many copies of read records must lie before a place, for them not to be taken for twins.
	trust int
}

// reaches holds a cheap search that settles most partitions, and a wide one for the others.
var reaches = []reach{
	{unread: limit{256, 256 << 10}, read: limit{32, 256 << 10}, mirror: limit{1024, 1 << 20},
		behind: limit{20_000, 1 << 20}, trust: 32},
	{unread: limit{20_000, 8 << 20}, read: limit{20_000, 8 << 20}, mirror: limit{200_000, 32 << 20}, fromOldest: true,
		behind: limit{20_000, 8 << 20}, trust: 32},
}

// Translate returns a place in the mirror before which lies no copy of a record that is unread at the commit.
// The mirror's bounds must have been read before the source's, so that it holds nothing newer.
func Translate(source, mirror Log, commit int64) (Place, error) {
	return translate(source, mirror, commit, reaches)
}

func translate(source, mirror Log, commit int64, reaches []reach) (best Place, err error) {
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
	for _, reach := range reaches {
		s := search{source: source, mirror: mirror, commit: commit, reach: reach}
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
	return audit(source, mirror, commit, best, reaches)
}

// search is one try at a translation.
type search struct {
	source, mirror Log
	commit         int64
	reach          reach
	// unread holds the source's records from the commit on, and read those before it, both from the commit outwards.
	unread, read     []record
	isUnread, isRead map[identity]int
	// timestamp is that of the record by which the search goes.
	timestamp int64
}

func (s *search) run(mirrorIsEmpty bool) (Place, error) {
	var unreadErr, readErr error
	s.unread, unreadErr = s.source.from(s.commit, s.reach.unread)
	if unreadErr == nil {
		s.read, readErr = s.source.before(s.commit, s.reach.read)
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
		return Place{}, ErrBeginsLate // or it lags, but nothing tells which
	case mirrorIsEmpty && s.mirror.Start > 0:
		return s.place(s.mirror.Start, NoRecords)
	case mirrorIsEmpty:
		return s.place(s.mirror.Start, MirrorBehind)
	case s.timestamp < 0:
		return s.place(s.mirror.Start, NoTimestamp)
	}
	since := s.timestamp
	if s.reach.fromOldest {
		since = s.oldest()
	}
	t, err := s.follow(since)
	if err != nil {
		return Place{}, err
	}
	place, err := s.judge(t)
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

// oldest returns the time before which no copy of a known unread record can be dated.
func (s *search) oldest() int64 {
	oldest := s.timestamp
	for _, r := range s.unread {
		oldest = min(oldest, r.time)
	}
	return oldest
}

// trail is what the mirror holds from a time on, up to the first unread record.
type trail struct {
	since int64
	// start is where the search by time led, and offset is that, moved past the records that are known to be read.
	start, offset int64
	// passedRead is set if it moved past one, and passedLast if the last read record was among them.
	passedRead, passedLast bool
	// unread is the first copy of an unread record, if one came within reach.
	unread *record
	// atEnd is set if no record lies at or after offset.
	atEnd bool
}

func (s *search) follow(since int64) (t trail, err error) {
	t = trail{since: since, offset: s.mirror.End, atEnd: true}
	if t.start, err = s.mirror.firstAt(since); err != nil {
		return t, err
	}
	// A record of that time or later that is not known to be read may have been written to the mirror directly.
	var stranger, appendTime bool
	left := s.reach.mirror
	err = s.mirror.Scan(logs.Committed, t.start, s.mirror.End, func(raw *logs.Record) bool {
		r := recordOf(raw)
		appendTime = r.appendTime
		more := left.spend(r)
		if s.isUnread[r.identity] > 0 {
			t.unread = &r
		} else if s.isRead[r.identity] > 0 && !stranger && more {
			t.passedRead, t.passedLast = true, t.passedLast || r.identity == s.read[0].identity
			t.offset, t.atEnd = s.mirror.End, true
			return true
		}
		if stranger = stranger || r.time >= since; t.atEnd {
			t.offset, t.atEnd = r.offset, false
		}
		return more && t.unread == nil && !appendTime
	})
	if appendTime {
		return t, ErrAppendTime
	}
	return t, err
}

// judge looks for proof that nothing unread lies before the trail's offset. Since the mirror keeps
// the order, a read record just before it is proof, and so is the first unread record at or after it.
func (s *search) judge(t trail) (Place, error) {
	foundFirst := t.unread != nil && t.unread.identity == s.unread[0].identity
	// Every known unread record is then at or after the start, and the trail stopped at the first of them.
	missedNone := t.unread != nil && t.since <= s.oldest()
	// A later twin of the first unread record could stand in for it, after compaction has removed the real one.
	if foundFirst && (missedNone || t.passedRead || s.isUnread[t.unread.identity] == 1) {
		if t.unread.offset == t.offset && s.isRead[t.unread.identity] == 0 {
			return s.place(t.offset, SameRecord)
		}
		return s.place(t.offset, Earlier)
	}
	var previous []record
	if !t.passedRead {
		var err error
		if previous, err = s.mirror.before(t.start, limit{1, 1}); err != nil {
			return Place{}, err
		}
	}
	if len(previous) > 0 {
		var err error
		if t.passedRead, err = s.wasRead(previous[0]); err != nil {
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

// wasRead reports whether a record of the mirror comes before the first unread one in the source. It may be an aborted one.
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
	err = s.source.walk(logs.Raw, from, until, s.reach.mirror, func(r record) bool {
		found = same(r)
		return !found
	})
	return found, err
}
