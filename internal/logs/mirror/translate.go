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
