package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

const removalSucceeded = "Deletion of requested member(s) of consumer group was successful.\n"

// Sessions last half an hour here, so only the removal can move the partitions.
func TestSurvivorsTakeOverFromAKilledStaticMember(t *testing.T) {
	onRealKafka(t, 6, func(t *testing.T, s scene) {
		var consumers []*kafkatest.Consumer
		for _, id := range []string{"victim", "b", "c"} {
			consumers = append(consumers, s.Consume(t, s.member(kafkatest.Java, id)))
		}
		victim, _ := s.awaitMembers(t, 3).Member("victim")
		s.produce(t, 10)
		s.awaitCaughtUp(t)

		consumers[0].Kill()
		s.produce(t, 10)
		kafkatest.Eventually(t, func() error {
			for partition, offset := range s.Committed(t, s.group, s.topic) {
				stopped := slices.Contains(victim.Partitions, partition)
				if stopped && offset != 10 || !stopped && offset != 20 {
					return fmt.Errorf("partition %d is at %d, and the victim had %v", partition, offset,
						victim.Partitions)
				}
			}
			return nil
		})

		proxy := s.Proxy(t, 0)
		reason := "pod of " + s.group + " is gone"
		run(t, proxy.Addrs[0], "--remove-members", "--group", s.group, "--member", "victim", "--reason", reason,
			"--json").Expect(t, 0, clitest.MemberOutcomes("done"))
		// Kafka 3 takes no LeaveGroup for a KIP-848 member, so a heartbeat follows, which has no reason.
		heartbeats := 0
		if s.protocol != kafkatest.Classic && !s.Jars.AtLeast(4, 0) {
			heartbeats = 1
		}
		sent := proxy.Requests()
		if sent[kmsg.LeaveGroup] != 1 || sent[kmsg.ConsumerGroupHeartbeat] != heartbeats ||
			sent[kmsg.OffsetCommit]+sent[kmsg.OffsetDelete] != 0 {
			t.Errorf("want one LeaveGroup, %d heartbeats and no other write, have %v", heartbeats, sent)
		}
		if s.Jars.AtLeast(3, 2) && heartbeats == 0 && !strings.Contains(s.Brokers[0].Log(), reason) {
			t.Error("the reason is not in the broker's log")
		}

		s.awaitMembers(t, 2)
		s.awaitCaughtUp(t)
		kafkatest.Eventually(t, func() error {
			read := map[kafkatest.Position]bool{}
			for _, consumer := range consumers {
				for _, position := range consumer.Records() {
					read[position] = true
				}
			}
			if len(read) != 6*20 {
				return fmt.Errorf("%d of %d records were read", len(read), 6*20)
			}
			return nil
		})
	})
}

func TestALiveMemberComesBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		library  kafkatest.Library
		protocol kafkatest.Protocol
		instance string
		phrase   string
	}{
		{kafkatest.Java, kafkatest.Classic, "live", "member 'live' is back"},
		{kafkatest.Java, kafkatest.Classic, "", "inferred from its host and client id"},
		{kafkatest.Java, kafkatest.KIP848, "live", "member 'live' is back"},
		{kafkatest.Java, kafkatest.KIP848, "", "is back, so its process is alive"}, // under the same member id
		{kafkatest.Franz, kafkatest.Classic, "live", "member 'live' is back"},
		{kafkatest.Franz, kafkatest.KIP848, "", " back"},
		{kafkatest.Kcat, kafkatest.Classic, "live", "member 'live' is back"},
		{kafkatest.Kcat, kafkatest.Classic, "", "inferred from its host and client id"},
	} {
		t.Run(fmt.Sprintf("%s-%s-%s", c.library, c.protocol, c.instance), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), c.protocol, 2)
			s.start(t, s.member(c.library, c.instance))
			s.awaitMembers(t, 1)
			// A starved client can outstay the grace; the next removal finds it back all the same.
			kafkatest.Eventually(t, func() error {
				r := s.kgroups(t, "--remove-members", "--all-members", "--wait")
				s.awaitMembers(t, 1)
				if r.Exit == 0 {
					return fmt.Errorf("the return went unnoticed: %s", r)
				}
				r.Expect(t, 3, clitest.Stdout(removalSucceeded), clitest.Stderr(c.phrase, "on host /127.0.0.1"))
				return nil
			})
			// A commit that fails is not repeated, so each look brings new records.
			kafkatest.Eventually(t, func() error {
				s.produce(t, 1)
				if have := s.Committed(t, s.group, s.topic); have[0] <= 0 || have[1] <= 0 {
					return fmt.Errorf("it has committed %v", have)
				}
				return nil
			})
		})
	}
}

// start runs a Java consumer as a thread, which is enough where it need not be killed.
func (s scene) start(t *testing.T, opts kafkatest.ConsumerOptions) *kafkatest.Consumer {
	t.Helper()
	if opts.Library == kafkatest.Java {
		return s.ConsumeInFleet(t, opts, 0).Consumer
	}
	return s.Consume(t, opts)
}

// An application that does not catch the exception exits, and the docs warn of it.
func TestAJavaConsumerRemovedWhileFetchingItsOffsetsThrows(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.KIP848, 1)
	proxy := s.Proxy(t, 0)
	fetching, removed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.OffsetFetch {
			once.Do(func() { close(fetching); <-removed })
		}
	})
	opts := s.member(kafkatest.Java, "")
	opts.Properties = map[string]string{"bootstrap.servers": proxy.Addrs[0]}
	consumer := s.ConsumeInFleet(t, opts, 0)
	select {
	case <-fetching:
	case <-kafkatest.Context(t).Done():
		t.Fatal("the consumer fetched no offsets")
	}
	r := s.kgroups(t, "--remove-members", "--all-members", "--json")
	close(removed)
	r.Expect(t, 0, clitest.MemberOutcomes("done"))
	kafkatest.Eventually(t, func() error {
		if consumer.Disowned.Load() == 0 {
			return errors.New("poll has not thrown")
		}
		return nil
	})
	s.produce(t, 1)
	s.awaitCaughtUp(t)
}

func TestAnInstanceThatRestartsMeanwhileIsLeftAlone(t *testing.T) {
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		first := s.start(t, s.member(kafkatest.Java, "pod"))
		before, _ := s.awaitMembers(t, 1).Member("pod")

		proxy := s.Proxy(t, 0)
		leaving, restarted := make(chan struct{}), make(chan struct{})
		proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.LeaveGroup {
				close(leaving)
				<-restarted
			}
		})
		done := make(chan result)
		go func() {
			done <- run(t, proxy.Addrs[0], "--remove-members", "--group", s.group, "--member", "pod", "--timeout",
				"400000")
		}()
		select {
		case <-leaving:
		case r := <-done:
			t.Fatalf("no LeaveGroup was sent: %s", r)
		}
		first.Stop()
		s.start(t, s.member(kafkatest.Java, "pod"))
		var after kafkatest.Member
		err := kafkatest.Poll(func() error {
			after, _ = s.Describe(t, s.group).Member("pod")
			if after.ID == before.ID || after.ID == "" {
				return fmt.Errorf("the instance is %q", after.ID)
			}
			return nil
		})
		close(restarted)
		r := <-done
		must(t, err)

		r.Expect(t, 1, clitest.Stdout("restarted, left alone"), clitest.Stderr("instance 'pod' has restarted"))
		if _, stayed := s.Describe(t, s.group).Member(after.ID); !stayed {
			t.Error("the replacement was removed")
		}
	})
}

func TestAMistypedGroupGetsASuggestion(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		s := newScene(t, c, kafkatest.Classic, 1)
		s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
		// The suggestion is given up after a second.
		kafkatest.Eventually(t, func() error {
			r := run(t, s.Bootstrap(), "--remove-members", "--group", s.group+"x", "--all-members")
			r.Expect(t, 1, clitest.Stderr("no such group"))
			if !strings.Contains(r.Stderr, "did you mean '"+s.group+"'") {
				return errors.New(r.String())
			}
			return nil
		})
	})
}

func TestOwnersOfAClassicGroupInMidRebalance(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.blockRebalance(t)
	kafkatest.Eventually(t, func() error {
		if g := s.Describe(t, s.group); g.State != "PreparingRebalance" {
			return fmt.Errorf("the group is %+v", g)
		}
		return nil
	})

	r := s.kgroups(t, "--remove-members", "--owner-of", s.topic+":1", "--json")
	if !s.Jars.AtLeast(4, 0) {
		r.Expect(t, 1, clitest.Stderr("does not show who owns what"))
		return
	}
	r.Expect(t, 0, clitest.MemberOutcomes("done"))
	if _, ok := s.awaitMembers(t, 1).Member("newcomer"); !ok {
		t.Error("the wrong member was removed")
	}
}
