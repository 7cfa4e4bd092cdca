package faults

import (
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// The seeded cases have short logs, and show each commit. This one is long, and folded into runs.
func TestHistoryUnderFaults(t *testing.T) {
	t.Parallel()
	const commits, logPartition = 30_000, 3 // where Java's hash puts the group "g"
	w := newWorld(t, rand.New(rand.NewPCG(1, 1)))
	var records []*kgo.Record
	for i := range int64(commits) {
		key := kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: orders}
		value := kmsg.OffsetCommitValue{Version: 3, Offset: i % 10_000}
		records = append(records, &kgo.Record{Topic: offsetsTopic, Partition: logPartition, Key: key.AppendTo(nil),
			Value: value.AppendTo(nil)})
	}
	producer := w.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(16<<10),
		kgo.ProducerBatchCompression(kgo.NoCompression()))
	must(t, producer.ProduceSync(kafkatest.Context(t), records...).FirstErr())
	line := "--history --group g --json --since " + time.Now().Add(-time.Hour).Format(time.RFC3339)
	calm := w.runLine(line)
	calm.Expect(t, 0, clitest.Field("coverage.finished", true))
	if strings.Count(calm.Stdout, `"jump-back"`) != 2 {
		t.Fatalf("want two jumps, have %s", calm)
	}

	for name, strike := range map[faultKind]func(*kafkatest.Call){
		connectionCut: (*kafkatest.Call).Cut, answerTruncated: (*kafkatest.Call).Truncate,
		answerShortened: (*kafkatest.Call).Shorten,
		leadersMove:     func(call *kafkatest.Call) { failFetch(call, kerr.NotLeaderForPartition) },
	} {
		var fetches atomic.Int32
		w.proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.Fetch && fetches.Add(1)%3 == 0 {
				strike(call)
			}
		})
		if r := w.runLine(line); r.Exit != 0 || r.Stdout != calm.Stdout || fetches.Load() < 6 {
			t.Errorf("%s, after %d fetches: %s", name, fetches.Load(), r)
		}
	}

	// Three readings begin at the log's start: for its first record, for gaps, and for the timeline.
	var readings atomic.Int32
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != kmsg.Fetch {
			return
		}
		if from := call.Request().(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset; from == 0 {
			readings.Add(1)
		} else if readings.Load() == 3 {
			failFetch(call, kerr.UnknownServerError)
		}
	})
	r := w.runLine(line)
	r.Expect(t, 1, clitest.Field("coverage.finished", false), clitest.Stdout(`"kind":"commits"`),
		clitest.Stderr("UNKNOWN_SERVER_ERROR"))
}

func failFetch(call *kafkatest.Call, err *kerr.Error) {
	if resp, ok := call.Forward().(*kmsg.FetchResponse); ok {
		p := &resp.Topics[0].Partitions[0]
		p.ErrorCode, p.RecordBatches = err.Code, nil
	}
}
