package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// owner is a member that owns partitions, with what is known of its commits.
type owner struct {
	group.Member
	membership group.Membership
	// waiting holds those of its partitions that have a backlog.
	partitions, waiting []partitionState
	// commits are its own since its last change, and allCommits those on its partitions under any owner.
	commits, allCommits rhythm
	// longestGap is the longest that it is known to go between commits, or zero.
	longestGap time.Duration
	// expectedGap is the longest that it is expected to, which its peers' gaps can raise.
	expectedGap time.Duration
	// pause is the time since its last commit.
	pause pause

	progress progress
	// standstills has one for each waiting partition, if the owner is committing.
	standstills []standstill
}

// pace is how a group commits. Each figure is the most of any owner, or zero if none has shown it.
type pace struct {
	longestGap, usualGap time.Duration
	// longestBusyGap is of those that commit when idle too. Only their gaps show that the application was busy.
	longestBusyGap time.Duration
	// fastestRate is in records a second.
	fastestRate float64
}

// ownersOf fills in what does not depend on an owner's peers.
func ownersOf(f *facts) (owners []owner) {
	owned := map[string][]partitionState{}
	for _, p := range f.partitions {
		id := cmp.Or(p.steadyOwner, ownerID(p.Partition))
		owned[id] = append(owned[id], p)
	}
	for _, m := range f.group.Members {
		if len(owned[m.ID]) == 0 || m.Away() {
			continue
		}
		o := owner{Member: m, membership: f.past.membership(m.ID), partitions: owned[m.ID], progress: notJudged}
		o.waiting = filter(o.partitions, func(p partitionState) bool { return p.backlog })
		o.commits = f.past.rhythmOf(topicPartitionsOf(o.partitions), o.membership.Changed)
		o.allCommits = f.past.rhythmOf(topicPartitionsOf(o.partitions), time.Time{})
		o.longestGap = longestGapOf(f, &o)
		owners = append(owners, o)
	}
	return owners
}

func longestGapOf(f *facts, o *owner) time.Duration {
	longest := o.commits.longestGap()
	if !o.commits.hasEnoughGaps() {
		// Its partitions may have had several owners, whose commits would fill each other's gaps.
		for _, p := range o.partitions {
			commits := f.past.rhythmOf([]group.TopicPartition{p.TopicPartition}, f.past.firstJoin())
			longest = max(longest, commits.until(o.membership.Changed).longestGap())
		}
	}
	if longest > 0 && !f.past.logged && o.membership.Changed.IsZero() {
		// The samples began in a gap too.
		longest = max(longest, o.commits[0].at.Sub(f.past.From))
	}
	return longest
}

func paceOf(f *facts) (p pace) {
	for i := range f.owners {
		o := &f.owners[i]
		p.longestGap = max(p.longestGap, gapForPeers(f, o))
		p.usualGap = max(p.usualGap, o.commits.usualGap())
		p.fastestRate = max(p.fastestRate, o.allCommits.fastestRate())
		if o.allCommits.commitsWhenIdle() {
			p.longestBusyGap = max(p.longestBusyGap, o.longestGap)
		}
	}
	return p
}

// gapForPeers is what an owner's gaps say of peers that have too few.
// Old ones may have been idle times, and do not outweigh the user's own window.
func gapForPeers(f *facts, o *owner) time.Duration {
	watched := filter(o.commits, func(c commit) bool { return f.past.Now.Sub(c.at) <= f.observed() })
	if f.windowExplicit && f.past.logged && watched.hasEnoughGaps() && !o.allCommits.commitsWhenIdle() {
		return watched.longestGap()
	}
	return o.longestGap
}

func expectedGap(f *facts, o *owner) time.Duration {
	gap := max(o.longestGap, f.pace.longestBusyGap)
	if !o.commits.hasEnoughGaps() || !f.past.logged {
		gap = max(gap, f.pace.longestGap)
	}
	if f.streams && gap == 0 {
		return streamsCommitInterval
	}
	return gap
}

// progress is how an owner's pause compares with its own past and with its peers.
type progress int

const (
	// notJudged is the progress of all owners unless the group has commits, and facts.progressIsJudged.
	notJudged progress = iota
	// committing is an owner that commits as it usually does, or has no reason to.
	committing
	// stoppedAlone is an owner that has paused for too long while another goes on.
	stoppedAlone
	// stoppedWithAll is an owner that has paused for too long, in which no other has committed.
	stoppedWithAll
	// overdueOnly is an owner whose commit is late, where that is all that can be said yet.
	overdueOnly
)

func progressOf(f *facts, o *owner) progress {
	anyOwner := func(holds func(f *facts, other, paused *owner) bool) bool {
		for i := range f.owners {
			if holds(f, &f.owners[i], o) {
				return true
			}
		}
		return false
	}
	switch {
	case !o.pause.late && !o.pause.tooLong():
		return committing
	case o.pause.tooLong() && anyOwner(goesOnWithout):
		return stoppedAlone
	case (o.pause.tooLong() || outlastsAnyInterval(f, o)) && !anyOwner(committedDuring):
		return stoppedWithAll
	}
	return overdueOnly
}

// committedDuring reports whether other committed well after the pause had begun.
func committedDuring(f *facts, other, paused *owner) bool {
	began := f.past.Now.Add(-paused.pause.certain)
	return other.commits.last().at.After(began.Add(wellInto(paused.expectedGap)))
}

// goesOnWithout is false for a member that has only just resumed, as all do one by one after an outage.
func goesOnWithout(f *facts, other, paused *owner) bool {
	last, allowed := other.commits.last(), paused.pause.allowed
	justResumed := last.gap > allowed && f.past.Now.Sub(last.at) <= allowed
	return other != paused && !other.pause.late && committedDuring(f, other, paused) && !justResumed
}

// outlastsAnyInterval is for a group that has never been seen to commit twice.
func outlastsAnyInterval(f *facts, o *owner) bool {
	switch {
	case o.pause.allowed > 0 || !f.windowFull:
		return false
	case f.windowExplicit:
		return o.pause.certain >= f.shortestPause()
	}
	return o.pause.certain >= unknownIntervalWait && slices.ContainsFunc(o.waiting, func(p partitionState) bool {
		written, known := p.writtenAt()
		return known && f.likelyNow().Sub(written) > defaultMaxPoll
	})
}

// ownersThatAre returns the owners whose progress is as wanted.
func (f *facts) ownersThatAre(wanted progress) (owners []*owner) {
	for i := range f.owners {
		if f.owners[i].progress == wanted {
			owners = append(owners, &f.owners[i])
		}
	}
	return owners
}

// describeBacklog is empty if the owner has none.
func (o *owner) describeBacklog() string {
	if len(o.waiting) == 0 {
		return ""
	}
	waiting := partitionsOf(o.waiting)
	return fmt.Sprintf(" with a backlog on %s (%s)", namesOf(waiting), describeLag(waiting))
}

// describeSession says what follows from the session timeout of an owner that has stopped.
// One that died did so within a gap of its last commit.
func (f *facts) describeSession(o *owner) (text string, alive bool) {
	session := cmp.Or(o.membership.SessionTimeout, f.sessionTimeout)
	left := session + overdue(o.expectedGap) - o.pause.certain
	switch {
	case session == 0:
		return "", false
	case left < 0:
		return fmt.Sprintf(
			". That is longer than its session timeout of %s, so it still heartbeats: it is alive and stuck",
			words.Roughly(session)), true
	}
	return fmt.Sprintf(". It is dead or busy. With its session timeout of %s, Kafka will expel a dead one by %s",
		words.Roughly(session), timeOfDay(f.lastAt().Add(left))), false
}
