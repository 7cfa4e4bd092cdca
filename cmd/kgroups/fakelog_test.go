package main

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/fakelog"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// The demo rests on this. It is here, and not in its own package, to share the real broker.
func TestTheEmbeddedLogTellsWhatKafkasDoes(t *testing.T) {
	t.Parallel()
	needRestartsInTheLog(t)
	kafka := kafkatest.Real(t)
	embedded, err := fakelog.Start()
	must(t, err)
	t.Cleanup(embedded.Close)
	must(t, embedded.Follow(t.Context(), nil))

	var want, have []string
	t.Run("lives", func(t *testing.T) {
		t.Run("real", func(t *testing.T) { t.Parallel(); want = historyOfALife(t, kafka.Bootstrap(), kafka.Client) })
		t.Run("fake", func(t *testing.T) {
			t.Parallel()
			have = historyOfALife(t, embedded.ListenAddrs()[0], embedded.Client)
		})
	})
	if diff := cmp.Diff(want, have); diff != "" || len(want) < 10 {
		t.Errorf("Kafka tells %q, and the difference is:\n%s", want, diff)
	}
}

// historyOfALife takes a group through all that the log records, and returns its events.
func historyOfALife(t *testing.T, server string, client *kgo.Client) []string {
	ctx, admin := kafkatest.Context(t), kadm.NewClient(client)
	name, topic := kafkatest.Name("group"), kafkatest.Name("topic")
	_, err := admin.CreateTopic(ctx, 2, 1, nil, topic)
	must(t, err)
	kafkatest.Eventually(t, func() error {
		ends, err := admin.ListEndOffsets(ctx, topic)
		return errors.Join(err, ends.Error())
	})
	// Records of the same millisecond count as one request.
	step := func(errs ...error) {
		t.Helper()
		must(t, errors.Join(errs...))
		time.Sleep(2 * time.Millisecond)
	}

	var joined *kmsg.JoinGroupResponse
	join := func(instance string, session time.Duration) {
		subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
		joined, err = (&kmsg.JoinGroupRequest{Group: name, InstanceID: &instance, ProtocolType: "consumer",
			SessionTimeoutMillis: int32(session.Milliseconds()), RebalanceTimeoutMillis: 60_000,
			Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
		}).RequestWith(ctx, client)
		must(t, err)
		step(kerr.ErrorForCode(joined.ErrorCode))
		all := kmsg.ConsumerMemberAssignment{
			Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: []int32{0, 1}}},
		}
		synced, err := (&kmsg.SyncGroupRequest{Group: name, Generation: joined.Generation, MemberID: joined.MemberID,
			InstanceID: &instance, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
			GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{
				{MemberID: joined.MemberID, MemberAssignment: all.AppendTo(nil)},
			},
		}).RequestWith(ctx, client)
		must(t, err)
		step(kerr.ErrorForCode(synced.ErrorCode))
	}
	commit := func(memberID string, generation, partition int32, offset int64) error {
		topics, err := admin.ListTopics(ctx, topic)
		must(t, err)
		resp, err := (&kmsg.OffsetCommitRequest{Group: name, MemberID: memberID, Generation: generation,
			Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic, TopicID: topics[topic].ID,
				Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: partition, Offset: offset}}}},
		}).RequestWith(ctx, client)
		must(t, err)
		return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	}

	join("leaves", 5*time.Minute)
	step(commit(joined.MemberID, joined.Generation, 0, 5))
	step(commit(joined.MemberID, joined.Generation, 1, 7))
	if err := commit(joined.MemberID, joined.Generation+1, 1, 99); !errors.Is(err, kerr.IllegalGeneration) {
		t.Fatalf("a commit for another generation: %v", err)
	}
	join("leaves", 5*time.Minute)
	left, err := admin.LeaveGroup(ctx, kadm.LeaveGroup(name).InstanceIDs("leaves"))
	step(err, left.Error())
	step(commit("", -1, 0, 2))
	deleted, err := admin.DeleteOffsets(ctx, name, kadm.TopicsSet{topic: {1: {}}})
	step(err, deleted.Error())

	const shortestSession = 6 * time.Second
	join("expires", shortestSession)
	s := scene{Cluster: &kafkatest.Cluster{Addrs: []string{server}}, group: name}
	kafkatest.Eventually(t, func() error {
		if events := s.history(t).Events; events[len(events)-1].Kind != "empty" {
			return errors.New("the member's session has not ended")
		}
		return nil
	})
	step()
	_, err = admin.DeleteGroup(ctx, name)
	step(err)

	s.awaitHistory(t, "deleted")
	return each.Map(s.history(t).Events, func(e pastEvent) string {
		members := each.Map(e.Members, func(m pastMember) string { return m.InstanceID + m.Host })
		return fmt.Sprint(e.Kind, members, e.moves())
	})
}
