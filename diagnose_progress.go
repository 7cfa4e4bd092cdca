package kgroups

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

const (
	// shortestStall keeps a pause for garbage or a new coordinator from counting against a member that commits very often.
	shortestStall = 10 * time.Second
	// restartPatience is how long a static member may be gone before it is no longer taken for restarting.
	restartPatience = 30 * time.Second
	// unknownPatience is how long to watch for a commit whose interval nothing has shown.
	unknownPatience = 30 * time.Second
	// javaBatch is the default max.poll.records.
	javaBatch = 500
)

// worker is one member that owns partitions, with what is known of its pace.
type worker struct {
	Member
	tenure  group.Membership
	tracks  []track
	waiting []track
	// own is its rhythm since its last change, and whole that of its partitions under any owner.
	own, whole rhythm
	// longest is the longest that it is known to go between commits, or zero.
	longest time.Duration
	pause
}

// pause is a time without a commit, although there was a reason for one.
type pause struct {
	// certain is how long it is known to have lasted, and likely how long by timestamps and this machine's clock.
	certain, likely time.Duration
	// allowed is how long it may last, or zero if nothing tells.
	allowed time.Duration
	// late is set if it is longer than any that is known.
	late bool
}

func (p pause) tooLong() bool { return p.allowed > 0 && p.certain >= p.allowed }

func partitionsIn(tracks []track) []Partition {
	return each.Map(tracks, func(t track) Partition { return t.Partition })
}

// workers returns the members that own partitions and have not shut down.
func (j *judge) workers(tracks []track) (workers []*worker) {
	owned := map[string][]track{}
	for _, t := range tracks {
		id := cmp.Or(t.owner, ownerID(t.Partition))
		owned[id] = append(owned[id], t)
	}
	var longest, longestByClock time.Duration
	for _, m := range j.last().Members {
		w := &worker{Member: m, tenure: j.tenure(m.ID), tracks: owned[m.ID]}
		if len(w.tracks) == 0 || m.Away() {
			continue
		}
		w.waiting = slices.DeleteFunc(slices.Clone(w.tracks), func(t track) bool { return !t.backlog })
		w.own, w.whole = j.rhythmOf(partitionsIn(w.tracks), w.tenure.Changed), j.rhythmOf(partitionsIn(w.tracks), time.Time{})
		w.longest = j.longestOf(w)
		longest, j.fastest = max(longest, j.yardstickOf(w)), max(j.fastest, w.whole.fastest())
		j.usual = max(j.usual, w.own.usual())
		// Only a member that commits when idle too shows by a gap that the application can be busy for so long.
		if w.whole.repeats() {
			longestByClock = max(longestByClock, w.longest)
		}
		workers = append(workers, w)
	}
	j.longest = longest
	for _, w := range workers {
		if w.longest = max(w.longest, longestByClock); len(w.own.gaps()) < enoughGaps || !j.logged {
			w.longest = max(w.longest, longest)
		}
		if j.streams && w.longest == 0 {
			w.longest = streamsInterval
		}
		w.pause = j.pauseOf(w)
	}
	return workers
}

// yardstickOf is what a member's gaps say of peers that have too few.
// Old ones may have been idle times, and do not outweigh the user's own window.
func (j *judge) yardstickOf(w *worker) time.Duration {
	watched := slices.DeleteFunc(slices.Clone(w.own), func(b beat) bool { return j.past.Now.Sub(b.at) > j.observed() })
	if j.Chosen && j.logged && len(watched.gaps()) >= enoughGaps && !w.whole.repeats() {
		return watched.longest()
	}
	return w.longest
}

func (j *judge) longestOf(w *worker) time.Duration {
	longest := w.own.longest()
	if len(w.own.gaps()) < enoughGaps {
		// Its partitions may have had several owners, whose commits would fill each other's gaps.
		for _, t := range w.tracks {
			before := j.rhythmOf([]Partition{t.Partition}, j.firstJoin())
			longest = max(longest, slices.DeleteFunc(before, func(b beat) bool { return b.at.After(w.tenure.Changed) }).longest())
		}
	}
	if longest > 0 && !j.logged && w.tenure.Changed.IsZero() {
		longest = max(longest, w.own[0].at.Sub(j.past.From)) // the gap that the samples began in
	}
	return longest
}

// pauseOf measures how long a member has not committed. Evidence starts afresh at its last change.
func (j *judge) pauseOf(w *worker) pause {
	since := latest(w.own.last().at, w.tenure.Changed, j.past.From)
	if !w.whole.repeats() {
		return j.pauseOn(w, w.waiting, w.own, since, w.longest)
	}

	p := pause{certain: j.past.Now.Sub(since), likely: j.likelyNow().Sub(since)}
	// A member cannot be busy with records that came after it had missed its beats.
	longest := slices.DeleteFunc(slices.Clone(w.whole), func(b beat) bool { return !b.repeat }).longest()
	busy := slices.DeleteFunc(slices.Clone(w.tracks), func(t track) bool { return !t.mayHaveWorkBefore(since.Add(j.allowance(longest))) })
	if len(busy) > 0 {
		longest = max(longest, w.longest)
	}
	p.late = p.likely > overdue(longest)
	if p.allowed = max(j.allowance(longest), j.floor(), j.restartAllowance(w)); p.late {
		p.allowed = max(p.allowed, j.timeForBurst(w, busy, since))
	}
	return p
}

// pauseOn measures how long records have waited on some of a member's partitions, whose commits came in rhythm r until since.
func (j *judge) pauseOn(w *worker, waiting []track, r rhythm, since time.Time, longest time.Duration) (p pause) {
	if len(waiting) == 0 {
		return p
	}
	// The samples show how long a partition stood still. That is its owner's pause only if it has not committed since they began.
	committed := since.After(j.past.Before) || slices.ContainsFunc(w.tracks, func(t track) bool { return t.moved })
	for _, t := range waiting {
		if committed {
			t.still = min(t.still, j.past.Now.Sub(since))
		}
		p.certain = max(p.certain, t.still)
		if written, known := t.writtenAt(); j.logged && known {
			began := latest(since, written)
			p.likely = max(p.likely, j.likelyNow().Sub(began))
			// A producer may give a record any time. It is trusted where it carries on a steady flow without a break.
			if r.steady() && written.Sub(since).Abs() <= 2*r.usual()+time.Second {
				p.certain = max(p.certain, j.past.Now.Sub(began))
			}
		} else if j.logged {
			p.likely = max(p.likely, j.likelyNow().Sub(since))
		}
	}
	p.likely = max(p.likely, p.certain)

	// Long gaps among short ones may have been idle times, which excuse nothing while a record waits.
	bar := overdue(longest)
	if usual := cmp.Or(r.usual(), j.usual); usual > 0 && !w.whole.repeats() {
		bar = min(bar, overdue(3*usual))
	}
	unseen := !j.logged && len(r) == 0 || j.Chosen && p.certain >= max(j.floor(), longest)
	if p.late = unseen || p.likely > bar && (longest > 0 || j.logged); p.late && longest > 0 {
		p.allowed = max(j.allowance(longest), j.floor(), j.restartAllowance(w), j.timeForBurst(w, waiting, since))
	}
	return p
}

// floor is the shortest pause that counts against anyone.
func (j *judge) floor() time.Duration {
	if j.logged && !j.Chosen {
		return shortestStall
	}
	return j.Window * 9 / 10
}

// restartAllowance is for a static member that may have shut down in order, which a classic group is not told.
func (j *judge) restartAllowance(w *worker) time.Duration {
	byClock := j.logged && w.whole.byClock()
	mayHaveClosed := byClock && !w.whole.endsOnBeat() || !byClock && !j.Chosen
	if w.InstanceID != "" && !j.last().Traits().Epochs && mayHaveClosed {
		return restartPatience
	}
	return 0
}

// timeForBurst is how long a member may need for the records that it can have taken in one go, at the fastest pace seen in the group.
func (j *judge) timeForBurst(w *worker, waiting []track, since time.Time) time.Duration {
	if j.Arrivals == nil || j.Chosen && !j.logged {
		return 0
	}
	var records int64
	for _, t := range waiting {
		written, known := t.writtenAt()
		// A member that has been committing with this record waiting takes a backlog in steps, and its gaps show how long they are.
		if n := len(w.own); !known || !t.Commit.Valid || n > 2 && written.Before(w.own[n-3].at) {
			continue
		}
		taken := latest(written, since).Add(cmp.Or(w.whole.usual(), w.longest))
		if !j.logged {
			taken = written.Add(w.longest)
		}
		records += max(j.endAt(t.Partition, taken)-t.Unread.Offset.At, 0)
	}
	if w.whole.repeats() {
		records = min(records, javaBatch)
	}
	if records == 0 || w.own.steady() && records <= w.own.usualStep()*5/4 {
		return 0 // no more than it takes between any two commits
	}
	return time.Duration(min(1.5*float64(records)/j.fastest, longestPoll.Seconds()) * float64(time.Second))
}

// endAt returns where a log ended at a time. If that is not known, it asks, and assumes the end as it is now.
func (j *judge) endAt(p Partition, at time.Time) int64 {
	i := slices.IndexFunc(j.Arrivals, func(a arrival) bool { return a.TopicPartition == p.TopicPartition && a.At.Equal(at) })
	if i >= 0 {
		return j.Arrivals[i].End
	}
	j.questions = append(j.questions, arrival{p.TopicPartition, at, p.Log.End.At})
	return p.Log.End.At
}

func (j *judge) judgeProgress(tracks []track, workers []*worker) {
	j.judgeUnowned(tracks)
	if !slices.ContainsFunc(tracks, func(t track) bool { return t.Commit.Valid || t.Commit.Err != nil }) {
		j.judgeUncommitted(tracks)
		return
	}
	var stalled []*worker
	for _, w := range workers {
		switch {
		case !w.late && !w.tooLong():
			j.judgePartitions(w, workers)
			j.doubtOvershoots(w)
			j.awaitFirstCommit(w)
		case w.tooLong() && slices.ContainsFunc(workers, func(other *worker) bool { return j.goesOnWithout(other, w) }):
			j.accuse(w)
		case (w.tooLong() || j.outlastsAnyInterval(w)) && each.All(workers, func(other *worker) bool { return !j.committedDuring(other, w) }):
			stalled = append(stalled, w)
		default:
			j.doubt(w.Member, partitionsIn(w.waiting), w.allowed, j.describeDoubt(w))
		}
	}
	if stalled = append(stalled, j.paused...); len(stalled) > 0 {
		j.reportGroupStalled(stalled)
	}
}

// committedDuring reports whether other committed well after w's pause had begun.
func (j *judge) committedDuring(other, w *worker) bool {
	return other.own.last().at.After(j.past.Now.Add(-w.certain + w.longest/2))
}

// goesOnWithout is false for a member that has only just resumed, as all do one by one after an outage.
func (j *judge) goesOnWithout(other, w *worker) bool {
	resumed := other.own.last().gap > w.allowed
	return other != w && !other.late && j.committedDuring(other, w) && (!resumed || j.past.Now.Sub(other.own.last().at) > w.allowed)
}

// outlastsAnyInterval is for a group that has never been seen to commit twice.
func (j *judge) outlastsAnyInterval(w *worker) bool {
	if w.allowed > 0 || !j.full || j.Chosen {
		return w.allowed == 0 && j.full && w.certain >= j.floor()
	}
	return w.certain >= unknownPatience && slices.ContainsFunc(w.waiting, func(t track) bool {
		written, known := t.writtenAt()
		return known && j.likelyNow().Sub(written) > longestPoll
	})
}

func (j *judge) describeDoubt(w *worker) string {
	text := fmt.Sprintf("%s has not committed for %s", w.Name(), words.Roughly(w.likely))
	switch {
	case w.allowed == 0:
		return text + ", and nothing has shown how often it does"
	case w.tooLong():
		return text + ", but no other member keeps a pace to compare it with"
	case w.allowed == j.restartAllowance(w):
		return text + ", and may be restarting"
	}
	return text + fmt.Sprintf(", and a healthy one might take %s", words.Roughly(w.allowed))
}

func (j *judge) accuse(w *worker) {
	outlook, alive := j.outlook(w)
	who := fmt.Sprintf("%s (host %s)", w.Name(), w.Host)
	waiting := partitionsIn(w.waiting)
	var backlog string
	if len(waiting) > 0 {
		backlog = fmt.Sprintf(" with a backlog on %s (%s)", namesOf(waiting), describeLag(waiting))
		j.add(Finding{Kind: FindingMemberStalled, Members: []Member{w.Member}, Partitions: waiting, Alive: alive,
			Evidence: fmt.Sprintf("%s committed nothing in %s%s, while other members' commits moved%s", who, words.Roughly(w.certain), backlog, outlook)})
	}
	if j.logged && w.whole.byClock() {
		j.add(Finding{Kind: FindingMemberSilent, Members: []Member{w.Member}, Partitions: partitionsIn(w.tracks), Alive: alive,
			Evidence: fmt.Sprintf("%s used to commit every %s, and has been silent for %s%s, while others go on%s",
				who, words.Roughly(w.whole.usual()), words.Roughly(w.certain), backlog, outlook)})
	}
}

// outlook says what follows from the session timeout. A member that died did so within a gap of its last commit.
func (j *judge) outlook(w *worker) (text string, alive bool) {
	session := cmp.Or(w.tenure.SessionTimeout, j.Sessions[j.name])
	left := session + overdue(w.longest) - w.certain
	switch {
	case session == 0:
		return "", false
	case left < 0:
		return fmt.Sprintf(". That is longer than its session timeout of %s, so it still heartbeats: it is alive and stuck", words.Roughly(session)), true
	}
	return fmt.Sprintf(". It is dead or busy. With its session timeout of %s, Kafka will expel a dead one by %s",
		words.Roughly(session), j.lastAt().Add(left).UTC().Format("15:04:05 UTC")), false
}

func (j *judge) reportGroupStalled(stalled []*worker) {
	var waiting []Partition
	shortest := stalled[0].certain
	for _, w := range stalled {
		waiting, shortest = append(waiting, partitionsIn(w.waiting)...), min(shortest, w.certain)
	}
	slices.SortFunc(waiting, func(a, b Partition) int { return a.Compare(b.TopicPartition) })
	if len(waiting) == 0 {
		j.report(FindingGroupStalled, nil, nil, "its members used to commit by the clock, and none has for "+words.Roughly(shortest).String())
	}
	j.reportIfAny(FindingGroupStalled, waiting,
		fmt.Sprintf("a backlog waits (%s), and no commit of the group moved in %s", describeLag(waiting), words.Roughly(shortest)))
}

// awaitFirstCommit keeps watching a member that the log has no commit of, since only samples show whether it has work.
func (j *judge) awaitFirstCommit(w *worker) {
	j.open = j.open || !j.full && each.All(w.tracks, func(t track) bool { return !t.Commit.Valid }) && slices.ContainsFunc(w.tracks, track.holdsRecords)
}

func (j *judge) judgeUncommitted(tracks []track) {
	owned := pick(tracks, func(t track) bool { return t.holdsRecords() && t.owner != "" })
	patience := map[bool]time.Duration{false: unknownPatience}[j.Chosen]
	if j.streams {
		patience = j.allowance(streamsInterval)
	}
	switch {
	case len(owned) == 0:
	case j.full && j.observed() >= patience:
		j.reportIfAny(FindingNeverCommits, owned,
			"there are records and members, but no commit; the group is stalled, has had nothing to read, or keeps its offsets outside Kafka")
	default:
		j.doubt(Member{}, owned, patience, "there are records and members, but no commit yet")
	}
}

// judgeUnowned may go by this machine's clock, since it names no member.
func (j *judge) judgeUnowned(tracks []track) {
	unowned := pick(tracks, func(t track) bool { return t.backlog && t.neverOwned })
	if len(unowned) == 0 {
		return
	}
	quiet := j.observed()
	if j.logged {
		// Consumers that assign themselves partitions commit without being members.
		r := j.rhythmOf(unowned, time.Time{})
		quiet = max(quiet, j.likelyNow().Sub(latest(r.last().at, j.lastChange(), j.past.From)))
		if len(r.gaps()) >= enoughGaps && len(j.past.Members) == 0 && quiet < j.allowance(r.longest()) {
			return
		}
	}
	if j.open = j.open || !j.full && quiet < j.Window; j.full || quiet >= j.Window {
		j.reportIfAny(FindingUnownedBacklog, unowned,
			fmt.Sprintf("no member owns a backlog (%s), and nothing was committed in %s", describeLag(unowned), words.Roughly(quiet)))
	}
}
