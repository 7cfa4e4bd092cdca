package mirror

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

// entry is a record of the model. origin is its offset in the source, or -1 if it was written to the mirror directly.
type entry struct {
	logs.Record
	origin  int64
	aborted bool
}

// model is a log in memory.
type model struct {
	start, end int64
	entries    []entry
}

func (m *model) add(e entry) {
	e.Offset, e.Size = m.end, 1
	m.entries, m.end = append(m.entries, e), m.end+1
}

func (m *model) log() Log { return Log{m.start, m.end, m} }

func (m *model) ByTime(timestamp int64) (group.Offset, error) {
	if i := slices.IndexFunc(m.entries, func(e entry) bool { return e.Timestamp >= timestamp }); i >= 0 {
		return group.OffsetAt(m.entries[i].Offset), nil
	}
	return group.Offset{}, nil
}

func (m *model) Scan(mode logs.Mode, from, until int64, each func(*logs.Record) bool) error {
	for _, e := range m.entries {
		if e.Offset >= from && e.Offset < until && !e.Control && (mode == logs.Raw || !e.aborted) && !each(&e.Record) {
			break
		}
	}
	return nil
}

func (m *model) expire(before int64) {
	m.start, m.entries = before, slices.DeleteFunc(m.entries, func(e entry) bool { return e.Offset < before })
}

// compact removes the records before an offset whose key comes again.
func (m *model) compact(before int64) {
	last := map[string]int64{}
	for _, e := range m.entries {
		if !e.aborted && !e.Control {
			last[string(e.Key)] = e.Offset
		}
	}
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool {
		return e.Offset < before && !e.Control && e.Offset < last[string(e.Key)]
	})
}

func (m *model) String() string {
	words := []string{fmt.Sprintf("[%d,%d)", m.start, m.end)}
	for _, e := range m.entries {
		words = append(words, fmt.Sprintf("%d<%d:%s=%s@%d%s%s", e.Offset, e.origin, e.Key, e.Value, e.Timestamp,
			map[bool]string{true: "(marker)"}[e.Control], map[bool]string{true: "(aborted)"}[e.aborted]))
	}
	return strings.Join(words, " ")
}

// world is a source, a commit in it, and a mirror. coming holds the origins that the mirror has yet to copy.
type world struct {
	source, mirror model
	commit         int64
	coming         []int64
}

// hazards says what a random world may hold, beyond equal and unordered times, transactions and a lag.
type hazards struct{ duplicates, losses, direct bool }

func randomWorld(seed uint64, h hazards) *world {
	random, w := rand.New(rand.NewPCG(seed, 0)), &world{}
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	unordered, transactions, untimed := oneIn(2), oneIn(3), h.losses && oneIn(10)
	now := int64(100)
	for i := range random.Int64N(40) {
		now += random.Int64N(2)
		e := entry{
			origin: i,
			Record: logs.Record{Timestamp: now, Key: fmt.Append(nil, random.IntN(5)), Value: fmt.Append(nil, i)},
		}
		switch {
		case transactions && oneIn(4):
			e.Control, e.Timestamp = true, now+random.Int64N(30)
		case transactions && oneIn(4):
			e.aborted = true
		case untimed && oneIn(3):
			e.Timestamp = -1
		case unordered && oneIn(3):
			e.Timestamp += random.Int64N(41) - 20
		case h.duplicates && i > 0 && oneIn(3):
			duplicate := w.source.entries[random.Int64N(i)]
			e.Timestamp, e.Key, e.Value = duplicate.Timestamp, duplicate.Key, duplicate.Value
		}
		w.source.add(e)
	}
	w.commit = random.Int64N(w.source.end + 1)
	if oneIn(4) {
		w.commit = w.source.end
	}

	// The mirror's plan is a list of origins, in which a restart steps back.
	copiesAborted, hasMarkers, restarts := oneIn(2), oneIn(4), oneIn(3)
	var plan []int64
	next := int64(0)
	if h.losses && oneIn(6) {
		next = random.Int64N(w.source.end + 1)
	}
	for first := next; next < w.source.end; next++ {
		if e := w.source.entries[next]; !e.Control && (!e.aborted || copiesAborted) {
			plan = append(plan, next)
		}
		if restarts && oneIn(12) {
			next = max(first, next-random.Int64N(5)) - 1
		}
	}
	copied := len(plan)
	if oneIn(3) {
		copied = random.IntN(len(plan) + 1)
	}
	for i, origin := range plan[:copied] {
		if h.direct && oneIn(8) {
			own := logs.Record{Timestamp: 90 + random.Int64N(30), Key: fmt.Append(nil, "own", i)}
			w.mirror.add(entry{origin: -1, Record: own})
		}
		e := w.source.entries[origin]
		e.aborted = false
		if e.Timestamp < 0 {
			e.Timestamp = now // a producer fills a missing time in
		}
		w.mirror.add(e)
		if hasMarkers && oneIn(4) {
			marker := logs.Record{Control: true, Timestamp: e.Timestamp + random.Int64N(30)}
			w.mirror.add(entry{origin: -1, Record: marker})
		}
	}
	w.coming = plan[copied:]
	if len(w.coming) == 0 && oneIn(4) {
		w.mirror.add(entry{origin: -1, Record: logs.Record{Timestamp: now + 100, Key: []byte("own")}})
	}
	for _, m := range []*model{&w.source, &w.mirror} {
		if h.losses && oneIn(3) {
			m.compact(random.Int64N(m.end + 1))
		}
		if h.losses && oneIn(4) {
			m.expire(random.Int64N(m.end + 1))
		}
	}
	return w
}

// skipped returns a record that the group has yet to read, and would not get from that offset of the mirror on.
func (w *world) skipped(offset int64) *entry {
	for _, e := range w.mirror.entries {
		if e.Offset >= offset || e.Control {
			continue
		}
		original := slices.IndexFunc(w.source.entries, func(s entry) bool { return s.Offset == e.origin })
		unread := e.origin >= w.commit &&
			(e.origin < w.source.start || original >= 0 && !w.source.entries[original].aborted)
		again := slices.Contains(w.coming, e.origin) || slices.ContainsFunc(w.mirror.entries, func(later entry) bool {
			return later.Offset >= offset && later.origin == e.origin
		})
		if e.origin < 0 || unread && !again {
			return &e
		}
	}
	return nil
}
