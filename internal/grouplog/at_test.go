package grouplog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

func commitOn(partition int32, offset int64) logs.Record {
	r := commit(offset)
	r.Key = kbin.AppendInt32(key(commitKey, "g", "t"), partition)
	return r
}

// numbered gives each record its index as offset and time. One without a key stands for a gap.
func numbered(records ...logs.Record) []logs.Record {
	for i := range records {
		records[i].Offset = int64(i)
		records[i].Timestamp = int64(i)
	}
	return slices.DeleteFunc(records, func(r logs.Record) bool { return r.Key == nil })
}

// standingAt answers as At does, from a log in memory and with a first distance of two offsets.
func standingAt(log []logs.Record, start, end, at int64, q Question) Standing {
	s := &scanner{groups: []string{q.Group}, start: start, origin: end, end: end}
	if i := slices.IndexFunc(log, func(r logs.Record) bool { return r.Timestamp > at }); i >= 0 {
		s.origin = log[i].Offset
	}
	read := func(c *commitSearch, until int64) demand {
		for _, r := range log {
			if r.Offset >= c.next && r.Offset < until && !c.add(&r) {
				return c.finish(r.Offset + 1)
			}
		}
		return c.finish(until)
	}
	asked := map[string]Question{q.Group: q}
	c := newCommitSearch(s, asked, start)
	for distance := int64(2); q.Only != nil; distance *= 2 {
		c = newCommitSearch(s, asked, max(s.origin-distance, start))
		if read(c, s.origin) == satisfied {
			break
		}
	}
	if c.needsMore() {
		read(c, end)
	}
	return c.standing(q.Group)
}

func TestStandingAt(t *testing.T) {
	gap, other := logs.Record{}, commitOf("other", 3, 99)
	for name, test := range map[string]struct {
		log       []logs.Record
		start, at int64
		want      string
	}{
		"the last one so far": {
			log: numbered(commit(1), commitOn(1, 7), commit(2), commit(3)), at: 2, want: "0=2 1=7"},
		"none yet":        {log: numbered(other, commit(1)), want: ""},
		"deleted later":   {log: numbered(commit(1), tombstone(commit(0))), want: "0=1"},
		"deleted by then": {log: numbered(commit(1), tombstone(commit(0)), commit(2)), at: 1, want: ""},
		"aborted": {
			log: numbered(commit(1), inTransaction(1, commit(2)), marker(1, no)), at: 2, want: "0=1"},
		"not yet committed": {
			log: numbered(commit(1), inTransaction(1, commit(2)), marker(1, yes)), at: 1, want: "0=1"},
		"committed": {
			log: numbered(commit(1), inTransaction(1, commit(2)), marker(1, yes)), at: 2, want: "0=2"},
		"overtaken": {
			log: numbered(inTransaction(1, commit(2)), commit(1), marker(1, yes)), at: 2, want: "0=1"},
		"survived the cleaner": {log: numbered(gap, commit(1), gap, gap, other), at: 2, want: "0=1"},
		"compacted":            {log: numbered(commitOn(1, 7), gap, gap, commit(3)), at: 1, want: "1=7 lost 0 until 3"},
		"compacted deletion":   {log: numbered(gap, gap, tombstone(commit(0))), want: "lost 0 until 2"},
		"compacted by an open": {
			log: numbered(gap, inTransaction(1, commit(2)), other, other, marker(1, yes)), at: 3,
			want: "lost 0 until 4"},
		"past the cleaner": {log: numbered(gap, other, other, commit(1)), at: 2, want: ""},
		"cut by retention": {log: numbered(gap, other, other, commit(1)), start: 1, at: 2, want: "lost 0 until 3"},
		"unknown version":  {log: numbered(commit(1), commitOf("g", 9, 2)), at: 1, want: "error"},
	} {
		s := standingAt(test.log, test.start, test.log[len(test.log)-1].Offset+1, test.at, Question{Group: "g"})
		var words []string
		for _, c := range s.Commits {
			words = append(words, fmt.Sprintf("%d=%d", c.Partition, c.Offset))
		}
		for _, tp := range s.Lost {
			words = append(words, fmt.Sprintf("lost %d until %d", tp.Partition, s.ProvenFrom.UnixMilli()))
		}
		if s.Err != nil {
			words = append(words, "error")
		}
		if got := strings.Join(words, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// modelLog is a random log, with the commits that were in effect after each record.
type modelLog struct {
	records []logs.Record
	states  []map[int32]int64
	// void holds the offsets of aborted commits, and stable is where the first open transaction begins.
	void   map[int64]bool
	stable int64
}

func randomLog(random *rand.Rand) modelLog {
	m, state, decidedAt := modelLog{void: map[int64]bool{}}, map[int32]int64{}, map[int32]int64{}
	open := map[int64]int32{} // each commit's offset is its place in the log
	for offset := range int64(5 + random.IntN(30)) {
		partition := random.Int32N(4)
		r := commitOn(partition, offset)
		switch random.IntN(8) {
		case 0:
			r = tombstone(r)
			decidedAt[partition] = offset
			delete(state, partition)
		case 1:
			r = inTransaction(1, r)
			open[offset] = partition
		case 2:
			committed := random.IntN(2) == 0
			r = marker(1, no)
			if committed {
				r = marker(1, yes)
			}
			for _, at := range slices.Sorted(maps.Keys(open)) {
				m.void[at] = !committed
				if committed && at >= decidedAt[open[at]] {
					state[open[at]] = at
					decidedAt[open[at]] = at
				}
			}
			clear(open)
		case 3, 4:
			r = commitOf(fmt.Sprint("other", partition), 3, 0)
		default:
			state[partition] = offset
			decidedAt[partition] = offset
		}
		m.records = append(m.records, r)
		m.states = append(m.states, maps.Clone(state))
	}
	m.records = numbered(m.records...)
	m.stable = slices.Min(slices.AppendSeq([]int64{int64(len(m.records))}, maps.Keys(open)))
	return m
}

// compacted returns what the cleaner leaves when it has come as far as an offset.
func (m modelLog) compacted(until int64, purgesTombstones bool) []logs.Record {
	newest := map[string]int64{}
	for _, r := range m.records[:until] {
		if !m.void[r.Offset] {
			newest[string(r.Key)] = r.Offset
		}
	}
	return slices.DeleteFunc(slices.Clone(m.records), func(r logs.Record) bool {
		return r.Offset < until && !r.Control &&
			(m.void[r.Offset] || newest[string(r.Key)] > r.Offset || purgesTombstones && r.Value == nil)
	})
}

func TestAStandingIsTrueOrLost(t *testing.T) {
	var answered, lost int
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, purges := randomLog(random), random.IntN(4) == 0
		log, end := m.compacted(random.Int64N(m.stable+1), purges), int64(len(m.records))
		today, q := m.states[end-1], Question{Group: "g"}
		for partition := range today {
			q.Current = append(q.Current, group.TopicPartition{Topic: "t", Partition: partition})
		}
		if random.IntN(2) == 0 {
			q.Only = []group.TopicPartition{t0}
		}
		at := random.Int64N(end)
		s, want := standingAt(log, 0, end, at, q), maps.Clone(m.states[at])
		must(t, s.Err)
		got := map[int32]int64{}
		for _, c := range s.Commits {
			got[c.Partition] = c.Offset
		}
		maps.DeleteFunc(want, func(partition int32, _ int64) bool {
			_, found := got[partition]
			_, exists := today[partition]
			traceless := purges && s.Compacted && !found && !exists
			return q.Only != nil && partition != 0 || traceless || slices.Contains(s.Lost, group.TopicPartition{
				Topic: "t", Partition: partition,
			})
		})
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %+v, want %v", seed, s, want)
		}
		if len(s.Lost) == 0 {
			answered++
			continue
		}
		lost++
		from := s.ProvenFrom.UnixMilli()
		before, then := standingAt(log, 0, end, from-1, q), standingAt(log, 0, end, from, q)
		if len(before.Lost) == 0 || len(then.Lost) > 0 {
			t.Fatalf("seed %d: around the earliest time, %d, got %+v and %+v", seed, from, before, then)
		}
	}
	if answered < 1000 || lost < 300 {
		t.Errorf("%d were answered and %d lost", answered, lost)
	}
}
