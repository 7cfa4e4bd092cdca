package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// joinByHand adds a member that never heartbeats to a classic group of any protocol type.
func joinByHand(t *testing.T, cl *kgo.Client, group, protocolType string) {
	t.Helper()
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.InstanceID = group, protocolType, new("worker")
	join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = 1_800_000, 1_800_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "default"}}
	joined, err := join.RequestWith(t.Context(), cl)
	must(t, err)
	must(t, kerr.ErrorForCode(joined.ErrorCode))

	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.MemberID, sync.InstanceID, sync.Generation = group, joined.MemberID, join.InstanceID,
		joined.Generation
	sync.ProtocolType, sync.Protocol = &protocolType, joined.Protocol
	sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID,
		MemberAssignment: []byte("no consumer's")}}
	synced, err := sync.RequestWith(t.Context(), cl)
	must(t, err)
	must(t, kerr.ErrorForCode(synced.ErrorCode))
}

func TestClassicGroupsOfOtherKinds(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		for protocolType, removable := range map[string]bool{"connect": true, "consumer": true, "sr": false} {
			group := kafkatest.Name(protocolType)
			joinByHand(t, c.Client, group, protocolType)
			// The "consumer" has an assignment that cannot be decoded.
			run(t, c.Bootstrap(), "--describe", "--group", group).Expect(t, 1)
			r := run(t, c.Bootstrap(), "--remove-members", "--group", group, "--member", "worker", "--json")
			if removable {
				r.Expect(t, 0, clitest.MemberOutcomes("done"))
			} else {
				r.Expect(t, 1, clitest.ErrorCodes("not-a-consumer-group"))
			}
			if _, stayed := c.Describe(t, group).Member("worker"); stayed == removable {
				t.Errorf("%s: the member stayed: %v", protocolType, stayed)
			}
		}
	})
}

// joinModernKind adds a member that never heartbeats again to a share or streams
// group, and returns a count of the group's members.
func joinModernKind(t *testing.T, s scene, kind, memberID string) (members func() int) {
	t.Helper()
	if !s.Jars.AtLeast(4, 2) {
		t.Skipf("Kafka %s does not run %s groups by default", s.Jars.Version, kind)
	}
	ctx := t.Context()
	found := s.Admin.FindGroupCoordinators(ctx, s.group)
	must(t, found.Error())
	coordinator := s.Client.Broker(int(found[s.group].NodeID))
	if kind == "share" {
		join := kmsg.NewPtrShareGroupHeartbeatRequest()
		join.GroupID, join.MemberID, join.SubscribedTopicNames = s.group, memberID, []string{s.topic}
		resp, err := join.RequestWith(ctx, coordinator)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
		return func() int {
			resp, err := (&kmsg.ShareGroupDescribeRequest{GroupIDs: []string{s.group}}).RequestWith(ctx, coordinator)
			must(t, err)
			return len(resp.Groups[0].Members)
		}
	}
	join := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	join.Group, join.MemberID, join.ProcessID, join.RebalanceTimeoutMillis = s.group, memberID, &memberID, 1_800_000
	join.ActiveTasks, join.StandbyTasks, join.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	join.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
		Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0",
			SourceTopics: []string{s.topic}}},
	}
	resp, err := join.RequestWith(ctx, coordinator)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
	return func() int {
		resp, err := (&kmsg.StreamsGroupDescribeRequest{Groups: []string{s.group}}).RequestWith(ctx, coordinator)
		must(t, err)
		return len(resp.Groups[0].Members)
	}
}

func TestShareAndStreamsGroups(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"share", "streams"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
			joinModernKind(t, s, kind, "dead")
			members := joinModernKind(t, s, kind, "other")
			if have := leave(t, s, kmsg.LeaveGroupRequestMember{MemberID: "dead"}); have[0] != "UNKNOWN_MEMBER_ID" {
				t.Errorf("LeaveGroup answers %v", have)
			}

			refusal := "this is a " + kind + " group"
			s.kgroups(t, "--reset-offsets", "--topic", s.topic, "--to-earliest", "--execute", "--force").
				Expect(t, 1, clitest.Stderr(refusal))
			s.kgroups(t, "--delete", "--force").Expect(t, 1, clitest.Stderr(refusal))
			s.kgroups(t, "--remove-members", "--member", "dead", "--json").Expect(t, 0, clitest.MemberOutcomes("done"))
			if members() != 1 {
				t.Errorf("%d members are left, want 1", members())
			}
			s.kgroups(t, "--remove-members", "--all-members").Expect(t, 0, clitest.Stdout("other"))
			s.kgroups(t, "--delete").Expect(t, 1, clitest.Stderr(refusal))
			if members() != 0 {
				t.Errorf("%d members are left, want none", members())
			}

			joinModernKind(t, s, kind, "last")
			s.kgroups(t, "--delete", "--force", "--group-type", kind).Expect(t, 0, clitest.Stdout("last"))
			if left := s.Listed(t, s.group); left.Group != "" {
				t.Errorf("%+v is left", left)
			}
		})
	}
}

func TestDeletingAcrossKinds(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.produce(t, 5)
	s.Commit(t, s.group+"-consumer", s.topic, map[int32]int64{0: 1})
	s.SetStartOffsets(t, s.group+"-share", s.topic, map[int32]int64{0: 2})
	s.StoppedStreamsGroup(t, s.group+"-streams", s.topic, map[int32]int64{0: 3})
	offsets := func() string {
		return fmt.Sprint(s.Committed(t, s.group+"-consumer", s.topic), s.StartOffsets(t, s.group+"-share", s.topic),
			s.Committed(t, s.group+"-streams", s.topic))
	}

	r := run(t, s.Bootstrap(), "--delete", "--group-regex", s.group+"-.*", "--group-type", "all", "--execute")
	r.Expect(t, 0)
	if offsets() != "map[] map[] map[]" {
		t.Fatalf("%s is left after %s", offsets(), r)
	}
	for _, undo := range regexp.MustCompile(`To undo: kgroups (.*)`).FindAllStringSubmatch(r.Stderr, -1) {
		run(t, s.Bootstrap(), strings.Fields(undo[1])...).Expect(t, 0)
	}
	if offsets() != "map[0:1] map[0:2] map[0:3]" {
		t.Errorf("%s is back after %s", offsets(), r)
	}
}
