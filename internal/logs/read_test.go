package logs

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

var everyCodec = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// meter counts what a client fetches, and the batches that it produces.
type meter struct{ fetches, fetched, throttled, produced atomic.Int64 }

func (m *meter) OnBrokerRead(_ kgo.BrokerMetadata, key int16, n int, _, _ time.Duration, _ error) {
	if key == kmsg.Fetch.Int16() {
		m.fetches.Add(1)
		m.fetched.Add(int64(n))
	}
}

func (m *meter) OnBrokerThrottle(kgo.BrokerMetadata, time.Duration, bool) { m.throttled.Add(1) }

func (m *meter) OnProduceBatchWritten(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.ProduceBatchMetrics) {
	m.produced.Add(int64(headerSize + batch.CompressedBytes))
}

func connect(t *testing.T, addrs []string, opts ...kgo.Opt) (*wire.Router, *meter) {
	m := new(meter)
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(addrs...), kgo.WithHooks(m))...)
	must(t, err)
	t.Cleanup(client.Close)
	r := wire.NewRouter(t.Context(), client, wire.ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return context.DeadlineExceeded },
	})
	t.Cleanup(r.Close)
	must(t, r.Discover(kafkatest.Context(t)))
	return r, m
}

// producer writes a new topic, batch by batch.
type producer struct {
	meter
	t      *testing.T
	client *kgo.Client
	topic  string
}

func newProducer(t *testing.T, c *kafkatest.Cluster, partitions int32, opts ...kgo.Opt) *producer {
	p := &producer{t: t, topic: kafkatest.Name("records")}
	c.CreateTopic(t, p.topic, partitions)
	opts = append(opts, kgo.ManualFlushing(), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.WithHooks(p))
	p.client = c.NewClient(t, opts...)
	return p
}

var epoch = time.Now().UnixMilli()

// write sends one batch to each of the partitions. A record's time is epoch plus its place in the batch.
func (p *producer) write(count int, value func() []byte, partitions ...int32) {
	for _, partition := range partitions {
		for i := range count {
			p.client.Produce(p.t.Context(), &kgo.Record{
				Topic: p.topic, Partition: partition, Timestamp: time.UnixMilli(epoch + int64(i)),
				Key: []byte("k"), Value: value(), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}},
			}, func(_ *kgo.Record, err error) {
				if err != nil {
					p.t.Error(err)
				}
			})
		}
	}
	must(p.t, p.client.Flush(kafkatest.Context(p.t)))
}

func (p *producer) tp(partition int32) group.TopicPartition {
	return group.TopicPartition{Topic: p.topic, Partition: partition}
}

// text compresses to about a half.
func text(size int) func() []byte {
	return func() (value []byte) {
		for len(value) < size {
			value = fmt.Appendf(value, "order=%016x,", rand.Uint64())
		}
		return value[:size]
	}
}

func checkFirsts(t *testing.T, r *wire.Router, positions []Position, perBatch int64) {
	t.Helper()
	found := FirstRecords(kafkatest.Context(t), r, positions)
	for _, p := range positions {
		if got := found[p]; got.Offset != group.OffsetAt(p.Offset) || got.Time.UnixMilli() != epoch+p.Offset%perBatch {
			t.Fatalf("from %v: %+v", p, got)
		}
	}
}

func TestManyPositionsCostTheirBatchesOnce(t *testing.T) {
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		const batches, perBatch = 40, 50
		for name, codec := range everyCodec {
			p := newProducer(t, c, 1, kgo.ProducerBatchCompression(codec))
			for range batches {
				p.write(perBatch, text(200), 0)
			}
			// The 200 positions lie in all batches, or in every fifth.
			for _, step := range []int64{1, 5} {
				var positions []Position
				for i := range int64(200) {
					positions = append(positions,
						Position{p.tp(0), i%(batches/step)*step*perBatch + i/(batches/step)*2})
				}
				r, m := connect(t, c.Addrs)
				checkFirsts(t, r, positions, perBatch)
				needed := p.produced.Load() / step
				t.Logf("%s: %d bytes in %d fetches for %d", name, m.fetched.Load(), m.fetches.Load(), needed)
				if m.fetched.Load() > needed*5/4 {
					t.Errorf("%s: fetched %d bytes for batches of %d", name, m.fetched.Load(), needed)
				}
			}
		}
	})
}

func TestManyPartitionsShareRequests(t *testing.T) {
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		const partitions, batches = 200, 5
		p := newProducer(t, c, partitions)
		var positions []Position
		for i := range int32(partitions) {
			positions = append(positions, Position{p.tp(i), 13})
		}
		for range batches {
			p.write(10, text(200), kafkatest.Partitions(partitions)...)
		}
		r, m := connect(t, c.Addrs)
		checkFirsts(t, r, positions, 10)
		needed := p.produced.Load() / batches
		t.Logf("%d bytes in %d fetches for %d", m.fetched.Load(), m.fetches.Load(), needed)
		if m.fetched.Load() > 2*needed || m.fetches.Load() > partitions/2 {
			t.Error("too many")
		}
	})
}

func allocated(work func()) (size, count uint64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, after.Mallocs - before.Mallocs
}

func TestRecordsOfZerosCostLittleMemory(t *testing.T) {
	c := kafkatest.Real(t)
	zeros := make([]byte, 900_000)
	p := newProducer(t, c, 4, kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(30<<20))
	var positions []Position
	for batch := range int64(2) {
		p.write(30, func() []byte { return zeros }, 0, 1, 2, 3)
		for i := range int32(4) {
			positions = append(positions, Position{p.tp(i), batch*30 + 29})
		}
	}
	r, _ := connect(t, c.Addrs)
	size, _ := allocated(func() { checkFirsts(t, r, positions, 30) })
	t.Logf("allocated %d bytes", size)
	if size > 20<<20 {
		t.Error("too much for passing over 216 MB")
	}
}

func TestALongRangeTakesFewFetchesAndNoAllocationPerRecord(t *testing.T) {
	c := kafkatest.Real(t)
	p := newProducer(t, c, 1, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(1024))
	const records = 30_000
	p.write(records, text(200), 0)
	r, m := connect(t, c.Addrs)
	next := int64(7)
	want := Want{TopicPartition: p.tp(0), From: next, Until: group.OffsetAt(records - 7), Each: func(r *Record) bool {
		next++
		return r.Offset == next-1 && len(r.Value) == 200
	}}
	var result Result
	_, count := allocated(func() { result = Read(kafkatest.Context(t), r, Raw, []Want{want})[0] })
	t.Logf("%+v in %d fetches and %d allocations", result, m.fetches.Load(), count)
	if result.Err != nil || result.Next != records-7 || next != records-7 || m.fetches.Load() > 5 ||
		count > records/10 {
		t.Errorf("stopped at %d", next)
	}
	want.From, want.Budget, next = 7, 100_000, 7
	got := Read(kafkatest.Context(t), r, Raw, []Want{want})[0]
	if got.Next != next || got.Bytes < 100_000 || got.Bytes > 101_024 || got.AtEnd {
		t.Errorf("with a budget: %+v", got)
	}
}

func TestModesSeeTheirRecords(t *testing.T) {
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		ctx := kafkatest.Context(t)
		p := newProducer(t, c, 1, kgo.TransactionalID(kafkatest.Name("tx")),
			kgo.ProducerBatchCompression(kgo.Lz4Compression()))
		value := bytes.Repeat([]byte("a"), 100)
		// Two records and a marker each, and then two records that stay open.
		for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
			must(t, p.client.BeginTransaction())
			p.write(2, func() []byte { return value }, 0)
			must(t, p.client.EndTransaction(ctx, end))
		}
		must(t, p.client.BeginTransaction())
		p.write(2, func() []byte { return value }, 0)
		_, err := c.Admin.DeleteRecords(ctx, kadm.OffsetsList{{Topic: p.topic, At: 1}}.Offsets())
		must(t, err)
		r, _ := connect(t, c.Addrs)
		for mode, wanted := range map[Mode][]int64{
			Committed: {1, 6, 7},
			Raw:       {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
		} {
			var got []int64
			result := Read(ctx, r, mode, []Want{{TopicPartition: p.tp(0), Each: func(r *Record) bool {
				whole := string(r.Key) == "k" && bytes.Equal(r.Value, value) &&
					cmp.Equal(r.Headers, []Header{{[]byte("h"), []byte("v")}})
				if r.Control != (r.Offset%3 == 2) || whole == r.Control ||
					!r.Transactional || r.ProducerID < 0 || r.Size <= len(r.Value) {
					t.Errorf("%+v", r)
				}
				got = append(got, r.Offset)
				return true
			}}})[0]
			if !cmp.Equal(got, wanted) || result.Err != nil || !result.AtEnd || result.Blocked != (mode == Committed) {
				t.Errorf("mode %d: %v, %+v", mode, got, result)
			}
		}
		firsts := map[int64]int64{0: 1, 2: 6, 4: 6, 7: 7, 8: 12, 13: 13, 14: -1, 99: -1}
		var positions []Position
		for from := range firsts {
			positions = append(positions, Position{p.tp(0), from})
		}
		for position, first := range FirstRecords(ctx, r, positions) {
			if first.Offset != group.OffsetAt(firsts[position.Offset]) {
				t.Errorf("from %d: %+v", position.Offset, first)
			}
		}
	})
}

func TestAQuotaIsWaitedOut(t *testing.T) {
	c := kafkatest.StartReal(t, kafkatest.RealOptions{Properties: map[string]string{"quota.window.num": "2"}})
	ctx := kafkatest.Context(t)
	p := newProducer(t, c, 1, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(10_000))
	const records = 500
	p.write(records, text(1000), 0)
	_, err := c.Admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("slow")}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: 150_000}},
	}})
	must(t, err)
	r, m := connect(t, c.Addrs, kgo.ClientID("slow"))
	// The quota takes a moment to apply. Every read until then must be right too.
	kafkatest.Eventually(t, func() error {
		seen := 0
		want := Want{
			TopicPartition: p.tp(0),
			Until:          group.OffsetAt(records),
			Each:           func(*Record) bool { seen++; return true },
		}
		if result := Read(ctx, r, Raw, []Want{want})[0]; result.Err != nil || seen != records {
			t.Fatalf("%d records, %+v", seen, result)
		}
		if m.throttled.Load() == 0 {
			return fmt.Errorf("no throttle in %d fetches", m.fetches.Load())
		}
		return nil
	})
	t.Logf("%d of %d fetches were throttled", m.throttled.Load(), m.fetches.Load())
}
