package diagnose

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// standstill is a partition with a backlog whose commit does not move, while its owner goes on committing.
type standstill struct {
	partition group.Partition
	pause     pause
	cause     standstillCause
}

type standstillCause int

const (
	// waitsItsTurn is a pause of an ordinary length, or an owner that works through another partition first.
	waitsItsTurn standstillCause = iota
	// causeUnknown is a pause that is late, where that is all that can be said yet.
	causeUnknown
	// nothingMoves is a group that commits and gets nowhere on any partition.
	nothingMoves
	// stuckAlone is a partition that its owner had time for, while the group's others move.
	stuckAlone
)

func standstillsOf(f *facts, o *owner) []standstill {
	if o.progress != committing || len(o.commits) == 0 || len(o.waiting) == 0 {
		return nil
	}
	// This is the longest that any of its partitions has stood still and then moved.
	longest := o.expectedGap
	for _, p := range o.partitions {
		longest = max(longest, f.past.movesOn(p.TopicPartition, time.Time{}).longestGap())
	}
	return each.Map(o.waiting, func(p partitionState) standstill {
		moves := f.past.movesOn(p.TopicPartition, o.membership.Changed)
		since := each.Latest(moves.last().at, o.membership.Changed, f.past.From)
		// The partition is measured as an owner of nothing else would be, whose commits are its moves.
		alone := owner{waiting: []partitionState{p}, commits: moves, allCommits: o.allCommits, expectedGap: longest}
		paused := pauseWithBacklog(f, &alone, since)
		return standstill{partition: p.Partition, pause: paused, cause: causeOf(f, o, p, paused, since)}
	})
}

func causeOf(f *facts, o *owner, p partitionState, paused pause, since time.Time) standstillCause {
	began := f.past.Now.Add(-paused.likely)
	committedWithoutIt := o.commits.last().at.After(began.Add(overdue(o.expectedGap)))
	if !paused.late || !committedWithoutIt {
		return waitsItsTurn
	}
	movedSince := func(moves rhythm) bool { return moves.last().at.After(since.Add(wellInto(o.expectedGap))) }
	moving := filter(o.partitions, func(other partitionState) bool {
		return movedSince(f.past.movesOn(other.TopicPartition, o.membership.Changed))
	})
	behind := func(other partitionState) bool {
		lag, _ := other.Lag()
		return lag > ordinaryLag(f.past.movesOn(other.TopicPartition, time.Time{}).usualStep())
	}
	hadTime := func(other partitionState) bool { return keptUp(f, other, p, since, paused.allowed) }
	switch {
	case slices.ContainsFunc(moving, behind):
		return waitsItsTurn
	case !paused.tooLong() || !each.All(moving, hadTime):
		return causeUnknown
	case !slices.ContainsFunc(f.owners, func(peer owner) bool { return movedSince(f.past.moves(peer.commits)) }):
		return nothingMoves
	}
	return stuckAlone
}

// keptUp reports whether the owner had no backlog on other for a good part of the time in which stuck stood still.
func keptUp(f *facts, other, stuck partitionState, since time.Time, allowed time.Duration) bool {
	// The log shows it if other moves in the same small steps as before.
	moves := f.past.movesOn(other.TopicPartition, time.Time{})
	before := moves.until(since)
	small := func(c commit) bool { return c.step <= ordinaryStep(before.usualStep()) }
	if f.past.logged && before.steady() && moves.steady() && each.All(moves[len(before):], small) {
		return true
	}
	// The samples show it if other has long since passed what its log held when stuck was first seen to wait.
	first := slices.IndexFunc(f.all, func(s sample) bool { return f.lastAt().Sub(s.at) <= stuck.stillFor })
	then := f.all[first].Partition(other.TopicPartition)
	return then != nil && then.Log != nil && slices.ContainsFunc(f.all[first:], func(s sample) bool {
		passed := s.Commit(other.TopicPartition).At >= then.Log.Stable.At-1
		return passed && f.lastAt().Sub(s.at) >= caughtUpFor(allowed)
	})
}
