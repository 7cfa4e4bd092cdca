package kafkatest

import (
	"fmt"
	"testing"
	"time"
)

// The libraries that only StartApp runs. It also runs Java and Franz.
const (
	Streams    Library = "streams"
	Librdkafka Library = "librdkafka"
	Sarama     Library = "sarama"
	KafkaGo    Library = "kafka-go"
	KafkaJS    Library = "kafkajs"
	AIOKafka   Library = "aiokafka"
)

// Mode is a way of rebalancing other than the library's default.
type Mode string

// Java has both modes, and Franz, whose default is cooperative, has ModeKIP848.
const (
	ModeCooperative Mode = "cooperative"
	ModeKIP848      Mode = "kip-848"
)

// AppOptions describe one process of an application in the folder apps.
type AppOptions struct {
	Library      Library
	Mode         Mode
	Group, Topic string
	// InstanceID is not for KafkaGo and KafkaJS, which have no static members.
	InstanceID string
	// Pause is the time that the work on each record takes.
	Pause time.Duration
}

// StartApp starts a consumer on its library's default settings, in a process of
// its own that is killed with the test.
func (c *Cluster) StartApp(t testing.TB, opts AppOptions) *Consumer {
	t.Helper()
	if !opts.supported() {
		t.Fatalf("the %s application cannot run as %+v", opts.Library, opts)
	}
	if opts.Mode == ModeKIP848 {
		c.SkipUnlessItRuns(t, KIP848)
	}
	cmd := appCommand(t, opts.Library)
	cmd.Args = append(cmd.Args, "bootstrap="+c.Bootstrap(), "group="+opts.Group, "topic="+opts.Topic, "library="+string(opts.Library),
		"mode="+string(opts.Mode), "instance="+opts.InstanceID, fmt.Sprint("pause-ms=", opts.Pause.Milliseconds()))
	consumer := &Consumer{}
	consumer.run(t, cmd, parseAppLine)
	return consumer
}

func (o AppOptions) supported() bool {
	hasMode := o.Mode == "" || o.Library == Java || o.Library == Franz && o.Mode == ModeKIP848
	return hasMode && (o.InstanceID == "" || o.Library != KafkaGo && o.Library != KafkaJS)
}

func parseAppLine(line []byte) (p Position, ok bool) {
	_, err := fmt.Sscanf(string(line), "%d %d", &p.Partition, &p.Offset)
	return p, err == nil
}
