package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// javaApp returns the options of a static Java consumer on its default settings.
func (s scene) javaApp(instance string) kafkatest.AppOptions {
	opts := kafkatest.AppOptions{Library: kafkatest.Java, Group: s.group, Topic: s.topic, InstanceID: instance}
	if s.protocol == kafkatest.KIP848 {
		opts.Mode = kafkatest.ModeKIP848
	}
	return opts
}

// The topic is idle, so only the log shows the commits. The pod that dies commits within the grace before the list.
func TestAListThatIsCutBetweenTwoLinesCostsNoLiveMember(t *testing.T) {
	onRealKafka(t, 5, func(t *testing.T, s scene) {
		host := s.StartHost(t, t.Output())
		for i := range 4 {
			host.StartApp(t, s.javaApp(fmt.Sprint("app-", i)))
		}
		dead := s.Consume(t, s.member(kafkatest.Franz, "dead"))
		s.awaitMembers(t, 5)
		settled := time.Now()
		s.produce(t, 1)
		s.awaitCaughtUp(t)
		dead.Kill()

		// The grace reaches back to just after the joins, and the watch outlasts --timeout.
		grace := time.Since(settled).Truncate(time.Millisecond)
		remove := listNow(t, "app-0\napp-1\n")
		remove[slices.Index(remove, "--grace")+1] = grace.String()
		s.kgroups(t, append(remove, "--timeout", "6000")...).
			Expect(t, 0, clitest.Stdout(removalSucceeded),
				clitest.Stderr("'app-2' (not listed, but has committed since",
					"'app-3' (not listed, but has committed since"))
		s.awaitInstances(t, "app-0", "app-1", "app-2", "app-3")
	})
}

func TestALiveNewcomerStaysWithoutTheLog(t *testing.T) {
	onRealKafka(t, 4, func(t *testing.T, s scene) {
		host, server := s.StartHost(t, t.Output()), s.withoutTheLog(t).Addrs[0]
		host.StartApp(t, s.javaApp("app-0"))
		dead := s.Consume(t, s.member(kafkatest.Franz, "dead"))
		s.awaitMembers(t, 2)
		s.traffic(t, 3000)
		dead.Kill()
		remove := append(listNow(t, "app-0\n"), "--group", s.group, "--max-removals", "1")

		// In a classic group the dead member holds up the rebalance, so the newcomer cannot commit yet.
		host.StartApp(t, s.javaApp("new"))
		s.awaitInstances(t, "app-0", "dead", "new")
		first := run(t, server, remove...)
		if !kafkatest.Jars(t).AtLeast(4, 0) { // the rebalance hides who has partitions, so the dead one stays too
			first.Expect(t, 0, clitest.Stdout("No member had to be removed"))
			return
		}
		first.Expect(t, 0, clitest.Stdout(removalSucceeded), clitest.Stderr("'new' (not listed, but "))

		s.awaitMembers(t, 2)
		r := run(t, server, remove...)
		r.Expect(t, 0, clitest.Stdout("No member had to be removed"),
			clitest.Stderr("'new' (not listed, but has committed since"))
		if strings.Contains(r.Stderr, "Warning") {
			t.Error(r)
		}
	})
}

// leadSlowly joins as the group's leader, lets start add a member, and leaves the group in CompletingRebalance.
// The function that it returns hands out the assignments, which are empty.
func (s scene) leadSlowly(t *testing.T, start func()) (assign func()) {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{s.topic}}
	cl, leader := s.NewClient(t), new("leader")
	join := func(id string) *kmsg.JoinGroupResponse {
		req := kmsg.JoinGroupRequest{Group: s.group, MemberID: id, InstanceID: leader, ProtocolType: "consumer",
			SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 600_000,
			Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}}
		resp, err := req.RequestWith(kafkatest.Context(t), cl)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
		return resp
	}
	id := join("").MemberID
	start()
	s.awaitInstances(t, "follower", "leader")
	joined := join(id)
	return func() {
		req := kmsg.SyncGroupRequest{Group: s.group, Generation: joined.Generation, MemberID: id, InstanceID: leader,
			ProtocolType: joined.ProtocolType, Protocol: joined.Protocol}
		for _, m := range joined.Members {
			req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{
				MemberID: m.MemberID, MemberAssignment: new(kmsg.ConsumerMemberAssignment).AppendTo(nil)})
		}
		if _, err := req.RequestWith(t.Context(), cl); err != nil {
			t.Error(err)
		}
	}
}

func TestARemovalLetsTheAssignmentsArriveFirst(t *testing.T) {
	t.Parallel()
	for library, start := range map[kafkatest.Library]func(*testing.T, scene){
		kafkatest.Java: func(t *testing.T, s scene) { s.StartApp(t, s.javaApp("follower")) },
		kafkatest.Kcat: func(t *testing.T, s scene) { s.Consume(t, s.member(kafkatest.Kcat, "follower")) },
	} {
		t.Run(string(library), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
			assign := sync.OnceFunc(s.leadSlowly(t, func() { start(t, s) }))
			proxy := s.Proxy(t, 0)
			var looks atomic.Int32
			proxy.Intercept(func(call *kafkatest.Call) {
				if call.Key == kmsg.DescribeGroups && looks.Add(1) == 5 {
					assign()
				}
				if call.Key == kmsg.LeaveGroup && looks.Load() < 5 {
					t.Error("the member was removed while it waited for its assignment")
				}
			})
			// A member that has its assignment learns of its removal at its next heartbeat.
			remove := []string{"--remove-members", "--group", s.group, "--member", "follower", "--json"}
			run(t, proxy.Addrs[0], remove...).Expect(t, 0, clitest.Stdout(`"state": "Stable"`))
			s.awaitInstances(t, "follower", "leader")
		})
	}
}

func TestADeadLeaderDelaysARemovalOnlyBriefly(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.leadSlowly(t, func() { s.Consume(t, s.member(kafkatest.Kcat, "follower")) })
	s.kgroups(t, "--remove-members", "--all-members", "--wait").
		Expect(t, 3, clitest.Stdout(removalSucceeded),
			clitest.Stderr("'follower', 'leader' had to be removed in the state CompletingRebalance"))
}
