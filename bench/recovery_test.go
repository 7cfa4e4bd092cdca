//go:build linux

package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// Kafka's defaults, which the tests' brokers and consumers otherwise replace.
const (
	defaultSession    = 45 * time.Second
	classicHeartbeat  = 3 * time.Second
	consumerHeartbeat = 5 * time.Second
)

// recovery holds the times from a static member's SIGKILL until the other
// member has read a new record from each of its partitions.
type recovery struct {
	protocol    kafkatest.Protocol
	withKgroups bool
	times       []time.Duration
}

// measureRecovery runs its four groups side by side, since each mostly waits.
func (b *benchmark) measureRecovery(t *testing.T) {
	progress("recovery: starting a broker with default timeouts")
	c := kafkatest.StartReal(t, kafkatest.RealOptions{Properties: map[string]string{
		"group.consumer.heartbeat.interval.ms": fmt.Sprint(consumerHeartbeat.Milliseconds()),
		"group.consumer.session.timeout.ms":    fmt.Sprint(defaultSession.Milliseconds()),
	}})
	var groups sync.WaitGroup
	for _, protocol := range []kafkatest.Protocol{kafkatest.Classic, kafkatest.KIP848} {
		if protocol == kafkatest.KIP848 && !c.HasConsumerProtocol() {
			continue
		}
		for _, withKgroups := range []bool{false, true} {
			r := &recovery{protocol: protocol, withKgroups: withKgroups}
			b.recoveries = append(b.recoveries, r)
			groups.Go(func() { t.Run(string(protocol), func(t *testing.T) { r.measure(t, c) }) })
		}
	}
	groups.Wait()
}

func (r *recovery) measure(t *testing.T, c *kafkatest.Cluster) {
	const partitions, victimID = 4, "victim"
	name := kafkatest.Name("recovery")
	c.CreateTopic(t, name, partitions)
	survivor := startConsumer(t, c, r.protocol, name, "survivor")

	crashes, heartbeat := *crashesFlag, classicHeartbeat
	if !r.withKgroups {
		crashes = max(1, crashes/3)
	}
	if r.protocol == kafkatest.KIP848 {
		heartbeat = consumerHeartbeat
	}
	binary := *kgroupsFlag
	if binary == "" {
		binary = kafkatest.Binary(t)
	}
	// Each crash falls into another part of the survivor's heartbeat interval.
	for crash, part := range rand.Perm(crashes) {
		victim := startConsumer(t, c, r.protocol, name, victimID)
		c.AwaitStable(t, name, 2, partitions)
		time.Sleep((time.Duration(part)*heartbeat + rand.N(heartbeat)) / time.Duration(crashes))

		crashed := time.Now()
		victim.Kill()
		c.Produce(t, name, 1, kafkatest.Partitions(partitions)...)
		if r.withKgroups {
			remove := exec.Command(binary, "--bootstrap-server", c.Bootstrap(),
				"--remove-members", "--group", name, "--member", victimID)
			remove.Env = []string{"HOME=" + t.TempDir()}
			if out, err := remove.CombinedOutput(); err != nil {
				t.Fatalf("removing the member: %v\n%s", err, out)
			}
		}
		r.times = append(r.times, survivor.awaitRecords(t, partitions, int64(crash)).Sub(crashed))
		progress("recovery: %s protocol, with kgroups %t: %s", r.protocol, r.withKgroups, duration(r.times[crash]))
	}
}

// consumer is a static Java consumer with default settings, of the topic that its group is named after.
type consumer struct {
	*kafkatest.Process
	mu     sync.Mutex
	readAt map[kafkatest.Position]time.Time
}

func startConsumer(t *testing.T, c *kafkatest.Cluster, protocol kafkatest.Protocol, group, instance string) *consumer {
	args := []string{quietLog, kafkatest.VerifiableConsumer, "--bootstrap-server", c.Bootstrap(), "--verbose",
		"--topic", group, "--group-id", group, "--group-instance-id", instance}
	if protocol == kafkatest.KIP848 {
		args = append(args, "--group-protocol", string(protocol))
	} else {
		// Older releases of this program have a default of their own.
		args = append(args, "--session-timeout", fmt.Sprint(defaultSession.Milliseconds()))
	}
	m := &consumer{readAt: map[kafkatest.Position]time.Time{}}
	cmd := c.Jars.Java(args...)
	cmd.Stdout = &kafkatest.LineWriter{Line: m.noteEvent}
	var err error
	m.Process, err = kafkatest.Start(cmd)
	must(t, err)
	t.Cleanup(m.Kill)
	return m
}

func (m *consumer) noteEvent(line []byte) {
	var event struct {
		Name string
		kafkatest.Position
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if json.Unmarshal(line, &event) == nil && event.Name == "record_data" && m.readAt[event.Position].IsZero() {
		m.readAt[event.Position] = time.Now()
	}
}

// awaitRecords returns when the last of the partitions had its record at offset read.
func (m *consumer) awaitRecords(t *testing.T, partitions int32, offset int64) (last time.Time) {
	kafkatest.Eventually(t, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		for p := range partitions {
			at, read := m.readAt[kafkatest.Position{Partition: p, Offset: offset}]
			if !read {
				return fmt.Errorf("offset %d of partition %d is unread", offset, p)
			}
			if at.After(last) {
				last = at
			}
		}
		return nil
	})
	return last
}
