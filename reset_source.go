package kgroups

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// ResetSource is the group that a FromGroup target takes its offsets from. It is only read.
type ResetSource struct {
	Group string
	// Kinds are those that the group may be of, besides KindConsumer.
	Kinds []GroupKind
	// Cluster, if set, is where the group is. The cluster of the reset then holds a
	// mirror of its topics. It needs READ on the topics in both, even for a dry run.
	Cluster *Client
	// MirrorPrefix is what the mirror puts before each topic's name, such as "source.". It needs Cluster.
	MirrorPrefix string
}

// FromGroup targets the commits of another group, for named groups only. It takes the source's partitions,
// narrowed by ResetOptions.Topics, which name the topics of the reset's own cluster. A group is left as it is
// unless every partition has a new offset and may be written. A failure to read the source is a [*ResetSourceError].
//
// Within one cluster the offsets are copied with their metadata. From another they are translated, and go earlier in
// doubt, so records may be read twice; PartitionReset.Source says how.
// Where no place can be shown to be safe, the error is ErrRefused.
//
// The mirror must keep each record's partition and order, which is checked only near the commit. Records that
// producers wrote to the mirror directly, and that lie before the new offset, are counted in
// ResetSourcePartition.Unmatched as far as the reading reaches.
func FromGroup(source ResetSource) Target {
	t := resolvedBy(source.resolve)
	t.source = &source
	t.err = cmp.Or(Groups(source.Group).OfKinds(source.Kinds...).validate(),
		validateEncoding("topic prefix", source.MirrorPrefix))
	if source.MirrorPrefix != "" && source.Cluster == nil {
		t.err = invalid("a MirrorPrefix needs the source's Cluster")
	}
	return t
}

// ResetSourceError is a failure to read the source of a FromGroup target.
// Its causes are about that group and its cluster.
type ResetSourceError struct {
	Group string
	Err   error
}

func (e *ResetSourceError) Error() string {
	return fmt.Sprintf("source group '%s': %v", e.Group, e.Err)
}

func (e *ResetSourceError) Unwrap() error { return e.Err }

// ResetSourceGroup is what a FromGroup target found of its source.
type ResetSourceGroup struct {
	Group string
	State GroupState
	// Running is set if it has members, or its commits moved while they were translated.
	Running bool
	// Uncommitted holds the partitions of its topics on which it has no commit, by their names in the reset's cluster.
	// The group loses its own there.
	Uncommitted []TopicPartition
	// SameClusterID is set if ResetSource.Cluster has the id of the reset's cluster, but other brokers.
	SameClusterID bool
}

// ResetSourcePartition is where the source of a FromGroup target stands on a partition.
type ResetSourcePartition struct {
	// Topic is the name in the source's cluster.
	Topic  string
	Commit int64
	// Lag is the source's. NewLag is that of the new offset, and 0 if there is none.
	Lag, NewLag int64
	// Time is that of the first unread record, or else of the last read one.
	// It is zero if there is none, and for BasisCopied.
	Time  time.Time
	Basis ResetBasis
	// Unmatched counts the mirror's records before the new offset that are no copies of the source's, so that the
	// group would never read them. More may lie beyond what was read. If it is positive, Basis is BasisUnproven.
	Unmatched int64
}

// ResetBasis says how a FromGroup target found a partition's new offset.
type ResetBasis string

// The bases of a new offset. Only the first three are exact; after the others, records may be read twice.
const (
	// BasisCopied is the source's own offset, within one cluster.
	BasisCopied ResetBasis = "copied"
	// BasisSameRecord is the mirror's copy of the first unread record, with the same time, key and value.
	BasisSameRecord ResetBasis = "same-record"
	// BasisAfterLastRead is just after the copy of the last read record.
	BasisAfterLastRead ResetBasis = "after-last-read"
	// BasisRecordMissing is before all the unread records that the mirror has. It lacks the first, as after compaction.
	BasisRecordMissing ResetBasis = "record-missing"
	// BasisMirrorBehind is the end of a mirror that has not yet got the last read record.
	BasisMirrorBehind ResetBasis = "mirror-behind"
	// BasisEarlier is the last place that is known to be safe, where the exact one could not be told.
	BasisEarlier ResetBasis = "earlier"
	// BasisCommitExpired is the mirror's start, since the commit lies below the start of the source's log.
	BasisCommitExpired ResetBasis = "commit-expired"
	// BasisNoTimestamp is the mirror's start, since the record to go by has no timestamp.
	BasisNoTimestamp ResetBasis = "no-timestamp"
	// BasisNoRecords is the mirror's start, since one of the logs has no record left to go by.
	BasisNoRecords ResetBasis = "no-records"
	// BasisUnproven is a place after records that producers wrote to the mirror directly. The group would skip those.
	BasisUnproven ResetBasis = "unproven"
)

// checkTargets refuses to overwrite groups that nobody named, or the source itself. s may be nil.
func (s *ResetSource) checkTargets(groups GroupSelection) error {
	switch {
	case s == nil:
	case groups.listed:
		return invalid("one group's offsets are copied to named groups only")
	case s.Cluster == nil && slices.Contains(groups.names, s.Group):
		return invalid("group '%s' is both the source and the target", s.Group)
	}
	return nil
}

// sourceReading is the source on its way to a resolution.
type sourceReading struct {
	ResetSource
	// from is the router of the source's cluster, and to that of the reset.
	from, to *wire.Router
	group    ResetSourceGroup
	topics   map[string]wire.Topic
	// commits are those in scope. found runs parallel to it, and both are sorted.
	commits []wantedCommit
	found   []ResetSourcePartition
	// positionless holds, sorted, the partitions in scope on which the source has a negative commit or none.
	positionless []wantedCommit
}

func (s ResetSource) resolve(ctx context.Context, r *wire.Router, groups []*Group,
	scope topicScope) map[string]resolution {
	reading := sourceReading{ResetSource: s, from: r, to: r}
	if s.Cluster != nil {
		reading.from = s.Cluster.route(ctx)
		defer reading.from.Close()
	}
	err := reading.read(ctx, scope)
	if err == nil && s.Cluster != nil {
		err = reading.translate(ctx, groups)
	}
	resolutions := map[string]resolution{}
	for _, g := range groups {
		commits := slices.Clone(reading.commits)
		for _, c := range reading.positionless {
			if c.Exists || g.PartitionOrBlank(c.TopicPartition).HasCommit() {
				commits = append(commits, c)
			}
		}
		resolutions[g.Name] = resolution{commits: commits, whole: true, annotate: reading.annotate, err: err}
	}
	return resolutions
}

func (s *sourceReading) sourceError(err error) error { return &ResetSourceError{s.Group, err} }

func (s *sourceReading) snapshot(ctx context.Context) (*Group, error) {
	snapshot, err := observe.Snapshot(ctx, s.from, observe.Named(s.Group), observe.Reading{Commits: true})
	if err != nil {
		return nil, err
	}
	g := &snapshot.Groups[0]
	g.Require(slices.Compact(slices.Sorted(slices.Values(append([]GroupKind{KindConsumer}, s.Kinds...)))))
	return g, g.Err
}

// read takes the source's commits, under the names of the reset's cluster.
func (s *sourceReading) read(ctx context.Context, scope topicScope) error {
	g, err := s.snapshot(ctx)
	if err != nil {
		return s.sourceError(err)
	}
	for _, p := range g.Partitions {
		c := commitOf(p).wanted()
		c.Topic = s.MirrorPrefix + c.Topic
		if p.Commit.Err != nil && scope.contains(c.TopicPartition) {
			return s.sourceError(fmt.Errorf("%s: %w", p.Name(), p.Commit.Err))
		} else if p.Commit.Valid {
			s.commits = append(s.commits, c)
		}
	}
	if len(s.commits) == 0 {
		return s.sourceError(failure.Reword("it has no committed offsets", ErrNoOffsets))
	}
	s.commits, err = scope.narrow(s.commits)
	if err != nil {
		return s.sourceError(err)
	}
	s.found = each.Map(s.commits, func(c wantedCommit) ResetSourcePartition {
		return ResetSourcePartition{Topic: strings.TrimPrefix(c.Topic, s.MirrorPrefix),
			Commit: c.Offset, Basis: BasisCopied}
	})
	names := each.Once(each.Map(s.found, func(p ResetSourcePartition) string { return p.Topic }))
	s.topics, err = s.from.AwaitTopics(ctx, names, false)
	if err != nil {
		return s.sourceError(err)
	}
	s.group = ResetSourceGroup{Group: g.Name, State: g.State, Running: !g.State.Inactive()}
	for _, name := range names {
		for partition := range int32(len(s.topics[name].Leaders)) {
			tp := TopicPartition{Topic: s.MirrorPrefix + name, Partition: partition}
			source := g.Commit(TopicPartition{Topic: name, Partition: partition})
			if !scope.contains(tp) || source.Valid {
				continue
			}
			s.positionless = append(s.positionless,
				wantedCommit{TopicPartition: tp, StoredCommit: storedCommit(source, -1, "")})
			s.group.Uncommitted = append(s.group.Uncommitted, tp)
		}
	}
	return nil
}

func (s *sourceReading) annotate(reset *GroupReset) {
	reset.Source = new(s.group)
	for i := range reset.Partitions {
		p := &reset.Partitions[i]
		j, hasPosition := slices.BinarySearchFunc(s.commits, p.TopicPartition, wantedCommit.Compare)
		if !hasPosition {
			continue
		}
		found := s.found[j]
		if p.New.Valid {
			found.NewLag = p.log.End.At - p.New.At
		}
		if found.Basis == BasisCopied && p.log.End.Valid {
			found.Lag = p.log.End.At - found.Commit
		}
		p.Source = &found
	}
}
