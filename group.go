package kgroups

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// GroupType is the protocol that a group is run by.
type GroupType string

// The types of group.
const (
	TypeClassic  GroupType = "Classic"
	TypeConsumer GroupType = "Consumer" // KIP-848
	TypeShare    GroupType = "Share"
	TypeStreams  GroupType = "Streams"
)

// Kind returns the kind of the type's groups that read topics.
func (t GroupType) Kind() GroupKind { return GroupKind(kind.Of(kind.Type(t), "").Traits().Family) }

// HasEpochs reports whether members of the type change over one by one, each at an
// epoch of its own. A classic group has no epochs, and stops as a whole to rebalance.
func (t GroupType) HasEpochs() bool { return kind.Of(kind.Type(t), "").Traits().Epochs }

// GroupState is a group's state, spelt as Kafka spells it.
type GroupState string

// The states of a group.
const (
	StateEmpty               GroupState = "Empty"
	StateStable              GroupState = "Stable"
	StatePreparingRebalance  GroupState = "PreparingRebalance"
	StateCompletingRebalance GroupState = "CompletingRebalance"
	StateAssigning           GroupState = "Assigning"
	StateReconciling         GroupState = "Reconciling"
	// StateNotReady is a streams group whose topics are missing, or do not fit its topology.
	StateNotReady GroupState = "NotReady"
	StateDead     GroupState = "Dead"
)

// Rebalancing reports whether partitions are being handed out anew.
func (s GroupState) Rebalancing() bool {
	return s == StatePreparingRebalance || s == StateCompletingRebalance || s == StateAssigning || s == StateReconciling
}

func (s GroupState) inactive() bool { return s == StateEmpty || s == StateDead }

// Broker is a broker as the cluster advertises it.
type Broker struct {
	ID   int32
	Host string
	Port int32
}

// Addr returns host:port.
func (b Broker) Addr() string { return wire.Broker(b).Addr() }

// TopicPartition names one partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// Name returns topic:partition, or the topic alone for partition -1. As String it
// would hide the other fields of the types that embed TopicPartition from fmt.
func (tp TopicPartition) Name() string {
	if tp.Partition < 0 {
		return tp.Topic
	}
	return fmt.Sprintf("%s:%d", tp.Topic, tp.Partition)
}

func (tp TopicPartition) compare(other TopicPartition) int { return tp.twin().Compare(other.twin()) }

func sortPartitions(partitions []TopicPartition) []TopicPartition {
	slices.SortFunc(partitions, TopicPartition.compare)
	return slices.Compact(partitions)
}

// TopicSelection is some partitions of a topic, or the whole topic if Partitions is nil.
type TopicSelection struct {
	Topic      string
	Partitions []int32
}

func (s TopicSelection) contains(tp TopicPartition) bool {
	return s.Topic == tp.Topic && (s.Partitions == nil || slices.Contains(s.Partitions, tp.Partition))
}

func validateTopics(topics []TopicSelection) error {
	for _, s := range topics {
		if err := validateNames("topic name", []string{s.Topic}); err != nil {
			return err
		}
		if s.Partitions != nil && (len(s.Partitions) == 0 || slices.Min(s.Partitions) < 0) {
			return invalid("the partitions of topic '%s' are an empty list, or one is negative", s.Topic)
		}
	}
	return nil
}

// Offset is a position in a partition, or the lack of one: with Valid false, Err
// is nil if there is no such offset and says why if it could not be read.
//
// Kafka stores any number as a commit, and some clients write -1 or -2 to mean
// "start anew". Such a commit is not Valid, and At holds the number.
type Offset struct {
	At    int64
	Valid bool
	Err   error
}

func (o Offset) negative() bool { return !o.Valid && o.At < 0 }

func offsetAt(at int64) Offset { return Offset(logs.OffsetAt(at)) }

// Member is one member of a group.
type Member struct {
	// ID is the member id, the CONSUMER-ID of Kafka's tables.
	ID string
	// InstanceID is the group.instance.id of a static member, else empty.
	InstanceID string
	ClientID   string
	// Host is as Kafka reports it, with a leading slash.
	Host string
	// Assignment is sorted. A classic group in a rebalance shows the last one
	// from Kafka 4.0 on, and none before.
	Assignment []TopicPartition
	// AssignmentUnreadable is set if the group's leader gave the member something
	// that is no consumer's assignment. Its partitions then look unowned.
	AssignmentUnreadable bool

	// Target, Epoch and Protocol are not set in a classic group. Protocol tells
	// the members of a mixed group apart; brokers before 4.0 leave it empty.
	Target   []TopicPartition
	Epoch    int32
	Protocol GroupType
	// Tasks is set in a streams group, where Assignment holds the partitions that the active tasks read.
	Tasks *StreamsTasks
}

// StreamsTasks is what a member of a streams group runs. Each list is sorted.
type StreamsTasks struct {
	// ProcessID is shared by the members that are threads of one application instance.
	ProcessID               string
	Active, Standby, WarmUp []StreamsTask
}

// StreamsTask is one partition of one part of a topology.
type StreamsTask struct {
	Subtopology string
	Partition   int32
}

// Name returns the id to remove the member by: its instance id, else its member id.
func (m Member) Name() string { return cmp.Or(m.InstanceID, m.ID) }

// Group is one group at one moment.
type Group struct {
	Name string
	Type GroupType
	// ProtocolType is "consumer" for consumers, "connect" for Connect workers,
	// and empty for a group that holds offsets and never had a member.
	ProtocolType string
	// State is empty if the group could not be described.
	State       GroupState
	Coordinator Broker
	Assignor    string
	// Epoch and TargetEpoch are not set for a classic group.
	Epoch, TargetEpoch int32
	// Members is sorted by member id.
	Members []Member
	// Partitions holds, sorted, each partition that is assigned or has a commit,
	// and from DetailLag on the other partitions of their topics.
	Partitions []Partition
	// InternalTopics holds, sorted, the changelog and repartition topics of a streams group.
	InternalTopics []string
	// Err says why the group, or all its commits, could not be read.
	Err error

	hints kind.Hints
}

func (g *Group) kind() kind.Kind     { return kind.Of(kind.Type(g.Type), g.ProtocolType) }
func (g *Group) traits() kind.Traits { return g.kind().Traits() }

func (g *Group) member(id string) *Member {
	i, found := slices.BinarySearchFunc(g.Members, id, func(m Member, id string) int { return cmp.Compare(m.ID, id) })
	if !found {
		return nil
	}
	return &g.Members[i]
}

func (g *Group) instance(id string) *Member {
	i := slices.IndexFunc(g.Members, func(m Member) bool { return m.InstanceID == id })
	if id == "" || i < 0 {
		return nil
	}
	return &g.Members[i]
}

func (g *Group) partition(tp TopicPartition) *Partition {
	// By index, since slices.BinarySearchFunc would copy each Partition that it looks at.
	i, found := sort.Find(len(g.Partitions), func(i int) int { return tp.compare(g.Partitions[i].TopicPartition) })
	if !found {
		return nil
	}
	return &g.Partitions[i]
}

func blankPartition(tp TopicPartition) Partition {
	return Partition{TopicPartition: tp, LeaderEpoch: -1}
}

func (g *Group) partitionOrBlank(tp TopicPartition) Partition {
	if p := g.partition(tp); p != nil {
		return *p
	}
	return blankPartition(tp)
}

// addPartitions keeps Partitions sorted, and of a partition that comes twice the first.
func (g *Group) addPartitions(more []Partition) {
	if len(more) > 0 {
		g.Partitions = append(g.Partitions, more...)
		slices.SortStableFunc(g.Partitions, func(a, b Partition) int { return a.compare(b.TopicPartition) })
		g.Partitions = slices.CompactFunc(g.Partitions, func(a, b Partition) bool { return a.TopicPartition == b.TopicPartition })
	}
}

func (g Group) assignedTopics() (topics []string) {
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			topics = append(topics, tp.Topic)
		}
	}
	return sortedSet(topics)
}

// ownersErr says why the group's owners are not all known, or is nil.
func (g *Group) ownersErr() error {
	for _, m := range g.Members {
		if m.AssignmentUnreadable {
			return fmt.Errorf("%w of member %s", kind.ErrAssignment, m.ID)
		}
	}
	return nil
}

// commit returns the group's commit on a partition, if it has one.
func (g *Group) commit(tp TopicPartition) Offset {
	if p := g.partition(tp); p != nil {
		return p.Commit
	}
	return Offset{}
}

// stoppedToRebalance is when Kafka hides what members subscribe with, and shows their last assignments at best.
func (g *Group) stoppedToRebalance() bool { return g.State.Rebalancing() && !g.traits().Epochs }

// mixesProtocols reports whether a KIP-848 group has a classic member.
func (g *Group) mixesProtocols() bool {
	return slices.ContainsFunc(g.Members, func(m Member) bool { return m.Protocol != "" && m.Protocol != g.Type })
}

// require marks a group of another kind as an error.
func (g *Group) require(kinds []GroupKind) {
	if g.Type != "" && !slices.Contains(kinds, GroupKind(g.traits().Family)) {
		g.Err, g.Partitions = g.kindError(kinds), nil
	}
}

// Partition is where a group stands on one partition.
type Partition struct {
	TopicPartition
	Commit Offset
	// LeaderEpoch and Metadata belong to the commit. LeaderEpoch is -1 if it has none.
	LeaderEpoch int32
	Metadata    string
	// CommitTime is when the offset was last committed, by the broker's clock. It is zero
	// unless the coordinator's log was read, and reaches back so far.
	CommitTime time.Time
	// Owner points into the group's Members, or is nil.
	Owner *Member
	// Share is set in a share group. Commit is then the start offset, before which all records are finished, and Owner is nil.
	Share *SharePartition
	// Log is nil below DetailLag. Groups on the same partition share it.
	Log *Log
	// Unread is nil unless the log was read from the commit on. Where there is none,
	// a watch reads from where its window began, or from the start if Owner is nil.
	Unread *Unread
}

// SharePartition is what a share group has on a partition besides its start offset.
type SharePartition struct {
	// Owners holds the ids of the members that read it, sorted.
	Owners []string
	// Lag is the broker's count of the records that are not finished. Kafka tells it from 4.2 on.
	Lag      int64
	LagKnown bool
}

// Lag returns the log's end less the commit, if both are known, or in a share group the broker's own figure.
// It is negative for a commit beyond the log's end, as in Kafka's tables. Group.TotalLag takes that for unknown.
func (p Partition) Lag() (lag int64, known bool) {
	if p.Share != nil {
		return p.Share.Lag, p.Share.LagKnown
	}
	if p.Log == nil || !p.Commit.Valid || !p.Log.End.Valid {
		return 0, false
	}
	return p.Log.End.At - p.Commit.At, true
}

// finishedTo returns the commit. A share group's start offset trails its work, so there it
// is where the start would be if the finished records all came first.
func (p Partition) finishedTo() int64 {
	if p.Share != nil && p.Share.LagKnown && p.Log.End.Valid {
		return max(p.Commit.At, p.Log.End.At-p.Share.Lag)
	}
	return p.Commit.At
}

// Expired returns how much of the lag can no longer be read, since those records
// are deleted. It needs Log.Start. A single offset counts only if Unread shows a log
// without transactions: an idle consumer's commit lies one before the last marker.
// In a share group it is the lag beyond what the log still holds, and more may be gone.
func (p Partition) Expired() (records int64, known bool) {
	if p.Log == nil || !p.Commit.Valid || !p.Log.Start.Valid {
		return 0, false
	}
	records = max(p.Log.Start.At-p.finishedTo(), 0)
	if records == 1 && (p.Unread == nil || !p.Unread.Offset.Valid || p.Unread.Transactional) {
		return 0, true
	}
	return records, true
}

// Err returns why the commit or the log's offsets could not be read, or nil.
func (p Partition) Err() error {
	if p.Commit.Err != nil || p.Log == nil {
		return p.Commit.Err
	}
	return p.Log.err()
}

// Log is the extent of a partition. Stable is read only at DetailLogs, and Start also with LogStart
// or where a partition has no commit.
type Log struct {
	Start Offset
	// Stable is where the oldest open transaction begins, or End if there is none.
	Stable Offset
	End    Offset
}

func (l *Log) err() error { return cmp.Or(l.End.Err, l.Start.Err, l.Stable.Err) }

// growTo takes in a commit that is newer than the bounds: the log has grown at least as far as a member has read it.
func (l *Log) growTo(commit Offset) { l.End.At = max(l.End.At, commit.At) }

// Unread is the oldest record that a group has yet to read. Transaction markers
// and aborted records do not count: if there is nothing else, Offset is not Valid
// and has no error. From Log.Stable on, only a read_uncommitted consumer can read it yet.
type Unread struct {
	Offset Offset
	Time   time.Time
	// Transactional is set if the record was written in a transaction.
	Transactional bool
}
