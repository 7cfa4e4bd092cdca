package faults

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// These sequences of faults are too rare to be left to the seeds.

func TestLongOutageEndsInAMomentWithoutALeader(t *testing.T) {
	t.Parallel()
	w := plainWorld(t)
	w.addIdle("billing")
	// It outlasts the three seconds that a missing leader gets by itself.
	outageEnd := sync.OnceValue(func() time.Time { return time.Now().Add(4 * time.Second) })
	var cut, leaderless atomic.Bool
	w.proxy.Intercept(func(call *kafkatest.Call) {
		switch {
		case call.Key == kmsg.ListOffsets && !leaderless.Load():
			cut.Store(true)
			call.Cut()
		case call.Key == kmsg.Metadata && cut.Load() && time.Now().After(outageEnd()) && !leaderless.Swap(true):
			for _, topic := range call.Forward().(*kmsg.MetadataResponse).Topics {
				for i := range topic.Partitions {
					topic.Partitions[i].Leader = -1
				}
			}
		}
	})
	w.runLine("--describe --group billing").Expect(t, 0)
}

func TestSilentServerDoesNotKeepTheOthersFromASecondTry(t *testing.T) {
	t.Parallel()
	w := plainWorld(t)
	w.addIdle("billing")
	silent := (w.Fake.CoordinatorFor("billing") + 1) % brokers
	var asked [brokers]atomic.Bool
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if call.Node == silent {
			call.Hang()
		} else if call.Key == kmsg.FindCoordinator && !asked[call.Node].Swap(true) {
			call.Cut()
		}
	})
	w.process("--describe --group billing --state --json").finish().Expect(t, 0, clitest.Field("groups.state", "Empty"))
}

func TestDoubtfulRemovalIsReportedWhenTheChangeFails(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"--delete", "--reset-offsets --all-topics --to-earliest --execute"} {
		w := plainWorld(t)
		w.addRunning("billing")
		w.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.LeaveGroup}, Err: kerr.UnknownServerError})
		w.runLine(line+" --group billing --force").
			Expect(t, 1, clitest.Stderr("outcome unknown", "may have been removed", "To check: "))
	}
}
