package kind

import (
	"cmp"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Offsets reads and changes the offsets of groups. Partitions must be given sorted. Each call fills a slice that
// the caller provides, with an element for each group or partition.
type Offsets interface {
	ReadOffsets(groups []string, into []Commits) wire.Call
	// ReadStableOffsets fails a partition with kerr.UnstableOffsetCommit while an open transaction has a new
	// offset for it.
	ReadStableOffsets(name string, into []Commits) wire.Call
	// WriteOffsets commits as the hold's member if the group is held. Otherwise Kafka accepts the commit only while
	// the group is empty.
	WriteOffsets(name string, hold *Hold, commits []Commit, verdicts []Verdict) wire.Call
	// DeleteOffsets also sets *whole to the error of the request as a whole, if there is one.
	DeleteOffsets(name string, partitions []Commit, verdicts []Verdict, whole *error) wire.Call
}

// Commit is a group's offset on one partition.
type Commit struct {
	group.TopicPartition
	// Offset may be negative: Kafka stores any number.
	Offset      int64
	LeaderEpoch int32
	// None is set for a partition that the group knows and has no offset on.
	None     bool
	Metadata string
	Err      error
}

// AsPartition returns the commit in the form of the model.
func (c Commit) AsPartition() group.Partition {
	commit := group.Offset{Err: c.Err}
	if c.Err == nil && !c.None {
		commit = group.CommitAt(c.Offset)
	}
	return group.Partition{TopicPartition: c.TopicPartition, Commit: commit, LeaderEpoch: c.LeaderEpoch,
		Metadata: c.Metadata}
}

func topicOf(c *Commit) string { return c.Topic }

func compareCommits(a, b Commit) int { return a.Compare(b.TopicPartition) }

// Commits is one group's offsets. Most are only compared, so they become the larger group.Partition on demand.
type Commits struct {
	// Partitions is sorted.
	Partitions []Commit
	// Lags holds the lags that the broker reports, for a kind of group with SharedPartitions.
	Lags map[group.TopicPartition]int64
	Err  error
}

// Find returns the commit on a partition, with None set if there is none.
func (c Commits) Find(tp group.TopicPartition) Commit {
	i, found := sort.Find(len(c.Partitions), func(i int) int { return tp.Compare(c.Partitions[i].TopicPartition) })
	if !found {
		return Commit{TopicPartition: tp, LeaderEpoch: -1, None: true}
	}
	return c.Partitions[i]
}

// Of is Find in the form of the model.
func (c Commits) Of(tp group.TopicPartition) group.Partition { return c.Find(tp).AsPartition() }

// AsPartitions returns all commits in the form of the model.
func (c Commits) AsPartitions() []group.Partition {
	if c.Partitions == nil {
		return nil
	}
	return each.Map(c.Partitions, Commit.AsPartition)
}

// add appends a partition of a response. A temporary error on the partition becomes the error of the whole group,
// so that the group is read again.
func (c *Commits) add(commit Commit, code int16) {
	commit.Err = check(wire.ToDescribe, code)
	if commit.Err != nil && kerr.IsRetriable(commit.Err) &&
		!wire.IsAny(commit.Err, kerr.UnknownTopicOrPartition, kerr.UnstableOffsetCommit) {
		c.Err = commit.Err
	}
	if commit.Partition < 0 {
		c.Err = wire.ErrMisnumbered
		return
	}
	c.Partitions = append(c.Partitions, commit)
}

// sorted also drops a partition that a response names twice.
func (c Commits) sorted() Commits {
	for i := 1; i < len(c.Partitions); i++ {
		if c.Partitions[i-1].Compare(c.Partitions[i].TopicPartition) >= 0 {
			slices.SortFunc(c.Partitions, compareCommits)
			c.Partitions = slices.CompactFunc(c.Partitions, func(a, b Commit) bool { return compareCommits(a, b) == 0 })
			break
		}
	}
	return c
}

// distributeCommits gives each group its part of an answer, or else the answer's error.
func distributeCommits(answered map[string]Commits, err error, groups []string, into []Commits) {
	for i, name := range groups {
		var ok bool
		into[i], ok = answered[name]
		if !ok {
			into[i].Err = cmp.Or(err, wire.ErrUnanswered)
		}
	}
}

// partitionVerdicts matches the partitions of an answer with those of its request.
type partitionVerdicts struct {
	asked    []Commit
	verdicts []Verdict
}

// newPartitionVerdicts starts with every partition unanswered.
func newPartitionVerdicts(asked []Commit, verdicts []Verdict, a wire.Answer) partitionVerdicts {
	for i := range verdicts {
		verdicts[i] = unanswered(a)
	}
	return partitionVerdicts{asked, verdicts}
}

func (s partitionVerdicts) set(topic string, partition int32, err error) {
	answered := Commit{TopicPartition: group.TopicPartition{Topic: topic, Partition: partition}}
	if i, found := slices.BinarySearchFunc(s.asked, answered, compareCommits); found {
		s.verdicts[i].Err = err
	}
}

// failAll gives every partition the error of the whole request, if there is one.
func (s partitionVerdicts) failAll(err error) {
	for i := 0; err != nil && i < len(s.verdicts); i++ {
		s.verdicts[i].Err = err
	}
}
