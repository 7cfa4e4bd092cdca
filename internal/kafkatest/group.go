package kafkatest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Group is a group as the broker describes it. A missing group is Dead.
type Group struct {
	State   string
	Members []Member
}

// Member is a member as the broker describes it.
type Member struct {
	ID, InstanceID, ClientID string
	// Partitions holds the assigned partitions of all topics, sorted.
	Partitions []int32
}

// Member returns the member with the given member, instance or client id.
func (g Group) Member(id string) (Member, bool) {
	i := slices.IndexFunc(g.Members,
		func(m Member) bool { return m.ID == id || m.InstanceID == id || m.ClientID == id })
	if i < 0 {
		return Member{}, false
	}
	return g.Members[i], true
}

// Describe returns a classic or KIP-848 group.
func (c *Cluster) Describe(t testing.TB, group string) Group {
	t.Helper()
	g, ok := c.describeModern(t, group)
	if !ok {
		g = c.describeClassic(t, group)
	}
	for _, m := range g.Members {
		slices.Sort(m.Partitions)
	}
	slices.SortFunc(g.Members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
	return g
}

func (c *Cluster) describeModern(t testing.TB, group string) (Group, bool) {
	if !c.HasConsumerProtocol() {
		return Group{}, false
	}
	req := kmsg.NewPtrConsumerGroupDescribeRequest()
	req.Groups = []string{group}
	resp, err := req.RequestWith(Context(t), c.Client)
	if err != nil || len(resp.Groups) == 0 || resp.Groups[0].ErrorCode != 0 {
		return Group{}, false
	}
	g := Group{State: resp.Groups[0].State}
	for _, m := range resp.Groups[0].Members {
		member := Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID}
		for _, topic := range m.Assignment.TopicPartitions {
			member.Partitions = append(member.Partitions, topic.Partitions...)
		}
		g.Members = append(g.Members, member)
	}
	return g, true
}

func (c *Cluster) describeClassic(t testing.TB, group string) Group {
	t.Helper()
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups = []string{group}
	resp, err := req.RequestWith(Context(t), c.Client)
	must(t, err)
	described := resp.Groups[0]
	if described.ErrorCode == kerr.GroupIDNotFound.Code {
		return Group{State: "Dead"}
	}
	must(t, kerr.ErrorForCode(described.ErrorCode))
	g := Group{State: described.State}
	for _, m := range described.Members {
		member := Member{ID: m.MemberID, InstanceID: text(m.InstanceID), ClientID: m.ClientID}
		var assignment kmsg.ConsumerMemberAssignment
		if assignment.ReadFrom(m.MemberAssignment) == nil {
			for _, topic := range assignment.Topics {
				member.Partitions = append(member.Partitions, topic.Partitions...)
			}
		}
		g.Members = append(g.Members, member)
	}
	return g
}

// AwaitStable waits until the group is Stable with that many members, who
// share that many partitions as evenly as they can.
func (c *Cluster) AwaitStable(t testing.TB, group string, members, partitions int) Group {
	t.Helper()
	var g Group
	Eventually(t, func() error {
		g = c.Describe(t, group)
		assigned, fewest := 0, partitions
		for _, m := range g.Members {
			assigned += len(m.Partitions)
			fewest = min(fewest, len(m.Partitions))
		}
		if g.State != "Stable" || len(g.Members) != members || assigned != partitions || fewest < partitions/members {
			return fmt.Errorf("want %s Stable with %d members on %d partitions, have %+v",
				group, members, partitions, g)
		}
		return nil
	})
	return g
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
