package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// listNow saves a list, dated after all that has happened so far, and returns the flags that judge by it without a
// grace.
func listNow(t *testing.T, text string) []string {
	t.Helper()
	path, saved := filepath.Join(t.TempDir(), "pods"), time.Now().Add(2*time.Millisecond)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	must(t, os.Chtimes(path, saved, saved))
	time.Sleep(time.Until(saved))
	return []string{"--remove-members", "--not-in", path, "--grace", "1ms", "--if-exists"}
}

// awaitInstances waits until the group has just these instance ids.
func (s scene) awaitInstances(t *testing.T, want ...string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		var have []string
		for _, m := range s.Describe(t, s.group).Members {
			have = append(have, m.InstanceID)
		}
		slices.Sort(have)
		if !slices.Equal(have, want) {
			return fmt.Errorf("the instances are %q", have)
		}
		return nil
	})
}

// restart has a new member take the place of a crashed static one.
func (s scene) restart(t *testing.T, instance string) (id string) {
	t.Helper()
	old, _ := s.Describe(t, s.group).Member(instance)
	if s.protocol == kafkatest.KIP848 { // where the old member has to give up the instance id first
		away := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		away.Group, away.MemberID, away.InstanceID, away.MemberEpoch = s.group, old.ID, &instance, -2
		resp, err := away.RequestWith(kafkatest.Context(t), s.Client)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
	}
	s.Consume(t, s.member(kafkatest.Franz, instance))
	kafkatest.Eventually(t, func() error {
		now, _ := s.Describe(t, s.group).Member(instance)
		id = now.ID
		if id == old.ID || id == "" {
			return fmt.Errorf("the instance is %q", id)
		}
		return nil
	})
	return id
}

// crashAmong starts app-0 and the others, and kills the others.
func (s scene) crashAmong(t *testing.T, others ...string) {
	t.Helper()
	s.Consume(t, s.member(kafkatest.Franz, "app-0"))
	var doomed []*kafkatest.Consumer
	for _, instance := range others {
		doomed = append(doomed, s.Consume(t, s.member(kafkatest.Franz, instance)))
	}
	s.awaitMembers(t, 1+len(others))
	for _, consumer := range doomed {
		consumer.Kill()
	}
}

func TestAMemberThatJoinsAfterTheListingStays(t *testing.T) {
	onRealKafka(t, 4, func(t *testing.T, s scene) {
		s.crashAmong(t, "dead", "restarted")
		remove := listNow(t, "app-0\n")
		s.restart(t, "restarted")
		// In a classic group the dead member holds up the rebalance, so the log has nothing on this one yet.
		s.Consume(t, s.member(kafkatest.Franz, "new"))
		s.awaitInstances(t, "app-0", "dead", "new", "restarted")

		s.kgroups(t, append(remove, "--max-removals", "1")...).
			Expect(t, 0, clitest.Stdout(removalSucceeded),
				clitest.Stderr("'new' (not listed, but ", "'restarted' (not listed, but "))
		s.awaitMembers(t, 3)
		s.kgroups(t, append(remove, "--max-removals", "0")...).
			Expect(t, 0, clitest.Stderr("'new' (not listed, but joined at ", "'restarted' (not listed, but joined at "))
		s.awaitInstances(t, "app-0", "new", "restarted")
	})
}

func TestAnUnlistedInstanceThatRestartsAfterThePlanStays(t *testing.T) {
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		s.crashAmong(t, "app-1")
		proxy := s.Proxy(t, 0)
		leaving, restarted := make(chan struct{}), make(chan struct{})
		hold := sync.OnceFunc(func() { close(leaving); <-restarted })
		proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.LeaveGroup {
				hold()
			}
		})
		remove, done := append(listNow(t, "app-0\n"), "--group", s.group, "--timeout", "400000"), make(chan result, 1)
		go func() { done <- run(t, proxy.Addrs[0], remove...) }()
		select {
		case <-leaving:
		case r := <-done:
			t.Fatalf("no LeaveGroup was sent: %s", r)
		}
		id := s.restart(t, "app-1")
		close(restarted)

		(<-done).Expect(t, 1, clitest.Stdout("restarted, left alone"))
		if _, stayed := s.Describe(t, s.group).Member(id); !stayed {
			t.Error("the replacement was removed")
		}
	})
}

func TestDynamicMembersAreJudgedByAddress(t *testing.T) {
	if l, err := net.Listen("tcp", "127.0.0.2:0"); err != nil {
		t.Skip("loopback has one address only")
	} else {
		l.Close()
	}
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		opts := s.member(kafkatest.Franz, "")
		s.Consume(t, opts)
		opts.ClientID = "dead"
		opts.Franz = []kgo.Opt{kgo.Dialer((&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).
			DialContext)}
		dead := s.Consume(t, opts)
		s.awaitMembers(t, 2)
		dead.Kill()

		s.kgroups(t, listNow(t, "app-0\n")...).Expect(t, 1, clitest.Stderr("only dynamic members"))
		s.kgroups(t, listNow(t, "10.0.0.1\n")...).
			Expect(t, 1, clitest.Stderr("which the broker sees at addresses such as /127.0.0."))
		s.kgroups(t, listNow(t, "127.0.0.1")...).Expect(t, 0, clitest.Stdout(removalSucceeded, "/127.0.0.2"))
		if _, stayed := s.awaitMembers(t, 1).Member("consumer"); !stayed {
			t.Error("the wrong member was removed")
		}
	})
}
