package grouplog

import (
	"errors"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

// Tally counts the records of a group that a replay did not use.
type Tally struct {
	// Unknown records are of a type, and Unreadable ones of a version or shape, that cannot be decoded.
	Unknown, Unreadable int
	// Aborted and Open count commits in transactions.
	Aborted, Open int
}

// ledger turns the records of one log partition, taken in order, into the moments of one group. Times are in milliseconds.
type ledger struct {
	group string
	emit  func(Moment)
	roll  roll
	tally Tally
	// next is the offset after the last record, whose time is newest.
	next, newest int64
	// completeFrom is the time of the first record since the last gap, and era counts the gaps.
	completeFrom int64
	gapSeen      bool
	era          int
	// remnantsEnd is the offset at which the compacted stretch ends.
	remnantsEnd int64
	// lastOwn is the time of the group's last record.
	lastOwn int64

	partitions map[group.TopicPartition]*decision
	// open holds the commits that wait for each producer's marker.
	open map[int64][]waitingCommit

	// moment is the one being gathered, if gathering. Its last record is at momentEnd-1.
	moment    Moment
	gathering bool
	momentEnd int64
	serial    int64
}

// decision is the last record of a partition that took effect: its log offset, and its moment's serial number.
type decision struct{ offset, serial int64 }

type waitingCommit struct {
	point
	Position
}

func newLedger(name string, from int64, emit func(Moment)) *ledger {
	return &ledger{group: name, emit: emit, roll: newRoll(from == 0), next: from,
		partitions: map[group.TopicPartition]*decision{}, open: map[int64][]waitingCommit{}}
}

// add takes the next record. One of another group costs no allocation.
func (l *ledger) add(r *logs.Record) {
	if r.Offset != l.next {
		l.passGap()
	}
	if l.completeFrom == 0 {
		l.completeFrom = r.Timestamp
	}
	l.next, l.newest = r.Offset+1, r.Timestamp
	at := point{r.Offset, r.Timestamp}
	if r.Control {
		if marker, ok := markerOf(r); ok && len(l.open) > 0 {
			l.endTransaction(marker, at)
		}
		return
	}
	if name, ok := GroupOf(r); !ok {
		l.tally.Unknown++
	} else if string(name) == l.group {
		l.lastOwn = r.Timestamp
		l.addOwn(r, at)
	}
}

func (l *ledger) addOwn(r *logs.Record, at point) {
	event, err := decodeAll(r)
	switch e := event.(type) {
	case nil:
		if errors.Is(err, errUnknownType) {
			l.tally.Unknown++
		} else if err != nil {
			l.tally.Unreadable++
			l.loseTrack()
		}
	case OffsetCommitted:
		if c := (waitingCommit{at, Position{e.TopicPartition, e.Offset}}); e.Transactional {
			l.open[e.ProducerID] = append(l.open[e.ProducerID], c)
		} else {
			l.commit(c, at)
		}
	case OffsetDeleted:
		l.gather(at, len(l.moment.Commits) == 0)
		l.moment.Deleted = append(l.moment.Deleted, e.TopicPartition)
		l.partitions[e.TopicPartition] = &decision{offset: at.offset}
	default:
		l.gather(at, len(l.moment.Commits) == 0)
		l.roll.follow(event)
	}
}

func (l *ledger) endTransaction(marker TransactionEnded, at point) {
	waiting := l.open[marker.ProducerID]
	delete(l.open, marker.ProducerID)
	if !marker.Committed {
		l.tally.Aborted += len(waiting)
		return
	}
	for _, c := range waiting {
		l.commit(c, at)
	}
}

// commit lets a commit take effect at a record: its own, or its marker.
func (l *ledger) commit(c waitingCommit, at point) {
	last, repeats := l.partitions[c.TopicPartition]
	if !repeats {
		last = &decision{}
		l.partitions[c.TopicPartition] = last
	} else if c.offset < last.offset {
		return // overtaken while its transaction was open
	}
	l.gather(at, len(l.moment.Commits) > 0 && last.serial != l.serial)
	// Compaction leaves one record of a key. With two, it has not come this far, and every member has a record before here.
	l.roll.whole = l.roll.whole || repeats && l.roll.fromStart
	l.moment.Commits = append(l.moment.Commits, c.Position)
	if c.time < l.moment.Written.UnixMilli() {
		l.moment.Written = time.UnixMilli(c.time)
	}
	*last = decision{c.offset, l.serial}
}

// gather makes a record part of the current moment if it fits, and else of a new one. A request's records share their time.
func (l *ledger) gather(at point, fits bool) {
	if !l.gathering || !fits || at.time != l.moment.Time.UnixMilli() {
		l.settle()
		when := time.UnixMilli(at.time)
		l.moment = Moment{Time: when, Written: when, Era: l.era, Remnant: at.offset < l.remnantsEnd}
		l.gathering, l.serial = true, l.serial+1
	}
	l.momentEnd = at.offset + 1
}

// settle hands on the moment that was being gathered.
func (l *ledger) settle() {
	if l.gathering {
		m := l.moment
		m.Type = l.roll.groupType
		m.Turnover = l.roll.settle()
		m.Attendance = l.roll.attendance()
		l.moment, l.gathering = Moment{}, false
		l.emit(m)
	}
}

func (l *ledger) passGap() {
	// A conversion begins as a deletion does, and the rest of it may have been in the gap.
	if d := l.roll.draft; d != nil && d.deleted && l.momentEnd == l.next && len(l.moment.Deleted) == 0 {
		l.roll.settle()
		l.roll.passGap()
	}
	l.settle()
	l.roll.passGap()
	l.era, l.completeFrom, l.gapSeen = l.era+1, 0, true
}

func (l *ledger) loseTrack() {
	l.settle()
	l.roll.loseTrack()
	l.era++
}

// announce tells of a compacted stretch that lies ahead.
func (l *ledger) announce(from time.Time, end point) {
	l.settle()
	l.remnantsEnd = end.offset
	l.emit(Moment{Time: from, Type: l.roll.groupType, Era: l.era, Remnant: true, CompactedUntil: time.UnixMilli(end.time)})
}

func (l *ledger) counts() Tally {
	tally := l.tally
	for _, waiting := range l.open {
		tally.Open += len(waiting)
	}
	return tally
}
