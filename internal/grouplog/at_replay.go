package grouplog

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

const (
	// mostKeys bounds the search for a key that repeats.
	mostKeys = 100_000
	never    = math.MaxInt64
)

// replay plays one partition of the log up to a cut, and past it as far as the proof needs.
//
// The cleaner keeps only the newest record of each key, up to some point, and works from the oldest on.
// So a key's last record before the cut is the truth, whatever gaps follow it. A key with none had no
// commit, unless there is a gap before the cut and the cleaner may have come past the cut.
type replay struct {
	groups map[string]*replayed
	// open holds the commits that wait for each producer's marker.
	open map[int64][]entry
	// cut is the first offset that is later than the time, and until is where the reading must stop.
	cut, next, until int64
	// whole is set if the reading begins at the log's start, and truncated if that is not 0.
	whole, truncated bool
	// gapEnd is the offset after the last gap that begins before the cut, or 0.
	gapEnd int64
	// uncleaned is the first record whose key repeats, which the cleaner has not reached, and the time up to it.
	uncleaned point
	keys      map[string]struct{}
	newest    int64
	err       error
}

type replayed struct {
	Question
	// then holds each partition's last commit or deletion before the cut.
	then map[group.TopicPartition]entry
	// later holds the first of each other partition, with the time from which it is in effect.
	later map[group.TopicPartition]point
	err   error
}

// newReplay begins so many offsets before the cut, or at the start if a question is about all partitions.
func newReplay(questions []Question, b logs.Bounds, window int64) *replay {
	p := &replay{groups: map[string]*replayed{}, open: map[int64][]entry{}, keys: map[string]struct{}{},
		cut: b.End.At, until: b.End.At, uncleaned: point{never, never}, err: cmp.Or(b.Start.Err, b.End.Err, b.ByTime.Err)}
	if b.ByTime.Valid {
		p.cut = min(p.cut, b.ByTime.At)
	}
	p.next = max(p.cut-window, b.Start.At)
	for _, q := range questions {
		p.groups[q.Group] = &replayed{Question: q, then: map[group.TopicPartition]entry{}, later: map[group.TopicPartition]point{}}
		if q.Only == nil {
			p.next = b.Start.At
		}
	}
	if p.whole = p.next == b.Start.At; !p.whole {
		p.until = p.cut
	}
	p.truncated = p.whole && b.Start.At > 0
	return p
}

// add takes the next record, and reports whether more are needed.
func (p *replay) add(r *logs.Record) bool {
	p.skipTo(r.Offset)
	p.lookForRepeat(r)
	p.next, p.newest = r.Offset+1, max(p.newest, r.Timestamp)
	if r.Control {
		p.endTransaction(r)
	} else {
		p.take(r)
	}
	return p.next < p.cut || p.needsMore()
}

func (p *replay) skipTo(offset int64) {
	if offset == p.next {
		return
	}
	if p.next < p.cut {
		p.gapEnd = offset
	}
	if p.next = offset; len(p.keys) > 0 {
		p.keys = map[string]struct{}{} // those before a gap are cleaned
	}
}

func (p *replay) lookForRepeat(r *logs.Record) {
	if r.Control || p.truncated || p.uncleaned.offset < r.Offset {
		return
	}
	if _, repeats := p.keys[string(r.Key)]; repeats {
		p.uncleaned, p.keys = point{r.Offset, p.newest}, nil
	} else if len(p.keys) < mostKeys {
		p.keys[string(r.Key)] = struct{}{}
	}
}

func (p *replay) take(r *logs.Record) {
	name, ok := GroupOf(r)
	g := p.groups[string(name)]
	if !ok || g == nil || binary.BigEndian.Uint16(r.Key) > commitKey {
		return
	}
	event, err := Decode(r)
	e := entry{point: point{r.Offset, r.Timestamp}, group: g.Group, event: event}
	switch {
	case err != nil:
		g.err = cmp.Or(g.err, unreadableAt(r.Offset, err))
	case r.Transactional:
		p.open[r.ProducerID] = append(p.open[r.ProducerID], e)
	default:
		p.apply(e)
	}
}

func (p *replay) endTransaction(r *logs.Record) {
	marker, ok := markerOf(r)
	if !ok {
		return
	}
	if marker.Committed {
		for _, e := range p.open[marker.ProducerID] {
			p.apply(e)
		}
	}
	delete(p.open, marker.ProducerID)
}

// apply lets a commit or a deletion take effect with the record that was just read.
func (p *replay) apply(e entry) {
	var tp group.TopicPartition
	switch event := e.event.(type) {
	case OffsetCommitted:
		tp = event.TopicPartition
	case OffsetDeleted:
		tp = event.TopicPartition
	}
	g := p.groups[e.group]
	last, decided := g.then[tp]
	first, seen := g.later[tp]
	switch {
	case p.next <= p.cut && (!decided || e.offset > last.offset): // else it was overtaken while its transaction was open
		g.then[tp] = e
	case seen:
		g.later[tp] = point{min(first.offset, e.offset), first.time}
	case !decided:
		g.later[tp] = point{e.offset, p.newest}
	}
}

// needsMore reports, past the cut, whether a record may yet come that has replaced one from before it.
func (p *replay) needsMore() bool {
	if !p.whole || p.gapEnd == 0 && !p.truncated {
		return false
	}
	for _, waiting := range p.open {
		if waiting[0].offset < p.uncleaned.offset {
			return true
		}
	}
	return p.next <= p.uncleaned.offset
}

func (p *replay) finish(result logs.Result) {
	p.skipTo(max(p.next, result.Next))
	if p.err = result.Err; p.err == nil && p.next < p.cut {
		p.err = errCutBack
	}
}

// settled reports whether beginning further back would change nothing.
func (p *replay) settled() bool {
	if p.whole || p.err != nil {
		return true
	}
	for _, g := range p.groups {
		if slices.ContainsFunc(g.Only, func(tp group.TopicPartition) bool { return g.then[tp].event == nil }) {
			return false
		}
	}
	return true
}

// beforeGaps yields the offsets of the deciding records that have a gap after them.
func (p *replay) beforeGaps(yield func(int64) bool) {
	for _, g := range p.groups {
		for _, e := range g.then {
			if p.err == nil && e.offset < p.gapEnd && !yield(e.offset) {
				return
			}
		}
	}
}

func (p *replay) standing(q Question) Standing {
	g := p.groups[q.Group]
	if err := cmp.Or(p.err, g.err); err != nil {
		return Standing{Err: err}
	}
	partitions := slices.Clone(q.Only)
	if partitions == nil {
		partitions = slices.AppendSeq(slices.AppendSeq(slices.Clone(q.Current), maps.Keys(g.then)), maps.Keys(g.later))
	}
	slices.SortFunc(partitions, group.TopicPartition.Compare)
	s := Standing{Compacted: p.truncated || p.gapEnd > 0 && p.uncleaned.offset > p.cut}
	current := map[group.TopicPartition]bool{}
	for _, tp := range q.Current {
		current[tp] = true
	}
	var provenFrom int64
	for _, tp := range slices.Compact(partitions) {
		last, decided := g.then[tp]
		first, seen := g.later[tp]
		switch commit, committed := last.event.(OffsetCommitted); {
		case committed:
			s.Commits = append(s.Commits, commit)
		case decided:
		case seen && (p.truncated || p.gapEnd > 0) && first.offset < p.uncleaned.offset:
			s.Lost, provenFrom = append(s.Lost, tp), max(provenFrom, first.time)
		case s.Compacted && current[tp]: // it may have been deleted in between
			s.Lost, provenFrom = append(s.Lost, tp), max(provenFrom, p.uncleaned.time)
		}
	}
	if len(s.Lost) > 0 && provenFrom < never {
		s.ProvenFrom = time.UnixMilli(provenFrom)
	}
	return s
}
