//go:build linux

package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

type codec struct {
	name        string
	compression kgo.CompressionCodec
}

var codecs = []codec{
	{"none", kgo.NoCompression()}, {"gzip", kgo.GzipCompression()}, {"snappy", kgo.SnappyCompression()},
	{"lz4", kgo.Lz4Compression()}, {"zstd", kgo.ZstdCompression()},
}

// orders are JSON payloads of about 500 bytes, more than any batch here holds.
var orders = sync.OnceValue(func() [][]byte {
	rng := rand.New(rand.NewPCG(1, 1))
	pick := func(words ...string) string { return words[rng.IntN(len(words))] }
	payloads := make([][]byte, 5000)
	for i := range payloads {
		order := fmt.Appendf(nil, `{"id":"%016x%016x","customer":%d,"status":%q,"country":%q,"items":[`, rng.Uint64(),
			rng.Uint64(), rng.IntN(1e7), pick("placed", "paid", "packed", "shipped"),
			pick("BR", "DE", "IN", "JP", "US"))
		for range 2 + rng.IntN(6) {
			order = fmt.Appendf(order, `{"sku":"SKU-%06d","quantity":%d,"cents":%d,"warehouse":%q},`,
				rng.IntN(1e6), 1+rng.IntN(9), rng.IntN(1e5), pick("north", "south", "harbour"))
		}
		payloads[i] = fmt.Appendf(order[:len(order)-1], `],"trace":"%016x"}`, rng.Uint64())
	}
	return payloads
})

// recordLog is a cluster with one topic whose every record has a time of its own, and groups that stand in it.
type recordLog struct {
	dataset
	partitions int32
	length     int64
	first      time.Time
	want       standings
}

func newRecordLog(t testing.TB, partitions int32, length int64, payloads [][]byte, opts ...kgo.Opt) *recordLog {
	l := &recordLog{
		partitions: partitions,
		length:     length,
		first:      time.Now().Add(-72 * time.Hour).Truncate(time.Millisecond),
	}
	l.Cluster = kafkatest.Fake(t, kfake.SeedTopics(partitions, topicName(0)))
	// Flushing by hand fills every batch, however fast the machine is.
	producer := l.NewClient(t, append(opts,
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(), kgo.MaxBufferedRecords(int(length)))...)
	ctx := kafkatest.Context(t)
	for p := range partitions {
		done := kgo.AbortingFirstErrPromise(producer)
		for offset := range length {
			value := payloads[(int64(p)*length+offset)%int64(len(payloads))]
			record := &kgo.Record{Topic: topicName(0), Partition: p, Value: value, Timestamp: l.timeOf(p, offset)}
			producer.Produce(ctx, record, done.Promise())
		}
		must(t, errors.Join(producer.Flush(ctx), done.Err()))
	}
	return l
}

func (l *recordLog) timeOf(partition int32, offset int64) time.Time {
	return l.first.Add(time.Duration(offset)*time.Second + time.Duration(partition)*time.Millisecond)
}

// scatterGroups commits at random places in the first part of the log.
func (l *recordLog) scatterGroups(t testing.TB, groups int, below int64) {
	rng := rand.New(rand.NewPCG(2, 2))
	l.want = standings{}
	for g := range groups {
		for p := range l.partitions {
			commit := rng.Int64N(below)
			l.want[place{groupName(g), topicName(0), p}] = standing{commit, l.length, l.length - commit}
		}
	}
	l.commit(t, l.want)
}

type printedPartition struct {
	Topic                                string
	Partition                            int32
	Offset, LogEndOffset, Lag, TimeLagMs int64
}

func (p printedPartition) row(group string) row {
	return row{place{group, p.Topic, p.Partition}, standing{p.Offset, p.LogEndOffset, p.Lag}}
}

func (l *recordLog) timeLagJob(name, title string, targets ...target) job {
	return job{name: name, title: title, command: showTimeLag, targets: targets,
		prepare: func(testing.TB) subject { return subject{} },
		check: func(_ testing.TB, _ subject, out output) error {
			var doc struct {
				Time   time.Time
				Groups []struct {
					Group      string
					Partitions []printedPartition
				}
			}
			if err := json.Unmarshal([]byte(out.stdout), &doc); err != nil {
				return err
			}
			var rows []row
			for _, g := range doc.Groups {
				for _, p := range g.Partitions {
					rows = append(rows, p.row(g.Group))
					if want := doc.Time.Sub(l.timeOf(p.Partition, p.Offset)).Milliseconds(); p.TimeLagMs != want {
						return fmt.Errorf("%v is shown as %d ms behind, and is %d",
							p.row(g.Group).place, p.TimeLagMs, want)
					}
				}
			}
			return checkLag(rows, l.want)
		}}
}

func (l *recordLog) diagnoseJob(name, title string, targets ...target) job {
	return job{name: name, title: title, command: diagnose, exitCode: 3, targets: targets,
		prepare: func(testing.TB) subject { return subject{} },
		check: func(_ testing.TB, _ subject, out output) error {
			var doc struct {
				Errors   []struct{ Message string }
				Findings []struct {
					Kind, Group string
					Partitions  []printedPartition
				}
			}
			if err := json.Unmarshal([]byte(out.stdout), &doc); err != nil {
				return err
			}
			if len(doc.Errors) > 0 || len(doc.Findings) != 1 || doc.Findings[0].Kind != "unowned-backlog" {
				return fmt.Errorf("%v is not one finding of an unowned backlog", doc)
			}
			var rows []row
			for _, p := range doc.Findings[0].Partitions {
				rows = append(rows, p.row(doc.Findings[0].Group))
			}
			return checkLag(rows, l.want)
		}}
}

func (b *benchmark) measureZeros(t *testing.T, scale int) {
	const partitions = 4
	length := 100 * scale
	l := newRecordLog(t, partitions, int64(length), [][]byte{make([]byte, 900_000)},
		kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	l.scatterGroups(t, 1, 10)
	what := thousands(partitions*length) + " records of 900 kB of zeros, zstd"
	b.compare(t, fakeBroker, l.Cluster, l.timeLagJob(jobZeros, "`--time-lag`, "+what, memoryUnder(100)))
	b.compare(t, fakeBroker, l.Cluster, l.diagnoseJob(jobZeros, "`--diagnose` for 300 ms, "+what, memoryUnder(100)))
}

func (b *benchmark) measureCodec(t *testing.T, c codec, scale int) {
	const length = 1000
	partitions := partitionsPerTopic * scale
	l := newRecordLog(t, int32(partitions), length, orders(),
		kgo.ProducerBatchCompression(c.compression), kgo.ProducerBatchMaxBytes(128<<10))
	l.scatterGroups(t, 1, length)
	answers, _ := l.batchBytes(t)
	title := fmt.Sprintf("`--time-lag`, %s partitions of JSON, %s", thousands(partitions), c.name)
	b.compare(t, fakeBroker, l.Cluster,
		l.timeLagJob(jobCodecs, title, memoryUnder(100), fetchesAtMostTwice(answerBatches, answers)))
}

const answerBatches = "the batches that hold the answers"

func (b *benchmark) measureSharedLog(t *testing.T, scale int) {
	groups, length := 200*scale, int64(10_000*scale)
	l := newRecordLog(t, 4, length, orders(), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(16<<10))
	l.scatterGroups(t, groups, length)
	answers, topic := l.batchBytes(t)
	title := fmt.Sprintf("`--time-lag`, %s groups on one topic", thousands(groups))
	b.compare(t, fakeBroker, l.Cluster, l.timeLagJob(jobSharedLog, title,
		fetchesAtMostTwice(answerBatches, answers), fetchesAtMostTwice("the topic", topic)))
}

// batchBytes reads the log back, and weighs the batches in which a group stands, and all.
func (l *recordLog) batchBytes(t testing.TB) (answers, all int) {
	const beforeLength = 12 // a batch's length leaves out itself and the first offset
	committed := map[[2]int64]bool{}
	for at, s := range l.want {
		committed[[2]int64{int64(at.partition), s.commit}] = true
	}
	topics, err := l.Admin.ListTopics(kafkatest.Context(t), topicName(0))
	must(t, err)
	topic := topics[topicName(0)]
	for p := range l.partitions {
		part := kmsg.NewFetchRequestTopicPartition()
		part.Partition, part.PartitionMaxBytes = p, 8<<20
		for part.FetchOffset < l.length {
			req := kmsg.NewPtrFetchRequest()
			req.Topics = []kmsg.FetchRequestTopic{{Topic: topic.Topic, TopicID: topic.ID}}
			req.Topics[0].Partitions = append(req.Topics[0].Partitions, part)
			resp, err := req.RequestWith(kafkatest.Context(t), l.Client.Broker(int(topic.Partitions[p].Leader)))
			must(t, err)
			fetched := resp.Topics[0].Partitions[0]
			must(t, kerr.ErrorForCode(fetched.ErrorCode))
			for rest := fetched.RecordBatches; len(rest) > 0; {
				var batch kmsg.RecordBatch
				must(t, batch.ReadFrom(rest))
				size, holdsAnswer := beforeLength+int(batch.Length), false
				for ; part.FetchOffset <= batch.FirstOffset+int64(batch.LastOffsetDelta); part.FetchOffset++ {
					holdsAnswer = holdsAnswer || committed[[2]int64{int64(p), part.FetchOffset}]
				}
				all, rest = all+size, rest[size:]
				if holdsAnswer {
					answers += size
				}
			}
		}
	}
	return answers, all
}
