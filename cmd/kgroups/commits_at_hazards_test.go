package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func commitsAtLine(at string) string {
	return "--reset-offsets --group G --execute --to-commits-at " + at
}

func TestTheCommitsOfATimeDoNotFitATopicThatWasCreatedAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.produce(t, 9)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 5})
	line := commitsAtLine(nextMillisecond(t)) + " --all-topics"
	s.recreateTopic(t, 1)
	s.refusesFor(t, line, "other-log")

	// Now the offset lies within the log.
	s.Client.PurgeTopicsFromClient(s.topic)
	s.produce(t, 9)
	s.refusesFor(t, line, "other-log")
	s.changes(t, line+" --accept other-log", "exit 0, done, other-log")
	s.standsAt(t, map[int32]int64{0: 5})
}

func (s scene) deleteOffset(t *testing.T, topic string, partition int32) {
	t.Helper()
	deleted, err := s.Admin.DeleteOffsets(kafkatest.Context(t), s.group, kadm.TopicsSet{topic: {partition: {}}})
	must(t, errors.Join(err, deleted[topic][partition]))
}

const coordinatorLog = "__consumer_offsets"

func setOnCoordinatorLog(t *testing.T, c *kafkatest.Cluster, name, value string) {
	t.Helper()
	setting := []kadm.AlterConfig{{Name: name, Value: &value}}
	altered, err := c.Admin.AlterTopicConfigs(kafkatest.Context(t), setting, coordinatorLog)
	must(t, err)
	must(t, altered[0].Err)
}

// compactUntil waits until the cleaner has left so many commits and tombstones on the scene's topics.
func (s scene) compactUntil(t *testing.T, left int) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		// Only a write begins a new segment.
		ctx := kafkatest.Context(t)
		s.Commit(t, "neighbour", s.topic, map[int32]int64{0: 1})
		ends, err := s.Admin.ListEndOffsets(ctx, coordinatorLog)
		must(t, err)
		reader := s.NewClient(t, kgo.ConsumeTopics(coordinatorLog))
		defer reader.Close()
		found := 0
		for next := int64(0); next < ends[coordinatorLog][0].Offset; {
			fetches := reader.PollFetches(ctx)
			must(t, fetches.Err())
			for _, r := range fetches.Records() {
				if key := string(r.Key); strings.Contains(key, s.group) && strings.Contains(key, s.topic) {
					found++
				}
				next = r.Offset + 1
			}
		}
		if found != left {
			return fmt.Errorf("%d records are left", found)
		}
		return nil
	})
}

// lossScene has groups that stood at 3, on the partitions that they had, and have lost a commit since in some way.
type lossScene struct {
	scene
	line                                                   string
	replaced, deleted, recommitted, topicDeleted, neverHad scene
}

func newLossScene(t *testing.T, c *kafkatest.Cluster) lossScene {
	t.Helper()
	s := lossScene{scene: newScene(t, c, kafkatest.Classic, 2)}
	s.produce(t, 9)
	otherTopic := s.topic + "-other"
	c.CreateTopic(t, otherTopic, 1)
	group := func(name string, commits map[int32]int64) scene {
		g := s.scene
		g.group += "-" + name
		c.Commit(t, g.group, s.topic, commits)
		return g
	}
	one, both := map[int32]int64{0: 3}, map[int32]int64{0: 3, 1: 3}
	s.replaced, s.deleted, s.recommitted = group("replaced", both), group("deleted", both), group("recommitted", both)
	s.topicDeleted, s.neverHad = group("topic-deleted", both), group("never-had", one)
	c.Commit(t, s.topicDeleted.group, otherTopic, map[int32]int64{0: 0})
	s.line = commitsAtLine(nextMillisecond(t))

	c.Commit(t, s.replaced.group, s.topic, map[int32]int64{1: 4})
	s.deleted.deleteOffset(t, s.topic, 1)
	s.recommitted.deleteOffset(t, s.topic, 1)
	s.topicDeleted.deleteOffset(t, otherTopic, 0)
	return s
}

// areLost expects a failure that nothing overrides, since a commit is known to be missing.
func (s lossScene) areLost(t *testing.T, groups ...scene) {
	t.Helper()
	for _, g := range groups {
		r := g.changes(t, s.line+" --all-topics --accept unproven", "exit 1")
		same(t, "the error", clitest.Decode[changeDocument](t, r).Groups[0].Error.Code, "unproven")
	}
}

func TestTheCommitsOfATimeAreNotRestoredInPartAfterCompaction(t *testing.T) {
	t.Parallel()
	c := kafkatest.StartReal(t, kafkatest.RealOptions{Properties: map[string]string{
		"offsets.topic.num.partitions": "1", "log.cleaner.backoff.ms": "100", "log.cleaner.min.cleanable.ratio": "0"}})
	setOnCoordinatorLog(t, c, "segment.ms", "50")

	// While the tombstones last, the log shows what it has lost.
	s := newLossScene(t, c)
	s.compactUntil(t, 10)
	s.areLost(t, s.replaced, s.deleted, s.topicDeleted)
	s.neverHad.changes(t, s.line+" --all-topics", wentThrough)

	if !c.Jars.AtLeast(3, 1) {
		return // its cleaner drops tombstones by the age of files, which a test cannot steer
	}
	// A tombstone keeps the term that it got when it was first cleaned, so this takes new ones.
	setOnCoordinatorLog(t, c, "delete.retention.ms", "1")
	s = newLossScene(t, c)
	s.compactUntil(t, 7)
	c.Commit(t, s.recommitted.group, s.topic, map[int32]int64{1: 4})
	s.areLost(t, s.replaced, s.recommitted)
	for _, scope := range []string{" --all-topics", " --topic T"} {
		hazard := clitest.Decode[changeDocument](t, s.deleted.refusesFor(t, s.line+scope, "unproven")).
			Groups[0].Hazards[0]
		same(t, "the partitions", fmt.Sprint(hazard.Partitions), "[{"+s.topic+" 1}]")
	}
	s.deleted.changes(t, s.line+" --topic "+s.topic+":0", wentThrough)
	s.deleted.changes(t, s.line+" --all-topics --accept unproven", "exit 0, done, unproven")
	s.deleted.standsAt(t, map[int32]int64{0: 3})

	// Nothing is left that names the other topic.
	s.topicDeleted.refusesFor(t, s.line+" --all-topics", "unproven")
	s.topicDeleted.changes(t, s.line+" --topic T", wentThrough)
}
