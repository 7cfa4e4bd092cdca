package logs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestSampleKeysTakesTheNewestRecords(t *testing.T) {
	const end = 1200
	c := kafkatest.Fake(t)
	c.CreateTopic(t, "t", 2)
	large := []byte(strings.Repeat("v", 20<<10))
	var all []*kgo.Record
	for offset := range end {
		key := [][]byte{nil, fmt.Append(nil, offset), []byte("hot"), []byte("hot")}[offset%4]
		all = append(all, &kgo.Record{Topic: "t", Key: key},
			&kgo.Record{Topic: "t", Partition: 1, Key: fmt.Append(nil, "thousand ", offset/900), Value: large})
	}
	client := c.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(64<<10),
		kgo.ProducerBatchCompression(kgo.NoCompression()))
	must(t, client.ProduceSync(kafkatest.Context(t), all...).FirstErr())

	r, _ := connect(t, c.Addrs)
	ofSmall, ofLarge := group.TopicPartition{Topic: "t"}, group.TopicPartition{Topic: "t", Partition: 1}
	have := SampleKeys(kafkatest.Context(t), r, []Position{{ofSmall, end}, {ofLarge, end}})
	want := group.KeySample{Records: 1000, NullKeys: 250, Commonest: []byte("hot"), Count: 500}
	if diff := cmp.Diff(want, have[ofSmall]); diff != "" {
		t.Error(diff)
	}
	if s := have[ofLarge]; string(s.Commonest) != "thousand 1" || s.Share() != 1 || s.Records < 100 {
		t.Errorf("of large records, want fewer and the newest; have %+v", s)
	}
}
