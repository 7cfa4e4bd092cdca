package kgroups

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
)

const (
	// burstGap is how closely jumps on different partitions must follow each other to be one event. Members commit each at its own time.
	burstGap = 10 * time.Second
	// More than outsiderRounds commits into an empty group, each within outsiderGap of the last, are a client at work and no resets.
	outsiderRounds, outsiderGap = 5, 5 * time.Minute
)

// timeline folds a group's moments into events. It reads nothing, and its memory grows only with the group's partitions.
type timeline struct {
	opts HistoryOptions
	emit func(HistoryEvent)
	// groupType is the last that is known.
	groupType GroupType

	bookmarks map[TopicPartition]*bookmark
	cadence   cadence
	// rounds counts the recent commits into the empty group.
	rounds int

	// held is the events that stand out and may still grow, or turn out to be the start of a run. run began after them.
	held []*openEvent
	run  *openEvent
	// moves is used again for each moment.
	moves []judgedMove
}

type judgedMove struct {
	OffsetMove
	jump HistoryEventKind
}

// newTimeline learns from the baseline, and tells who was there at the start.
func newTimeline(opts HistoryOptions, presentType GroupType, base grouplog.Baseline, emit func(HistoryEvent)) *timeline {
	t := &timeline{opts: opts, emit: func(HistoryEvent) {}, groupType: cmp.Or(GroupType(base.Type), presentType),
		bookmarks: map[TopicPartition]*bookmark{}}
	for _, m := range base.Recent {
		t.add(m)
	}
	t.flush()
	t.emit = emit
	start := grouplog.Moment{Time: opts.Since}
	if !base.Whole {
		emit(t.event(HistoryMembersUnknown, start))
	}
	t.tellMembers(HistoryPresent, start, base.Members)
	return t
}

func (t *timeline) event(kind HistoryEventKind, m grouplog.Moment) HistoryEvent {
	return HistoryEvent{Kind: kind, Time: m.Time, Until: m.Time, Type: t.groupType, Remnant: m.Remnant}
}

// tell emits an event after all that came before it.
func (t *timeline) tell(e HistoryEvent) {
	t.flush()
	t.emit(e)
}

func (t *timeline) flush() {
	for _, e := range t.held {
		t.emit(e.close())
	}
	if t.run != nil {
		t.emit(t.run.close())
	}
	t.held, t.run = nil, nil
}

// add takes the next moment.
func (t *timeline) add(m grouplog.Moment) {
	t.groupType = cmp.Or(GroupType(m.Type), t.groupType)
	if !m.CompactedUntil.IsZero() {
		e := t.event(HistoryCompacted, m)
		e.Until = m.CompactedUntil
		t.tell(e)
	}
	if len(m.Commits) > 0 {
		t.addCommits(m)
	}
	if m.Turnover != nil {
		t.addTurnover(m)
	}
	if len(m.Deleted) > 0 || m.Turnover != nil && m.Turnover.Deleted {
		t.addDeletion(m)
	}
}

func (t *timeline) wants(tp TopicPartition) bool {
	return oneMatches(t.opts.Topics, func(s TopicSelection) bool { return s.Contains(tp) })
}

func (t *timeline) addCommits(m grouplog.Moment) {
	if !slices.ContainsFunc(m.Commits, func(c grouplog.Position) bool { return t.wants(c.TopicPartition) }) {
		return
	}
	outside := m.Attendance == grouplog.Vacant
	silence, pause := t.cadence.beat(m.Time, m.Era)
	// Nobody is expected to commit into an empty group, unless a client has been doing so.
	if pause && !m.Remnant && (!outside || t.rounds > outsiderRounds) {
		t.tellPause(m, silence)
	}
	if !outside || silence > outsiderGap {
		if t.rounds > 0 {
			t.flush()
		}
		t.rounds = 0
	}
	known := len(t.bookmarks)
	moves := t.judge(m)
	isSteady := func(move judgedMove) bool { return move.jump == "" }
	switch steady := each.All(moves, isSteady); {
	case steady && (!outside || m.Remnant || t.rounds > outsiderRounds):
		t.extendRun(m, moves)
	case m.Attendance == grouplog.Occupied:
		t.standOut(HistoryOutsideCommit, m, slices.DeleteFunc(slices.Clone(moves), isSteady), known)
		t.extendRun(m, slices.DeleteFunc(moves, func(move judgedMove) bool { return !isSteady(move) }))
	default:
		t.standOut(HistoryOutsideCommit, m, moves, known)
	}
}

// judge moves the bookmarks. Across a gap nothing is a jump, since nobody knows what came between.
func (t *timeline) judge(m grouplog.Moment) []judgedMove {
	t.moves = t.moves[:0]
	for _, c := range m.Commits {
		move := judgedMove{OffsetMove: OffsetMove{TopicPartition: c.TopicPartition, To: commitAt(c.Offset), Commits: 1}}
		if !t.wants(move.TopicPartition) {
			continue
		}
		switch b := t.bookmarks[move.TopicPartition]; {
		case b == nil:
			t.bookmarks[move.TopicPartition] = &bookmark{offset: c.Offset, era: m.Era}
		case b.era != m.Era || m.Remnant:
			move.From, move.AcrossGap = commitAt(b.offset), true
			b.offset, b.era = c.Offset, m.Era
		default:
			move.From = commitAt(b.offset)
			if move.jump = b.moveTo(c.Offset); move.From.Valid && move.To.Valid {
				move.Advance = move.To.At - move.From.At
			}
		}
		t.moves = append(t.moves, move)
	}
	return t.moves
}

func commitAt(offset int64) Offset { return Offset{At: offset, Valid: offset >= 0} }

func (t *timeline) tellPause(m grouplog.Moment, silence time.Duration) {
	e := t.event(HistoryResumed, m)
	e.Pause = silence
	for tp, b := range t.bookmarks {
		e.Offsets = append(e.Offsets, OffsetMove{TopicPartition: tp, From: commitAt(b.offset), To: commitAt(b.offset)})
	}
	sortMoves(e.Offsets)
	t.tell(e)
}

func (t *timeline) extendRun(m grouplog.Moment, moves []judgedMove) {
	if len(moves) == 0 {
		return
	}
	outside := m.Attendance == grouplog.Vacant
	if t.run != nil && (t.run.Outside != outside || t.run.Remnant != m.Remnant) {
		t.flush()
	}
	if t.run == nil {
		t.run = &openEvent{HistoryEvent: t.event(HistoryCommits, m)}
		t.run.Outside = outside
	}
	t.run.take(m.Time, moves)
	if t.opts.EachCommit {
		t.flush()
	}
}

// standOut adds moves to the event that they continue, or begins one. Before them the group had commits on so many known partitions.
func (t *timeline) standOut(kind HistoryEventKind, m grouplog.Moment, moves []judgedMove, known int) {
	e := &openEvent{HistoryEvent: t.event(kind, m), known: known, narrowed: len(t.opts.Topics) > 0}
	e.Outside, e.Before = kind == HistoryOutsideCommit && m.Attendance == grouplog.Vacant, m.Written.Add(-time.Millisecond)
	e.take(m.Time, moves)
	var last *openEvent
	if n := len(t.held); n > 0 {
		last = t.held[n-1]
	}
	if last != nil && last.continuedBy(e) {
		last.absorb(e)
		t.run.skipOver(moves)
		return
	}
	if t.run != nil || last != nil && (last.Kind != HistoryOutsideCommit || e.Kind != HistoryOutsideCommit) {
		t.flush()
	}
	t.held = append(t.held, e)
	if e.Kind == HistoryOutsideCommit {
		if t.rounds++; t.rounds > outsiderRounds {
			t.heldBecomeRun()
		}
	}
}

// heldBecomeRun is for commits into an empty group that turned out to be a client's steady work.
func (t *timeline) heldBecomeRun() {
	for _, e := range t.held {
		e.Kind, e.Before = HistoryCommits, time.Time{}
	}
	if t.opts.EachCommit {
		t.flush()
		return
	}
	for _, e := range t.held[1:] {
		t.held[0].absorb(e)
	}
	t.run, t.held = t.held[0], nil
}

func (t *timeline) addDeletion(m grouplog.Moment) {
	known := len(t.bookmarks)
	var moves []judgedMove
	for _, tp := range m.Deleted {
		move := judgedMove{OffsetMove: OffsetMove{TopicPartition: tp}}
		if b := t.bookmarks[tp]; b != nil {
			move.From, move.AcrossGap = commitAt(b.offset), b.era != m.Era
		}
		if delete(t.bookmarks, tp); t.wants(tp) {
			moves = append(moves, move)
		}
	}
	switch {
	case m.Turnover != nil && m.Turnover.Deleted:
		t.standOut(HistoryDeleted, m, moves, known)
		t.flush()
		t.groupType, t.rounds = "", 0
		t.cadence.era = -1 // what follows is another group's work
	case len(moves) > 0:
		t.standOut(HistoryOffsetsDeleted, m, moves, known)
	}
}

func (t *timeline) addTurnover(m grouplog.Moment) {
	change := m.Turnover
	t.tellMembers(HistoryPresent, m, change.Found)
	t.tellMembers(HistoryLeft, m, change.Left)
	t.tellMembers(HistoryAway, m, change.Away)
	if len(change.Replaced) > 0 {
		e := t.event(HistoryReplaced, m)
		for _, r := range change.Replaced {
			e.Members, e.Replaced = append(e.Members, loggedMember(r.New)), append(e.Replaced, loggedMember(r.Old))
		}
		t.tell(e)
	}
	t.tellMembers(HistoryJoined, m, change.Joined)
	if change.Rebalanced {
		e := t.event(HistoryRebalanced, m)
		e.Epoch, e.Size = change.Epoch, max(change.Size, 0)
		t.tell(e)
	}
	if change.Emptied {
		t.tell(t.event(HistoryEmpty, m))
	}
	if m.Attendance == grouplog.Occupied {
		t.rounds = 0
	}
}

func (t *timeline) tellMembers(kind HistoryEventKind, m grouplog.Moment, members []grouplog.Member) {
	if len(members) > 0 {
		e := t.event(kind, m)
		e.Members = each.Map(members, loggedMember)
		t.tell(e)
	}
}

func loggedMember(m grouplog.Member) Member {
	return Member{ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host}
}
