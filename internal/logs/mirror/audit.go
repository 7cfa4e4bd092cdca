package mirror

import (
	"math"
	"slices"
)

// audit checks a place against what lies before it in the mirror, which should be copies of read records only.
// It moves the place before records that may be unread, and counts those that cannot be copies at all.
func audit(source, mirror Log, commit int64, place Place, reaches []reach) (Place, error) {
	if place.Offset == mirror.Start {
		return place, nil
	}
	var a *auditor
	for _, reach := range reaches {
		original, err := readWindow(source, commit, reach)
		if err != nil {
			return Place{}, &SourceError{err}
		}
		a = &auditor{original: original, mirror: mirror, place: place, trust: reach.trust}
		if err := a.run(reach.behind); err != nil {
			return Place{}, err
		}
		if !a.unclear {
			break
		}
	}
	if a.place.Unmatched > 0 {
		a.place.Basis = Unproven
	}
	return a.place, nil
}

// window is the source's records around the commit, in order.
type window struct {
	// offsets has one for each record. Those from firstUnread on are unread.
	offsets     []int64
	firstUnread int
	at          map[identity]span
	// end is the log's. fromStart and toEnd are set if no record lies beyond the window on that side.
	end              int64
	fromStart, toEnd bool
}

// span holds the indexes in a window of the first and the last record that have one identity.
type span struct{ first, last int }

func readWindow(source Log, commit int64, reach reach) (*window, error) {
	read, err := source.before(commit, reach.behind)
	if err != nil {
		return nil, err
	}
	unread, err := source.from(commit, reach.unread)
	if err != nil {
		return nil, err
	}
	w := &window{at: make(map[identity]span, len(read)+len(unread)), end: source.End,
		fromStart: !reach.behind.reachedBy(read), toEnd: !reach.unread.reachedBy(unread)}
	slices.Reverse(read)
	w.add(read)
	w.firstUnread = len(w.offsets)
	w.add(unread)
	return w, nil
}

func (w *window) add(records []record) {
	for _, r := range records {
		if r.time < 0 {
			continue // its copy gets a time, and cannot be recognised
		}
		at, seen := w.at[r.identity]
		if !seen {
			at.first = len(w.offsets)
		}
		at.last = len(w.offsets)
		w.at[r.identity], w.offsets = at, append(w.offsets, r.offset)
	}
}

// hidden returns how many records the source may have had between two indexes, besides those of the window.
// They have expired, were compacted away or aborted, or lie out of reach.
func (w *window) hidden(from, to int) int64 {
	from, to = max(from, -1), min(to, len(w.offsets))
	if from < 0 && !w.fromStart || to == len(w.offsets) && !w.toEnd {
		return math.MaxInt64
	}
	first, last := int64(-1), w.end
	if from >= 0 {
		first = w.offsets[from]
	}
	if to < len(w.offsets) {
		last = w.offsets[to]
	}
	return last - first - int64(to-from)
}

// auditor goes back through the mirror from a place.
type auditor struct {
	original *window
	mirror   Log
	place    Place
	// read counts the copies of read records since the place. From trust on, they prove it.
	read, trust int
	// unclear is set if a wider reach could come to another result.
	unclear bool
	moved   bool
}

// anchor is an offset of the mirror, and where in the source the record there is from, if that is known.
type anchor struct {
	offset int64
	span
	known bool
}

func (a *auditor) anchorAt(r record) anchor {
	at, known := a.original.at[r.identity]
	return anchor{r.offset, at, known}
}

func (a *auditor) run(most limit) error {
	copies, err := a.mirror.before(a.place.Offset, most)
	if err != nil {
		return err
	}
	next, err := a.mirror.from(a.place.Offset, limit{1, 1})
	if err != nil {
		return err
	}
	newer := anchor{offset: a.place.Offset}
	if len(next) > 0 {
		newer = a.anchorAt(next[0])
	}
	var strangers []record
	for _, r := range copies {
		older := a.anchorAt(r)
		if !older.known {
			strangers = append(strangers, r)
			continue
		}
		a.weigh(strangers, older, newer)
		a.pass(older, newer, len(strangers))
		strangers, newer = nil, older
	}
	a.weigh(strangers, anchor{offset: a.mirror.Start - 1}, newer)
	// Too few copies may all be twins of unread records. That few large ones fill the limit is no such sign.
	cutShort := most.reachedBy(copies)
	if a.read < a.trust && (cutShort && a.moved || !cutShort && !a.original.toEnd) {
		a.moveTo(a.mirror.Start)
	}
	return nil
}

// pass takes the copy of a record of the source's window, which lies that many strangers before the next.
func (a *auditor) pass(older, newer anchor, strangers int) {
	if older.last >= a.original.firstUnread {
		a.moveTo(older.offset)
		return
	}
	// After a stretch that the mirror has lost, what looks read may be a twin from much later.
	afterLoss := newer.offset > older.offset+1+int64(strangers) && (!newer.known || newer.first != older.last+1)
	if afterLoss && a.read < a.trust && !a.original.toEnd {
		a.place.Offset, a.place.Basis, a.place.Unmatched, a.unclear = older.offset, Earlier, 0, true
	}
	// A step back is a copier's restart, or else these are twins.
	a.unclear = a.unclear || newer.known && older.first >= newer.last
	a.read++
}

func (a *auditor) moveTo(offset int64) {
	a.place.Offset, a.place.Basis, a.place.Unmatched = offset, Earlier, 0
	a.read, a.unclear, a.moved = 0, true, true
}

// weigh takes the records between two anchors, which the source's window does not have.
func (a *auditor) weigh(strangers []record, older, newer anchor) {
	w := a.original
	if len(strangers) == 0 {
		return
	}
	if !older.known && newer.known && newer.first == 0 && !w.fromStart && a.read >= min(a.trust, w.firstUnread) {
		return // the mirror was read further back than the source
	}
	a.unclear = true

	oldest := older.offset
	if !older.known {
		oldest = strangers[len(strangers)-1].offset - 1
	}
	// Each unused offset may have held a copy that was compacted away, so the strangers may be from further off.
	unused := int(newer.offset-oldest-1) - len(strangers)
	from, to := -1, len(w.offsets)
	if newer.known {
		from = newer.first - 1 - unused
		// A copier that restarts steps back, so what it had copied before may be from further on.
		switch {
		case older.known:
			to = max(older.last+1, newer.last) + unused
		case oldest < 0:
			to = newer.last + unused
		case !w.toEnd:
			to--
		}
	}
	unmatched := max(int64(len(count(strangers)))-w.hidden(from, to), 0)

	// If the mirror has lost the first unread record, the place may be that of a much later twin, and these unread.
	nothingLost := unused == 0 && (older.known || oldest < 0)
	if !w.toEnd && !nothingLost && newer.known && (unmatched > 0 || a.read < a.trust) {
		a.moveTo(older.offset + 1)
		return
	}
	a.place.Unmatched += unmatched
}
