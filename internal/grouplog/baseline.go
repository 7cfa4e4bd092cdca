package grouplog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Baseline is what the log before a window tells of a group.
type Baseline struct {
	// Members is sorted by id, and lacks nobody if Whole is set.
	Members []Member
	Whole   bool
	Type    GroupType
	// Recent holds, in order, the last few commits of each partition that has one.
	Recent []Moment
}

// lookBackBudget bounds the search for a baseline. It never ends the first try.
type lookBackBudget struct {
	bytes int64
	time  time.Duration
}

var baselineBudget = lookBackBudget{bytes: 384 << 20, time: 3 * time.Second}

const (
	firstLookBack  = 4096 // offsets
	lookBackGrowth = 16
	// recentCommits is enough to show a partition's pace.
	recentCommits = 16
)

// lookBack reads up to the window from ever further back, until it has begun at the log's start or the budget is spent.
// Each try begins afresh, so that memory does not grow with the distance.
func (p *Replay) lookBack(ctx context.Context, group string, budget lookBackBudget) error {
	timed, cancel := wire.OptionalStep(ctx, budget.time)
	defer cancel()
	for distance := int64(firstLookBack); ; {
		from, recent := max(p.begin-distance, p.start), recentMoments{}
		l := newLedger(group, from, recent.add)
		want, tryCtx := logs.Want{From: from, Each: func(r *logs.Record) bool { l.add(r); return true }}, ctx
		if p.ledger != nil {
			want.Budget, tryCtx = budget.bytes, timed
		}
		result := p.read(tryCtx, want, p.begin)
		if p.ledger != nil && (result.Err != nil || result.Next < p.begin) {
			return ctx.Err()
		}
		if result.Err != nil {
			return result.Err
		}
		l.settle()
		if l.tally = (Tally{}); l.next < p.begin {
			l.roll.passGap()
		}
		p.ledger, p.Baseline = l, Baseline{l.roll.list(), l.roll.whole, l.roll.groupType, recent.list()}

		budget.bytes -= result.Bytes
		further := distance * lookBackGrowth
		switch {
		case l.gapSeen:
			further = p.begin // a compacted part is small, however many offsets it spans
		case p.oldest.offset == p.start:
			// No compacted part lies ahead, so the size of these records tells how many will fit.
			further = min(further, int64(0.8*float64(distance)*float64(budget.bytes)/float64(max(result.Bytes, 1))))
		}
		if from == p.start || budget.bytes <= 0 || further <= distance {
			return nil
		}
		distance = further
	}
}

// recentMoments keeps the last commits of each partition.
type recentMoments struct {
	serial     int
	partitions map[group.TopicPartition]*commitRing
}

type commitRing struct {
	count   int
	commits [recentCommits]recentCommit
}

type recentCommit struct {
	head   *momentHead
	offset int64
}

// momentHead is what the commits of a moment share.
type momentHead struct {
	serial     int
	time       time.Time
	era        int
	attendance Attendance
}

func (r *recentMoments) add(m Moment) {
	if r.partitions == nil {
		r.partitions = map[group.TopicPartition]*commitRing{}
	}
	r.serial++
	head := &momentHead{r.serial, m.Time, m.Era, m.Attendance}
	for _, c := range m.Commits {
		ring := r.partitions[c.TopicPartition]
		if ring == nil {
			ring = &commitRing{}
			r.partitions[c.TopicPartition] = ring
		}
		ring.commits[ring.count%recentCommits] = recentCommit{head, c.Offset}
		ring.count++
	}
	for _, tp := range m.Deleted {
		delete(r.partitions, tp)
	}
}

func (r *recentMoments) list() (moments []Moment) {
	commits := map[*momentHead][]Position{}
	for tp, ring := range r.partitions {
		for _, c := range ring.commits[:min(ring.count, recentCommits)] {
			commits[c.head] = append(commits[c.head], Position{tp, c.offset})
		}
	}
	for _, h := range slices.SortedFunc(maps.Keys(commits), func(a, b *momentHead) int { return cmp.Compare(a.serial, b.serial) }) {
		moments = append(moments, Moment{Time: h.time, Written: h.time, Era: h.era, Attendance: h.attendance, Commits: commits[h]})
	}
	return moments
}
