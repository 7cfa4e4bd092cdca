package kind

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Classic is the type of groups whose members join and sync: consumers before KIP-848, Connect workers and others.
const Classic Type = "Classic"

type classic struct {
	committed
	// protocolType is empty for a group that holds offsets and never had a member.
	protocolType string
}

func (c classic) Traits() Traits {
	consumers := c.protocolType == "consumer" || c.protocolType == ""
	name, family := "consumer", ConsumerFamily
	if !consumers {
		name, family = "'"+c.protocolType+"'", ""
	}
	return Traits{Type: Classic, Name: name, Family: family, ForcedResetHolds: true,
		Removable: consumers || c.protocolType == "connect",
		Deletable: true, Holdable: consumers, InstanceIDs: true, ReturnsWithin: 5 * time.Second}
}

func (classic) leave(l *Leaver, members []Member, verdicts []Verdict) wire.Call {
	return l.leaveGroup(members, verdicts)
}

func (classic) describe(groups []string, permissions bool, found func([]Group, error)) wire.Call {
	return describeCall(&kmsg.DescribeGroupsRequest{Groups: groups, IncludeAuthorizedOperations: permissions}, found,
		func(resp *kmsg.DescribeGroupsResponse) []Group { return each.Map(resp.Groups, parseClassicGroup) })
}

func parseClassicGroup(d kmsg.DescribeGroupsResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.Group, Classic, d.ErrorCode)
	}
	if d.State == stateDead {
		return Group{Name: d.Group, State: stateDead, Err: errNoSuchGroup}
	}
	g := Group{Name: d.Group, Type: Classic, ProtocolType: d.ProtocolType, State: d.State, Assignor: d.Protocol}
	g.Allowed = wire.Allowed(d.AuthorizedOperations)
	consumers := classic{protocolType: d.ProtocolType}.Traits().Family == ConsumerFamily
	for _, m := range d.Members {
		member := Member{ID: m.MemberID, InstanceID: wire.Text(m.InstanceID), ClientID: m.ClientID, Host: m.ClientHost}
		if consumers {
			var err error
			member.Assignment, err = decodeAssignment(m.MemberAssignment)
			member.AssignmentUnreadable = err != nil
			g.protocol = kmsg.JoinGroupRequestProtocol{Name: d.Protocol, Metadata: m.ProtocolMetadata}
		}
		if consumers && !strings.HasPrefix(member.InstanceID, holderPrefix) {
			g.readSubscription(d.Protocol, m.ProtocolMetadata)
		}
		g.Members = append(g.Members, member)
	}
	return g
}

// readSubscription adds what a member's subscription says about its client.
func (h *Hints) readSubscription(assignor string, metadata []byte) {
	const firstWithGeneration = 2
	version := (&kbin.Reader{Src: metadata}).Int16()
	h.MayCommitLate = h.MayCommitLate || version < firstWithGeneration && slices.Contains(wellKnownAssignors, assignor)
	if !strings.Contains(assignor, "cooperative") {
		return
	}
	var subscription kmsg.ConsumerMemberMetadata
	if err := subscription.ReadFrom(metadata); err != nil || !isJavas(subscription.UserData) {
		owns := func(t kmsg.ConsumerMemberMetadataOwnedPartition) bool { return len(t.Partitions) > 0 }
		h.MayKeepPositions, h.KeptPositions = true, h.KeptPositions || slices.ContainsFunc(subscription.OwnedPartitions, owns)
	}
}

// isJavas knows Java's user data: a generation alone, which is never zero. Other
// clients send their assignment, which is four zero bytes at its shortest.
func isJavas(userData []byte) bool { return len(userData) == 4 && [4]byte(userData) != [4]byte{} }

// ErrAssignment is an assignment that is no consumer's.
var ErrAssignment = errors.New("cannot decode the assignment")

// decodeAssignment reads the part of a consumer assignment that all its
// versions share. The bytes are a client's; the broker has not checked them.
func decodeAssignment(encoded []byte) ([]wire.TopicPartition, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	var assignment []wire.TopicPartition
	r := kbin.Reader{Src: encoded}
	r.Int16() // version
	for topics := r.ArrayLen(); topics > 0 && r.Ok(); topics-- {
		topic := r.String()
		for partitions := r.ArrayLen(); partitions > 0 && r.Ok(); partitions-- {
			assignment = append(assignment, wire.TopicPartition{Topic: topic, Partition: r.Int32()})
		}
	}
	if !r.Ok() {
		return nil, ErrAssignment
	}
	return wire.SortPartitions(assignment), nil
}
