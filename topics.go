package kgroups

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

var (
	errNoSuchPartition = plain("no such topic or partition", kerr.UnknownTopicOrPartition)
	errNoLeader        = doubtful{plain("the partition has no leader", kerr.LeaderNotAvailable)}
)

// topic is what the cluster's metadata says of a topic.
type topic struct {
	// leaders is indexed by partition; -1 stands for none.
	leaders []int32
	allowed operations
	err     error
}

// check returns why tp cannot be one of the topic's partitions, or nil.
func (t topic) check(tp TopicPartition) error {
	if t.err == nil && (tp.Partition < 0 || int(tp.Partition) >= len(t.leaders)) {
		return errNoSuchPartition
	}
	return t.err
}

// metadataRequest asks about the topics, or about all of them if topics is nil.
func metadataRequest(topics []string) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = false
	if topics != nil {
		req.Topics = each.Map(topics, func(name string) kmsg.MetadataRequestTopic { return kmsg.MetadataRequestTopic{Topic: &name} })
	}
	return req
}

func parseTopics(resp *kmsg.MetadataResponse) map[string]topic {
	topics := make(map[string]topic, len(resp.Topics))
	for _, t := range resp.Topics {
		parsed := topic{leaders: slices.Repeat([]int32{-1}, len(t.Partitions)), allowed: operations(t.AuthorizedOperations)}
		switch parsed.err = toDescribe.check(t.ErrorCode); t.ErrorCode {
		case kerr.InvalidTopicException.Code:
			parsed.err = errNoSuchPartition
		case kerr.LeaderNotAvailable.Code:
			parsed.err = errNoLeader
		}
		for _, p := range t.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(parsed.leaders) {
				parsed.leaders[p.Partition] = p.Leader
			}
		}
		topics[text(t.Topic)] = parsed
	}
	return topics
}

// loadTopics refreshes what is known of the topics, or of all if names is nil.
func (r *router) loadTopics(ctx context.Context, names []string, permissions bool) error {
	raw, err := r.askAny(ctx, func() kmsg.Request {
		req := metadataRequest(names)
		req.IncludeTopicAuthorizedOperations = permissions
		return req
	})
	if err != nil {
		return err
	}
	resp := raw.(*kmsg.MetadataResponse)
	topics := parseTopics(resp)
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.topics, topics)
	for _, b := range resp.Brokers {
		r.brokers[b.NodeID] = Broker{b.NodeID, b.Host, b.Port}
	}
	return nil
}

// lookUpTopics returns the topics, asking for those not yet known, or with fresh for all.
func (r *router) lookUpTopics(ctx context.Context, names []string, fresh, permissions bool) (map[string]topic, error) {
	r.mu.Lock()
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		t, known := r.topics[name]
		return known && t.err == nil && !fresh
	})
	r.mu.Unlock()
	if len(unknown) > 0 {
		if err := r.loadTopics(ctx, unknown, permissions); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	topics := make(map[string]topic, len(names))
	for _, name := range names {
		t, known := r.topics[name]
		if !known {
			t.err = errUnanswered
		}
		topics[name] = t
	}
	return topics, nil
}

// awaitTopics is lookUpTopics with retries. A topic that stays unreadable carries its error.
func (r *router) awaitTopics(ctx context.Context, names []string, permissions bool) (map[string]topic, error) {
	ctx, cancel := stage(ctx)
	defer cancel()
	var topics map[string]topic
	err := r.retry(ctx, func() error {
		found, err := r.lookUpTopics(ctx, names, false, permissions)
		if err != nil {
			return err
		}
		topics = found
		for _, t := range topics {
			if !errors.Is(t.err, errNoSuchPartition) && kerr.IsRetriable(t.err) {
				err = cmp.Or(err, t.err)
			}
		}
		return err
	})
	if topics == nil {
		return nil, err
	}
	return topics, nil
}

// nameTopics completes descriptions of KIP-848 groups that give a topic's id
// without its name, as the embedded broker's do. Kafka's cost no request.
func (r *router) nameTopics(ctx context.Context, node int32, answers []answer) []answer {
	for i, a := range answers {
		unnamed := unnamedTopics(a.resp)
		if len(unnamed) == 0 {
			continue
		}
		req := metadataRequest(nil)
		for id := range unnamed {
			req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{TopicID: id})
		}
		named := r.pipeline(ctx, node, req)[0]
		if named.err != nil {
			answers[i] = named
			continue
		}
		for _, t := range named.resp.(*kmsg.MetadataResponse).Topics {
			for _, name := range unnamed[t.TopicID] {
				*name = text(t.Topic)
			}
		}
	}
	return answers
}

// unnamedTopics returns, by topic id, the places in a description that lack a name.
func unnamedTopics(raw kmsg.Response) map[[16]byte][]*string {
	resp, ok := raw.(*kmsg.ConsumerGroupDescribeResponse)
	if !ok {
		return nil
	}
	unnamed := map[[16]byte][]*string{}
	for _, g := range resp.Groups {
		for _, m := range g.Members {
			for _, topics := range [][]kmsg.AssignmentTopicPartition{m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions} {
				for i, t := range topics {
					if t.Topic == "" {
						unnamed[t.TopicID] = append(unnamed[t.TopicID], &topics[i].Topic)
					}
				}
			}
		}
	}
	return unnamed
}

func topicNames(partitions []TopicPartition) []string {
	names := map[string]bool{}
	for _, tp := range partitions {
		names[tp.Topic] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// atLeaders calls send for batches of partitions, each at its leader.
func (r *router) atLeaders(ctx context.Context, partitions []TopicPartition, batch int,
	send func(ctx context.Context, node int32, partitions []TopicPartition) map[TopicPartition]error,
) map[TopicPartition]error {
	s := scatter[TopicPartition]{router: r, batch: batch, locate: r.locateLeaders, send: send}
	return s.run(ctx, partitions)
}

func (r *router) locateLeaders(ctx context.Context, partitions []TopicPartition, fresh bool) (map[int32][]TopicPartition, map[TopicPartition]error) {
	topics, err := r.lookUpTopics(ctx, topicNames(partitions), fresh, false)
	if err != nil {
		return nil, failAll(partitions, err)
	}
	byNode, errs := map[int32][]TopicPartition{}, map[TopicPartition]error{}
	for _, tp := range sortPartitions(partitions) {
		t := topics[tp.Topic]
		if err := t.check(tp); err != nil {
			errs[tp] = err
		} else if leader := t.leaders[tp.Partition]; leader < 0 {
			errs[tp] = errNoLeader
		} else {
			byNode[leader] = append(byNode[leader], tp)
		}
	}
	return byNode, errs
}

// leaderError is the error of a partition at the broker that metadata named as
// its leader. If that broker does not know the partition, one of the two is behind.
func leaderError(needs permission, code int16) error {
	if code == kerr.UnknownTopicOrPartition.Code {
		return doubtful{errNoSuchPartition}
	}
	return needs.check(code)
}

// byTopic yields the runs of sorted partitions that share a topic.
func byTopic(partitions []TopicPartition) iter.Seq2[string, []TopicPartition] {
	return func(yield func(string, []TopicPartition) bool) {
		for len(partitions) > 0 {
			n := 1
			for n < len(partitions) && partitions[n].Topic == partitions[0].Topic {
				n++
			}
			if !yield(partitions[0].Topic, partitions[:n]) {
				return
			}
			partitions = partitions[n:]
		}
	}
}
