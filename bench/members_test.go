//go:build linux

package bench

import (
	"fmt"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func instanceName(i int) string { return fmt.Sprintf("instance-%04d", i) }

// joinSilently leaves a Stable classic group of static members that send nothing
// more, as after a crash. A thousand live ones would compete with the tools for CPU.
func (d *dataset) joinSilently(t testing.TB, group, topic string, members, partitions int) {
	ctx := kafkatest.Context(t)
	leader := joinRequest(group, topic, instanceName(0))
	lead := func() *kmsg.JoinGroupResponse {
		resp, err := leader.RequestWith(ctx, d.Client)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
		leader.MemberID = resp.MemberID
		return resp
	}
	lead()

	// The others' rebalance stays open until the leader joins again.
	coordinator := d.Admin.FindGroupCoordinators(ctx, group)[group]
	must(t, coordinator.Err)
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("consumer"))
	for i := 1; i < members; i++ {
		conn, err := net.Dial("tcp", net.JoinHostPort(coordinator.Host, strconv.Itoa(int(coordinator.Port))))
		must(t, err)
		defer conn.Close()
		_, err = conn.Write(formatter.AppendRequest(nil, joinRequest(group, topic, instanceName(i)), 0))
		must(t, err)
	}
	kafkatest.Eventually(t, func() error {
		if joined := len(d.Describe(t, group).Members); joined != members {
			return fmt.Errorf("%d of %d members have joined %s", joined, members, group)
		}
		return nil
	})

	joined := lead()
	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.Generation = group, joined.Generation
	sync.MemberID, sync.InstanceID = joined.MemberID, leader.InstanceID
	sync.ProtocolType, sync.Protocol = &leader.ProtocolType, joined.Protocol
	for i, member := range joined.Members {
		share := kmsg.ConsumerMemberAssignmentTopic{Topic: topic}
		for p := i; p < partitions; p += members {
			share.Partitions = append(share.Partitions, int32(p))
		}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{share}}
		sync.GroupAssignment = append(sync.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	synced, err := sync.RequestWith(ctx, d.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(synced.ErrorCode))
	d.AwaitStable(t, group, members, partitions)
}

func joinRequest(group, topic, instance string) *kmsg.JoinGroupRequest {
	const firstWithInstanceID, longestSession = 5, int32(30 * time.Minute / time.Millisecond)
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	req := kmsg.NewPtrJoinGroupRequest()
	req.Version, req.Group, req.InstanceID, req.ProtocolType = firstWithInstanceID, group, &instance, "consumer"
	req.SessionTimeoutMillis, req.RebalanceTimeoutMillis = longestSession, longestSession
	req.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "roundrobin", Metadata: subscription.AppendTo(nil)}}
	return req
}

// evictAll clears up after a tool that joins a group to reset it, and fails before it leaves.
func (d *dataset) evictAll(t testing.TB, group string) {
	leave := kmsg.NewPtrLeaveGroupRequest()
	leave.Group = group
	for _, member := range d.Describe(t, group).Members {
		leave.Members = append(leave.Members, kmsg.LeaveGroupRequestMember{MemberID: member.ID})
	}
	if len(leave.Members) > 0 {
		_, err := leave.RequestWith(kafkatest.Context(t), d.Client)
		must(t, err)
	}
}
