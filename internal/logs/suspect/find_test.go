package suspect

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

// fill writes a topic with count records in each partition, and returns a router to its broker.
func fill(t *testing.T, partitions int32, count int, record func(partition int32, offset int) kgo.Record) *wire.Router {
	c := kafkatest.Fake(t)
	c.CreateTopic(t, "t", partitions)
	client := c.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(64<<10),
		kgo.ProducerBatchCompression(kgo.NoCompression()))
	var records []*kgo.Record
	for partition := range partitions {
		for offset := range count {
			r := record(partition, offset)
			r.Topic, r.Partition = "t", partition
			records = append(records, &r)
		}
	}
	if err := client.ProduceSync(kafkatest.Context(t), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
	r := wire.NewRouter(t.Context(), client, wire.ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return context.DeadlineExceeded },
	})
	t.Cleanup(r.Close)
	if err := r.Discover(kafkatest.Context(t)); err != nil {
		t.Fatal(err)
	}
	return r
}

func at(partition int32, offset int64) logs.Position {
	return logs.Position{TopicPartition: group.TopicPartition{Topic: "t", Partition: partition}, Offset: offset}
}

func TestFindLooksFurtherBackOnlyWhileSomethingDiffers(t *testing.T) {
	const commit = 5000
	nulls := map[logs.Position]bool{at(1, commit+7): true, at(2, commit+7): true, at(2, 3): true}
	r := fill(t, 3, 6000, func(partition int32, offset int) kgo.Record {
		if nulls[at(partition, int64(offset))] {
			return kgo.Record{}
		}
		return kgo.Record{Value: []byte("{}")}
	})
	want := map[logs.Position]group.SuspectSearch{
		at(0, commit): {Searched: 500, Compared: 100},
		at(1, commit): {Searched: 500, Compared: commit, Suspects: []group.Suspect{{
			Offset: commit + 7, Last: commit + 7, Records: 1, Reason: group.SuspectNull,
			Detail: "has a null value, unlike those before it", GoodBefore: 7, Skippable: true,
		}}},
		at(2, commit): {Searched: 500, Compared: commit},
		at(0, 6000):   {},
	}
	commits := []logs.Position{at(0, commit), at(1, commit), at(2, commit), at(0, 6000)}
	have := Find(kafkatest.Context(t), r, commits, nil)
	if diff := cmp.Diff(want, have); diff != "" {
		t.Error(diff)
	}
}

func TestFindSeesWhetherADifferenceAtTheEndOfItsStretchGoesOn(t *testing.T) {
	const commit, last = 100, 100 + offsetsAhead - 1
	r := fill(t, 2, 700, func(partition int32, offset int) kgo.Record {
		if offset == last || partition == 1 && offset > last {
			return kgo.Record{Value: withSchema(2, "sound")}
		}
		return kgo.Record{Value: withSchema(1, "sound")}
	})
	found := Find(kafkatest.Context(t), r, []logs.Position{at(0, commit), at(1, commit)}, nil)
	for partition, skippable := range []bool{true, false} {
		have := found[at(int32(partition), commit)].Suspects
		if len(have) != 1 || have[0].Offset != last || have[0].Skippable != skippable {
			t.Errorf("partition %d: want skippable=%t, have %+v", partition, skippable, have)
		}
	}
}

// interrupter ends a search once it gets a record from further back than the first step goes.
type interrupter func()

func (interrupt interrupter) Decode(_ context.Context, data []byte) group.Decoded {
	if strings.HasSuffix(string(data), "early") {
		interrupt()
	}
	return group.Decoded{}
}

func TestFindKeepsItsSuspectIfItCannotLookFurtherBack(t *testing.T) {
	const commit = 5000
	r := fill(t, 1, commit+10, func(_ int32, offset int) kgo.Record {
		switch {
		case offset == commit+1:
			return kgo.Record{}
		case offset < commit-100:
			return kgo.Record{Value: withSchema(1, "early")}
		}
		return kgo.Record{Value: withSchema(1, "sound")}
	})
	ctx, cancel := context.WithCancel(kafkatest.Context(t))
	defer cancel()
	have := Find(ctx, r, []logs.Position{at(0, commit)}, interrupter(cancel))[at(0, commit)]
	if have.Err != nil || len(have.Suspects) != 1 || have.Compared >= commit {
		t.Errorf("have %+v", have)
	}
}
