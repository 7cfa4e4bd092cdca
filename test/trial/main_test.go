// Package trial forces resets on applications that run on their clients' default
// settings, and judges each by the records that the application then receives.
package trial

import (
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

// All groups read one topic that never grows, with a partition for each member.
// Every reset leads from one half of the log into the other or to its end, and a
// half takes minutes to read. So a record's offset tells whether it was fetched
// from the old position or from the new one.
const (
	topic   = "orders"
	members = 3

	// Targets lie low records inside their half, so that reading from before one shows.
	low, high, logEnd int64 = 100, 4000, 8000

	pause = 50 * time.Millisecond
	// recordSize makes a default fetch of 1 MiB about sixty records, or three seconds of work.
	recordSize = 16 << 10
)

// startBroker starts Kafka on its default group settings, but for the given ones, and fills the topic.
func startBroker(t *testing.T, settings map[string]string) *kafkatest.Cluster {
	t.Helper()
	c := kafkatest.StartReal(t, kafkatest.RealOptions{DefaultGroups: true, Properties: settings})
	c.CreateTopic(t, topic, members)
	producer := c.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(10*recordSize))
	value := make([]byte, recordSize)
	var records []*kgo.Record
	for range logEnd {
		for partition := range int32(members) {
			records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: value})
		}
	}
	if err := producer.ProduceSync(kafkatest.Context(t), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
	return c
}
