package kgroups

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/failure"
)

// Target says where a reset moves offsets to. The zero value is no target.
type Target struct {
	kind     targetKind
	amount   int64
	time     time.Time
	offsets  map[string][]Commit
	topicIDs map[string][16]byte
	resolve  resolver
	source   *ResetSource
	undone   *Change
	err      error
}

type targetKind int

const (
	noTarget targetKind = iota
	toEarliest
	toLatest
	toCurrent
	toOffset
	shiftBy
	toTime
	toOffsets
	toResolved
	toBefore
)

// ToEarliest targets the start of each log.
func ToEarliest() Target { return Target{kind: toEarliest} }

// ToLatest targets the end of each log.
func ToLatest() Target { return Target{kind: toLatest} }

// ToCurrent targets the commits as they are, and the log's end where there is none.
// A negative commit fails its group with ErrNoCommit.
func ToCurrent() Target { return Target{kind: toCurrent} }

// ToOffset targets the same offset in each partition.
func ToOffset(offset int64) Target { return Target{kind: toOffset, amount: offset} }

// ShiftBy moves each commit forward, or back if records is negative. A partition
// without a commit fails its group with ErrNoCommit. Under Force the shift is
// applied once, to the commits that the members left when they were removed, or
// after two lost races to those of a round trip earlier. PartitionReset.Old has them.
func ShiftBy(records int64) Target { return Target{kind: shiftBy, amount: records} }

// ToTime targets the first record at or after t, and the log's end where there
// is none. The zero time is refused, since it would replay everything.
func ToTime(t time.Time) Target {
	if t.IsZero() {
		return Target{kind: toTime, err: invalid("the target is the zero time")}
	}
	return Target{kind: toTime, time: t}
}

// ToOffsets targets given offsets, such as an export or a backup. A named group
// that has none among them fails with ErrNoOffsets; AllGroups leaves it out.
// A negative offset is refused: to other tools it means "no commit".
func ToOffsets(offsets []GroupOffsets) Target {
	t := Target{kind: toOffsets, offsets: map[string][]Commit{}, topicIDs: map[string][16]byte{}}
	for _, g := range offsets {
		t.offsets[g.Group] = append(t.offsets[g.Group], g.Commits...)
		maps.Copy(t.topicIDs, g.TopicIDs)
	}
	for group, commits := range t.offsets {
		t.err = cmp.Or(t.err, validateEncoding("group name", group))
		slices.SortFunc(commits, func(a, b Commit) int { return a.Compare(b.TopicPartition) })
		commits = slices.Compact(commits)
		for i, c := range commits {
			t.err = cmp.Or(t.err, validateNames("topic name", []string{c.Topic}))
			if c.Offset < 0 {
				t.err = invalid("group '%s' has the negative offset %d for %s", group, c.Offset, c.Name())
			}
			if i > 0 && c.TopicPartition == commits[i-1].TopicPartition {
				t.err = invalid("group '%s' has two different offsets for %s", group, c.Name())
			}
		}
		t.offsets[group] = commits
	}
	return t
}

// wantedCommit is what a target brings for one partition. One that does not exist takes the partition's commit away.
type wantedCommit struct {
	TopicPartition
	StoredCommit
	// topicID is zero if the target does not tell.
	topicID [16]byte
}

func (c Commit) wanted() wantedCommit {
	return wantedCommit{TopicPartition: c.TopicPartition, StoredCommit: StoredCommit{true, -1, c.Offset, c.Metadata}}
}

// bringsOffsets reports whether the target has an offset of its own for each partition.
func (t Target) bringsOffsets() bool {
	return t.kind == toOffsets || t.kind == toResolved || t.kind == toBefore
}

// fromOtherLog reports whether the requested offset counts records that this log never held.
func (p *PartitionReset) fromOtherLog() bool {
	allAreLater := p.log.byTime == p.log.Start
	return p.Requested > p.log.End.At || allAreLater && p.Requested > p.log.Start.At
}

// followsCommits reports whether the target depends on where the group stands.
func (t Target) followsCommits() bool { return t.kind == shiftBy || t.kind == toCurrent }

// workOut works out a partition's new offset from its Old and its log. If the target brings offsets, Requested is set.
func (t Target) workOut(p *PartitionReset) error {
	if err := cmp.Or(p.Old.Err, p.log.Err()); err != nil {
		return err
	}
	defer p.measure()
	start, end := p.log.Start.At, p.log.End.At
	p.Adjustment = ""
	switch t.kind {
	case toEarliest:
		p.Requested = start
	case toLatest:
		p.Requested = end
	case toOffset:
		p.Requested = t.amount
	case shiftBy:
		if !p.Old.Valid {
			return failure.Reword("cannot shift a partition that has no committed offset", ErrNoCommit)
		}
		p.Requested = p.Old.At + min(t.amount, math.MaxInt64-p.Old.At)
	case toCurrent:
		if p.Old.Negative() {
			return failure.Reword(fmt.Sprintf("the commit is %d, which is no position to stay at", p.Old.At),
				ErrNoCommit)
		}
		p.takeOrEnd(p.Old, AdjustedNoCommit)
		return nil
	case toTime:
		if p.log.byTime.Err != nil {
			return p.log.byTime.Err
		}
		p.takeOrEnd(p.log.byTime, AdjustedNoRecord)
		return nil
	}
	p.New = group.OffsetAt(max(start, min(p.Requested, end)))
	if p.Requested > end {
		p.Adjustment = AdjustedToEnd
	} else if p.Requested < start {
		p.Adjustment = AdjustedToStart
	}
	return nil
}

func (p *PartitionReset) takeOrEnd(offset Offset, otherwise Adjustment) {
	p.New = offset
	if !offset.Valid {
		p.New, p.Adjustment = p.log.End, otherwise
	}
	p.Requested = p.New.At
}
