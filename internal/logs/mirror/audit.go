package mirror

import (
	"math"
	"slices"
)

// audit checks the mirror's records before a place, which should all be copies of records that the group has read.
// It moves the place back before any record that may be unread, and counts the records that cannot be copies at
// all.
func audit(source, mirror Log, commit int64, place Place, scopes []scope) (Place, error) {
	if place.Offset == mirror.Start {
		return place, nil
	}
	var a *auditor
	for _, scope := range scopes {
		original, err := readWindow(source, commit, scope)
		if err != nil {
			return Place{}, &SourceError{err}
		}
		a = &auditor{original: original, mirror: mirror, place: place, minReadCopies: scope.minReadCopies}
		if err := a.run(scope.audit); err != nil {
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
	// at tells where in offsets the records of each identity are.
	at map[identity]span
	// end is the log end offset. fromStart and toEnd are set if no record lies beyond the window on that side.
	end              int64
	fromStart, toEnd bool
}

// span holds the indexes in a window of the first and the last record that have one identity.
type span struct{ first, last int }

func readWindow(source Log, commit int64, scope scope) (*window, error) {
	read, err := source.before(commit, scope.audit)
	if err != nil {
		return nil, err
	}
	unread, err := source.from(commit, scope.unread)
	if err != nil {
		return nil, err
	}
	w := &window{at: make(map[identity]span, len(read)+len(unread)), end: source.End,
		fromStart: !scope.audit.reachedBy(read), toEnd: !scope.unread.reachedBy(unread)}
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

// maxUnseen returns how many records the source may have had between two indexes, besides those in the window. Such
// records have expired, were compacted away or aborted, or lie outside the window.
func (w *window) maxUnseen(from, to int) int64 {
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
	// read counts the copies of read records seen since the place last moved. minReadCopies of them confirm the
	// place.
	read, minReadCopies int
	// unclear is set if a wider scope could give another result.
	unclear bool
	moved   bool
}

// anchor is an offset in the mirror. If known is set, span tells where the source's window has the same record.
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
	// unknown collects the records since the last anchor that are not in the source's window.
	var unknown []record
	for _, r := range copies {
		older := a.anchorAt(r)
		if !older.known {
			unknown = append(unknown, r)
			continue
		}
		a.checkUnknown(unknown, older, newer)
		a.checkCopy(older, newer, len(unknown))
		unknown, newer = nil, older
	}
	a.checkUnknown(unknown, anchor{offset: a.mirror.Start - 1}, newer)
	// If only a few copies of read records were seen, they may all be copies of identical unread records beyond the
	// window. That is not suspected when they are few only because large records used up the limit.
	cutShort := most.reachedBy(copies)
	if a.read < a.minReadCopies && (cutShort && a.moved || !cutShort && !a.original.toEnd) {
		a.moveTo(a.mirror.Start)
	}
	return nil
}

// checkCopy handles older, a copy of a record in the source's window. unknown is the number of unrecognised records
// between it and newer.
func (a *auditor) checkCopy(older, newer anchor, unknown int) {
	if older.last >= a.original.firstUnread {
		a.moveTo(older.offset)
		return
	}
	// If the mirror has lost records here, a record that looks read may be the copy of an identical, much later
	// one.
	afterLoss := newer.offset > older.offset+1+int64(unknown) && (!newer.known || newer.first != older.last+1)
	if afterLoss && a.read < a.minReadCopies && !a.original.toEnd {
		a.place.Offset, a.place.Basis, a.place.Unmatched = older.offset, Earlier, 0
		a.unclear = true
	}
	// If the copies are out of the source's order, either the copier restarted or the source has identical records.
	a.unclear = a.unclear || newer.known && older.first >= newer.last
	a.read++
}

func (a *auditor) moveTo(offset int64) {
	a.place.Offset, a.place.Basis, a.place.Unmatched = offset, Earlier, 0
	a.read, a.unclear, a.moved = 0, true, true
}

// checkUnknown handles the records between two anchors that are not in the source's window. It counts those that
// cannot be copies as unmatched, or moves the place before them if they may be unread.
func (a *auditor) checkUnknown(unknown []record, older, newer anchor) {
	w := a.original
	if len(unknown) == 0 {
		return
	}
	enoughRead := a.read >= min(a.minReadCopies, w.firstUnread)
	if !older.known && newer.known && newer.first == 0 && !w.fromStart && enoughRead {
		return // the mirror was read further back than the source
	}
	a.unclear = true

	oldest := older.offset
	if !older.known {
		oldest = unknown[len(unknown)-1].offset - 1
	}
	// Each unused offset may have held a copy that was compacted away. The unknown records may therefore come from
	// that much further away in the source.
	unused := int(newer.offset-oldest-1) - len(unknown)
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
	unmatched := max(int64(len(count(unknown)))-w.maxUnseen(from, to), 0)

	// If the mirror has lost the first unread record, the search may have found an identical, much later one. The
	// unknown records before it would then be unread.
	nothingLost := unused == 0 && (older.known || oldest < 0)
	if !w.toEnd && !nothingLost && newer.known && (unmatched > 0 || a.read < a.minReadCopies) {
		a.moveTo(older.offset + 1)
		return
	}
	a.place.Unmatched += unmatched
}
