package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestAllViewsShowAStoppedGroupThatIsCalledDead(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	proxy := s.Proxy(t, 0)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.DescribeGroups {
			groups := call.Forward().(*kmsg.DescribeGroupsResponse).Groups
			for i := range groups {
				groups[i].State, groups[i].ErrorCode = "Dead", 0
			}
		}
	})
	for _, view := range []string{"--offsets", "--state", "--members"} {
		run(t, proxy.Addrs[0], "--describe", view, "--group", s.group, "--json").
			Expect(t, 0, clitest.Field("groups.group", s.group))
		run(t, proxy.Addrs[0], "--describe", view, "--all-groups", "--json").
			Expect(t, 0, clitest.Field("groups.group", s.group))
		run(t, proxy.Addrs[0], "--describe", view, "--group", "missing", "--json").
			Expect(t, 1, clitest.ErrorCodes("group-not-found"))
	}
	run(t, proxy.Addrs[0], "--remove-members", "--all-members", "--group", s.group).Expect(t, 0)
}

// joinWithGarbage leaves the group with one member, whose assignment is three stray bytes.
func (s scene) joinWithGarbage(t *testing.T) {
	t.Helper()
	const halfAnHour = 30 * 60 * 1000
	client, subscription := s.NewClient(t), kmsg.ConsumerMemberMetadata{Topics: []string{s.topic}}
	joined, err := (&kmsg.JoinGroupRequest{Group: s.group, InstanceID: new("garbled"), ProtocolType: "consumer",
		SessionTimeoutMillis: halfAnHour, RebalanceTimeoutMillis: halfAnHour,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}}).
		RequestWith(t.Context(), client)
	must(t, err)
	synced, err := (&kmsg.SyncGroupRequest{Group: s.group, Generation: joined.Generation, MemberID: joined.MemberID,
		ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID,
			MemberAssignment: []byte{0, 1, 0xff}}},
	}).RequestWith(t.Context(), client)
	must(t, err)
	must(t, kerr.ErrorForCode(synced.ErrorCode))
}

func TestAnUnreadableAssignmentBlocksNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.produce(t, 5)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 3})
	s.joinWithGarbage(t)
	s.kgroups(t, "--describe", "--members").Expect(t, 0, clitest.Stdout("garbled"), clitest.Stderr("cannot be read"))
	s.kgroups(t, "--describe", "--state", "--json").Expect(t, 0, clitest.Field("groups.state", "Stable"))
	s.kgroups(t, "--remove-members", "--owner-of", s.topic).Expect(t, 1, clitest.Stderr("cannot decode the assignment"))
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-earliest", "--force", "--execute", "--grace", "1ms",
		"--json").Expect(t, 0, clitest.ForcedOut("done"))
	s.joinWithGarbage(t)
	s.kgroups(t, "--delete", "--force", "--json").Expect(t, 0, clitest.Field("groups.outcome", "done"))
}

func TestATrimmedMarkerIsNoLostRecord(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	must(t, s.openTransaction(t).EndTransaction(kafkatest.Context(t), kgo.TryCommit))
	kafkatest.Eventually(t, func() error {
		if end := s.logEnds(t)[0]; end != 2 {
			return fmt.Errorf("the log ends at %d, before its marker", end)
		}
		return nil
	})
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	var all kadm.Offsets
	all.AddOffset(s.topic, 0, 2, -1)
	deleted, err := s.Admin.DeleteRecords(kafkatest.Context(t), all)
	must(t, err)
	must(t, deleted.Error())

	s.kgroups(t, "--diagnose", "--window", "100ms", "--json").Expect(t, 0, clitest.Findings("only-markers"))
	if summary := s.kgroups(t, "--describe", "--summary"); strings.Contains(summary.Stdout, "*") {
		t.Error(summary)
	}
}
