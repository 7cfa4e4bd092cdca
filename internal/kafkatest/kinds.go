package kafkatest

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// SkipUnlessItRunsAllKinds skips on a release that lacks share or streams groups by default.
func SkipUnlessItRunsAllKinds(t testing.TB) {
	t.Helper()
	if jars := Jars(t); !jars.AtLeast(4, 2) {
		t.Skipf("Kafka %s does not run share and streams groups by default", jars.Version)
	}
}

// AskCoordinator sends a request to a group's coordinator, which franz-go does not find for every request.
func (c *Cluster) AskCoordinator(t testing.TB, group string, req kmsg.Request) (kmsg.Response, error) {
	find := &kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{group}}
	found, err := find.RequestWith(Context(t), c.Client)
	if err == nil {
		err = kerr.ErrorForCode(found.Coordinators[0].ErrorCode)
	}
	if err != nil {
		return nil, err
	}
	return c.Client.Broker(int(found.Coordinators[0].NodeID)).RetriableRequest(Context(t), req)
}

// SetStartOffsets sets a share group's start offsets, by partition, and creates the group if need be.
func (c *Cluster) SetStartOffsets(t testing.TB, group, topic string, offsets map[int32]int64) {
	t.Helper()
	wanted := kmsg.AlterShareGroupOffsetsRequestTopic{Topic: topic}
	for partition, at := range offsets {
		wanted.Partitions = append(wanted.Partitions,
			kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: partition, StartOffset: at})
	}
	// The first such request has the broker create its topic of share state.
	Eventually(t, func() error {
		_, err := c.AskCoordinator(t, group, &kmsg.AlterShareGroupOffsetsRequest{GroupID: group,
			Topics: []kmsg.AlterShareGroupOffsetsRequestTopic{wanted}})
		if have := c.StartOffsets(t, group, topic); err == nil && !maps.Equal(have, offsets) {
			err = fmt.Errorf("%s starts at %v", group, have)
		}
		return err
	})
}

// StartOffsets returns a share group's start offsets on a topic, by partition.
func (c *Cluster) StartOffsets(t testing.TB, group, topic string) map[int32]int64 {
	t.Helper()
	offsets := map[int32]int64{}
	Eventually(t, func() error {
		resp, err := c.AskCoordinator(t, group, &kmsg.DescribeShareGroupOffsetsRequest{
			Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: group}}})
		if err != nil {
			return err
		}
		g := resp.(*kmsg.DescribeShareGroupOffsetsResponse).Groups[0]
		for _, read := range g.Topics {
			for _, p := range read.Partitions {
				err = errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
				if read.Topic == topic && p.StartOffset != -1 {
					offsets[p.Partition] = p.StartOffset
				}
			}
		}
		if g.ErrorCode == kerr.GroupIDNotFound.Code {
			return nil
		}
		return errors.Join(err, kerr.ErrorForCode(g.ErrorCode))
	})
	return offsets
}

// SetGroupConfig sets one of a group's own settings.
func (c *Cluster) SetGroupConfig(t testing.TB, group, key, value string) {
	t.Helper()
	req := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}}}}}
	resp, err := req.RequestWith(Context(t), c.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.Resources[0].ErrorCode))
}

// Listed returns a group of any kind as a listing shows it, or the zero value.
func (c *Cluster) Listed(t testing.TB, group string) (listed kmsg.ListGroupsResponseGroup) {
	t.Helper()
	resp, err := kmsg.NewPtrListGroupsRequest().RequestWith(Context(t), c.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
	for _, g := range resp.Groups {
		if g.Group == group {
			return g
		}
	}
	return listed
}

// StoppedStreamsGroup creates a streams group on a topic with commits, by partition, and no members.
func (c *Cluster) StoppedStreamsGroup(t testing.TB, group, topic string, offsets map[int32]int64) {
	t.Helper()
	beat := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	beat.Group, beat.MemberID, beat.ProcessID, beat.RebalanceTimeoutMillis = group, "founder", new("founder"), 60_000
	beat.ActiveTasks, beat.StandbyTasks, beat.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	beat.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
		Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
			{SubtopologyID: "0", SourceTopics: []string{topic}},
		},
	}
	leave := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	leave.Group, leave.MemberID, leave.MemberEpoch = group, beat.MemberID, -1
	for _, req := range []kmsg.Request{beat, leave} {
		Eventually(t, func() error {
			resp, err := c.AskCoordinator(t, group, req)
			if err != nil {
				return err
			}
			return kerr.ErrorForCode(resp.(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode)
		})
	}
	c.Commit(t, group, topic, offsets)
}
