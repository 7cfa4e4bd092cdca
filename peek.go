package kgroups

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// MaxPeekRecords is the highest value of PeekOptions.Records.
const MaxPeekRecords = 1000

const (
	defaultPeekRecords = 5
	// peekBytes bounds the records that one Peek holds.
	// Each record and header counts with an overhead, so that empty ones add up too.
	peekBytes, peekOverhead = 16 << 20, 256
)

var errPeekFull = fmt.Errorf("%w: the records pass the limit of %d MiB in all; ask for fewer records or partitions",
	ErrRefused, peekBytes>>20)

// PeekOptions say which records Peek reads.
type PeekOptions struct {
	// Topics, if set, takes the place of the partitions that Describe lists at DetailLogs.
	Topics []TopicSelection
	// Records is how many to read of each partition, up to MaxPeekRecords. Zero means 5.
	Records int
}

// GroupPeek is the records that one group has next.
type GroupPeek struct {
	Group string
	Type  GroupType
	// Partitions is sorted, and includes those without lag.
	Partitions []PartitionPeek
	// Err says why the group or its commits could not be read.
	Err error
}

// PeekStanding says where a group's commit lies in a partition's log.
type PeekStanding string

// The standings. With the last four, a consumer starts where its auto.offset.reset says, which no broker knows.
const (
	// StandingBehind has lag. Peek reads from the commit.
	StandingBehind PeekStanding = "behind"
	// StandingCaughtUp is a commit at the log's end, or a share group's partition without lag.
	StandingCaughtUp PeekStanding = "caught-up"
	// StandingNoCommit has no commit. Peek reads from the log's start.
	StandingNoCommit PeekStanding = "no-commit"
	// StandingNegative is a commit that is a negative number. Peek reads from the log's start.
	StandingNegative PeekStanding = "negative-commit"
	// StandingBelowStart is a commit whose record is deleted. Peek reads from the log's start.
	StandingBelowStart PeekStanding = "below-start"
	// StandingBeyondEnd is a commit that the log has not reached. Peek reads nothing.
	StandingBeyondEnd PeekStanding = "beyond-end"
)

// PartitionPeek is the records that a group has next in one partition. Partition
// is -1 for a topic whose partitions could not be listed.
type PartitionPeek struct {
	TopicPartition
	Commit Offset
	Log    Log
	// Owner is the member that the partition is assigned to, or nil.
	Owner *Member
	// OtherOwners holds the members after Owner that it is assigned to as well, by the fault of an assignor.
	OtherOwners []*Member
	// Share is set in a share group. Commit is then the start offset, and records beyond it may be finished already.
	Share *SharePartition
	// Standing is empty if the commit or the log's offsets could not be read.
	Standing PeekStanding
	// Records is in order, and ends before Log.End.
	Records []Record
	// MoreAborted counts the aborted records that are left out beyond PeekOptions.Records, where all
	// before them are aborted too. The first record that is not aborted then comes last, as one more.
	MoreAborted int
	// Err says why records are missing. Those that came before it are kept.
	Err error
}

// Record is one record of a partition.
type Record struct {
	Offset int64
	// Time is zero if the record has none.
	Time time.Time
	// Size is the record's length in the log, before compression.
	Size int
	// Key and Value are nil if they are null, which differs from empty.
	Key, Value []byte
	Headers    []RecordHeader
	// Aborted is set if its transaction was aborted. A read_committed consumer passes over
	// the record, and a read_uncommitted one gets it, as the Java client does by default.
	Aborted bool
	// Unsettled is set from the start of an open transaction on. A read_committed
	// consumer cannot read the record yet, and will not if it turns out to be aborted.
	Unsettled bool
}

// RecordHeader is one of a record's headers. Value is nil if it is null.
type RecordHeader struct{ Key, Value []byte }

// Peek returns the next records that groups would read, aborted ones included, without
// transaction markers. It joins no group and commits nothing. A commit trails the
// work, so the record that a consumer fails on need not be the first.
//
// It holds at most 16 MiB of records. A partition whose next record does not fit
// gets an error that matches ErrRefused. It needs DESCRIBE on the groups and READ on the topics.
func (c *Client) Peek(ctx context.Context, groups GroupSelection, opts PeekOptions) ([]GroupPeek, error) {
	if opts.Records < 0 || opts.Records > MaxPeekRecords {
		return nil, invalid("the number of records must be 1 to %d", MaxPeekRecords)
	}
	if err := cmp.Or(groups.validate(), validateTopics(opts.Topics)); err != nil {
		return nil, err
	}
	r := c.route(ctx)
	defer r.Close()
	s, listErr := observe.Snapshot(ctx, r, groups.toRead(), observe.Reading{Commits: true, LogsFollow: true})
	for i := range s.Groups {
		s.Groups[i].Require(groups.toRead().Kinds)
	}
	readPeekedLogs(ctx, r, s.Groups, opts.Topics)
	peeks := each.Map(s.Groups, func(g Group) GroupPeek {
		return GroupPeek{g.Name, g.Type, each.Map(g.Partitions, planPeek), g.Err}
	})
	readRecords(ctx, r, peeks, cmp.Or(opts.Records, defaultPeekRecords))

	f := failure.List{listErr}
	for _, g := range peeks {
		f.Group(g.Group, g.Err)
		for _, p := range g.Partitions {
			f.Partition(g.Group, p.TopicPartition, p.Err)
		}
	}
	return peeks, f.Err()
}

// readPeekedLogs leaves each group with the partitions to look into, and reads their bounds.
func readPeekedLogs(ctx context.Context, r *wire.Router, groups []Group, selections []TopicSelection) {
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	var readable []*Group
	for i := range groups {
		g := &groups[i]
		if g.Err == nil {
			readable = append(readable, g)
		} else {
			g.Partitions = nil
		}
	}
	if len(selections) == 0 {
		observe.CompleteTopics(ctx, r, groups)
	} else if len(readable) > 0 {
		topics, err := r.AwaitTopics(ctx,
			each.Once(each.Map(selections, func(s TopicSelection) string { return s.Topic })), false)
		for _, g := range readable {
			known := *g
			g.Partitions, g.Err = nil, err
			if err == nil {
				g.Partitions = each.Map(expand(selections, topics), known.PartitionOrBlank)
			}
		}
	}
	observe.AttachLogs(ctx, r, groups, logs.Start, logs.Stable, logs.End)
}

func planPeek(p Partition) PartitionPeek {
	peek := PartitionPeek{TopicPartition: p.TopicPartition, Commit: p.Commit, Log: *p.Log, Owner: p.Owner,
		OtherOwners: p.OtherOwners, Share: p.Share, Err: p.Err()}
	switch {
	case peek.Err != nil:
	case p.Commit.Negative():
		peek.Standing = StandingNegative
	case !p.Commit.Valid:
		peek.Standing = StandingNoCommit
	case p.Commit.At > p.Log.End.At:
		peek.Standing = StandingBeyondEnd
	case p.FinishedTo() == p.Log.End.At:
		peek.Standing = StandingCaughtUp
	case p.FinishedTo() < p.Log.Start.At:
		peek.Standing = StandingBelowStart
	default:
		peek.Standing = StandingBehind
	}
	return peek
}

// recordKeeper copies records out of the reader, within the limits.
type recordKeeper struct {
	perPartition int
	room         int
	unsettled    bool
}

func readRecords(ctx context.Context, r *wire.Router, peeks []GroupPeek, perPartition int) {
	keeper := &recordKeeper{perPartition: perPartition, room: peekBytes}
	var partitions []*PartitionPeek
	var wants []logs.Want
	for _, g := range peeks {
		for i := range g.Partitions {
			p := &g.Partitions[i]
			from := max(p.Commit.At, p.Log.Start.At)
			if p.Err == nil && p.Standing != StandingCaughtUp && from < p.Log.End.At {
				keep := func(record *logs.Record) bool { return keeper.keep(p, record) }
				partitions = append(partitions, p)
				wants = append(wants, logs.Want{TopicPartition: p.TopicPartition, From: from, Each: keep})
			}
		}
	}
	// Most clients are read_uncommitted by default, and go on where an open transaction stops the first pass.
	for _, mode := range []logs.Mode{logs.Settled, logs.Raw} {
		keeper.unsettled = mode == logs.Raw
		blocked := 0
		for i, result := range logs.Read(ctx, r, mode, wants) {
			p := partitions[i]
			p.Err = cmp.Or(p.Err, result.Err)
			if p.Err == nil && result.Blocked && result.Next < p.Log.End.At {
				wants[i].From = result.Next
				wants[blocked], partitions[blocked] = wants[i], p
				blocked++
			}
		}
		wants = wants[:blocked]
	}
}

func (k *recordKeeper) keep(p *PartitionPeek, r *logs.Record) (more bool) {
	if r.Offset >= p.Log.End.At {
		return false
	}
	if r.Control {
		return true
	}
	if len(p.Records) >= k.perPartition && r.Aborted {
		p.MoreAborted++
		return r.Offset+1 < p.Log.End.At
	}
	cost := r.Size + peekOverhead*(1+len(r.Headers))
	if cost > k.room {
		p.Err = errPeekFull
		return false
	}
	k.room -= cost
	kept := Record{Offset: r.Offset, Size: r.Size, Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value),
		Aborted: r.Aborted, Unsettled: k.unsettled}
	if r.Timestamp >= 0 {
		kept.Time = r.Time()
	}
	kept.Headers = slices.Grow(kept.Headers, len(r.Headers))
	for _, h := range r.Headers {
		kept.Headers = append(kept.Headers, RecordHeader{bytes.Clone(h.Key), bytes.Clone(h.Value)})
	}
	p.Records = append(p.Records, kept)
	// However many are aborted, the next record of a read_committed consumer is shown too.
	wantsMore := len(p.Records) < k.perPartition || each.All(p.Records, func(r Record) bool { return r.Aborted })
	return wantsMore && r.Offset+1 < p.Log.End.At
}
