package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for Kafka, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "6")
	os.Exit(kafkatest.Run(m))
}

type result = clitest.Result

// run runs the command in this process, with its backups in a folder of its own.
func run(t *testing.T, server string, args ...string) result {
	t.Helper()
	env := map[string]string{"KGROUPS_BOOTSTRAP_SERVER": server, "XDG_STATE_HOME": t.TempDir()}
	var stdout, stderr strings.Builder
	exit := cli.Run(t.Context(), append([]string{"kgroups"}, args...),
		cli.Streams{Out: &stdout, Err: &stderr, Getenv: func(key string) string { return env[key] }})
	return result{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var protocols = []kafkatest.Protocol{kafkatest.Classic, kafkatest.KIP848}

// onRealKafka runs test for each protocol, in parallel, with a topic and a group of its own.
func onRealKafka(t *testing.T, partitions int32, test func(*testing.T, scene)) {
	t.Helper()
	t.Parallel()
	for _, protocol := range protocols {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(t, newScene(t, kafkatest.Real(t), protocol, partitions))
		})
	}
}

// scene is one group on one topic.
type scene struct {
	*kafkatest.Cluster
	protocol     kafkatest.Protocol
	group, topic string
	partitions   int32
}

func newScene(t testing.TB, c *kafkatest.Cluster, protocol kafkatest.Protocol, partitions int32) scene {
	t.Helper()
	c.SkipUnlessItRuns(t, protocol)
	s := scene{c, protocol, kafkatest.Name("group"), kafkatest.Name("topic"), partitions}
	c.CreateTopic(t, s.topic, partitions)
	return s
}

// member returns the options of a consumer: a static one, unless instanceID is empty.
func (s scene) member(library kafkatest.Library, instanceID string) kafkatest.ConsumerOptions {
	return kafkatest.ConsumerOptions{Library: library, Protocol: s.protocol, Group: s.group, Topic: s.topic,
		InstanceID: instanceID}
}

// kgroups runs an action on the scene's group.
func (s scene) kgroups(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, s.Bootstrap(), append(args, "--group", s.group)...)
}

func (s scene) awaitMembers(t testing.TB, count int) kafkatest.Group {
	t.Helper()
	return s.AwaitStable(t, s.group, count, int(s.partitions))
}

func (s scene) produce(t testing.TB, count int) {
	t.Helper()
	s.Produce(t, s.topic, count, kafkatest.Partitions(s.partitions)...)
}

func (s scene) transactionalProducer(t testing.TB) *kgo.Client {
	t.Helper()
	return s.NewClient(t, kgo.TransactionalID(s.group), kgo.TransactionTimeout(10*time.Minute),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))
}

// openTransaction writes a record to each partition, and returns the producer that can end the transaction.
func (s scene) openTransaction(t testing.TB) *kgo.Client {
	t.Helper()
	producer := s.transactionalProducer(t)
	must(t, producer.BeginTransaction())
	for partition := range s.partitions {
		must(t, producer.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Partition: partition}).
			FirstErr())
	}
	return producer
}

func (s scene) logEnds(t testing.TB) map[int32]int64 {
	t.Helper()
	listed, err := s.Admin.ListEndOffsets(kafkatest.Context(t), s.topic)
	must(t, errors.Join(err, listed.Error()))
	ends := map[int32]int64{}
	for partition, end := range listed[s.topic] {
		ends[partition] = end.Offset
	}
	return ends
}

func (s scene) awaitCaughtUp(t testing.TB) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if committed, ends := s.Committed(t, s.group, s.topic), s.logEnds(t); !maps.Equal(committed, ends) {
			return fmt.Errorf("%s has committed %v of %v", s.group, committed, ends)
		}
		return nil
	})
}

// crashAt leaves the group with a dead member that has committed the offset on each partition.
func (s scene) crashAt(t *testing.T, offset int) {
	t.Helper()
	consumer := s.Consume(t, s.member(kafkatest.Franz, "dead"))
	s.produce(t, offset)
	s.awaitCaughtUp(t)
	consumer.Kill()
}

// blockRebalance has "newcomer" join a group whose only member, "dead", has crashed.
func (s scene) blockRebalance(t *testing.T) {
	t.Helper()
	dead := s.Consume(t, s.member(kafkatest.Franz, "dead"))
	s.awaitMembers(t, 1)
	dead.Kill()
	s.Consume(t, s.member(kafkatest.Franz, "newcomer"))
}

// traffic adds a record to each partition ten times a second, at most that many times.
func (s scene) traffic(t testing.TB, most int) (stop func()) {
	return repeatInBackground(t, most, func(ctx context.Context) error {
		var records []*kgo.Record
		for partition := range s.partitions {
			records = append(records, &kgo.Record{Topic: s.topic, Partition: partition, Value: []byte("x")})
		}
		return s.Client.ProduceSync(ctx, records...).FirstErr()
	})
}

// repeatInBackground produces ten times a second. Stopping lets a round finish.
func repeatInBackground(t testing.TB, most int, produce func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var producer sync.WaitGroup
	producer.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); most > 0 && ctx.Err() == nil; <-tick {
			if err := produce(context.Background()); err != nil {
				t.Errorf("producing: %v", err)
				return
			}
			most--
		}
	})
	stop = func() {
		cancel()
		producer.Wait()
	}
	t.Cleanup(stop)
	return stop
}
