package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

var runs = flag.Int("runs", 0,
	"measure how often a forced reset holds, over at least this many runs for each group size and delay")

// application is a kind of consumer that a reset must work on.
type application struct {
	library     kafkatest.Library
	protocol    kafkatest.Protocol
	cooperative bool
	static      bool
}

func (a application) String() string {
	name := fmt.Sprintf("%s-%s", a.library, a.protocol)
	if a.cooperative {
		name += "-cooperative"
	}
	if a.static {
		name += "-static"
	}
	return name
}

var applications = []application{
	{kafkatest.Java, kafkatest.Classic, false, false}, {kafkatest.Java, kafkatest.Classic, false, true},
	{kafkatest.Java, kafkatest.Classic, true, false}, {kafkatest.Java, kafkatest.Classic, true, true},
	{kafkatest.Java, kafkatest.KIP848, false, false}, {kafkatest.Java, kafkatest.KIP848, false, true},
	{kafkatest.Franz, kafkatest.Classic, false, false}, {kafkatest.Franz, kafkatest.KIP848, false, false},
	{kafkatest.Kcat, kafkatest.Classic, false, false}, {kafkatest.Kcat, kafkatest.Classic, false, true},
}

// TestForcedResetHolds rewinds groups that are consuming and committing. Without
// -runs it is the short version: one reset to each target, and both must hold.
func TestForcedResetHolds(t *testing.T) {
	t.Parallel()
	if *runs > 0 {
		measureForcedResets(t)
		return
	}
	for _, app := range applications {
		t.Run(app.String(), func(t *testing.T) {
			t.Parallel()
			g := startRunningGroup(t, kafkatest.Real(t), app, 3, false)
			for _, shift := range []bool{false, true} {
				must(t, g.rewind(t, g.Bootstrap(), shift))
			}
		})
	}
}

// franz-go's cooperative consumer keeps its partitions and positions if a refused
// commit is how it learns of its removal. The broker here delays the first
// rebalance, as by default, which is what makes an honest rejoining visible.
func TestAForcedResetThatIsIgnoredIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := kafkatest.StartReal(t,
		kafkatest.RealOptions{Properties: map[string]string{"group.initial.rebalance.delay.ms": "2000"}})
	t.Run("franz-go", func(t *testing.T) {
		t.Parallel()
		g := startRunningGroup(t, c, application{kafkatest.Franz, kafkatest.Classic, true, false}, 3, true)
		// Either outcome may be the true one, and rewind fails the test on a false success.
		if err := g.rewind(t, g.Bootstrap(), false); err != nil {
			t.Log(err)
		}
	})
	t.Run("librdkafka", func(t *testing.T) {
		t.Parallel()
		g := startRunningGroup(t, c, application{kafkatest.Kcat, kafkatest.Classic, true, false}, 3, false)
		must(t, g.rewind(t, g.Bootstrap(), false))
	})
}

func TestAForcedResetOfIdleCooperativeMembersHolds(t *testing.T) {
	t.Parallel()
	g := startRunningGroup(t, kafkatest.Real(t), application{kafkatest.Franz, kafkatest.Classic, true, false}, 3, false)
	g.idle = true
	must(t, g.rewind(t, g.Bootstrap(), true))
}

func measureForcedResets(t *testing.T) {
	each := (*runs + len(applications) - 1) / len(applications)
	for _, members := range []int{3, 50} {
		for _, delay := range []time.Duration{0, 50 * time.Millisecond} {
			var tried, held atomic.Int64
			t.Run(fmt.Sprintf("%d-members-%s", members, delay), func(t *testing.T) {
				for _, app := range applications {
					t.Run(app.String(), func(t *testing.T) {
						t.Parallel()
						g := startRunningGroup(t, kafkatest.Real(t), app, members, true)
						server := g.Proxy(t, delay).Addrs[0]
						for i := range each {
							tried.Add(1)
							if err := g.rewind(t, server, i%2 == 1); err != nil {
								t.Error(err)
							} else {
								held.Add(1)
							}
						}
					})
				}
			})
			t.Logf("RESULT %d members, %s each way: held %d of %d", members, delay, held.Load(), tried.Load())
		}
	}
}

// runningGroup has a partition for each member.
type runningGroup struct {
	scene
	consumers []*kafkatest.Consumer
	// idle is set if nothing is produced during a reset.
	idle bool
}

// A run's traffic is shorter than its rewind, so the target lies behind all that the members read unprompted.
const rewindBy, trafficPerRun = 30, 25

func startRunningGroup(
	t *testing.T, c *kafkatest.Cluster, app application, members int, defaultHeartbeats bool,
) runningGroup {
	g := runningGroup{scene: newScene(t, c, app.protocol, int32(members))}
	for i := range members {
		opts := g.member(app.library, "")
		opts.Cooperative = app.cooperative
		if app.static {
			opts.InstanceID = fmt.Sprint("pod-", i)
		}
		opts.Properties = map[string]string{}
		if app.library == kafkatest.Kcat {
			// Removed amid its frequent commits, it can leave the next rebalance waiting for a whole session.
			opts.Properties["session.timeout.ms"] = "20000"
		}
		if defaultHeartbeats && app.protocol == kafkatest.Classic {
			opts.Properties["heartbeat.interval.ms"] = "3000"
			opts.Franz = []kgo.Opt{kgo.HeartbeatInterval(3 * time.Second)}
		}
		g.consumers = append(g.consumers, g.start(t, opts))
	}
	g.awaitMembers(t, members)
	if defaultHeartbeats && app.protocol == kafkatest.KIP848 {
		resp, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: g.group,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "consumer.heartbeat.interval.ms",
				Value: new("5000")}},
		}}}).RequestWith(t.Context(), g.Client.Broker(0))
		must(t, err)
		must(t, kerr.ErrorForCode(resp.Resources[0].ErrorCode))
	}
	g.produce(t, 2*rewindBy)
	g.settle(t)
	return g
}

// settle waits until all members are back, and have reported all that they committed.
func (g runningGroup) settle(t *testing.T) {
	t.Helper()
	g.awaitMembers(t, len(g.consumers))
	g.produce(t, 1)
	g.awaitCaughtUp(t)
	ends := g.logEnds(t)
	kafkatest.Eventually(t, func() error {
		read := g.readSince(make([]int, len(g.consumers)))
		for partition, end := range ends {
			if !read[kafkatest.Position{Partition: partition, Offset: end - 1}] {
				return fmt.Errorf("the last record of partition %d is unread", partition)
			}
		}
		return nil
	})
}

func (g runningGroup) readSince(marks []int) map[kafkatest.Position]bool {
	read := map[kafkatest.Position]bool{}
	for i, consumer := range g.consumers {
		for _, position := range consumer.Records()[marks[i]:] {
			read[position] = true
		}
	}
	return read
}

type resetReport struct {
	Backup string
	Groups []struct {
		Partitions []struct {
			Partition            int32
			OldOffset, NewOffset int64
			Outcome              string
		}
	}
}

// rewind fails the test if the report is untrue, and returns an error if it is anything but a success.
func (g runningGroup) rewind(t *testing.T, server string, shift bool) error {
	t.Helper()
	start := g.logEnds(t)
	var marks []int
	for _, consumer := range g.consumers {
		marks = append(marks, len(consumer.Records()))
	}
	target := []string{"--to-offset", fmt.Sprint(start[0] - rewindBy)}
	if shift {
		target = []string{"--shift-by", fmt.Sprint(-rewindBy)}
	}
	rounds := trafficPerRun
	if g.idle {
		rounds = 0
	}
	stop := g.traffic(t, rounds)
	csv := filepath.Join(t.TempDir(), "old.csv")
	r := run(t, server, append(target, "--reset-offsets", "--group", g.group, "--topic", g.topic,
		"--execute", "--force", "--json", "--backup", csv)...)
	stop()
	g.settle(t)

	report, read, ends := clitest.Decode[resetReport](t, r), g.readSince(marks), g.logEnds(t)
	backup, _ := os.ReadFile(csv)
	if len(report.Groups) != 1 || len(report.Groups[0].Partitions) != len(ends) {
		t.Fatalf("not every partition is reported: %s", r)
	}
	for _, p := range report.Groups[0].Partitions {
		from := start[p.Partition]
		if p.Outcome == "unknown" && r.Exit == 1 {
			continue
		}
		if p.Outcome == "done" {
			from = p.NewOffset
			want := start[0] - rewindBy
			if shift {
				want = p.OldOffset - rewindBy
			}
			if from != want || p.OldOffset < start[p.Partition] ||
				!strings.Contains(string(backup), fmt.Sprintf("%s,%d,%d\n", g.topic, p.Partition, p.OldOffset)) {
				t.Fatalf("partition %d: want it moved to %d from %d or later, as in the backup:\n%s%s", p.Partition,
					want, start[p.Partition], backup, r)
			}
		} else if r.Exit == 0 {
			t.Fatalf("partition %d is %s: %s", p.Partition, p.Outcome, r)
		}
		for offset := range ends[p.Partition] {
			if was := read[kafkatest.Position{Partition: p.Partition, Offset: offset}]; was != (offset >= from) {
				t.Fatalf("partition %d should be read from exactly %d on, but offset %d: read is %v\n%s", p.Partition,
					from, offset, was, r)
			}
		}
	}
	if r.Exit != 0 {
		return fmt.Errorf("the reset was no success: %s", r)
	}
	return nil
}
