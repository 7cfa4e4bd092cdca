package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// application is a group of real members on a topic of its own, and the operator who asks about it.
type application struct {
	*kafkatest.Cluster
	kafkatest.AppOptions
	t       *testing.T
	host    *kafkatest.Host
	members []*kafkatest.Consumer
	// server is what the operator connects to.
	server string
}

// playAll plays the stories on one broker with Kafka's default group settings. They mostly wait, so all run at once.
func playAll(t *testing.T, stories map[string]func(*application)) {
	needKindsTrial(t)
	kafkatest.Binary(t)
	c := kafkatest.StartReal(t, kafkatest.RealOptions{DefaultGroups: true})
	host := c.StartHost(t, io.Discard)
	var playing sync.WaitGroup
	for name, story := range stories {
		playing.Go(func() {
			t.Run(name, func(t *testing.T) {
				a := &application{Cluster: c, t: t, host: host, server: c.Bootstrap()}
				a.Group, a.Topic = name, name+"-input"
				c.CreateTopic(t, a.Topic, partitions)
				story(a)
			})
		})
	}
	playing.Wait()
}

func (a *application) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// ask runs the built binary on the group.
func (a *application) ask(line string) result {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), kafkatest.Binary(a.t),
		append(strings.Fields(line), "--group", a.Group)...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = []string{"XDG_STATE_HOME=" + a.t.TempDir(), "KGROUPS_BOOTSTRAP_SERVER=" + a.server}
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		a.must(err)
	}
	return result{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// expect runs a line that must exit so and meet all the wants, and logs what the operator reads.
func (a *application) expect(line string, exit int, wants ...clitest.Want) result {
	a.t.Helper()
	r := a.ask(line)
	a.t.Logf("%s: %s", line, r)
	r.Expect(a.t, exit, wants...)
	return r
}

// await runs a line until it exits 0.
func (a *application) await(line string) {
	a.t.Helper()
	kafkatest.Eventually(a.t, func() error {
		if r := a.ask(line + " --wait"); r.Exit != 0 {
			return fmt.Errorf("%s: %s", line, r)
		}
		return nil
	})
}

func (a *application) start(members int) {
	for range members {
		a.members = append(a.members, a.host.StartApp(a.t, a.AppOptions))
	}
}

func (a *application) stop() {
	for _, m := range a.members {
		m.Stop()
	}
}

func (a *application) awaitReceived(count int) {
	a.t.Helper()
	kafkatest.Eventually(a.t, func() error {
		received := 0
		for _, m := range a.members {
			received += len(m.Records())
		}
		if received < count {
			return fmt.Errorf("%d of %d records were received", received, count)
		}
		return nil
	})
}

// write adds count records to each partition.
func (a *application) write(producer *kgo.Client, count int, value []byte) error {
	var batch []*kgo.Record
	for i := range int32(count * partitions) {
		batch = append(batch, &kgo.Record{Topic: a.Topic, Partition: i % partitions, Value: value})
	}
	return producer.ProduceSync(kafkatest.Context(a.t), batch...).FirstErr()
}

func (a *application) produce(count int) { a.must(a.write(a.Client, count, []byte("x"))) }

// flow adds ten records a second to each partition, until the test ends.
func (a *application) flow() {
	var producer sync.WaitGroup
	producer.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); a.t.Context().Err() == nil; <-tick {
			if err := a.write(a.Client, 1, []byte("x")); err != nil && a.t.Context().Err() == nil {
				a.t.Errorf("producing: %v", err)
			}
		}
	})
	a.t.Cleanup(producer.Wait)
}

// openTransaction adds five records to each partition, and returns how to end their transaction.
func (a *application) openTransaction() (end func(kgo.TransactionEndTry)) {
	producer := a.NewClient(a.t, kgo.TransactionalID(kafkatest.Name("producer")),
		kgo.TransactionTimeout(10*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	a.must(producer.BeginTransaction())
	a.must(a.write(producer, 5, []byte("x")))
	return func(how kgo.TransactionEndTry) {
		a.must(producer.EndTransaction(kafkatest.Context(a.t), how))
		kafkatest.Eventually(a.t, func() error {
			stable, ends := a.offsets(a.Admin.ListCommittedOffsets), a.offsets(a.Admin.ListEndOffsets)
			if !maps.Equal(stable, ends) {
				return fmt.Errorf("the logs are stable up to %v of %v", stable, ends)
			}
			return nil
		})
	}
}

func (a *application) offsets(list func(context.Context, ...string) (kadm.ListedOffsets, error)) map[int32]int64 {
	listed, err := list(kafkatest.Context(a.t), a.Topic)
	a.must(errors.Join(err, listed.Error()))
	offsets := map[int32]int64{}
	listed.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
	return offsets
}
