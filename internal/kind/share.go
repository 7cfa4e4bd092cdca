package kind

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Share is the type of share groups, KIP-932. Their offset on a partition is where its unfinished records start.
const Share Type = "Share"

type share struct{}

func (share) Traits() Traits {
	return Traits{Type: Share, Name: "share", Family: ShareFamily, SharedPartitions: true, describedBy: kmsg.ShareGroupDescribe, since: "4.1",
		Removable: true, Epochs: true, ReturnsWithin: 8 * time.Second,
		sessionConfig: "share.session.timeout.ms"}
}

func (share) leave(l *Leaver, members []Member, verdicts []Verdict) wire.Call {
	return oneByOne(members, verdicts, func(m Member, verdict []Verdict) wire.Call {
		req := kmsg.NewPtrShareGroupHeartbeatRequest()
		req.GroupID, req.MemberID, req.MemberEpoch = l.Group, m.ID, leaveEpoch
		return lastHeartbeat(req, verdict, func(resp *kmsg.ShareGroupHeartbeatResponse) int16 { return resp.ErrorCode })
	})
}

func (share) describe(groups []string, permissions bool, found func([]Group, error)) wire.Call {
	return describeCall(&kmsg.ShareGroupDescribeRequest{GroupIDs: groups, IncludeAuthorizedOperations: permissions}, found,
		func(resp *kmsg.ShareGroupDescribeResponse) []Group { return each.Map(resp.Groups, parseShareGroup) })
}

func parseShareGroup(d kmsg.ShareGroupDescribeResponseGroup) Group {
	if d.ErrorCode != 0 {
		return undescribed(d.GroupID, Share, d.ErrorCode)
	}
	g := Group{Name: d.GroupID, Type: Share, ProtocolType: "share", State: d.GroupState, Assignor: d.Assignor,
		Epoch: d.GroupEpoch, TargetEpoch: d.AssignmentEpoch, Hints: Hints{Allowed: wire.Allowed(d.AuthorizedOperations)}}
	for _, m := range d.Members {
		var assignment []wire.TopicPartition
		for _, t := range m.Assignment.TopicPartitions {
			assignment = appendPartitions(assignment, t.Topic, t.Partitions)
		}
		g.Members = append(g.Members, Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost,
			Assignment: wire.SortPartitions(assignment), Epoch: m.MemberEpoch})
	}
	return g
}

func (s share) Offsets() Offsets { return s }

func (share) ReadOffsets(groups []string, into []Commits) wire.Call {
	req := &kmsg.DescribeShareGroupOffsetsRequest{Groups: each.Map(groups, func(name string) kmsg.DescribeShareGroupOffsetsRequestGroup {
		return kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name}
	})}
	return wire.One(req, func(a wire.Answer) {
		answered := map[string]Commits{}
		if resp, ok := a.Resp.(*kmsg.DescribeShareGroupOffsetsResponse); ok {
			for _, g := range resp.Groups {
				answered[g.GroupID] = parseStartOffsets(g)
			}
		}
		handOut(answered, a.Err, groups, into)
	})
}

func parseStartOffsets(g kmsg.DescribeShareGroupOffsetsResponseGroup) Commits {
	c := Commits{Err: check(wire.ToDescribe, g.ErrorCode), Lags: map[wire.TopicPartition]int64{}}
	for _, t := range g.Topics {
		for _, p := range t.Partitions {
			tp := wire.TopicPartition{Topic: t.Topic, Partition: p.Partition}
			// A start of -1 is a partition that the group has not begun on.
			c.add(Commit{TopicPartition: tp, Offset: p.StartOffset, LeaderEpoch: p.LeaderEpoch, None: p.StartOffset == -1}, p.ErrorCode)
			if p.Lag != -1 {
				c.Lags[tp] = p.Lag
			}
		}
	}
	return c.sorted()
}

// ReadSettledOffsets has nothing to wait for, since no transaction moves a share group.
func (s share) ReadSettledOffsets(group string, into []Commits) wire.Call {
	return s.ReadOffsets([]string{group}, into)
}

func (share) WriteOffsets(group string, _ *Hold, commits []Commit, verdicts []Verdict) wire.Call {
	req := &kmsg.AlterShareGroupOffsetsRequest{GroupID: group}
	for topic, run := range wire.ByTopic(commits) {
		req.Topics = append(req.Topics, kmsg.AlterShareGroupOffsetsRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(c Commit) kmsg.AlterShareGroupOffsetsRequestTopicPartition {
				return kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: c.Partition, StartOffset: c.Offset}
			})})
	}
	return wire.One(req, func(a wire.Answer) {
		sheet := newVerdictSheet(commits, verdicts, a)
		if resp, ok := a.Resp.(*kmsg.AlterShareGroupOffsetsResponse); ok {
			for _, t := range resp.Topics {
				for _, p := range t.Partitions {
					sheet.set(t.Topic, p.Partition, check(wire.ToRead, p.ErrorCode))
				}
			}
			sheet.failAll(check(wire.ToRead, resp.ErrorCode))
		}
	})
}

// DeleteOffsets takes whole topics, so it must be given all the partitions of each.
func (share) DeleteOffsets(group string, partitions []Commit, verdicts []Verdict, whole *error) wire.Call {
	req := &kmsg.DeleteShareGroupOffsetsRequest{GroupID: group}
	for topic := range wire.ByTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.DeleteShareGroupOffsetsRequestTopic{Topic: topic})
	}
	return wire.One(req, func(a wire.Answer) {
		sheet := newVerdictSheet(partitions, verdicts, a)
		resp, ok := a.Resp.(*kmsg.DeleteShareGroupOffsetsResponse)
		if *whole = a.Err; !ok {
			return
		}
		for i, p := range partitions {
			isIts := func(t kmsg.DeleteShareGroupOffsetsResponseTopic) bool { return t.Topic == p.Topic }
			if j := slices.IndexFunc(resp.Topics, isIts); j >= 0 {
				verdicts[i].Err = check(wire.ToDeleteOffsets, resp.Topics[j].ErrorCode)
			}
		}
		*whole = check(wire.ToDeleteOffsets, resp.ErrorCode)
		sheet.failAll(*whole)
	})
}
