package suspect

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

func withSchema(id uint32, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, id), body...)
}

// samples has a record for each letter of a test's log.
var samples = map[rune]logs.Record{
	'j': {Value: []byte(`{"n": 1}`)},
	'x': {Value: []byte(`{"n": `)},
	'0': {},
	'1': {Value: withSchema(1, "sound")},
	'2': {Value: withSchema(2, "sound")},
	'3': {Value: withSchema(3, "sound")},
	'!': {Value: withSchema(1, "bad one")},
	'8': {Value: withSchema(1, "abc")},
	'c': {Value: withSchema(1, "cut")},
	'k': {Key: withSchema(1, "sound"), Value: []byte("v")},
	'K': {Key: []byte("plain"), Value: []byte("v")},
	'L': {Value: []byte(`["` + strings.Repeat("a", 5000) + `"]`)},
	'g': {Value: []byte(`{}`), Codec: 1},
	's': {Value: []byte(`{}`), Codec: 2},
	'z': {Value: []byte(`{}`), Codec: 4},
	'a': {Value: []byte(`{}`), Aborted: true, Transactional: true},
	't': {Value: binary.BigEndian.AppendUint64(nil, 1<<40)},
	'T': {Value: binary.BigEndian.AppendUint64(nil, 1<<41)},
}

func rejects(data []byte) bool {
	id, _ := group.SchemaID(data)
	return id > 3 && group.MayBeNumber(data) || bytes.HasSuffix(data, []byte("bad one")) ||
		bytes.HasSuffix(data, []byte("cut"))
}

// judgeLog returns the suspects of a log, in short.
func judgeLog(log []logs.Record, commit int64) string {
	var usual baseline
	var ahead []traits
	for _, r := range log {
		r.Size = max(r.Size, len(r.Value)+8)
		t := traitsOf(&r, rejects)
		if r.Offset < commit {
			usual.add(t)
		} else {
			ahead = append(ahead, t)
		}
	}
	usual.checkNumbers(ahead, rejects)
	var found []string
	for _, s := range judge(&usual, ahead) {
		found = append(found, fmt.Sprintf("%s %d-%d good=%d skip=%t", s.Reason, s.Offset-commit, s.Last-commit,
			s.GoodBefore, s.Skippable))
	}
	return strings.Join(found, "; ")
}

func TestWhatIsASuspect(t *testing.T) {
	// A bar is the commit, and a dot an offset that compaction has emptied.
	for log, want := range map[string]string{
		"jjjjj|jjxj":                     "undecodable 2-2 good=2 skip=true",
		"jjjjj|xxxxj":                    "undecodable 0-3 good=0 skip=true",
		"jjjjj|jxxxx":                    "undecodable 1-4 good=1 skip=false",
		"jjjjj|xjxjxjxj":                 "undecodable 0-0 good=0 skip=false",
		"jjjjjx|jxj":                     "undecodable 1-1 good=1 skip=true",
		"|jjxjj":                         "undecodable 2-2 good=2 skip=true",
		"11111|1j1":                      "undecodable 1-1 good=1 skip=true",
		"11111|1!1":                      "undecodable 1-1 good=1 skip=true",
		"|1!":                            "undecodable 1-1 good=1 skip=true",
		"kkkkk|kKk":                      "undecodable 1-1 good=1 skip=true",
		"11111|121":                      "other-schema 1-1 good=1 skip=true",
		"11122|2333":                     "other-schema 1-3 good=1 skip=false",
		"jjjjj|j0jxj":                    "null-value 1-1 good=1 skip=true; undecodable 3-3 good=2 skip=true",
		"11111111111111111111|2222!2222": "other-schema 0-3 good=0 skip=false; undecodable 4-4 good=4 skip=true",
		"11111|1c8":                      "undecodable 1-1 good=1 skip=true",
		"111t11|1t1":                     "",
		"ttttt|c":                        "",
		"jjjjj|jLj":                      "large 1-1 good=1 skip=true",
		"jjjjj|zj":                       "other-compression 0-0 good=0 skip=false",
		"gjgjg|jzz":                      "",
		"ggggg|jzz":                      "other-compression 1-2 good=1 skip=false",
		"jjjjj|jaaa":                     "aborted 1-3 good=1 skip=true",
		"jxjxjxjjjjjjj|jx":               "",
		"!!!!!|!!":                       "",
		"|!!!!":                          "",
		"12121|3":                        "",
		"11222|1":                        "",
		"j0jjj|0":                        "",
		"jj..jjj|0":                      "",
		"jjjjj|0j0":                      "",
		"jj|0":                           "",
		"jLjjj|L":                        "",
		"zzzzz|j":                        "",
		"gsgsg|z":                        "",
		"jajjj|a":                        "",
		"ttttt|T":                        "",
	} {
		checkLog(t, log, want)
	}
}

func checkLog(t *testing.T, log, want string) {
	t.Helper()
	var records []logs.Record
	for offset, letter := range strings.Replace(log, "|", "", 1) {
		if r, exists := samples[letter]; exists {
			r.Offset = int64(offset)
			records = append(records, r)
		}
	}
	if have := judgeLog(records, int64(strings.Index(log, "|"))); have != want {
		t.Errorf("%s: want %q, have %q", log, want, have)
	}
}

func TestRecordsThatWereSkippedBeforeMakeNoRoutine(t *testing.T) {
	checkLog(t, strings.Repeat("x"+strings.Repeat("j", 600), 5)+"|xj", "undecodable 0-0 good=0 skip=true")
	checkLog(t, strings.Repeat("x"+strings.Repeat("j", 300), 60)+"|xj", "")
}

func TestHealthyMixesHaveNoSuspects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneIn := func(n int, rare, common rune) func() logs.Record {
		return func() logs.Record {
			if random.IntN(n) == 0 {
				return samples[rare]
			}
			return samples[common]
		}
	}
	zipf := rand.NewZipf(random, 2, 1, 200)
	for name, next := range map[string]func() logs.Record{
		"tombstones":    oneIn(30, '0', 'j'),
		"two schemas":   oneIn(30, '2', '1'),
		"two formats":   oneIn(10, 'j', '1'),
		"large records": oneIn(30, 'L', 'j'),
		"two codecs":    oneIn(30, 'z', 'g'),
		"aborts":        oneIn(30, 'a', 'j'),
		"many schemas": func() logs.Record {
			return logs.Record{Value: withSchema(uint32(zipf.Uint64()+1), "sound")}
		},
		"long-tail size": func() logs.Record { return logs.Record{Size: int(500 * math.Exp(random.NormFloat64()))} },
	} {
		for _, before := range []int{0, 10, 50, 300, 2000} {
			for range 20 {
				log := make([]logs.Record, before+offsetsAhead)
				for i := range log {
					log[i] = next()
					log[i].Offset = int64(i)
				}
				if found := judgeLog(log, int64(before)); found != "" {
					t.Errorf("%s, with %d records before the commit: %s", name, before, found)
				}
			}
		}
	}
}
