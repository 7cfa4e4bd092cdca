package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// pause is a time without a commit, although there was a reason for one.
type pause struct {
	// certain is how long it is known to have lasted, and likely how long by timestamps and this machine's clock.
	certain, likely time.Duration
	// allowed is how long it may last, or zero if nothing tells.
	allowed time.Duration
	// late is set if it is longer than any that is known.
	late bool
	// questions holds what was assumed to work out allowed.
	questions []LogEnd
}

func (p pause) tooLong() bool { return p.allowed > 0 && p.certain >= p.allowed }

// pauseOf measures how long an owner has not committed. Evidence starts afresh at its last change.
func pauseOf(f *facts, o *owner) pause {
	since := each.Latest(o.commits.last().at, o.membership.Changed, f.past.From)
	if o.allCommits.commitsWhenIdle() {
		return pauseOfTimer(f, o, since)
	}
	return pauseWithBacklog(f, o, since)
}

// pauseOfTimer is for an owner that commits when idle too, and so needs no backlog to be late.
func pauseOfTimer(f *facts, o *owner, since time.Time) pause {
	p := pause{certain: f.past.Now.Sub(since), likely: f.likelyNow().Sub(since)}
	longest := filter(o.allCommits, func(c commit) bool { return c.repeat }).longestGap()
	// A member cannot be busy with records that came after it had missed its commits.
	missedBy := since.Add(allowance(longest, f.streams))
	busy := filter(o.partitions, func(state partitionState) bool { return state.mayHaveWorkBefore(missedBy) })
	if len(busy) > 0 {
		longest = max(longest, o.expectedGap)
	}
	p.late = p.likely > overdue(longest)
	p.allowed = allowedPause(f, o, longest)
	if p.late {
		p.allowForBurst(f, o, busy, since)
	}
	return p
}

// pauseWithBacklog measures how long records have waited for an owner that last committed at since.
func pauseWithBacklog(f *facts, o *owner, since time.Time) (p pause) {
	if len(o.waiting) == 0 {
		return p
	}
	p.certain, p.likely = timeWaited(f, o, since)

	lateFrom := overdue(o.expectedGap)
	if usual := cmp.Or(o.commits.usualGap(), f.pace.usualGap); usual > 0 && !o.allCommits.commitsWhenIdle() {
		lateFrom = min(lateFrom, overdueWithBacklog(usual))
	}
	neverSeenToCommit := !f.past.logged && len(o.commits) == 0
	outlastsWindow := f.windowExplicit && p.certain >= max(f.shortestPause(), o.expectedGap)
	p.late = neverSeenToCommit || outlastsWindow || p.likely > lateFrom && (o.expectedGap > 0 || f.past.logged)
	if p.late && o.expectedGap > 0 {
		p.allowed = allowedPause(f, o, o.expectedGap)
		p.allowForBurst(f, o, o.waiting, since)
	}
	return p
}

func timeWaited(f *facts, o *owner, since time.Time) (certain, likely time.Duration) {
	// The samples show how long a partition stood still.
	// That is its owner's pause only if the owner has not committed since they began.
	committed := since.After(f.past.UntilAtStart) ||
		slices.ContainsFunc(o.partitions, func(p partitionState) bool { return p.moved })
	for _, p := range o.waiting {
		still := p.stillFor
		if committed {
			still = min(still, f.past.Now.Sub(since))
		}
		certain = max(certain, still)
		if !f.past.logged {
			continue
		}
		written, known := p.writtenAt()
		began := each.Latest(since, written)
		likely = max(likely, f.likelyNow().Sub(began))
		// A producer may give a record any time. It is trusted where it carries on a steady flow without a break.
		if known && o.commits.steady() && written.Sub(since).Abs() <= flowTolerance(o.commits.usualGap()) {
			certain = max(certain, f.past.Now.Sub(began))
		}
	}
	return certain, max(likely, certain)
}

func allowedPause(f *facts, o *owner, longestGap time.Duration) time.Duration {
	return max(allowance(longestGap, f.streams), f.shortestPause(), f.timeToRestart(o))
}

// shortestPause is the shortest that counts against anyone.
func (f *facts) shortestPause() time.Duration {
	if f.past.logged && !f.windowExplicit {
		return shortestStall
	}
	return mostOf(f.window)
}

// timeToRestart is for a static member that may have shut down in order, which a classic group is not told.
func (f *facts) timeToRestart(o *owner) time.Duration {
	if o.InstanceID == "" || f.group.Traits().Epochs {
		return 0
	}
	byClock := f.past.logged && o.allCommits.byClock()
	if mayHaveClosed := byClock && !o.allCommits.endsOnTime() || !byClock && !f.windowExplicit; mayHaveClosed {
		return restartTime
	}
	return 0
}

// allowForBurst allows the time for the records that an owner can have taken in one go,
// at the fastest pace seen in the group.
func (p *pause) allowForBurst(f *facts, o *owner, waiting []partitionState, since time.Time) {
	if f.answers == nil || f.windowExplicit && !f.past.logged {
		return
	}
	var records int64
	for _, state := range waiting {
		written, known := state.writtenAt()
		if !known || !state.Commit.Valid {
			continue
		}
		// If it has been committing with this record waiting, its gaps already show how long its steps take.
		if n := len(o.commits); n >= commitsIntoBacklog && written.Before(o.commits[n-commitsIntoBacklog].at) {
			continue
		}
		takenBy := each.Latest(written, since).Add(cmp.Or(o.allCommits.usualGap(), o.expectedGap))
		if !f.past.logged {
			takenBy = written.Add(o.expectedGap)
		}
		end, answered := f.logEndAt(state.Partition, takenBy)
		if !answered {
			p.questions = append(p.questions, end)
		}
		records += max(end.End-state.Unread.Offset.At, 0)
	}
	if o.allCommits.commitsWhenIdle() {
		records = min(records, defaultMaxPollRecords)
	}
	if records == 0 || o.commits.steady() && records <= ordinaryBatch(o.commits.usualStep()) {
		return
	}
	seconds := min(burstMargin*float64(records)/f.pace.fastestRate, defaultMaxPoll.Seconds())
	p.allowed = max(p.allowed, time.Duration(seconds*float64(time.Second)))
}

// logEndAt returns where a log ended at a time. Without an answer, it assumes the end as it is now.
func (f *facts) logEndAt(p group.Partition, at time.Time) (end LogEnd, answered bool) {
	for _, answer := range f.answers {
		if answer.TopicPartition == p.TopicPartition && answer.At.Equal(at) {
			return answer, true
		}
	}
	return LogEnd{TopicPartition: p.TopicPartition, At: at, End: p.Log.End.At}, false
}
