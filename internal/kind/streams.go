package kind

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

type streams struct{ committed }

func (streams) protocol() protocol {
	return protocol{groupType: group.TypeStreams, sessionConfig: "streams.session.timeout.ms",
		describedBy: kmsg.StreamsGroupDescribe, since: "4.2"}
}

func (streams) leave(l *Leaver, members []group.Member, verdicts []Verdict) wire.Call {
	return oneByOne(members, verdicts, func(m group.Member, verdict []Verdict) wire.Call {
		// The member id alone is exact, and not every broker takes an instance id here.
		req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		req.Group, req.MemberID, req.MemberEpoch, req.RebalanceTimeoutMillis = l.Group, m.ID, leaveEpoch, -1
		errorCode := func(resp *kmsg.StreamsGroupHeartbeatResponse) int16 { return resp.ErrorCode }
		return lastHeartbeat(req, verdict, errorCode)
	})
}

func (streams) describe(groups []string, permissions bool, found func([]group.Group, error)) wire.Call {
	req := &kmsg.StreamsGroupDescribeRequest{Groups: groups, IncludeAuthorizedOperations: permissions}
	return describeCall(req, found, func(resp *kmsg.StreamsGroupDescribeResponse) []group.Group {
		return each.Map(resp.Groups, parseStreamsGroup)
	})
}

// parseStreamsGroup shows a member's active tasks as the partitions that they read.
func parseStreamsGroup(d kmsg.StreamsGroupDescribeResponseGroup) group.Group {
	if d.ErrorCode != 0 {
		return describeFailure(d.Group, group.TypeStreams, d.ErrorCode)
	}
	sources := map[string][]string{}
	var internal, inputs []string
	if d.Topology != nil {
		for _, s := range d.Topology.Subtopologies {
			repartitioned := each.Map(s.RepartitionSourceTopics, func(t kmsg.TopicInfo) string { return t.Topic })
			sources[s.SubtopologyID] = slices.Concat(s.SourceTopics, repartitioned)
			changelogs := each.Map(s.StateChangelogTopics, func(t kmsg.TopicInfo) string { return t.Topic })
			internal = slices.Concat(internal, repartitioned, changelogs)
			inputs = append(inputs, s.SourceTopics...)
		}
	}
	g := group.Group{
		Name:         d.Group,
		Type:         group.TypeStreams,
		ProtocolType: "streams",
		State:        group.State(d.State),
		Assignor:     wire.Text(d.AssignorName),
		Epoch:        d.Epoch,
		TargetEpoch:  d.AssignmentEpoch,
		Hints:        group.Hints{Allowed: d.AuthorizedOperations},
	}
	// An input can serve as its own changelog.
	internal = slices.DeleteFunc(internal, func(topic string) bool { return slices.Contains(inputs, topic) })
	g.InternalTopics = slices.Compact(slices.Sorted(slices.Values(internal)))
	for _, m := range d.Members {
		var assignment []group.TopicPartition
		for _, task := range m.Assignment.ActiveTasks {
			for _, topic := range sources[task.SubtopologyID] {
				assignment = appendPartitions(assignment, topic, task.Partitions)
			}
		}
		g.Members = append(g.Members, group.Member{
			ID:         m.MemberID,
			InstanceID: wire.Text(m.InstanceID),
			ClientID:   m.ClientID,
			Host:       m.ClientHost,
			Assignment: group.SortPartitions(assignment),
			Epoch:      m.MemberEpoch,
			Tasks: &group.StreamsTasks{
				ProcessID: m.ProcessID,
				Active:    tasksOf(m.Assignment.ActiveTasks),
				Standby:   tasksOf(m.Assignment.StandbyTasks),
				WarmUp:    tasksOf(m.Assignment.WarmupTasks),
			},
		})
	}
	return g
}

// widthsTimeout bounds the look-up of dropImplied, so that it cannot hold up a removal.
const widthsTimeout = 3 * time.Second

// dropImplied takes from the assignments of streams members the partitions that their tasks imply but that do not
// exist. A subtopology that reads several topics has as many tasks as the widest has partitions.
func dropImplied(ctx context.Context, r *wire.Router, groups []*group.Group) {
	var members []*group.Member
	var names []string
	for _, g := range groups {
		if g.Type != group.TypeStreams {
			continue
		}
		if assigned := g.AssignedTopics(); len(assigned) > 1 {
			names = append(names, assigned...)
			for i := range g.Members {
				members = append(members, &g.Members[i])
			}
		}
	}
	if len(names) == 0 {
		return
	}
	ctx, cancel := wire.OptionalStep(ctx, widthsTimeout)
	defer cancel()
	// A topic that cannot be looked up keeps all its partitions.
	topics, _ := r.AwaitTopics(ctx, each.Once(names), false)
	for _, m := range members {
		m.Assignment = slices.DeleteFunc(m.Assignment, func(tp group.TopicPartition) bool {
			width := len(topics[tp.Topic].Leaders)
			return width > 0 && int(tp.Partition) >= width
		})
	}
}

func tasksOf(ids []kmsg.TaskIDs) (tasks []group.StreamsTask) {
	for _, id := range ids {
		for _, partition := range id.Partitions {
			tasks = append(tasks, group.StreamsTask{Subtopology: id.SubtopologyID, Partition: partition})
		}
	}
	slices.SortFunc(tasks, func(a, b group.StreamsTask) int {
		return cmp.Or(cmp.Compare(a.Subtopology, b.Subtopology), cmp.Compare(a.Partition, b.Partition))
	})
	return tasks
}
