package main

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

type peekedBytes struct {
	Text   *string
	Base64 []byte
}

type peekedRecord struct {
	Offset     int64
	Unsettled  bool
	Key, Value *peekedBytes
	Headers    []struct{ Key, Value *peekedBytes }
}

// peeked returns the records of the first partition.
func peeked(t *testing.T, r result) []peekedRecord {
	t.Helper()
	return decode[struct {
		Groups []struct {
			Partitions []struct{ Records []peekedRecord }
		}
	}](t, r).Groups[0].Partitions[0].Records
}

// peekScene is a group at the start of one empty partition.
func peekScene(t *testing.T, c *kafkatest.Cluster) scene {
	s := newScene(t, c, kafkatest.Classic, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	return s
}

func TestPeekKeepsEveryByte(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		s := peekScene(t, c)
		var everyByte []byte
		for b := range 256 {
			everyByte = append(everyByte, byte(b))
		}
		values := [][]byte{nil, {}, everyByte, bytes.Repeat([]byte("long é\n"), 20000), []byte("steers a terminal: \u009b2J")}
		for _, v := range values {
			record := &kgo.Record{Topic: s.topic, Key: v, Value: v, Headers: []kgo.RecordHeader{{Key: "h", Value: v}}}
			must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
		}
		want := []*peekedBytes{nil, {new(""), values[1]}, {nil, everyByte}, {new(string(values[3])), values[3]}, {nil, values[4]}}
		records := peeked(t, s.kgroups(t, "--peek", "--json"))
		if len(records) != len(want) {
			t.Fatalf("%d records", len(records))
		}
		for i, r := range records {
			have := []*peekedBytes{r.Key, r.Headers[0].Value, r.Value}
			if !reflect.DeepEqual(have, []*peekedBytes{want[i], want[i], want[i]}) {
				t.Errorf("record %d differs", i)
			}
		}
		s.kgroups(t, "--peek").expect(t, 0, `header  "h" = null`, `header  "h" = ""`, fmt.Sprintf("value   hex %x\n", everyByte))
	})
}

func TestPeekAmongTransactions(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.endTransaction(t, s.openTransaction(t), kgo.TryAbort, 2)
	s.kgroups(t, "--peek").expect(t, 0, "No record is left")

	s.endTransaction(t, s.openTransaction(t), kgo.TryCommit, 4)
	s.openTransaction(t)
	s.produce(t, 1)
	var have string
	for _, r := range peeked(t, s.kgroups(t, "--peek", "--json")) {
		have += fmt.Sprintf("%d:%t ", r.Offset, r.Unsettled)
	}
	if want := "2:false 4:true 5:true "; have != want {
		t.Errorf("the records are %s, want %s", have, want)
	}
	s.kgroups(t, "--peek").expect(t, 0, "A transaction is open", "may be aborted.\n  offset 4 ")

	// A read_uncommitted consumer commits within an open transaction.
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 5})
	s.kgroups(t, "--peek").expect(t, 0, "may be aborted.\n  offset 5 ")
}

func TestPeekStopsAtItsLimitOfBytes(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	value := bytes.Repeat([]byte("x"), 512<<10)
	for range 35 {
		must(t, s.Client.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Value: value}).FirstErr())
	}
	r := s.kgroups(t, "--peek", "--records", "1000")
	if shown := bytes.Count([]byte(r.stdout), []byte("\n  offset ")); shown != 31 {
		t.Errorf("%d records are shown", shown)
	}
	r.stdout = r.stdout[max(0, len(r.stdout)-1000):]
	r.expect(t, 1, "limit of 16 MiB", "Reading stopped here")
}
