package faults

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func shareHeartbeat(g *group, m member, epoch int32) kmsg.Request {
	return &kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: g.name, MemberID: m.id, MemberEpoch: epoch,
		SubscribedTopicNames: []string{orders}}
}

func asStartOffsets(commits *kmsg.OffsetCommitRequest) kmsg.Request {
	req := &kmsg.AlterShareGroupOffsetsRequest{GroupID: commits.Group}
	for _, t := range commits.Topics {
		for _, p := range t.Partitions {
			req.Topics = append(req.Topics, kmsg.AlterShareGroupOffsetsRequestTopic{Topic: t.Topic,
				Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{Partition: p.Partition,
					StartOffset: p.Offset}}})
		}
	}
	return req
}

func (w *world) readStartOffsets(name string, into state) {
	req := &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: name}}}
	for _, g := range w.ask(name, "setup", req).(*kmsg.DescribeShareGroupOffsetsResponse).Groups {
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				into[partitionItem(commit, name, partition{t.Topic, p.Partition})] = p.StartOffset
			}
		}
	}
}

// shareKeys holds the requests that take the place of a consumer group's.
var shareKeys = map[kmsg.Key]kmsg.Key{
	kmsg.DescribeGroups: kmsg.ShareGroupDescribe, kmsg.LeaveGroup: kmsg.ShareGroupHeartbeat,
	kmsg.OffsetFetch:  kmsg.DescribeShareGroupOffsets,
	kmsg.OffsetCommit: kmsg.AlterShareGroupOffsets, kmsg.OffsetDelete: kmsg.DeleteShareGroupOffsets,
}

// forShareGroups turns a command for consumer groups into one for share groups, which refuse more.
func (c *command) forShareGroups() {
	if !slices.Contains(c.args, "--undo") { // its record has the kind
		c.add("--group-type", "share")
	}
	for _, keys := range [][]kmsg.Key{c.requests, c.writes} {
		for i, key := range keys {
			if twin, differs := shareKeys[key]; differs {
				keys[i] = twin
			}
		}
	}
	if !c.resets && c.name != "delete-offsets" || c.resets && c.dryRun && !c.force {
		return
	}
	partOfATopic := c.name == "delete-offsets" &&
		slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, ":") })
	for _, g := range c.groups {
		if len(g.members) > 0 || partOfATopic {
			c.refused = true
			maps.DeleteFunc(c.goals, func(i item, _ int64) bool { return i.group == g.name })
		}
	}
}
