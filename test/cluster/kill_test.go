package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// ambush holds commands at a chosen request until their coordinator is dead.
// They share one death, since a broker takes long to come back.
type ambush struct {
	*kafkatest.Cluster
	victim *kafkatest.Broker
	topic  string
	killed chan struct{}
	held   sync.WaitGroup
}

// group returns a new name that the victim coordinates.
func (a *ambush) group(t *testing.T) (name string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		name = kafkatest.Name("billing")
		found := a.Admin.FindGroupCoordinators(kafkatest.Context(t), name)[name]
		if found.Err != nil || found.NodeID != a.victim.ID {
			return fmt.Errorf("%s is not at broker %d: %+v", name, a.victim.ID, found)
		}
		return nil
	})
	return name
}

// hold starts a command and returns when its first request of a kind has
// arrived. With acted, the broker carries that out before it dies unheard.
func (a *ambush) hold(t *testing.T, key kmsg.Key, acted bool, args ...string) (finish func() result) {
	t.Helper()
	proxy := a.Proxy(t, 0)
	arrived := make(chan struct{})
	var sprung atomic.Bool
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != key || sprung.Swap(true) {
			return
		}
		if acted {
			call.Forward()
		}
		close(arrived)
		select {
		case <-a.killed:
		case <-t.Context().Done():
		}
		call.Cut()
	})
	finished := make(chan result, 1)
	a.held.Go(func() { finished <- run(t.Context(), t, proxy.Addrs, io.Discard, args...) })
	select {
	case <-arrived:
	case r := <-finished:
		t.Fatalf("%v sent no %s: %s", args, key.Name(), r)
	}
	return func() result { return <-finished }
}

func (a *ambush) removal(t *testing.T, protocol kafkatest.Protocol, acted bool) func(*testing.T) {
	group := a.group(t)
	a.Consume(t, kafkatest.ConsumerOptions{Group: group, Topic: a.topic, Protocol: protocol, InstanceID: "alive"})
	dead := a.Consume(t,
		kafkatest.ConsumerOptions{Group: group, Topic: a.topic, Protocol: protocol, InstanceID: "dead"})
	survivor, _ := a.AwaitStable(t, group, 2, partitions).Member("alive")
	dead.Kill()
	finish := a.hold(t, kmsg.LeaveGroup, acted, "--remove-members", "--group", group, "--member", "dead")
	return func(t *testing.T) {
		if r := finish(); r.Exit != 0 || !strings.HasSuffix(strings.TrimSpace(r.Stdout), "  removed") {
			t.Fatal(r)
		}
		if left := a.AwaitStable(t, group, 1, partitions).Members[0]; left.ID != survivor.ID {
			t.Errorf("the group holds %+v, want %+v", left, survivor)
		}
	}
}

func (a *ambush) forcedReset(t *testing.T, acted bool) func(*testing.T) {
	const shift = 5
	group := a.group(t)
	consumer := a.Consume(t, kafkatest.ConsumerOptions{Group: group, Topic: a.topic})
	awaitEnd := func(t *testing.T, read int) {
		kafkatest.Eventually(t, func() error {
			have, at := len(consumer.Records()), a.Committed(t, group, a.topic)
			if have < read || !maps.Equal(at, everywhere(records)) {
				return fmt.Errorf("the consumer has read %d of %d records and committed %v in %+v", have, read, at,
					a.Describe(t, group))
			}
			return nil
		})
	}
	awaitEnd(t, partitions*records)
	removed := a.Describe(t, group).Members[0].ID
	if acted {
		// A live consumer would replay the records while the command is held, and once more after its second try.
		consumer.Kill()
	}
	finish := a.hold(t, kmsg.OffsetCommit, acted, "--reset-offsets", "--group", group, "--all-topics", "--shift-by",
		fmt.Sprint(-shift), "--force", "--execute")
	return func(t *testing.T) {
		r := finish()
		// Kafka stores the member beside our hold if it rejoins before it is removed. Then the new coordinator has it.
		if r.Exit == 1 && strings.Contains(r.Stderr, "a new coordinator has brought the removed members back") &&
			!acted {
			if g := a.Describe(t, group); len(g.Members) != 1 || g.Members[0].ID != removed {
				t.Errorf("%s is not back in %+v: %s", removed, g, r)
			}
			return
		}
		// A consumer that was killed just after its commit may as well be blocked, which the log shows if it can be
		// read by then.
		inDoubt := acted && strings.Contains(r.Stderr, "showed signs of life")
		if r.Exit != 0 && !inDoubt {
			t.Fatal(r)
		}
		if acted {
			if at := a.Committed(t, group, a.topic); !maps.Equal(at, everywhere(records-shift)) {
				t.Errorf("the group stands at %v, want one shift of %d from %d", at, -shift, records)
			}
			return
		}
		awaitEnd(t, partitions*(records+shift))
		for _, replayed := range consumer.Records()[partitions*records:] {
			if replayed.Offset < records-shift {
				t.Errorf("%+v lies before the target and was read again", replayed)
			}
		}
	}
}

func (a *ambush) watch(t *testing.T) func(*testing.T) {
	const at = 7
	group := a.group(t)
	a.Commit(t, group, a.topic, everywhere(at))
	var coordinator atomic.Pointer[int32]
	samples := &kafkatest.LineWriter{Line: func(line []byte) {
		if d, err := checkDescription(line, map[string]int64{group: at}); err != nil {
			t.Errorf("%v\n%s", err, line)
		} else if len(d.Errors) == 0 {
			coordinator.Store(&d.Groups[0].Coordinator.ID)
		}
	}}
	ctx, stop := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	var r result
	watcher.Go(func() {
		r = run(ctx, t, a.Addrs, samples, "--describe", "--group", group, "--watch", "--interval", "200ms", "--json")
	})
	t.Cleanup(watcher.Wait)
	awaitSample := func(t *testing.T, fromVictim bool) {
		kafkatest.Eventually(t, func() error {
			if id := coordinator.Load(); id == nil || (*id == a.victim.ID) != fromVictim {
				return errors.New("the watch has no whole sample from the group's coordinator")
			}
			return nil
		})
	}
	awaitSample(t, true)
	return func(t *testing.T) {
		awaitSample(t, false)
		stop()
		watcher.Wait()
		if r.Exit != 0 {
			t.Errorf("exit %d: %s", r.Exit, r.Stderr)
		}
	}
}

func TestCoordinatorKilled(t *testing.T) {
	c := threeBrokers(t)
	a := &ambush{Cluster: c, topic: filledTopic(t, c), killed: make(chan struct{})}
	// Not every broker need be a coordinator.
	found := c.Admin.FindGroupCoordinators(kafkatest.Context(t), "any")
	if err := found.Error(); err != nil {
		t.Fatal(err)
	}
	a.victim = c.Brokers[found["any"].NodeID]

	checkWatch := a.watch(t)
	checks := map[string]func(*testing.T){
		"before a removal":       a.removal(t, kafkatest.Classic, false),
		"after a removal":        a.removal(t, kafkatest.Classic, true),
		"before a forced commit": a.forcedReset(t, false),
		"after a forced commit":  a.forcedReset(t, true),
	}
	if c.HasConsumerProtocol() {
		checks["after a KIP-848 removal"] = a.removal(t, kafkatest.KIP848, true)
	}
	a.victim.Kill()
	close(a.killed)
	a.held.Wait()
	t.Run("during a watch", checkWatch)
	a.victim.Restart(t)
	awaitReplicas(t, c)
	c.Reconnect(t)
	for name, check := range checks {
		t.Run(name, check)
	}
}
