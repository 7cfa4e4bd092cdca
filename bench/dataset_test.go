//go:build linux

package bench

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	topicCount         = 100
	partitionsPerTopic = 20
	shortestLog        = 20
)

// place is a partition that a group reads.
type place struct {
	group, topic string
	partition    int32
}

// standing holds the offsets that a tool must print for a place.
type standing struct{ commit, end, lag int64 }

type standings map[place]standing

// dataset fills a cluster with offsets that follow from a formula, so that no
// tool is checked against another. Neighbouring groups and partitions differ.
type dataset struct {
	*kafkatest.Cluster
	topics int
	// groups is how many exist, intact how many still hold the formula's commits.
	groups, intact int
}

func topicName(i int) string { return fmt.Sprintf("topic-%03d", i) }
func groupName(i int) string { return fmt.Sprintf("group-%05d", i) }

func logEnd(topic int, partition int32) int64 {
	return shortestLog + int64(7*topic+3*int(partition))%30
}

// add puts a group on a topic. No commit is at either end of its log.
func (s standings) add(group, topic int, partitions int32) {
	groupID, topicID := groupName(group), topicName(topic)
	for p := range partitions {
		end := logEnd(topic, p)
		commit := 1 + int64(13*group+topic+5*int(p))%(end-1)
		s[place{groupID, topicID, p}] = standing{commit, end, end - commit}
	}
}

// standings returns those of the groups from first up to end. Every other group reads two topics.
func (d *dataset) standings(first, end int) standings {
	s := standings{}
	for g := first; g < end; g++ {
		s.add(g, g%d.topics, partitionsPerTopic)
		if g%2 == 1 {
			s.add(g, (g+1)%d.topics, partitionsPerTopic)
		}
	}
	return s
}

func (s standings) commitsByGroup() map[string]kadm.Offsets {
	groups := map[string]kadm.Offsets{}
	for at, standing := range s {
		offsets := groups[at.group]
		offsets.AddOffset(at.topic, at.partition, standing.commit, -1)
		groups[at.group] = offsets
	}
	return groups
}

func newDataset(t testing.TB, c *kafkatest.Cluster, topics int) *dataset {
	d := &dataset{Cluster: c, topics: topics}
	d.createTopics(t, 0, topics, partitionsPerTopic)
	return d
}

func (d *dataset) createTopics(t testing.TB, first, end int, partitions int32) {
	var names []string
	var records []*kgo.Record
	for topic := first; topic < end; topic++ {
		name := topicName(topic)
		names = append(names, name)
		for p := range partitions {
			for range logEnd(topic, p) {
				records = append(records, &kgo.Record{Topic: name, Partition: p, Value: []byte("x")})
			}
		}
	}
	ctx := kafkatest.Context(t)
	created, err := d.Admin.CreateTopics(ctx, partitions, -1, nil, names...)
	must(t, errors.Join(err, created.Error()))
	kafkatest.Eventually(t, func() error {
		ends, err := d.Admin.ListEndOffsets(ctx, names...)
		return errors.Join(err, ends.Error())
	})
	must(t, d.Client.ProduceSync(kafkatest.Context(t), records...).FirstErr())
}

// ensureGroups gives the first count groups the formula's commits.
func (d *dataset) ensureGroups(t testing.TB, count int) {
	d.evictAll(t, groupName(0))
	d.commit(t, d.standings(d.intact, count))
	d.groups, d.intact = max(d.groups, count), max(d.intact, count)
}

func (d *dataset) commit(t testing.TB, s standings) {
	groups := s.commitsByGroup()
	names := make(chan string, len(groups))
	for name := range groups {
		names <- name
	}
	close(names)

	// Kafka takes a connection's commits one by one, each after a pause to batch them.
	errs := make([]error, min(len(groups), 16))
	var connections sync.WaitGroup
	for i := range errs {
		client, ctx := d.NewClient(t), kafkatest.Context(t)
		connections.Go(func() {
			defer client.Close()
			for name := range names {
				errs[i] = kadm.NewClient(client).CommitAllOffsets(ctx, name, groups[name])
				if errs[i] != nil {
					return
				}
			}
		})
	}
	connections.Wait()
	must(t, errors.Join(errs...))
}

// checkCommits asks the broker whether every place has its commit at offset.
func (d *dataset) checkCommits(t testing.TB, places standings, offset int64) error {
	var groups []string
	for group := range places.commitsByGroup() {
		groups = append(groups, group)
	}
	fetched := d.Admin.FetchManyOffsets(kafkatest.Context(t), groups...)
	must(t, fetched.Error())
	for at := range places {
		if commit, found := fetched[at.group].Fetched.Lookup(at.topic, at.partition); !found || commit.At != offset {
			return fmt.Errorf("%v is at %d, not %d", at, commit.At, offset)
		}
	}
	return nil
}

func (p place) String() string { return fmt.Sprintf("%s on %s:%d", p.group, p.topic, p.partition) }
