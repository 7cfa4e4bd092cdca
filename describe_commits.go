package kgroups

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// lastByTopicName is the last version of OffsetFetch and OffsetCommit that names
// topics. Later ones use ids, which would cost a round trip to look up.
const lastByTopicName = 9

// commits is a group's committed offsets, sorted.
type commits struct {
	partitions []Partition
	err        error
}

func (c commits) of(tp TopicPartition) Partition {
	if p := (&Group{Partitions: c.partitions}).partition(tp); p != nil {
		return *p
	}
	return Partition{TopicPartition: tp, LeaderEpoch: -1}
}

// commitsRequest asks for all commits of the groups, or before Kafka 3.0 of the first.
func commitsRequest(groups ...string) kmsg.Request { return offsetFetch(false, groups...) }

// stableCommitsRequest has a partition fail while a transaction holds a new offset for it.
func stableCommitsRequest(group string) kmsg.Request { return offsetFetch(true, group) }

func offsetFetch(stable bool, groups ...string) kmsg.Request {
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group, req.RequireStable = groups[0], stable
	for _, name := range groups {
		g := kmsg.NewOffsetFetchRequestGroup()
		g.Group = name
		req.Groups = append(req.Groups, g)
	}
	return capped{req, lastByTopicName}
}

// collectCommits reads the answer to commitsRequest, and asks an old broker for the rest.
func (r *router) collectCommits(ctx context.Context, node int32, groups []string, a answer) map[string]commits {
	all := make(map[string]commits, len(groups))
	resp, _ := a.resp.(*kmsg.OffsetFetchResponse)
	if resp != nil && resp.Version < 8 {
		rest := r.pipeline(ctx, node, each.Map(groups[1:], func(group string) kmsg.Request { return commitsRequest(group) })...)
		for i, a := range slices.Insert(rest, 0, a) {
			all[groups[i]] = commitsOfOne(a)
		}
		return all
	}
	for _, group := range groups {
		all[group] = commits{err: cmp.Or(a.err, error(errUnanswered))}
	}
	if resp != nil {
		for _, g := range resp.Groups {
			all[g.Group] = parseCommits(g)
		}
	}
	return all
}

// commitsOfOne reads the answer to a commitsRequest for a single group.
func commitsOfOne(a answer) commits {
	if a.err != nil {
		return commits{err: a.err}
	}
	resp := a.resp.(*kmsg.OffsetFetchResponse)
	if resp.Version >= 8 {
		if len(resp.Groups) != 1 {
			return commits{err: errUnanswered}
		}
		return parseCommits(resp.Groups[0])
	}
	g := kmsg.OffsetFetchResponseGroup{ErrorCode: resp.ErrorCode}
	for _, t := range resp.Topics {
		g.Topics = append(g.Topics, kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic,
			Partitions: each.Map(t.Partitions, func(p kmsg.OffsetFetchResponseTopicPartition) kmsg.OffsetFetchResponseGroupTopicPartition {
				return kmsg.OffsetFetchResponseGroupTopicPartition(p)
			})})
	}
	return parseCommits(g)
}

func parseCommits(g kmsg.OffsetFetchResponseGroup) commits {
	if g.ErrorCode == kerr.GroupIDNotFound.Code {
		return commits{}
	}
	count := 0
	for _, t := range g.Topics {
		count += len(t.Partitions)
	}
	c := commits{partitions: make([]Partition, 0, count), err: toDescribe.check(g.ErrorCode)}
	for _, t := range g.Topics {
		for _, p := range t.Partitions {
			partition := Partition{TopicPartition: TopicPartition{t.Topic, p.Partition},
				Commit: Offset{At: p.Offset, Valid: p.Offset >= 0}, LeaderEpoch: p.LeaderEpoch, Metadata: text(p.Metadata)}
			if err := toDescribe.check(p.ErrorCode); err != nil {
				partition.Commit = Offset{Err: err}
				if kerr.IsRetriable(err) && !isAny(err, kerr.UnknownTopicOrPartition, kerr.UnstableOffsetCommit) {
					c.err = err
				}
			}
			c.partitions = append(c.partitions, partition)
		}
	}
	slices.SortFunc(c.partitions, comparePartitions)
	return c
}

func comparePartitions(a, b Partition) int { return a.compare(b.TopicPartition) }

// findStopped tells the groups that a service calls Dead because they have stopped from those that do not exist.
func (r *router) findStopped(ctx context.Context, node int32, groups []*Group) {
	dead := slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return g.State != StateDead })
	if len(dead) == 0 {
		return
	}
	names := groupNames(dead)
	commits := r.collectCommits(ctx, node, names, r.pipeline(ctx, node, commitsRequest(names...))[0])
	for _, g := range dead {
		g.setCommits(commits[g.Name])
		g.Partitions = nil
	}
}

// setCommits joins a described group's assignments with its commits.
func (g *Group) setCommits(c commits) {
	if g.State == StateDead && (len(c.partitions) > 0 || c.err != nil) {
		// Some services that speak Kafka's protocol call a stopped group Dead.
		g.Type, g.Err = TypeClassic, nil
	}
	if g.Err != nil && g.Type == "" {
		return
	}
	g.Err, g.Partitions = cmp.Or(g.Err, c.err), c.partitions

	var uncommitted []Partition
	for i := range g.Members {
		owner := &g.Members[i]
		for _, tp := range owner.Assignment {
			if p := g.partition(tp); p != nil {
				p.Owner = owner
			} else {
				uncommitted = append(uncommitted, Partition{TopicPartition: tp, Commit: Offset{Err: c.err}, LeaderEpoch: -1, Owner: owner})
			}
		}
	}
	if len(uncommitted) > 0 {
		g.Partitions = append(g.Partitions, uncommitted...)
		slices.SortStableFunc(g.Partitions, comparePartitions)
		g.Partitions = slices.CompactFunc(g.Partitions, func(a, b Partition) bool { return a.TopicPartition == b.TopicPartition })
	}
}
