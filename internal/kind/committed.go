package kind

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// committed implements Offsets for the kinds of group whose members commit offsets to the coordinator.
type committed struct{}

func (c committed) Offsets() Offsets { return c }

// lastByTopicName is the last version of OffsetFetch and OffsetCommit that names
// topics. Later ones use ids, which would cost a round trip to look up.
const lastByTopicName = 9

func (committed) ReadOffsets(groups []string, into []Commits) wire.Call {
	return fetchOffsets(groups, false, into)
}

func (committed) ReadStableOffsets(name string, into []Commits) wire.Call {
	return fetchOffsets([]string{name}, true, into)
}

func fetchOffsets(groups []string, stable bool, into []Commits) wire.Call {
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group, req.RequireStable = groups[0], stable
	req.Groups = each.Map(groups, func(name string) kmsg.OffsetFetchRequestGroup {
		g := kmsg.NewOffsetFetchRequestGroup()
		g.Group = name
		return g
	})
	read := func(answers []wire.Answer) (rest []wire.Call) {
		resp, ok := answers[0].Resp.(*kmsg.OffsetFetchResponse)
		// Before Kafka 3.0 a request carries only the first group.
		if ok && resp.Version < 8 {
			into[0] = parseCommits(asGroup(resp))
			for i := 1; i < len(groups); i++ {
				rest = append(rest, fetchOffsets(groups[i:i+1], stable, into[i:]))
			}
			return rest
		}
		answered := make(map[string]Commits, len(groups))
		for i := 0; ok && i < len(resp.Groups); i++ {
			answered[resp.Groups[i].Group] = parseCommits(resp.Groups[i])
		}
		distributeCommits(answered, answers[0].Err, groups, into)
		return nil
	}
	return wire.Call{Requests: []kmsg.Request{wire.WithMaxVersion(req, lastByTopicName)}, Read: read}
}

func asGroup(old *kmsg.OffsetFetchResponse) kmsg.OffsetFetchResponseGroup {
	g := kmsg.OffsetFetchResponseGroup{ErrorCode: old.ErrorCode}
	for _, t := range old.Topics {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic}
		topic.Partitions = make([]kmsg.OffsetFetchResponseGroupTopicPartition, len(t.Partitions))
		for i, p := range t.Partitions {
			topic.Partitions[i] = kmsg.OffsetFetchResponseGroupTopicPartition(p)
		}
		g.Topics = append(g.Topics, topic)
	}
	return g
}

func parseCommits(g kmsg.OffsetFetchResponseGroup) Commits {
	if g.ErrorCode == kerr.GroupIDNotFound.Code {
		return Commits{}
	}
	count := 0
	for _, t := range g.Topics {
		count += len(t.Partitions)
	}
	c := Commits{Partitions: make([]Commit, 0, count), Err: check(wire.ToDescribe, g.ErrorCode)}
	slices.SortFunc(g.Topics, func(a, b kmsg.OffsetFetchResponseGroupTopic) int {
		return cmp.Compare(a.Topic, b.Topic)
	})
	// Each number in order holds a partition in its high half and that partition's index in its low half. Sorting
	// these is several times as fast as sorting commits.
	order := make([]int64, 0, count)
	for _, t := range g.Topics {
		order = order[:0]
		for i := range t.Partitions {
			order = append(order, int64(t.Partitions[i].Partition)<<32|int64(i))
		}
		slices.Sort(order)
		for _, place := range order {
			p := &t.Partitions[uint32(place)]
			c.add(Commit{TopicPartition: group.TopicPartition{Topic: t.Topic, Partition: p.Partition},
				Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: wire.Text(p.Metadata)}, p.ErrorCode)
		}
	}
	return c.sorted()
}

// bytesPerCommit keeps well within one batch of the coordinator's log, which takes 1 MiB by default.
// The coordinator writes a request as one batch, and fails a larger one with UNKNOWN_SERVER_ERROR.
const bytesPerCommit = 512 << 10

// WriteOffsets sends as many requests as it takes, in one round trip.
func (committed) WriteOffsets(name string, hold *Hold, commits []Commit, verdicts []Verdict) wire.Call {
	const recordOverhead = 80
	var calls []wire.Call
	first, size := 0, 0
	for i := range commits {
		size += len(name) + len(commits[i].Topic) + len(commits[i].Metadata) + recordOverhead
		if size >= bytesPerCommit || i == len(commits)-1 {
			calls = append(calls, commitOffsets(name, hold, commits[first:i+1], verdicts[first:i+1]))
			first, size = i+1, 0
		}
	}
	return wire.Join(calls...)
}

func commitOffsets(name string, hold *Hold, commits []Commit, verdicts []Verdict) wire.Call {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.Generation = name, -1
	if hold.Held() {
		req.Generation, req.MemberID, req.InstanceID = hold.generation, hold.memberID, hold.instance()
	}
	for topic, run := range wire.ByTopic(commits, topicOf) {
		partitions := make([]kmsg.OffsetCommitRequestTopicPartition, len(run))
		for i := range run {
			partitions[i] = kmsg.NewOffsetCommitRequestTopicPartition()
			partitions[i].Partition = run[i].Partition
			partitions[i].Offset = run[i].Offset
			partitions[i].Metadata = &run[i].Metadata
			partitions[i].LeaderEpoch = run[i].LeaderEpoch
		}
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions})
	}
	return wire.One(wire.WithMaxVersion(req, lastByTopicName), func(a wire.Answer) {
		results := newPartitionVerdicts(commits, verdicts, a)
		if resp, ok := a.Resp.(*kmsg.OffsetCommitResponse); ok {
			for _, t := range resp.Topics {
				for _, p := range t.Partitions {
					results.set(t.Topic, p.Partition, check(wire.ToRead, p.ErrorCode))
				}
			}
		}
	})
}

func (committed) DeleteOffsets(name string, partitions []Commit, verdicts []Verdict, whole *error) wire.Call {
	req := &kmsg.OffsetDeleteRequest{Group: name}
	for topic, run := range wire.ByTopic(partitions, topicOf) {
		req.Topics = append(req.Topics, kmsg.OffsetDeleteRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(c Commit) kmsg.OffsetDeleteRequestTopicPartition {
				return kmsg.OffsetDeleteRequestTopicPartition{Partition: c.Partition}
			})})
	}
	return wire.One(req, func(a wire.Answer) {
		results := newPartitionVerdicts(partitions, verdicts, a)
		resp, ok := a.Resp.(*kmsg.OffsetDeleteResponse)
		*whole = a.Err
		if !ok {
			return
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				results.set(t.Topic, p.Partition, check(wire.ToDeleteOffsets, p.ErrorCode))
			}
		}
		*whole = check(wire.ToDeleteOffsets, resp.ErrorCode)
		results.failAll(*whole)
	})
}
