package kgroups

import (
	"slices"
	"time"
)

// openEvent is an event about offsets that may still grow.
type openEvent struct {
	HistoryEvent
	// index finds a partition in Offsets.
	index map[TopicPartition]int
	// known is on how many partitions the group had a commit before. If narrowed, that leaves out some topics.
	known    int
	narrowed bool
}

func (e *openEvent) take(at time.Time, moves []judgedMove) {
	e.Until = at
	for i := range moves {
		e.merge(&moves[i].OffsetMove)
		e.raiseTo(moves[i].jump)
	}
}

func (e *openEvent) merge(move *OffsetMove) {
	if i, has := e.index[move.TopicPartition]; has {
		sum := &e.Offsets[i]
		sum.To, sum.AcrossGap = move.To, sum.AcrossGap || move.AcrossGap
		sum.Commits, sum.Advance = sum.Commits+move.Commits, sum.Advance+move.Advance
		return
	}
	if e.index == nil {
		e.index = map[TopicPartition]int{}
	}
	e.index[move.TopicPartition], e.Offsets = len(e.Offsets), append(e.Offsets, *move)
}

// raiseTo names the event after the gravest of its moves.
func (e *openEvent) raiseTo(kind HistoryEventKind) {
	if kind == HistoryJumpBack || kind == HistoryJumpAhead && e.Kind != HistoryJumpBack {
		e.Kind = kind
	}
}

func (e *openEvent) deletes() bool {
	return e.Kind == HistoryDeleted || e.Kind == HistoryOffsetsDeleted
}

// continuedBy reports whether next does the same to other partitions, soon after.
func (e *openEvent) continuedBy(next *openEvent) bool {
	alike := e.Kind == next.Kind || !e.deletes() && !next.deletes()
	return alike && e.Outside == next.Outside && e.Remnant == next.Remnant && next.Time.Sub(e.Until) <= burstGap &&
		!slices.ContainsFunc(next.Offsets, func(move OffsetMove) bool { _, has := e.index[move.TopicPartition]; return has })
}

func (e *openEvent) absorb(next *openEvent) {
	e.Until = next.Until
	e.raiseTo(next.Kind)
	for i := range next.Offsets {
		e.merge(&next.Offsets[i])
	}
}

// skipOver has a run begin after jumps that went into the event before it. e may be nil.
func (e *openEvent) skipOver(jumps []judgedMove) {
	if e == nil {
		return
	}
	for _, jump := range jumps {
		if i, has := e.index[jump.TopicPartition]; has && jump.Commits > 0 {
			e.Offsets[i].From, e.Offsets[i].To = jump.To, jump.To
		}
	}
}

func (e *openEvent) close() HistoryEvent {
	sortMoves(e.Offsets)
	had := 0
	for _, move := range e.Offsets {
		if move.From != (Offset{}) {
			had++
		}
	}
	// A deletion proves that there was a commit, even if it was not read.
	if len(e.Offsets) == 0 || had == 0 && !e.deletes() {
		e.Before = time.Time{}
	}
	e.AllOffsets = !e.Before.IsZero() && !e.narrowed && (e.Kind == HistoryDeleted || had > 0 && had >= e.known)
	return e.HistoryEvent
}

func sortMoves(moves []OffsetMove) {
	slices.SortFunc(moves, func(a, b OffsetMove) int { return a.Compare(b.TopicPartition) })
}
