package faults

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// failLogOf fails the request for the bounds of a group's partition of the coordinator's log.
func failLogOf(group string, call *kafkatest.Call) {
	if call.Key != kmsg.ListOffsets {
		return
	}
	if resp, ok := call.Forward().(*kmsg.ListOffsetsResponse); ok {
		for _, topic := range resp.Topics {
			for i, p := range topic.Partitions {
				if logOf(group) == (partition{topic.Topic, p.Partition}) {
					topic.Partitions[i].ErrorCode = kerr.UnknownServerError.Code
				}
			}
		}
	}
}

func TestAFaultInTheLogFailsTheCheckOfItsGroupAlone(t *testing.T) {
	t.Parallel()
	for _, names := range [][]string{{"billing", "shipping"}, {"shipping", "billing"}} {
		readable, faulty := names[0], names[1]
		w := plainWorld(t)
		w.addDynamic(readable, 0)
		w.addDynamic(faulty, 0)
		w.proxy.Intercept(func(call *kafkatest.Call) { failLogOf(faulty, call) })
		got := w.runLine("check --all-groups --json")
		failed := clitest.Decode[struct{ Errors []struct{ Group string } }](t, got).Errors
		if !slices.Equal(failed, []struct{ Group string }{{faulty}}) {
			t.Errorf("only %s has a fault: %s", faulty, got)
		}
		w.runLine("status").Expect(t, 0, clitest.Stderr("UNKNOWN_SERVER_ERROR"))
	}
}

func TestStatusKeepsAProblemIfTheLogFailsLater(t *testing.T) {
	t.Parallel()
	w := plainWorld(t)
	g := &group{name: "billing", members: []member{{clientID: "app", subscriptionVersion: 3}}}
	w.add(g, func(partition) int64 { return startingCommit })
	// The log has been quiet since, so a second sample is taken to check this machine's clock.
	for at := time.Now().Add(-8 * time.Minute); time.Since(at) > 4*time.Minute; at = at.Add(5 * time.Second) {
		for _, p := range partitions {
			w.produce(commitRecord(g, p, startingCommit, at))
		}
	}
	var samples atomic.Int32
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.OffsetFetch {
			samples.Add(1)
		} else if samples.Load() > 1 {
			failLogOf(g.name, call)
		}
	})
	w.runLine("status billing --json").Expect(t, 3, clitest.Field("groups.health", "problem"),
		clitest.Stderr("log could not be read"))
}
