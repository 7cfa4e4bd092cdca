package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// describeRequests returns a request for each of the types that some group may be of.
func describeRequests(groups []*Group, permissions bool, types ...GroupType) []kmsg.Request {
	var reqs []kmsg.Request
	for _, groupType := range types {
		var names []string
		for _, g := range groups {
			if g.Type == "" || g.Type == groupType {
				names = append(names, g.Name)
			}
		}
		if len(names) == 0 {
			continue
		}
		switch groupType {
		case TypeClassic:
			reqs = append(reqs, &kmsg.DescribeGroupsRequest{Groups: names, IncludeAuthorizedOperations: permissions})
		case TypeConsumer:
			reqs = append(reqs, &kmsg.ConsumerGroupDescribeRequest{Groups: names, IncludeAuthorizedOperations: permissions})
		case TypeShare:
			reqs = append(reqs, &kmsg.ShareGroupDescribeRequest{GroupIDs: names})
		case TypeStreams:
			reqs = append(reqs, &kmsg.StreamsGroupDescribeRequest{Groups: names})
		}
	}
	return reqs
}

// fillGroups gives each group the most telling of the descriptions in answers.
func fillGroups(groups []*Group, coordinator Broker, answers []answer) {
	best := make(map[string]Group, len(groups))
	var unanswered error
	for _, a := range answers {
		if a.err != nil && !errors.Is(a.err, ErrBrokerTooOld) {
			unanswered = a.err
		}
		for _, g := range parseDescriptions(a.resp) {
			if known, ok := best[g.Name]; !ok || g.weight() > known.weight() {
				best[g.Name] = g
			}
		}
	}
	for _, g := range groups {
		described, ok := best[g.Name]
		if !ok || unanswered != nil {
			described = Group{Name: g.Name, Err: cmp.Or(unanswered, error(errUnanswered))}
		}
		slices.SortFunc(described.Members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
		described.Coordinator = coordinator
		*g = described
	}
}

// weight ranks the answers that the describe requests of several types give for
// one group. A classic description counts least: the embedded broker gives one
// for any group.
func (g *Group) weight() int {
	switch {
	case errors.Is(g.Err, ErrGroupNotFound) && g.State == "":
		return 0
	case errors.Is(g.Err, ErrGroupNotFound):
		return 1
	case g.Err == nil && g.Type == TypeClassic:
		return 2
	case g.Err != nil:
		return 3
	}
	return 4
}

func parseDescriptions(resp kmsg.Response) []Group {
	switch resp := resp.(type) {
	case *kmsg.DescribeGroupsResponse:
		return each.Map(resp.Groups, parseClassicGroup)
	case *kmsg.ConsumerGroupDescribeResponse:
		return each.Map(resp.Groups, parseConsumerGroup)
	case *kmsg.ShareGroupDescribeResponse:
		return each.Map(resp.Groups, parseShareGroup)
	case *kmsg.StreamsGroupDescribeResponse:
		return each.Map(resp.Groups, parseStreamsGroup)
	}
	return nil
}

func undescribed(name string, groupType GroupType, code int16) Group {
	switch code {
	case kerr.UnsupportedVersion.Code, kerr.InvalidGroupID.Code: // this type of group is switched off, or cannot have the empty name
		return Group{Name: name, Err: errNoSuchGroup}
	case kerr.TopicAuthorizationFailed.Code:
		err := plain("not authorized: needs DESCRIBE on every topic of the group", kerr.TopicAuthorizationFailed)
		return Group{Name: name, Type: groupType, Err: err}
	}
	return Group{Name: name, Err: toDescribe.check(code)}
}

func parseClassicGroup(d kmsg.DescribeGroupsResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.Group, TypeClassic, d.ErrorCode)
	}
	if GroupState(d.State) == StateDead {
		return Group{Name: d.Group, State: StateDead, Err: errNoSuchGroup}
	}
	g := Group{Name: d.Group, Type: TypeClassic, ProtocolType: d.ProtocolType, State: GroupState(d.State),
		Assignor: d.Protocol, allowed: operations(d.AuthorizedOperations), claims: parseClaims(d)}
	for _, m := range d.Members {
		member := Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID, Host: m.ClientHost}
		if isConsumerGroup(g.Type, g.ProtocolType) {
			var err error
			member.Assignment, err = decodeAssignment(m.MemberAssignment)
			member.AssignmentUnreadable, g.subscription = err != nil, m.ProtocolMetadata
		}
		g.Members = append(g.Members, member)
	}
	return g
}

var errAssignment = errors.New("cannot decode the assignment")

// ownersErr says why the group's owners are not all known, or is nil.
func (g *Group) ownersErr() error {
	for _, m := range g.Members {
		if m.AssignmentUnreadable {
			return fmt.Errorf("%w of member %s", errAssignment, m.ID)
		}
	}
	return nil
}

// decodeAssignment reads the part of a consumer assignment that all its
// versions share. The bytes are a client's; the broker has not checked them.
func decodeAssignment(encoded []byte) ([]TopicPartition, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	var assignment []TopicPartition
	r := kbin.Reader{Src: encoded}
	r.Int16() // version
	for topics := r.ArrayLen(); topics > 0 && r.Ok(); topics-- {
		topic := r.String()
		for partitions := r.ArrayLen(); partitions > 0 && r.Ok(); partitions-- {
			assignment = append(assignment, TopicPartition{topic, r.Int32()})
		}
	}
	if !r.Ok() {
		return nil, errAssignment
	}
	return sortPartitions(assignment), nil
}

func sortPartitions(partitions []TopicPartition) []TopicPartition {
	slices.SortFunc(partitions, TopicPartition.compare)
	return slices.Compact(partitions)
}

func appendPartitions(to []TopicPartition, topic string, partitions []int32) []TopicPartition {
	for _, partition := range partitions {
		to = append(to, TopicPartition{topic, partition})
	}
	return to
}

func parseConsumerGroup(d kmsg.ConsumerGroupDescribeResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.Group, TypeConsumer, d.ErrorCode)
	}
	partitions := func(a kmsg.Assignment) (all []TopicPartition) {
		for _, t := range a.TopicPartitions {
			all = appendPartitions(all, t.Topic, t.Partitions)
		}
		return sortPartitions(all)
	}
	g := Group{Name: d.Group, Type: TypeConsumer, ProtocolType: "consumer", State: GroupState(d.State), Assignor: d.AssignorName,
		Epoch: d.Epoch, TargetEpoch: d.AssignmentEpoch, allowed: operations(d.AuthorizedOperations)}
	for _, m := range d.Members {
		member := Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID, Host: m.ClientHost,
			Assignment: partitions(m.Assignment), Target: partitions(m.TargetAssignment), Epoch: m.MemberEpoch}
		switch m.MemberType {
		case 0:
			member.Protocol = TypeClassic
		case 1:
			member.Protocol = TypeConsumer
		}
		g.Members = append(g.Members, member)
	}
	return g
}

func parseShareGroup(d kmsg.ShareGroupDescribeResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.GroupID, TypeShare, d.ErrorCode)
	}
	g := Group{Name: d.GroupID, Type: TypeShare, ProtocolType: "share", State: GroupState(d.GroupState), Assignor: d.Assignor,
		Epoch: d.GroupEpoch, TargetEpoch: d.AssignmentEpoch}
	for _, m := range d.Members {
		var assignment []TopicPartition
		for _, t := range m.Assignment.TopicPartitions {
			assignment = appendPartitions(assignment, t.Topic, t.Partitions)
		}
		g.Members = append(g.Members, Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost,
			Assignment: sortPartitions(assignment), Epoch: m.MemberEpoch})
	}
	return g
}

// parseStreamsGroup shows a member's active tasks as the partitions that they read.
func parseStreamsGroup(d kmsg.StreamsGroupDescribeResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.Group, TypeStreams, d.ErrorCode)
	}
	sources := map[string][]string{}
	if d.Topology != nil {
		for _, s := range d.Topology.Subtopologies {
			repartitioned := each.Map(s.RepartitionSourceTopics, func(t kmsg.TopicInfo) string { return t.Topic })
			sources[s.SubtopologyID] = slices.Concat(s.SourceTopics, repartitioned)
		}
	}
	g := Group{Name: d.Group, Type: TypeStreams, ProtocolType: "streams", State: GroupState(d.State),
		Epoch: d.Epoch, TargetEpoch: d.AssignmentEpoch}
	for _, m := range d.Members {
		var assignment []TopicPartition
		for _, task := range m.Assignment.ActiveTasks {
			for _, topic := range sources[task.SubtopologyID] {
				assignment = appendPartitions(assignment, topic, task.Partitions)
			}
		}
		g.Members = append(g.Members, Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID,
			Host: m.ClientHost, Assignment: sortPartitions(assignment), Epoch: m.MemberEpoch})
	}
	return g
}
