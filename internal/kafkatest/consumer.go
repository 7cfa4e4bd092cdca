package kafkatest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/crashable"
)

// Library names a Kafka client library.
type Library string

// The libraries that a test's consumer can use.
const (
	Franz Library = "franz-go"
	Java  Library = "java"
	Kcat  Library = "kcat"
)

// Protocol names a group protocol, as group.protocol does.
type Protocol string

// The two protocols of consumer groups.
const (
	Classic Protocol = "classic"
	KIP848  Protocol = "consumer"
)

const (
	sessionTimeout    = 30 * time.Minute
	heartbeatInterval = 200 * time.Millisecond
)

// ConsumerOptions describe a consumer. It starts at the earliest offset,
// commits what it reads, and stays a member for half an hour after it dies.
type ConsumerOptions struct {
	Library      Library  // default Franz
	Protocol     Protocol // default Classic
	Group, Topic string
	InstanceID   string
	ClientID     string // default InstanceID, else "consumer"
	Cooperative  bool
	// Properties are further settings for Java and kcat, Franz for franz-go.
	Properties map[string]string
	Franz      []kgo.Opt
}

// Position is where a record lies in the consumer's topic.
type Position struct {
	Partition int32
	Offset    int64
}

// Consumer is a running member of a group.
type Consumer struct {
	// Kill ends it as a crash does, without a word to the broker.
	Kill func()
	// Stop shuts it down in order.
	Stop func()

	process *Process
	mu      sync.Mutex
	read    []Position
}

// Consume starts a consumer that is killed with the test.
func (c *Cluster) Consume(t testing.TB, opts ConsumerOptions) *Consumer {
	t.Helper()
	c.SkipUnlessItRuns(t, opts.Protocol)
	opts.ClientID = cmp.Or(opts.ClientID, opts.InstanceID, "consumer")
	consumer := &Consumer{}
	switch opts.Library {
	case Java:
		consumer.run(t, c.javaConsumer(t, opts), parseEvent)
	case Kcat:
		consumer.run(t, c.kcatConsumer(t, opts), parseEvent)
	default:
		consumer.runFranz(t, c, opts)
	}
	t.Cleanup(consumer.Kill)
	return consumer
}

// Records returns the positions read so far, in order of reading.
func (c *Consumer) Records() []Position {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.read)
}

// Freeze suspends a consumer that has a process of its own with SIGSTOP.
func (c *Consumer) Freeze() { c.process.Signal(syscall.SIGSTOP) }

// Exited reports whether a consumer's own process has ended.
func (c *Consumer) Exited() bool { return c.process.Exited() }

func (c *Consumer) record(p Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = append(c.read, p)
}

func (c *Consumer) runFranz(t testing.TB, cluster *Cluster, opts ConsumerOptions) {
	t.Helper()
	balancer := kgo.RangeBalancer()
	if opts.Cooperative {
		balancer = kgo.CooperativeStickyBalancer()
	}
	settings := []kgo.Opt{
		kgo.SeedBrokers(cluster.Addrs...),
		kgo.ClientID(opts.ClientID),
		kgo.ConsumerGroup(opts.Group),
		kgo.ConsumeTopics(opts.Topic),
		kgo.Balancers(balancer),
		kgo.SessionTimeout(sessionTimeout),
		kgo.RebalanceTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeatInterval),
	}
	if opts.InstanceID != "" {
		settings = append(settings, kgo.InstanceID(opts.InstanceID))
	}
	if opts.Protocol == KIP848 {
		settings = append(settings, kgo.ServerSideBalancer())
	}
	consumer, err := crashable.Consume(
		func(r *kgo.Record) { c.record(Position{r.Partition, r.Offset}) },
		append(settings, opts.Franz...)...)
	must(t, err)
	c.Kill, c.Stop = consumer.Crash, consumer.Close
}

func (c *Cluster) javaConsumer(t testing.TB, opts ConsumerOptions) *exec.Cmd {
	t.Helper()
	jars := Jars(t)
	serversFlag := "--bootstrap-server"
	if !jars.AtLeast(2, 5) {
		serversFlag = "--broker-list"
	}
	args := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", VerifiableConsumer,
		serversFlag, c.Bootstrap(), "--topic", opts.Topic, "--group-id", opts.Group, "--verbose"}
	config := fmt.Sprintf("client.id=%s\nmax.poll.interval.ms=%d\n", opts.ClientID, sessionTimeout.Milliseconds())
	if opts.InstanceID != "" {
		args = append(args, "--group-instance-id", opts.InstanceID)
	}
	if opts.Protocol == KIP848 {
		args = append(args, "--group-protocol", string(KIP848))
	} else {
		args = append(args, "--session-timeout", fmt.Sprint(sessionTimeout.Milliseconds()))
		config += fmt.Sprintf("heartbeat.interval.ms=%d\n", heartbeatInterval.Milliseconds())
	}
	if opts.Cooperative {
		args = append(args, "--assignment-strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor")
	}
	for key, value := range opts.Properties {
		config += key + "=" + value + "\n"
	}
	path := filepath.Join(t.TempDir(), "consumer.properties")
	must(t, os.WriteFile(path, []byte(config), 0o600))
	return jars.Java(append(args, "--consumer.config", path)...)
}

func (c *Cluster) kcatConsumer(t testing.TB, opts ConsumerOptions) *exec.Cmd {
	t.Helper()
	Need(t, "kcat")
	args := []string{
		"-b", c.Bootstrap(), "-G", opts.Group, "-q", "-u", "-E",
		"-f", `{"name":"record_data","partition":%p,"offset":%o}\n`,
	}
	set := func(key, value string) { args = append(args, "-X", key+"="+value) }
	set("client.id", opts.ClientID)
	set("auto.offset.reset", "earliest")
	set("auto.commit.interval.ms", "100")
	set("session.timeout.ms", fmt.Sprint(sessionTimeout.Milliseconds()))
	set("max.poll.interval.ms", fmt.Sprint(sessionTimeout.Milliseconds()))
	set("heartbeat.interval.ms", fmt.Sprint(heartbeatInterval.Milliseconds()))
	if opts.InstanceID != "" {
		set("group.instance.id", opts.InstanceID)
	}
	if opts.Cooperative {
		set("partition.assignment.strategy", "cooperative-sticky")
	}
	for key, value := range opts.Properties {
		set(key, value)
	}
	return exec.Command("kcat", append(args, opts.Topic)...)
}

// parseEvent reads a record as VerifiableConsumer reports it.
func parseEvent(line []byte) (Position, bool) {
	var event struct {
		Name string
		Position
	}
	err := json.Unmarshal(line, &event)
	return event.Position, err == nil && event.Name == "record_data"
}

// run starts a consumer process that reports each record in a line.
func (c *Consumer) run(t testing.TB, cmd *exec.Cmd, parse func(line []byte) (Position, bool)) {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.Stdout = &LineWriter{Line: func(line []byte) {
		if position, ok := parse(line); ok {
			c.record(position)
		}
	}}
	process, err := Start(cmd)
	must(t, err)
	c.process, c.Kill = process, process.Kill
	c.Stop = func() {
		process.Signal(syscall.SIGTERM)
		process.Wait()
	}
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() && stderr.Len() > 0 {
			t.Logf("%s wrote:\n%.4000s", cmd.Args[0], stderr.String())
		}
	})
}

// LineWriter hands what a process writes to Line, a whole line at a time.
type LineWriter struct {
	Line    func([]byte)
	pending []byte
}

func (w *LineWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	for {
		line, rest, whole := bytes.Cut(w.pending, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		w.Line(line)
		w.pending = rest
	}
}
