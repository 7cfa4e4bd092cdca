package group

import (
	"cmp"
	"sort"
	"time"
)

// Snapshot is a set of groups at one moment.
type Snapshot struct {
	// Time is when the commits had been read. The logs were read just after,
	// so that timing alone never makes lag negative.
	Time time.Time
	// Groups is sorted by name.
	Groups []Group
	// LogErr says why DetailCommitTimes could not read the coordinator's log.
	LogErr error
}

// Group returns the group that has a name, or nil.
func (s Snapshot) Group(name string) *Group {
	i, found := sort.Find(len(s.Groups), func(i int) int { return cmp.Compare(name, s.Groups[i].Name) })
	if !found {
		return nil
	}
	return &s.Groups[i]
}

// Partition returns where a group stands on a partition, or nil.
func (s Snapshot) Partition(group string, tp TopicPartition) *Partition {
	if g := s.Group(group); g != nil {
		return g.Partition(tp)
	}
	return nil
}

// Detail says how much of a group is read. Each value includes what it needs, and several combine with |.
type Detail uint

const (
	commits Detail = 1 << iota
	logEnd
	wholeTopics
	logStart
	logStable
	unread
	commitTimes
)

// The details.
const (
	// DetailMembers reads state, members and assignments.
	DetailMembers Detail = 0
	// DetailCommits adds Group.Partitions, with the committed offsets.
	DetailCommits = commits
	// DetailLagInUse adds the end of each log. Like Kafka's own table it leaves out the partitions that have neither
	// an owner nor a commit, and names them in Group.Omitted. Any of those makes the group's totals incomplete.
	DetailLagInUse = DetailCommits | logEnd
	// DetailLag adds the other partitions of the group's topics, and where one has no commit the logs' starts.
	DetailLag = DetailLagInUse | wholeTopics
	// DetailLogs adds each log's start and last stable offset.
	DetailLogs = DetailLag | DetailExpired | logStable

	// DetailExpired is DetailLagInUse with each log's start, for Partition.Expired.
	DetailExpired = DetailLagInUse | logStart
	// DetailUnread is DetailLagInUse with Partition.Unread, by a fetch from each commit that has lag. That needs READ
	// on the topics. Where it is missing, Unread carries the error and the reading does not fail.
	DetailUnread = DetailLagInUse | unread
	// DetailTimeLag is what Group.TimeLag needs.
	DetailTimeLag = DetailLag | DetailUnread
	// DetailCommitTimes is DetailCommits with Partition.CommitTime, from the end of the coordinator's log. That needs
	// READ on __consumer_offsets. Where it cannot be read, Snapshot.LogErr says why and the reading does not fail.
	DetailCommitTimes = DetailCommits | commitTimes
)

// Includes reports whether d reads all that other does.
func (d Detail) Includes(other Detail) bool { return d&other == other }
