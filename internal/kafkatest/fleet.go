package kafkatest

import (
	"cmp"
	_ "embed" // for Fleet.java
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

//go:embed Fleet.java
var fleetSource []byte

// fleet is the one JVM that runs a package's Java consumers as threads.
var fleet struct {
	sync.Mutex
	orders  io.Writer
	members []*FleetMember
}

// FleetMember is a Java consumer that runs as a thread.
type FleetMember struct {
	*Consumer
	// Disowned counts the times that poll threw UnknownMemberIdException.
	Disowned atomic.Int64
	stopped  chan struct{}
}

// ConsumeInFleet starts a Java consumer that costs a thread and not a JVM. It
// spends pause on each record. It cannot be killed or frozen, only stopped.
func (c *Cluster) ConsumeInFleet(t testing.TB, opts ConsumerOptions, pause time.Duration) *FleetMember {
	t.Helper()
	c.SkipUnlessItRuns(t, opts.Protocol)
	Need(t, "javac")
	settings := map[string]string{
		"bootstrap.servers":    c.Bootstrap(),
		"group.id":             opts.Group,
		"client.id":            cmp.Or(opts.ClientID, opts.InstanceID, Name("consumer")),
		"auto.offset.reset":    "earliest",
		"enable.auto.commit":   "false",
		"max.poll.interval.ms": fmt.Sprint(sessionTimeout.Milliseconds()),
	}
	if opts.InstanceID != "" {
		settings["group.instance.id"] = opts.InstanceID
	}
	if opts.Protocol == KIP848 {
		settings["group.protocol"] = string(KIP848)
	} else {
		settings["session.timeout.ms"] = fmt.Sprint(sessionTimeout.Milliseconds())
		settings["heartbeat.interval.ms"] = fmt.Sprint(heartbeatInterval.Milliseconds())
	}
	if opts.Cooperative {
		settings["partition.assignment.strategy"] = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
	}
	maps.Copy(settings, opts.Properties)

	member := &FleetMember{Consumer: &Consumer{}, stopped: make(chan struct{})}
	orders, id := enlist(t, member)
	order := fmt.Sprintf("start %d %s %d", id, opts.Topic, pause.Milliseconds())
	for key, value := range settings {
		order += " " + key + "=" + value
	}
	fmt.Fprintln(orders, order)
	dismiss := sync.OnceFunc(func() { fmt.Fprintln(orders, "stop", id) })
	member.Stop = func() {
		dismiss()
		select {
		case <-member.stopped:
		case <-time.After(Patience):
			t.Errorf("Java consumer %d does not stop", id)
		}
	}
	t.Cleanup(dismiss)
	return member
}

// SkipUnlessItRuns skips a test of KIP-848 on a release that has no such groups.
func (c *Cluster) SkipUnlessItRuns(t testing.TB, protocol Protocol) {
	t.Helper()
	if protocol == KIP848 && !c.HasConsumerProtocol() {
		t.Skipf("Kafka %s has no KIP-848 groups", c.Jars.Version)
	}
}

func enlist(t testing.TB, member *FleetMember) (orders io.Writer, id int) {
	t.Helper()
	fleet.Lock()
	defer fleet.Unlock()
	if fleet.orders == nil {
		fleet.orders = startFleet(t)
	}
	fleet.members = append(fleet.members, member)
	return fleet.orders, len(fleet.members) - 1
}

func startFleet(t testing.TB) io.Writer {
	t.Helper()
	dir, err := os.MkdirTemp("", "kgroups-fleet-")
	must(t, err)
	AtExit(func() { _ = os.RemoveAll(dir) })
	source := filepath.Join(dir, "Fleet.java")
	must(t, os.WriteFile(source, fleetSource, 0o600))

	cmd := Jars(t).Java("-Dorg.slf4j.simpleLogger.defaultLogLevel=off", source)
	cmd.Stderr = os.Stderr
	cmd.Stdout = &LineWriter{Line: func(line []byte) {
		words := strings.Fields(string(line))
		id, _ := strconv.Atoi(words[0])
		fleet.Lock()
		member := fleet.members[id]
		fleet.Unlock()
		switch words[1] {
		case "stopped":
			close(member.stopped)
		case "disowned":
			member.Disowned.Add(1)
		default:
			partition, _ := strconv.ParseInt(words[1], 10, 32)
			offset, _ := strconv.ParseInt(words[2], 10, 64)
			member.record(Position{int32(partition), offset})
		}
	}}
	orders, err := cmd.StdinPipe()
	must(t, err)
	process, err := Start(cmd)
	must(t, err)
	AtExit(process.Kill)
	return orders
}
