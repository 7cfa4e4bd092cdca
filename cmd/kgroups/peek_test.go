package main

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

type peekedBytes struct {
	Text   *string
	Base64 []byte
}

type peekedRecord struct {
	Offset     int64
	Unsettled  bool
	Aborted    bool
	Key, Value *peekedBytes
	Headers    []struct{ Key, Value *peekedBytes }
}

// peeked returns the records of the first partition.
func peeked(t *testing.T, r result) []peekedRecord {
	t.Helper()
	return clitest.Decode[struct {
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
		values := [][]byte{nil, {}, everyByte, bytes.Repeat([]byte("long é\n"), 20000),
			[]byte("steers a terminal: \u009b2J")}
		for _, v := range values {
			record := &kgo.Record{Topic: s.topic, Key: v, Value: v, Headers: []kgo.RecordHeader{{Key: "h", Value: v}}}
			must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
		}
		want := []*peekedBytes{nil, {new(""), values[1]}, {nil, everyByte}, {new(string(values[3])), values[3]},
			{nil, values[4]}}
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
		s.kgroups(t, "--peek").Expect(t, 0,
			clitest.Stdout(`header  "h" = null`, `header  "h" = ""`, fmt.Sprintf("value   hex %x\n", everyByte)))
	})
}

func TestPeekAmongTransactions(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.endTransaction(t, s.openTransaction(t), kgo.TryAbort, 2)
	s.kgroups(t, "--peek").Expect(t, 0, clitest.Stdout("offset 0 ", " bytes  aborted\n", "read_uncommitted"))

	s.endTransaction(t, s.openTransaction(t), kgo.TryCommit, 4)
	s.openTransaction(t)
	s.produce(t, 1)
	var have string
	for _, r := range peeked(t, s.kgroups(t, "--peek", "--json")) {
		have += fmt.Sprintf("%d:%t:%t ", r.Offset, r.Aborted, r.Unsettled)
	}
	if want := "0:true:false 2:false:false 4:false:true 5:false:true "; have != want {
		t.Errorf("the records are %s, want %s", have, want)
	}
	s.kgroups(t, "--peek").Expect(t, 0, clitest.Stdout("A transaction is open", "may be aborted.\n  offset 4 "))

	// A read_uncommitted consumer commits within an open transaction.
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 5})
	s.kgroups(t, "--peek").Expect(t, 0, clitest.Stdout("may be aborted.\n  offset 5 "))
}

// abortedRun writes records in a transaction that is aborted, and waits until the log is stable up to an offset.
func (s scene) abortedRun(t *testing.T, count int, stable int64) {
	t.Helper()
	producer := s.transactionalProducer(t)
	must(t, producer.BeginTransaction())
	for range count {
		must(t, producer.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Value: []byte("x")}).FirstErr())
	}
	s.endTransaction(t, producer, kgo.TryAbort, stable)
}

func TestPeekShowsWhatADefaultJavaConsumerGets(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.abortedRun(t, 3, 4)
	s.produce(t, 1)
	// The commit lies within the aborted transaction.
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	var shown, got []string
	for _, r := range peeked(t, s.kgroups(t, "--peek", "--json")) {
		shown = append(shown, fmt.Sprint(r.Offset, ":", r.Aborted))
	}
	same(t, "the records shown", fmt.Sprint(shown), "[1:true 2:true 4:false]")

	app := s.StartApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Group: s.group, Topic: s.topic})
	kafkatest.Eventually(t, func() error {
		got = each.Map(app.Records(), func(p kafkatest.Position) string { return fmt.Sprint(p.Offset) })
		if !slices.Contains(got, "4") {
			return fmt.Errorf("the consumer has %v", got)
		}
		return nil
	})
	same(t, "the records consumed", fmt.Sprint(got), "[1 2 4]")
}

func TestPeekReachesTheRecordBehindALongAbortedRun(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.abortedRun(t, 5, 6)
	s.produce(t, 3)
	r := s.kgroups(t, "--peek", "--records", "2", "--json")
	r.Expect(t, 0, clitest.Field("groups.partitions.moreAborted", 3))
	offsets := each.Map(peeked(t, r), func(r peekedRecord) int64 { return r.Offset })
	same(t, "the records", fmt.Sprint(offsets), "[0 1 6]")
	s.kgroups(t, "--peek", "--records", "2").Expect(t, 0, clitest.Stdout("... and 3 more aborted records\n  offset 6 "))

	s.endTransaction(t, s.openTransaction(t), kgo.TryCommit, 11)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 10})
	s.kgroups(t, "--peek").Expect(t, 0, clitest.Stdout("No record is left"))
}

func TestPeekStopsAtItsLimitOfBytes(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	value := bytes.Repeat([]byte("x"), 512<<10)
	for range 35 {
		must(t, s.Client.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Value: value}).FirstErr())
	}
	r := s.kgroups(t, "--peek", "--records", "1000")
	if shown := bytes.Count([]byte(r.Stdout), []byte("\n  offset ")); shown != 31 {
		t.Errorf("%d records are shown", shown)
	}
	r.Stdout = r.Stdout[max(0, len(r.Stdout)-1000):]
	r.Expect(t, 1, clitest.Stdout("Reading stopped here"), clitest.Stderr("limit of 16 MiB"))
}
