// Package cluster runs commands while the brokers of a real cluster die and come back.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

const (
	brokers    = 3
	partitions = 3
	records    = 20
)

var shared struct {
	sync.Once
	cluster *kafkatest.Cluster
}

// threeBrokers returns the package's cluster, whole. Its tests take turns.
func threeBrokers(t *testing.T) *kafkatest.Cluster {
	t.Helper()
	kafkatest.Jars(t)
	shared.Do(func() {
		shared.cluster = kafkatest.StartReal(t,
			kafkatest.RealOptions{Brokers: brokers, Shared: true, Properties: map[string]string{
				"broker.session.timeout.ms":    "4000",
				"broker.heartbeat.interval.ms": "500",
				"zookeeper.session.timeout.ms": "4000",
				"replica.fetch.backoff.ms":     "200",
			}})
	})
	if shared.cluster == nil {
		t.Fatal("the cluster did not start: see the first test that failed")
	}
	awaitReplicas(t, shared.cluster)
	shared.cluster.Reconnect(t)
	return shared.cluster
}

// awaitReplicas waits until any one broker can go without loss.
func awaitReplicas(t *testing.T, c *kafkatest.Cluster) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		metadata, err := c.Admin.Metadata(kafkatest.Context(t))
		if err == nil && len(metadata.Brokers) < brokers {
			return fmt.Errorf("%d brokers are up", len(metadata.Brokers))
		}
		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				if len(p.ISR) < brokers {
					return fmt.Errorf("%s:%d is in sync on %v only", p.Topic, p.Partition, p.ISR)
				}
			}
		}
		return err
	})
}

func filledTopic(t *testing.T, c *kafkatest.Cluster) string {
	t.Helper()
	topic := kafkatest.Name("orders")
	c.CreateTopic(t, topic, partitions)
	c.Produce(t, topic, records, kafkatest.Partitions(partitions)...)
	return topic
}

func everywhere(offset int64) map[int32]int64 {
	offsets := map[int32]int64{}
	for p := range int32(partitions) {
		offsets[p] = offset
	}
	return offsets
}

type result = clitest.Result

// run runs a command in this process, and copies its output to live as it comes.
func run(ctx context.Context, t *testing.T, servers []string, live io.Writer, args ...string) result {
	var stdout, stderr strings.Builder
	env := map[string]string{"XDG_STATE_HOME": t.TempDir(), "KGROUPS_BOOTSTRAP_SERVER": strings.Join(servers, ",")}
	exit := cli.Run(ctx,
		append([]string{"kgroups", "--timeout", fmt.Sprint(kafkatest.Patience.Milliseconds())}, args...),
		cli.Streams{Out: io.MultiWriter(&stdout, live), Err: &stderr,
			Getenv: func(name string) string { return env[name] }})
	return result{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}

// description is the JSON of --describe, and of a sample of a watch.
type description struct {
	Errors []struct{ Message string }
	Groups []struct {
		Group       string
		Coordinator struct{ ID int32 }
		TotalLag    int64
		LagComplete bool
		Partitions  []struct{ Offset, LogEndOffset, Lag *int64 }
	}
}

// checkDescription compares a description with the commits of groups that stand
// still. Every figure must be right, and without errors none may be missing.
func checkDescription(encoded []byte, commits map[string]int64) (d description, err error) {
	if err := json.Unmarshal(encoded, &d); err != nil {
		return d, err
	}
	wrong := func(figure *int64, want int64) bool { return figure != nil && *figure != want }
	lacking := maps.Clone(commits)
	for _, g := range d.Groups {
		at, known := commits[g.Group]
		if !known {
			continue
		}
		for _, p := range g.Partitions {
			if wrong(p.Offset, at) || wrong(p.LogEndOffset, records) || wrong(p.Lag, records-at) {
				return d, fmt.Errorf("%s stands at %d of %d, and is shown otherwise", g.Group, at, records)
			}
		}
		if g.LagComplete && g.TotalLag != partitions*(records-at) {
			return d, fmt.Errorf("the total lag of %s is shown as %d", g.Group, g.TotalLag)
		}
		if g.LagComplete {
			delete(lacking, g.Group)
		}
	}
	if len(d.Errors) == 0 && len(lacking) > 0 {
		return d, fmt.Errorf("no error, and %v are not whole among the %d groups shown", lacking, len(d.Groups))
	}
	return d, nil
}
