package logs

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kgroups/kgroups/group"
)

// cursor is a Want on its way.
type cursor struct {
	*Want
	*Result
	// at orders a partition's cursors. It is Next, but moves on with its neighbours once the cursor is done.
	at   int64
	done bool
	// fetches counts those that served it, and offsets is how far they took it.
	fetches int
	offsets int64
	// misses counts the fetches in a row that had no room for its batch, and tooFew is the bytes that the last asked for.
	misses int
	tooFew int64
}

func (c *cursor) satisfied() bool {
	return c.Until.Valid && c.Next >= c.Until.At || c.Budget > 0 && c.Bytes >= c.Budget
}

func (c *cursor) fail(err error) {
	if !c.done {
		c.done, c.Err = true, err
	}
}

// skipTo passes over offsets that hold nothing for the cursor.
func (c *cursor) skipTo(offset int64) {
	if c.at = max(c.at, offset); c.done {
		return
	}
	if c.Next = max(c.Next, offset); c.Until.Valid && c.Next >= c.Until.At {
		c.Next, c.done = c.Until.At, true
	}
}

// offer hands over a record at or after Next.
func (c *cursor) offer(r *Record) {
	if c.skipTo(r.Offset); !c.done {
		c.Next = r.Offset + 1
		c.done = !c.Each(r) || c.Until.Valid && c.Next >= c.Until.At
	}
}

// travels tells a cursor on a long way from one that only stepped over a marker or two.
func (c *cursor) travels() bool { return c.fetches >= 3 }

// appetite is how many bytes to ask for. Zero stands for one batch.
func (c *cursor) appetite() int64 {
	var bytes float64
	switch {
	case c.Until.Valid && c.offsets > 0:
		rest := float64(c.Until.At-c.Next) * float64(c.Bytes) / float64(c.offsets)
		bytes = min(1.25*rest, max(256<<10, 16*float64(c.Bytes)))
	case c.travels():
		bytes = 3 * float64(c.Bytes)
	}
	if c.Budget > 0 {
		bytes = min(bytes, float64(c.Budget-c.Bytes))
	}
	return int64(min(bytes, bytesPerRound))
}

// partition holds the cursors in one log, and what fetches have shown of its batches.
type partition struct {
	group.TopicPartition
	cursors []*cursor
	// fences are offsets, sorted, at which one batch ends or another begins.
	fences []int64
	sizes  sizes
}

// sizes sums up the batches seen.
type sizes struct{ count, total, largest int64 }

func (s *sizes) add(size int64) { *s = sizes{s.count + 1, s.total + size, max(s.largest, size)} }
func (s sizes) mean() int64     { return s.total / max(s.count, 1) }

// tidy drops the cursors that are done, and sorts the others.
func (p *partition) tidy() {
	p.cursors = slices.DeleteFunc(p.cursors, func(c *cursor) bool { return c.done })
	slices.SortFunc(p.cursors, func(a, b *cursor) int { return cmp.Compare(a.at, b.at) })
}

// index returns how many cursors are below an offset.
func (p *partition) index(offset int64) int {
	return sort.Search(len(p.cursors), func(i int) bool { return p.cursors[i].at >= offset })
}

func (p *partition) addFence(offset int64) {
	if i, known := slices.BinarySearch(p.fences, offset); !known {
		p.fences = slices.Insert(p.fences, i, offset)
	}
}

// scouts returns the cursors to fetch for at once. Two between the same fences may want the
// same batch, so only one goes: the middle one, whose batch then parts the others in two.
// Travellers go last and from the lowest, which takes the others along as it passes them.
func (p *partition) scouts() []*cursor {
	var scouts []*cursor
	for rest := slices.DeleteFunc(slices.Clone(p.cursors), (*cursor).travels); len(rest) > 0; {
		n := len(rest)
		if i, _ := slices.BinarySearch(p.fences, rest[0].at+1); i < len(p.fences) {
			n = max(1, sort.Search(n, func(j int) bool { return rest[j].at >= p.fences[i] }))
		}
		scouts, rest = append(scouts, rest[(n-1)/2]), rest[n:]
	}
	if scouts == nil {
		return p.cursors[:1]
	}
	return scouts
}
