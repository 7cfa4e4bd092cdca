package kind

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

func TestEveryKindWritesReadsAndDeletesItsOffsets(t *testing.T) {
	c := kafkatest.Fake(t)
	c.CreateTopic(t, "t", 2)
	c.Produce(t, "t", 9, 0, 1)
	r := wire.NewRouter(t.Context(), c.Client,
		wire.ErrorBuilders{Broker: func(_ string, err error) error { return err }})
	defer r.Close()
	for _, k := range kinds {
		name, commits := string(k.protocol().groupType), []Commit{
			{
				TopicPartition: group.TopicPartition{Topic: "t"},
				Offset:         3,
			},
			{TopicPartition: group.TopicPartition{Topic: "t", Partition: 1}, Offset: 4},
		}
		written, deleted, read := make([]Verdict, 2), make([]Verdict, 2), make([]Commits, 2)
		var whole error
		err := r.AtCoordinator(kafkatest.Context(t), name, func(ctx context.Context, node int32) error {
			k := k.Offsets()
			r.Send(ctx, node, k.WriteOffsets(name, nil, commits, written), k.ReadStableOffsets(name, read),
				k.DeleteOffsets(name, commits, deleted, &whole), k.ReadOffsets([]string{name}, read[1:]))
			return errors.Join(written[0].Err, written[1].Err, read[0].Err, whole, deleted[0].Err, deleted[1].Err)
		})
		if have := read[0].Partitions; err != nil || len(have) != 2 || have[0].Offset != 3 || have[1].Offset != 4 ||
			len(read[1].Partitions) > 0 {
			t.Errorf("%s: read %+v: %v", name, read, err)
		}
	}
}
