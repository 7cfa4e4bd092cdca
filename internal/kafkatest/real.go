package kafkatest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// RealOptions shape a cluster of Apache Kafka.
type RealOptions struct {
	// Brokers defaults to one. Internal topics are replicated to at most three.
	Brokers int
	// Listeners maps the names of further listeners to their security
	// protocols. Each gets a port of its own: see Broker.Listeners.
	Listeners map[string]string
	// AdvertisedHosts gives listeners, by name, another host to advertise for each broker. They still listen on
	// loopback.
	AdvertisedHosts map[string]func(broker int32) string
	// Properties override the broker settings that the tests run with.
	Properties map[string]string
	// DefaultGroups leaves the group settings that Properties does not name at Kafka's defaults.
	DefaultGroups bool
	// JVM holds further JVM options.
	JVM []string
	// Format holds further arguments for the storage tool, such as --add-scram.
	Format []string
	// ClusterID, if set, replaces the id that all test clusters share. It is 16 bytes in base64, and needs KRaft.
	ClusterID string
	// Shared keeps the cluster until the end of the run, not of the test.
	Shared bool
}

// Broker is one process of a real cluster.
type Broker struct {
	ID int32
	// Listeners maps each listener's name, PLAINTEXT among them, to its address.
	Listeners map[string]string

	jars    Distribution
	dir     string
	jvm     []string
	process *Process
}

var shared struct {
	sync.Once
	cluster *Cluster
}

// Real returns the single-broker Apache Kafka that a package's tests share.
func Real(t testing.TB) *Cluster {
	t.Helper()
	Jars(t)
	shared.Do(func() { shared.cluster = StartReal(t, RealOptions{Shared: true}) })
	if shared.cluster == nil {
		t.Fatal("the shared broker did not start: see the first test that failed")
	}
	return shared.cluster
}

// StartReal starts Apache Kafka, in KRaft mode if the release is fit for it, and
// waits until it can coordinate groups.
func StartReal(t testing.TB, opts RealOptions) *Cluster {
	t.Helper()
	c := &Cluster{Jars: Jars(t)}
	if len(opts.Format) > 0 && !c.Jars.HasKRaft() {
		t.Fatalf("Kafka %s runs on ZooKeeper, without the storage tool", c.Jars.Version)
	}
	cleanup := t.Cleanup
	if opts.Shared {
		cleanup = AtExit
	}
	root, err := os.MkdirTemp("", "kgroups-kafka-")
	must(t, err)
	cleanup(func() { _ = os.RemoveAll(root) })

	protocols := map[string]string{"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
	maps.Copy(protocols, opts.Listeners)
	for id := range int32(max(opts.Brokers, 1)) {
		b := &Broker{
			ID:        id,
			Listeners: map[string]string{},
			jars:      c.Jars,
			jvm:       opts.JVM,
			dir:       filepath.Join(root, fmt.Sprint(id)),
		}
		for name := range protocols {
			b.Listeners[name] = fmt.Sprintf("127.0.0.1:%d", FreePort(t))
		}
		c.Brokers = append(c.Brokers, b)
		c.Addrs = append(c.Addrs, b.Listeners["PLAINTEXT"])
	}
	var zooKeeper string
	if !c.Jars.HasKRaft() {
		zooKeeper = startZooKeeper(t, c.Jars, filepath.Join(root, "zookeeper"), cleanup)
	}
	for _, b := range c.Brokers {
		settings := b.settings(c.Brokers, protocols, opts.AdvertisedHosts)
		if zooKeeper != "" {
			useZooKeeper(settings, zooKeeper)
		}
		if opts.DefaultGroups {
			maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasPrefix(key, "group.") })
		}
		if c.HasConsumerProtocol() && !c.Jars.AtLeast(4, 0) { // a preview, which is off by default
			settings["group.coordinator.rebalance.protocols"] = "classic,consumer"
		}
		maps.Copy(settings, opts.Properties)
		b.configure(t, settings)
		if zooKeeper == "" {
			b.format(t, cmp.Or(opts.ClusterID, "a2dyb3Vwcy10ZXN0LTAwMQ"), opts.Format)
		}
		b.launch(t)
		cleanup(b.Kill)
	}
	for _, b := range c.Brokers {
		b.awaitReady(t)
	}
	c.connect(t, cleanup)
	c.awaitCoordinator(t)
	return c
}

func (b *Broker) settings(
	all []*Broker, protocols map[string]string, hosts map[string]func(int32) string,
) map[string]string {
	var voters, listeners, advertised, protocolMap []string
	for _, peer := range all {
		voters = append(voters, fmt.Sprintf("%d@%s", peer.ID, peer.Listeners["CONTROLLER"]))
	}
	for _, name := range slices.Sorted(maps.Keys(protocols)) {
		listeners = append(listeners, name+"://"+b.Listeners[name])
		if host := hosts[name]; host != nil {
			advertised = append(advertised, name+"://"+strings.Replace(b.Listeners[name], "127.0.0.1", host(b.ID), 1))
		} else if name != "CONTROLLER" {
			advertised = append(advertised, name+"://"+b.Listeners[name])
		}
		protocolMap = append(protocolMap, name+":"+protocols[name])
	}
	replicas := strconv.Itoa(min(len(all), 3))
	return map[string]string{
		"process.roles":                  "broker,controller",
		"node.id":                        fmt.Sprint(b.ID),
		"controller.quorum.voters":       strings.Join(voters, ","),
		"controller.listener.names":      "CONTROLLER",
		"inter.broker.listener.name":     "PLAINTEXT",
		"listeners":                      strings.Join(listeners, ","),
		"advertised.listeners":           strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(protocolMap, ","),
		"log.dirs":                       filepath.Join(b.dir, "data"),
		"auto.create.topics.enable":      "false",
		"log.cleaner.dedupe.buffer.size": "4194304",
		"log.index.size.max.bytes":       "65536",
		// Tests date records in the past, which retention would then delete.
		"log.retention.ms": "-1",

		"default.replication.factor":                       replicas,
		"offsets.topic.replication.factor":                 replicas,
		"offsets.topic.num.partitions":                     strconv.Itoa(3 * len(all)),
		"transaction.state.log.replication.factor":         replicas,
		"transaction.state.log.min.isr":                    "1",
		"transaction.state.log.num.partitions":             "1",
		"share.coordinator.state.topic.replication.factor": replicas,
		"share.coordinator.state.topic.min.isr":            "1",
		"share.coordinator.state.topic.num.partitions":     "1",

		// The check deletes empty groups without offsets, by default ten minutes into a run.
		"offsets.retention.check.interval.ms": "86400000",

		// Members notice changes fast, and the dead stay until a test removes them.
		"group.initial.rebalance.delay.ms":         "0",
		"group.consumer.heartbeat.interval.ms":     "500",
		"group.consumer.min.heartbeat.interval.ms": "100",
		"group.consumer.session.timeout.ms":        "1800000",
		"group.consumer.max.session.timeout.ms":    "1800000",
		"group.share.heartbeat.interval.ms":        "500",
		"group.share.min.heartbeat.interval.ms":    "100",
		"group.streams.heartbeat.interval.ms":      "500",
		"group.streams.min.heartbeat.interval.ms":  "100",
		"group.streams.initial.rebalance.delay.ms": "0",
		"group.share.session.timeout.ms":           "1800000",
		"group.share.max.session.timeout.ms":       "1800000",
		"group.streams.session.timeout.ms":         "1800000",
		"group.streams.max.session.timeout.ms":     "1800000",
	}
}

func (b *Broker) configPath() string { return filepath.Join(b.dir, "server.properties") }
func (b *Broker) logPath() string    { return filepath.Join(b.dir, "server.log") }

func (b *Broker) configure(t testing.TB, settings map[string]string) {
	t.Helper()
	var config strings.Builder
	for key, value := range settings {
		fmt.Fprintf(&config, "%s=%s\n", key, value)
	}
	must(t, os.MkdirAll(b.dir, 0o700))
	must(t, os.WriteFile(b.configPath(), []byte(config.String()), 0o600))
}

func (b *Broker) format(t testing.TB, clusterID string, extra []string) {
	t.Helper()
	args := append([]string{"kafka.tools.StorageTool", "format", "-t", clusterID, "-c", b.configPath()}, extra...)
	if out, err := b.jars.Java(args...).CombinedOutput(); err != nil {
		t.Fatalf("formatting broker %d: %v\n%s", b.ID, err, out)
	}
}

func (b *Broker) launch(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(b.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	defer func() { _ = log.Close() }()
	cmd := b.jars.Java(append(slices.Clone(b.jvm), "kafka.Kafka", b.configPath())...)
	cmd.Stdout, cmd.Stderr = log, log
	b.process, err = Start(cmd)
	must(t, err)
}

func (b *Broker) awaitReady(t testing.TB) {
	t.Helper()
	cl, err := kgo.NewClient(kgo.SeedBrokers(b.Listeners["PLAINTEXT"]))
	must(t, err)
	defer cl.Close()
	Eventually(t, func() error {
		if b.process.Exited() {
			log := b.Log()
			t.Fatalf("broker %d exited:\n%s", b.ID, log[max(0, len(log)-4000):])
		}
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return cl.Ping(ctx)
	})
}

// Log returns all that the broker has logged.
func (b *Broker) Log() string {
	log, _ := os.ReadFile(b.logPath())
	return string(log)
}

// Kill ends the broker with SIGKILL.
func (b *Broker) Kill() { b.process.Kill() }

// Stop shuts the broker down in order.
func (b *Broker) Stop() {
	b.process.Signal(syscall.SIGTERM)
	b.process.Wait()
}

// Restart starts a stopped or killed broker again and waits until it answers.
func (b *Broker) Restart(t testing.TB) {
	t.Helper()
	b.launch(t)
	b.awaitReady(t)
}

// Reconnect replaces the cluster's own client, whose connections to a restarted broker fail once.
func (c *Cluster) Reconnect(t testing.TB) {
	t.Helper()
	c.connect(t, AtExit)
}

// awaitCoordinator has the offsets topic created and loaded, which the first group request does.
func (c *Cluster) awaitCoordinator(t testing.TB) {
	t.Helper()
	Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		found := c.Admin.FindGroupCoordinators(ctx, "warm-up").Error()
		_, listed := c.Admin.ListGroups(ctx)
		return errors.Join(found, listed)
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
