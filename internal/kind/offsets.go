package kind

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/internal/wire"
)

// Offsets reads and changes where groups stand. Partitions are given sorted, and each call
// fills a slice of the caller's, with an element for each group or partition.
type Offsets interface {
	ReadOffsets(groups []string, into []Commits) wire.Call
	// ReadSettledOffsets has a partition fail with kerr.UnstableOffsetCommit while a transaction holds a new offset for it.
	ReadSettledOffsets(group string, into []Commits) wire.Call
	// WriteOffsets writes as the holder, if the group is held. Otherwise Kafka takes it only while the group is empty.
	WriteOffsets(group string, hold *Hold, commits []Commit, verdicts []Verdict) wire.Call
	// DeleteOffsets also sets whole, to a failure of the request as a whole.
	DeleteOffsets(group string, partitions []Commit, verdicts []Verdict, whole *error) wire.Call
}

// Commit is a group's offset on one partition.
type Commit struct {
	wire.TopicPartition
	// Offset may be negative: Kafka stores any number.
	Offset      int64
	LeaderEpoch int32
	// None is set for a partition that the group knows and has no offset on.
	None     bool
	Metadata string
	Err      error
}

func compareCommits(a, b Commit) int { return a.Compare(b.TopicPartition) }

// Commits is one group's offsets.
type Commits struct {
	// Partitions is sorted.
	Partitions []Commit
	// Lags holds the lags that the broker tells, for a kind with SharedPartitions.
	Lags map[wire.TopicPartition]int64
	Err  error
}

// add takes a partition of an answer. A fault there that would pass on its own stands for the whole group.
func (c *Commits) add(commit Commit, code int16) {
	if commit.Err = check(wire.ToDescribe, code); commit.Err != nil {
		if kerr.IsRetriable(commit.Err) && !wire.IsAny(commit.Err, kerr.UnknownTopicOrPartition, kerr.UnstableOffsetCommit) {
			c.Err = commit.Err
		}
	}
	c.Partitions = append(c.Partitions, commit)
}

func (c Commits) sorted() Commits {
	for i := 1; i < len(c.Partitions); i++ {
		if c.Partitions[i-1].Compare(c.Partitions[i].TopicPartition) > 0 {
			slices.SortFunc(c.Partitions, compareCommits)
			break
		}
	}
	return c
}

// handOut gives each group its part of an answer, or else the answer's error.
func handOut(answered map[string]Commits, err error, groups []string, into []Commits) {
	for i, group := range groups {
		var ok bool
		if into[i], ok = answered[group]; !ok {
			into[i].Err = cmp.Or(err, wire.ErrUnanswered)
		}
	}
}

// verdictSheet matches the partitions of an answer with those of its request.
type verdictSheet struct {
	asked    []Commit
	verdicts []Verdict
}

// newVerdictSheet starts with every partition unanswered.
func newVerdictSheet(asked []Commit, verdicts []Verdict, a wire.Answer) verdictSheet {
	for i := range verdicts {
		verdicts[i] = unanswered(a)
	}
	return verdictSheet{asked, verdicts}
}

func (s verdictSheet) set(topic string, partition int32, err error) {
	answered := Commit{TopicPartition: wire.TopicPartition{Topic: topic, Partition: partition}}
	if i, found := slices.BinarySearchFunc(s.asked, answered, compareCommits); found {
		s.verdicts[i].Err = err
	}
}

// failAll gives every partition the error of the whole request, if there is one.
func (s verdictSheet) failAll(err error) {
	for i := 0; err != nil && i < len(s.verdicts); i++ {
		s.verdicts[i].Err = err
	}
}
