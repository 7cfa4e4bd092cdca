package mirror

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/logs"
)

var cases = flag.Int("cases", 2000, "how many random mirrors each property is tried on")

// short scopes let a small world stand for logs that are far longer than what is read of them.
var short = []scope{
	{unread: limit{2, 99}, read: limit{1, 99}, mirror: limit{3, 99}, audit: limit{4, 99}, minReadCopies: 3},
	{unread: limit{5, 99}, read: limit{5, 99}, mirror: limit{9, 99}, audit: limit{9, 99}, minReadCopies: 3,
		fromOldest: true},
}

func TestNoRecordIsSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		hazards
		scopes []scope
	}{
		"everything, within reach": {hazards{duplicates: true, losses: true}, scopes},
		"everything, beyond reach": {hazards{duplicates: true, losses: true}, short},
		"losses, beyond reach":     {hazards{losses: true}, short},
		"duplicates, beyond reach": {hazards{duplicates: true}, short},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			placed := 0
			for seed := range uint64(*cases) {
				w := randomWorld(seed, c.hazards)
				place, err := translate(w.source.log(), w.mirror.log(), w.commit, c.scopes)
				if errors.Is(err, ErrNoMatch) || errors.Is(err, ErrBeginsLate) ||
					c.duplicates && errors.Is(err, ErrLeftOut) {
					continue
				}
				placed++
				if place.Unmatched > 0 && !c.duplicates {
					t.Fatalf("seed %d: commit %d became %+v\nsource %v\nmirror %v",
						seed, w.commit, place, &w.source, &w.mirror)
				}
				if e := w.skipped(place.Offset); e != nil || err != nil || place.Offset < w.mirror.start ||
					place.Offset > w.mirror.end {
					t.Fatalf("seed %d: commit %d became %+v, %v, which skips %+v\nsource %v\nmirror %v",
						seed, w.commit, place, err, e, &w.source, &w.mirror)
				}
			}
			if placed < *cases*2/3 {
				t.Errorf("only %d of %d commits were placed", placed, *cases)
			}
		})
	}
}

// Going to the start never skips either. Where the mirror has the first unread record, the group must land on it.
func TestAWholeMirrorIsNeverRefusedAndNothingReadIsRepeated(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*cases) {
		w := randomWorld(seed, hazards{})
		place, err := Translate(w.source.log(), w.mirror.log(), w.commit)
		first := slices.IndexFunc(w.source.entries,
			func(e entry) bool { return e.Offset >= w.commit && !e.Control && !e.aborted })
		copied := slices.IndexFunc(w.mirror.entries,
			func(e entry) bool { return first >= 0 && e.origin == int64(first) })
		// A copy of an aborted record is not known to be read, and may hold the group back.
		plain := !slices.ContainsFunc(w.source.entries, func(e entry) bool { return e.aborted })
		exact := copied >= 0 && place.Offset == int64(copied)
		if plain && (err != nil || copied >= 0 && !exact) || exact != (place.Basis == SameRecord) {
			t.Fatalf("seed %d: commit %d became %+v, %v\nsource %v\nmirror %v",
				seed, w.commit, place, err, &w.source, &w.mirror)
		}
	}
}

// Without transactions and losses, every offset of the source is known, and so the count is exact.
func TestRecordsWrittenToTheMirrorAreCounted(t *testing.T) {
	t.Parallel()
	flagged := 0
	for seed := range uint64(*cases) {
		w := randomWorld(seed, hazards{direct: true})
		place, err := Translate(w.source.log(), w.mirror.log(), w.commit)
		if err != nil || slices.ContainsFunc(w.source.entries, func(e entry) bool { return e.aborted || e.Control }) {
			continue
		}
		var want int64
		for _, e := range w.mirror.entries {
			if e.origin < 0 && !e.Control && e.Offset < place.Offset {
				want++
			}
		}
		if place.Unmatched != want || (place.Basis == Unproven) != (want > 0) {
			t.Fatalf("seed %d: commit %d became %+v, want %d unmatched\nsource %v\nmirror %v",
				seed, w.commit, place, want, &w.source, &w.mirror)
		}
		flagged += int(min(want, 1))
	}
	if flagged < *cases/5 {
		t.Errorf("only %d of %d mirrors had such records before the place", flagged, *cases)
	}
}

// long returns a log of runs of records. Each run has a name, the time of all its records, and their number.
func long(runs ...run) *model {
	m := &model{}
	for _, r := range runs {
		for i := range r.records {
			if r.name == "_" {
				m.end++
				continue
			}
			m.add(entry{Record: logs.Record{Value: fmt.Append(nil, r.name, i), Timestamp: r.time}})
		}
	}
	return m
}

type run struct {
	name          string
	time, records int64
}

func TestLogsThatAreLongerThanTheSearch(t *testing.T) {
	t.Parallel()
	read, duplicate, backlog := run{"read", 1, 100}, run{"duplicate", 5, 1}, run{"backlog", 6, 25_000}
	near, far, direct := run{"older", 2, 300}, run{"older", 2, 45_000}, run{"direct", 1, 80}
	old := run{"old", 1, 25_000}
	for name, c := range map[string]struct {
		source, mirror *model
		commit         int64
		want           Place
	}{
		"a duplicate beyond the first search": {long(read, duplicate, run{"gone", 6, 300}, near, duplicate),
			long(read, run{"_", 0, 301}, near, duplicate), 100, Place{401, Earlier, 5, 0}},
		"a duplicate beyond every search": {long(read, duplicate, run{"gone", 6, 20_000}, far, duplicate),
			long(read, run{"_", 0, 20_001}, far, duplicate), 100, Place{0, Earlier, 5, 0}},
		"direct writes at the commit": {long(read, backlog), long(read, direct, backlog), 100,
			Place{180, Unproven, 6, 80}},
		"direct writes well before it": {long(read, backlog), long(read, direct, backlog), 10_100,
			Place{10_180, Unproven, 6, 80}},
		"a long, whole mirror": {long(old, backlog), long(old, backlog), 25_000, Place{25_000, SameRecord, 6, 0}},
		"a source that has lost more": {long(run{"_", 0, 25_000}, read, backlog), long(old, read, backlog), 25_100,
			Place{25_100, SameRecord, 6, 0}},
	} {
		if have, err := Translate(c.source.log(), c.mirror.log(), c.commit); have != c.want || err != nil {
			t.Errorf("%s: have %+v, %v; want %+v", name, have, err, c.want)
		}
	}
}

// parse reads a log such as "^2 a1 _ b2! c?": where it starts, then each record's value and time.
// _ is a compacted offset, # a marker, ! an aborted record, ? no time, and * a time of the broker's.
func parse(text string) *model {
	m := &model{}
	for word := range strings.FieldsSeq(text) {
		e := entry{aborted: strings.HasSuffix(word, "!"), Record: logs.Record{Value: []byte(word[:1]), Timestamp: -1}}
		_, _ = fmt.Sscan(strings.TrimRight(word[1:], "!*"), &e.Timestamp)
		e.Control, e.AppendTime = word[0] == '#', strings.HasSuffix(word, "*")
		switch word[0] {
		case '^':
			m.start, m.end = e.Timestamp, e.Timestamp
		case '_':
			m.end++
		default:
			m.add(e)
		}
	}
	return m
}

func TestEachBasisAndRefusal(t *testing.T) {
	for name, c := range map[string]struct {
		source, mirror string
		commit         int64
		want           Place
		err            error
	}{
		"other offsets":                     {"^10 a1 b2 c3", "a1 b2 c3", 11, Place{1, SameRecord, 2, 0}, nil},
		"equal times":                       {"a1 b1 c1 d1", "a1 b1 c1 d1", 2, Place{2, SameRecord, 1, 0}, nil},
		"a later record that is older":      {"a5 b6 c1", "a5 b6 c1", 1, Place{1, SameRecord, 6, 0}, nil},
		"a read record that is newer":       {"a9 b2 c3", "a9 b2 c3", 2, Place{2, SameRecord, 3, 0}, nil},
		"a marker and an aborted record":    {"a1 #2 x3! #4 b5", "a1 x3 b5", 1, Place{2, SameRecord, 5, 0}, nil},
		"a stretch that was copied twice":   {"a1 b2 c3", "a1 b2 c3 b2 c3", 2, Place{2, SameRecord, 3, 0}, nil},
		"duplicates":                        {"a1 b2 b2 b2", "a1 b2 b2 b2", 3, Place{1, Earlier, 2, 0}, nil},
		"caught up":                         {"a1 b2 #3", "a1 b2", 3, Place{2, AfterLastRead, 2, 0}, nil},
		"caught up, and producers moved":    {"a1 b2", "a1 b2 n3 o4", 2, Place{2, AfterLastRead, 2, 0}, nil},
		"the unread is not copied yet":      {"a1 b2 c3", "a1 b2", 2, Place{2, AfterLastRead, 3, 0}, nil},
		"a mirror behind the commit":        {"a1 b2 c3 d4 e5 f6 g7 h8", "a1", 7, Place{1, MirrorBehind, 8, 0}, nil},
		"a mirror with nothing yet":         {"a1 b2", "", 1, Place{0, MirrorBehind, 2, 0}, nil},
		"compacted before an older one":     {"a5 b6 c1 d7", "a5 _ c1 d7", 1, Place{2, RecordMissing, 6, 0}, nil},
		"compacted, with a later duplicate": {"b6 c1 b6", "_ c1 b6", 0, Place{1, RecordMissing, 6, 0}, nil},
		"an expired commit":                 {"^2 c3", "a1 b2 c3", 1, Place{0, CommitExpired, 3, 0}, nil},
		"no timestamp":                      {"a1 b? c3", "a1 b9 c3", 1, Place{0, NoTimestamp, -1, 0}, nil},
		"an empty source":                   {"^5", "^3 a1", 5, Place{3, NoRecords, -1, 0}, nil},
		"a mirror that began late":          {"a1 b2 c3", "c3", 1, Place{}, ErrBeginsLate},
		"a mirror that expired":             {"a1 b2 c3", "^2 c3", 1, Place{}, ErrBeginsLate},
		"a mirror that expired wholly":      {"a1 b2 c3", "^3", 1, Place{}, ErrBeginsLate},
		"the broker's times":                {"a1 b2", "a8* b9*", 1, Place{}, ErrAppendTime},
		"a copier's times":                  {"a1 b2", "a8 b9", 1, Place{}, ErrNoMatch},
		"records dealt out anew":            {"a1 b2 c3 d4", "x1 b2 y3 d4", 1, Place{}, ErrLeftOut},
		"dealt out, and caught up":          {"a1 b2 c3 d4", "a1 y2 c3", 4, Place{}, ErrLeftOut},
		"a lost stretch":                    {"a1 b2 c3 d4", "a1 d4", 1, Place{}, ErrLeftOut},
		"another topic":                     {"a1 b2", "x1 y2", 2, Place{}, ErrNoMatch},
		"a commit beyond the end":           {"a1", "a1", 2, Place{}, ErrBeyondEnd},
	} {
		if have, err := Translate(parse(c.source).log(), parse(c.mirror).log(), c.commit); have != c.want ||
			!errors.Is(err, c.err) {
			t.Errorf("%s: have %+v, %v; want %+v, %v", name, have, err, c.want, c.err)
		}
	}
}
