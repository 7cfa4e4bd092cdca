package compat

import (
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// Members are made of single requests and then keep silent, so that a group
// stands still, even in the middle of a rebalance, while three tools look at it.
const sessionMillis = 30 * 60 * 1000

// member is what a commit must show. An outsider has no id.
type member struct {
	group, id string
	epoch     int32
	instance  *string
	// protocolType and protocol are set for a classic member.
	protocolType, protocol *string
}

func outsider(group string) member { return member{group: group, epoch: -1} }

func joinRequest(group, protocolType string, instance *string, topics ...string) *kmsg.JoinGroupRequest {
	subscription := kmsg.ConsumerMemberMetadata{Topics: topics}
	return &kmsg.JoinGroupRequest{Group: group, InstanceID: instance, ProtocolType: protocolType,
		SessionTimeoutMillis: sessionMillis, RebalanceTimeoutMillis: sessionMillis,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}}
}

// sendJoin returns once the rebalance lets it. Its own connection keeps it from holding up others.
func (w *world) sendJoin(
	ctx context.Context, clientID string, req *kmsg.JoinGroupRequest,
) (*kmsg.JoinGroupResponse, error) {
	cl, err := kgo.NewClient(kgo.SeedBrokers(w.Addrs...), kgo.ClientID(clientID))
	if err != nil {
		return nil, err
	}
	defer cl.Close()
	for {
		resp, err := req.RequestWith(ctx, cl)
		if err != nil {
			return nil, err
		}
		req.MemberID = resp.MemberID
		if resp.ErrorCode != kerr.MemberIDRequired.Code {
			return resp, kerr.ErrorForCode(resp.ErrorCode)
		}
	}
}

func (w *world) join(t *testing.T, clientID string, req *kmsg.JoinGroupRequest) member {
	resp, err := w.sendJoin(kafkatest.Context(t), clientID, req)
	must(t, err)
	return member{req.Group, resp.MemberID, resp.Generation, req.InstanceID, resp.ProtocolType, resp.Protocol}
}

// knock starts a rebalance, which lasts until the earlier members join again. It returns the newcomer's id.
func (w *world) knock(t *testing.T, clientID string, req *kmsg.JoinGroupRequest) (id string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	group := req.Group
	go func() { _, _ = w.sendJoin(ctx, clientID, req) }() // the join outlives its connection
	kafkatest.Eventually(t, func() error {
		m, joined := w.Describe(t, group).Member(clientID)
		id = m.ID
		if !joined {
			return fmt.Errorf("%s has not joined %s", clientID, group)
		}
		return nil
	})
	return id
}

type assignment map[string][]int32

// sync ends a classic rebalance. shares is by member id.
func (w *world) sync(t *testing.T, leader member, shares map[string]assignment) {
	req := &kmsg.SyncGroupRequest{Group: leader.group, MemberID: leader.id, Generation: leader.epoch,
		InstanceID: leader.instance, ProtocolType: leader.protocolType, Protocol: leader.protocol}
	for id, share := range shares {
		var encoded kmsg.ConsumerMemberAssignment
		for topic, partitions := range share {
			encoded.Topics = append(encoded.Topics,
				kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: partitions})
		}
		req.GroupAssignment = append(req.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: id, MemberAssignment: encoded.AppendTo(nil)})
	}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
}

// joinAlone returns the only member of a Stable classic group.
func (w *world) joinAlone(t *testing.T, group, protocolType string, share assignment) member {
	m := w.join(t, "solo", joinRequest(group, protocolType, nil, "orders"))
	w.sync(t, m, map[string]assignment{m.id: share})
	return m
}

func (w *world) leave(t *testing.T, m member) {
	req := &kmsg.LeaveGroupRequest{Group: m.group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
	must(t, kerr.ErrorForCode(resp.Members[0].ErrorCode))
}

// heartbeat joins a KIP-848 member at epoch 0, and later brings it to the group's epoch.
func (w *world) heartbeat(t *testing.T, m member, topics ...string) member {
	req := &kmsg.ConsumerGroupHeartbeatRequest{Group: m.group, MemberID: m.id, MemberEpoch: m.epoch,
		InstanceID: m.instance, RebalanceTimeoutMillis: sessionMillis, SubscribedTopicNames: topics}
	if m.epoch == 0 {
		req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
	m.epoch = resp.MemberEpoch
	return m
}

// The epochs with which a share or streams member comes and goes.
const joining, leaving = 0, -1

func (w *world) shareHeartbeat(t *testing.T, group string, epoch int32) {
	req := &kmsg.ShareGroupHeartbeatRequest{GroupID: group, MemberID: "sharer", MemberEpoch: epoch,
		SubscribedTopicNames: []string{"not-created"}}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
}

func (w *world) streamsHeartbeat(t *testing.T, group string, epoch int32) {
	req := &kmsg.StreamsGroupHeartbeatRequest{Group: group, MemberID: "streamer", MemberEpoch: epoch,
		RebalanceTimeoutMillis: sessionMillis}
	if epoch == joining {
		req.ProcessID, req.ActiveTasks, req.StandbyTasks, req.WarmupTasks = new("process"), []kmsg.TaskIDs{},
			[]kmsg.TaskIDs{}, []kmsg.TaskIDs{}
		req.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
			Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0",
				SourceTopics: []string{"orders"}}}}
	}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client.Broker(0)) // the client cannot route this request
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
}

// commit is one committed offset. Its leader epoch is -1 for none.
type commit struct {
	topic       string
	partition   int32
	offset      int64
	leaderEpoch int32
	metadata    string
}

func (w *world) commit(t *testing.T, m member, commits []commit) {
	if len(commits) == 0 {
		return
	}
	req := &kmsg.OffsetCommitRequest{Group: m.group, MemberID: m.id, Generation: m.epoch, InstanceID: m.instance}
	for _, c := range commits {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: c.topic, TopicID: w.topics[c.topic].ID,
			Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: c.partition, Offset: c.offset,
				LeaderEpoch: c.leaderEpoch, Metadata: &c.metadata}}})
	}
	resp, err := req.RequestWith(kafkatest.Context(t), w.Client)
	must(t, err)
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			must(t, kerr.ErrorForCode(p.ErrorCode))
		}
	}
}
