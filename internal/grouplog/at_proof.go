package grouplog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

const (
	// maxKeys bounds the search for a key that repeats.
	maxKeys = 100_000
	never   = math.MaxInt64
)

// commitSearch reads one partition of the log up to the cut, which is the first offset that is later than the time,
// and past it as far as the proof needs.
//
// The cleaner keeps only the newest record of each key, up to some point, and works from the oldest on.
// So a key's last record before the cut is the truth, whatever gaps follow it. A key with none had no
// commit, unless there is a gap before the cut and the cleaner may have come past the cut.
type commitSearch struct {
	reader
	scanner *scanner
	groups  map[string]*searchedGroup
	cut     int64
	// fromStart is set if the reading begins at the log's start, and truncated if that is not 0.
	fromStart, truncated bool
	// lastGap is the first offset of the last gap that begins before the cut, or -1.
	lastGap int64
	// uncleaned is the first record whose key repeats, which the cleaner has not reached, and the time up to it.
	uncleaned position
	keys      map[string]struct{}
	err       error
}

type searchedGroup struct {
	Question
	// then holds each partition's last commit or deletion before the cut.
	then map[group.TopicPartition]record
	// later holds the first of each other partition, with the time from which it is in effect.
	later map[group.TopicPartition]position
	err   error
}

func newCommitSearch(s *scanner, asked map[string]Question, from int64) *commitSearch {
	c := &commitSearch{
		scanner: s, groups: map[string]*searchedGroup{}, cut: s.origin, err: s.err,
		fromStart: from == s.start, truncated: from == s.start && from > 0,
		lastGap: -1, uncleaned: position{never, never}, keys: map[string]struct{}{},
	}
	for _, name := range s.groups {
		c.groups[name] = &searchedGroup{
			Question: asked[name],
			then:     map[group.TopicPartition]record{},
			later:    map[group.TopicPartition]position{},
		}
	}
	commitsOnly := func(t recordType) bool { return t.content == holdsCommit }
	c.reader = newReader(newDecoder(s.groups, commitsOnly), from, c.apply)
	c.onGap = c.passGap
	return c
}

// add takes the next record, and reports whether more are needed.
func (c *commitSearch) add(r *logs.Record) bool {
	c.skipTo(r.Offset)
	if !r.Control && !c.truncated && c.uncleaned.offset == never {
		if _, repeats := c.keys[string(r.Key)]; repeats {
			c.uncleaned = position{r.Offset, c.newest}
			c.keys = nil
		} else if len(c.keys) < maxKeys {
			c.keys[string(r.Key)] = struct{}{}
		}
	}
	c.reader.add(r)
	return c.needsMore()
}

func (c *commitSearch) passGap() {
	if c.next < c.cut {
		c.lastGap = c.next
	}
	if len(c.keys) > 0 {
		c.keys = map[string]struct{}{} // The records before a gap are cleaned.
	}
}

func (c *commitSearch) apply(r record, effective position) {
	g, decides := c.groups[r.group], effective.offset < c.cut
	var tp group.TopicPartition
	switch e := r.event.(type) {
	case OffsetCommitted:
		tp = e.TopicPartition
	case offsetDeleted:
		tp = e.TopicPartition
	case commitOvertaken:
		// It had no effect, but the cleaner may have taken an older record for it.
		tp = e.TopicPartition
		decides = false
	case unreadableRecord:
		g.err = cmp.Or(g.err, e.Err)
		return
	}
	if decides {
		g.then[tp] = r
	} else if first, seen := g.later[tp]; seen {
		g.later[tp] = position{min(first.offset, r.offset), first.time}
	} else if _, decided := g.then[tp]; !decided {
		g.later[tp] = position{r.offset, c.newest}
	}
}

// incomplete reports whether records from before the cut are missing.
func (c *commitSearch) incomplete() bool { return c.truncated || c.lastGap >= 0 }

// needsMore reports whether the cut lies ahead, or a record may yet come that has replaced one from before it.
func (c *commitSearch) needsMore() bool {
	if c.next < c.cut {
		return true
	}
	if !c.fromStart || !c.incomplete() {
		return false
	}
	_, firstOpen := c.transactions.waiting()
	return c.next <= c.uncleaned.offset || firstOpen < c.uncleaned.offset
}

// finish notes where a reading has ended, and says whether beginning further back would change anything.
func (c *commitSearch) finish(next int64) demand {
	c.skipTo(max(c.next, next))
	if c.err == nil && c.next < c.cut {
		c.err = errCutBack
	}
	for _, g := range c.groups {
		undecided := func(tp group.TopicPartition) bool { return g.then[tp].event == nil }
		if c.err == nil && !c.fromStart && slices.ContainsFunc(g.Only, undecided) {
			return moreRequired
		}
	}
	return satisfied
}

// beforeGaps yields the offsets of the deciding records that have a gap after them.
func (c *commitSearch) beforeGaps(yield func(int64) bool) {
	for _, g := range c.groups {
		for _, r := range g.then {
			if c.err == nil && r.offset < c.lastGap && !yield(r.offset) {
				return
			}
		}
	}
}

func (c *commitSearch) standing(name string) Standing {
	g := c.groups[name]
	if err := cmp.Or(c.err, g.err); err != nil {
		return Standing{Err: err}
	}
	partitions := slices.Clone(g.Only)
	if partitions == nil {
		partitions = slices.AppendSeq(slices.AppendSeq(slices.Clone(g.Current), maps.Keys(g.then)), maps.Keys(g.later))
	}
	s := Standing{Compacted: c.truncated || c.lastGap >= 0 && c.uncleaned.offset > c.cut}
	current := map[group.TopicPartition]bool{}
	for _, tp := range g.Current {
		current[tp] = true
	}
	var provenFrom int64
	for _, tp := range group.SortPartitions(partitions) {
		last, decided := g.then[tp]
		first, seen := g.later[tp]
		switch commit, committed := last.event.(OffsetCommitted); {
		case committed:
			s.Commits = append(s.Commits, commit)
		case decided:
		case seen && c.incomplete() && first.offset < c.uncleaned.offset:
			s.Lost = append(s.Lost, tp)
			provenFrom = max(provenFrom, first.time)
		case s.Compacted && current[tp]: // It may have been deleted in between.
			s.Lost = append(s.Lost, tp)
			provenFrom = max(provenFrom, c.uncleaned.time)
		}
	}
	if len(s.Lost) > 0 && provenFrom < never {
		s.ProvenFrom = time.UnixMilli(provenFrom)
	}
	return s
}
