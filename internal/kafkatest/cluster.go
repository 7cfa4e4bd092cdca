package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Cluster is a running cluster, real or embedded. Its helpers read and write
// through kadm, so that a test never checks kgroups against itself.
type Cluster struct {
	Addrs  []string
	Client *kgo.Client
	Admin  *kadm.Client

	// Brokers and Jars are set for a real cluster, Fake for an embedded one.
	Brokers []*Broker
	Jars    Distribution
	Fake    *kfake.Cluster
}

// Fake starts an embedded cluster of three brokers for one test.
func Fake(t testing.TB, opts ...kfake.Opt) *Cluster {
	t.Helper()
	SkipIfShort(t)
	defaults := []kfake.Opt{
		kfake.NumBrokers(3),
		kfake.GroupMaxSessionTimeout(time.Hour),
		kfake.BrokerConfigs(map[string]string{
			"group.consumer.heartbeat.interval.ms": "100",
			"group.consumer.session.timeout.ms":    "1800000",
		}),
	}
	fake, err := kfake.NewCluster(append(defaults, opts...)...)
	must(t, err)
	t.Cleanup(fake.Close)
	c := &Cluster{Addrs: fake.ListenAddrs(), Fake: fake}
	c.connect(t, t.Cleanup)
	return c
}

// OnBoth runs test in parallel on an embedded cluster and on the shared real one.
func OnBoth(t *testing.T, test func(*testing.T, *Cluster)) {
	t.Helper()
	t.Run("fake", func(t *testing.T) { t.Parallel(); test(t, Fake(t)) })
	t.Run("real", func(t *testing.T) { t.Parallel(); test(t, Real(t)) })
}

func (c *Cluster) connect(t testing.TB, cleanup func(func())) {
	t.Helper()
	// Later versions go by topic id, and franz-go can drop an id from its cache while it looks up another.
	const lastByTopicName = 9
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), lastByTopicName)
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), lastByTopicName)

	cl, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs...), kgo.MaxVersions(versions),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.UnknownTopicRetries(-1),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }), kgo.RequestRetries(600))
	must(t, err)
	cleanup(cl.Close)
	c.Client, c.Admin = cl, kadm.NewClient(cl)
}

// Bootstrap returns the value for --bootstrap-server.
func (c *Cluster) Bootstrap() string { return strings.Join(c.Addrs, ",") }

// HasConsumerProtocol reports whether the cluster runs KIP-848 groups. KAFKA_PREVIEW=1 switches on
// the preview in 3.9, which only Java's client can use: franz-go falls back to the classic protocol.
func (c *Cluster) HasConsumerProtocol() bool {
	return c.Fake != nil || c.Jars.AtLeast(4, 0) || c.Jars.AtLeast(3, 9) && os.Getenv("KAFKA_PREVIEW") == "1"
}

// NewClient returns a client of the cluster that is closed with the test.
func (c *Cluster) NewClient(t testing.TB, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	cl, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(c.Addrs...)}, opts...)...)
	must(t, err)
	t.Cleanup(cl.Close)
	return cl
}

// Context returns a context that ends after Patience, or with the test.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// CreateTopic creates a topic and waits until all its partitions answer.
func (c *Cluster) CreateTopic(t testing.TB, topic string, partitions int32) {
	t.Helper()
	ctx := Context(t)
	_, err := c.Admin.CreateTopic(ctx, partitions, -1, nil, topic)
	must(t, err)
	Eventually(t, func() error {
		ends, err := c.Admin.ListEndOffsets(ctx, topic)
		if err == nil && len(ends[topic]) != int(partitions) {
			err = fmt.Errorf("%s shows %d of %d partitions", topic, len(ends[topic]), partitions)
		}
		return errors.Join(err, ends.Error())
	})
}

// Produce appends count records to each of the partitions.
func (c *Cluster) Produce(t testing.TB, topic string, count int, partitions ...int32) {
	t.Helper()
	c.ProduceAt(t, time.Now(), topic, count, partitions...)
}

// ProduceAt is Produce with the records' timestamp.
func (c *Cluster) ProduceAt(t testing.TB, at time.Time, topic string, count int, partitions ...int32) {
	t.Helper()
	var records []*kgo.Record
	for _, partition := range partitions {
		for range count {
			records = append(records,
				&kgo.Record{Topic: topic, Partition: partition, Value: []byte("x"), Timestamp: at})
		}
	}
	must(t, c.Client.ProduceSync(Context(t), records...).FirstErr())
}

// Partitions returns 0, 1, ..., count-1.
func Partitions(count int32) []int32 {
	all := make([]int32, count)
	for i := range count {
		all[i] = i
	}
	return all
}

// Commit commits offsets, by partition, for a group that has no members.
func (c *Cluster) Commit(t testing.TB, group, topic string, offsets map[int32]int64) {
	t.Helper()
	var commits kadm.Offsets
	for partition, at := range offsets {
		commits.AddOffset(topic, partition, at, -1)
	}
	must(t, c.Admin.CommitAllOffsets(Context(t), group, commits))
}

// Committed returns a group's commits on a topic, by partition.
func (c *Cluster) Committed(t testing.TB, group, topic string) map[int32]int64 {
	t.Helper()
	fetched, err := c.Admin.FetchOffsets(Context(t), group)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		must(t, errors.Join(err, fetched.Error()))
	}
	offsets := map[int32]int64{}
	for partition, commit := range fetched[topic] {
		if commit.At >= 0 {
			offsets[partition] = commit.At
		}
	}
	return offsets
}
