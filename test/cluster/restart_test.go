package cluster

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestDescribeAllGroupsDuringRollingRestart(t *testing.T) {
	c := threeBrokers(t)
	topic := filledTopic(t, c)
	commits := map[string]int64{}
	for at := range int64(records) {
		group := kafkatest.Name("idle")
		c.Commit(t, group, topic, everywhere(at))
		commits[group] = at
	}
	// A new coordinator can hide its partition's last write from every client, so that write must not matter.
	for group, at := range commits {
		c.Commit(t, group, topic, everywhere(at))
	}

	var successes, failures atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	var describer sync.WaitGroup
	defer describer.Wait()
	defer stop()
	describer.Go(func() {
		for range time.Tick(50 * time.Millisecond) {
			r := run(ctx, t, c.Addrs, io.Discard, "--describe", "--all-groups", "--json")
			if ctx.Err() != nil {
				return
			}
			d, err := checkDescription([]byte(r.Stdout), commits)
			if err != nil || (r.Exit == 0) != (len(d.Errors) == 0) {
				t.Errorf("exit %d: %v\n%s", r.Exit, err, r.Stderr)
			}
			if r.Exit == 0 {
				successes.Add(1)
			} else {
				failures.Add(1)
				t.Logf("exit %d: %s", r.Exit, r.Stderr)
			}
		}
	})
	// The second success is of a command that began after the call.
	awaitSuccess := func() {
		enough := successes.Load() + 2
		kafkatest.Eventually(t, func() error {
			if successes.Load() < enough {
				return errors.New("no command succeeds")
			}
			return nil
		})
	}

	for _, b := range c.Brokers {
		awaitReplicas(t, c)
		b.Stop()
		awaitSuccess()
		b.Restart(t)
	}
	awaitSuccess()
	t.Logf("%d commands succeeded and %d failed", successes.Load(), failures.Load())
}
