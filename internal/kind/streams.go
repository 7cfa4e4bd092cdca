package kind

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Streams is the type of Kafka Streams applications on their own protocol, KIP-1071.
const Streams Type = "Streams"

type streams struct{ committed }

func (streams) Traits() Traits {
	return Traits{Type: Streams, Name: "streams", Family: StreamsFamily, describedBy: kmsg.StreamsGroupDescribe, since: "4.2",
		Removable: true, Epochs: true, StateStores: true, ReturnsWithin: 8 * time.Second,
		sessionConfig: "streams.session.timeout.ms"}
}

func (streams) leave(l *Leaver, members []Member, verdicts []Verdict) wire.Call {
	return oneByOne(members, verdicts, func(m Member, verdict []Verdict) wire.Call {
		// The member id alone is exact, and not every broker takes an instance id here.
		req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		req.Group, req.MemberID, req.MemberEpoch, req.RebalanceTimeoutMillis = l.Group, m.ID, leaveEpoch, -1
		return lastHeartbeat(req, verdict, func(resp *kmsg.StreamsGroupHeartbeatResponse) int16 { return resp.ErrorCode })
	})
}

func (streams) describe(groups []string, permissions bool, found func([]Group, error)) wire.Call {
	return describeCall(&kmsg.StreamsGroupDescribeRequest{Groups: groups, IncludeAuthorizedOperations: permissions}, found,
		func(resp *kmsg.StreamsGroupDescribeResponse) []Group { return each.Map(resp.Groups, parseStreamsGroup) })
}

// parseStreamsGroup shows a member's active tasks as the partitions that they read.
func parseStreamsGroup(d kmsg.StreamsGroupDescribeResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.Group, Streams, d.ErrorCode)
	}
	sources := map[string][]string{}
	var internal, inputs []string
	if d.Topology != nil {
		for _, s := range d.Topology.Subtopologies {
			repartitioned := each.Map(s.RepartitionSourceTopics, func(t kmsg.TopicInfo) string { return t.Topic })
			sources[s.SubtopologyID] = slices.Concat(s.SourceTopics, repartitioned)
			changelogs := each.Map(s.StateChangelogTopics, func(t kmsg.TopicInfo) string { return t.Topic })
			internal, inputs = slices.Concat(internal, repartitioned, changelogs), append(inputs, s.SourceTopics...)
		}
	}
	g := Group{Name: d.Group, Type: Streams, ProtocolType: "streams", State: d.State, Assignor: wire.Text(d.AssignorName),
		Epoch: d.Epoch, TargetEpoch: d.AssignmentEpoch}
	// An input can serve as its own changelog.
	internal = slices.DeleteFunc(internal, func(topic string) bool { return slices.Contains(inputs, topic) })
	g.InternalTopics, g.Allowed = slices.Compact(slices.Sorted(slices.Values(internal))), wire.Allowed(d.AuthorizedOperations)
	for _, m := range d.Members {
		var assignment []wire.TopicPartition
		for _, task := range m.Assignment.ActiveTasks {
			for _, topic := range sources[task.SubtopologyID] {
				assignment = appendPartitions(assignment, topic, task.Partitions)
			}
		}
		g.Members = append(g.Members, Member{ID: m.MemberID, InstanceID: wire.Text(m.InstanceID), ClientID: m.ClientID,
			Host: m.ClientHost, Assignment: wire.SortPartitions(assignment), Epoch: m.MemberEpoch,
			Tasks: &Tasks{m.ProcessID, tasksOf(m.Assignment.ActiveTasks), tasksOf(m.Assignment.StandbyTasks), tasksOf(m.Assignment.WarmupTasks)}})
	}
	return g
}

// Tasks is what a member of a streams group runs. Each list is sorted.
type Tasks struct {
	ProcessID               string
	Active, Standby, WarmUp []Task
}

// Task is one partition of one part of a topology.
type Task struct {
	Subtopology string
	Partition   int32
}

func tasksOf(ids []kmsg.TaskIDs) (tasks []Task) {
	for _, id := range ids {
		for _, partition := range id.Partitions {
			tasks = append(tasks, Task{id.SubtopologyID, partition})
		}
	}
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Subtopology, b.Subtopology), cmp.Compare(a.Partition, b.Partition))
	})
	return tasks
}
