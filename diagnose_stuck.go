package kgroups

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// judgePartitions looks for a partition that stands still on a member that goes on committing.
func (j *judge) judgePartitions(w *worker, workers []*worker) {
	if len(w.own) == 0 {
		return
	}
	// The longest that any of its partitions has stood still and then moved.
	longest := w.longest
	for _, t := range w.tracks {
		longest = max(longest, j.movesOf(t, time.Time{}).longest())
	}
	for _, t := range w.waiting {
		moves := j.movesOf(t, w.tenure.Changed)
		since := latest(moves.last().at, w.tenure.Changed, j.past.From)
		p := j.pauseOn(&worker{own: moves, whole: w.whole, longest: longest}, []track{t}, moves, since, longest)
		if !p.late || !w.own.last().at.After(j.past.Now.Add(-p.likely+overdue(w.longest))) {
			continue // it has not committed without this partition
		}
		others := slices.DeleteFunc(slices.Clone(w.tracks), func(other track) bool {
			return !j.movesOf(other, w.tenure.Changed).last().at.After(since.Add(w.longest / 2))
		})
		anyMoves := slices.ContainsFunc(workers, func(other *worker) bool { return j.moves(other.own).last().at.After(since.Add(w.longest / 2)) })
		switch {
		case slices.ContainsFunc(others, j.isBehind):
			// It is working through another partition first.
		case !p.tooLong() || !each.All(others, func(other track) bool { return j.keptUp(other, t, since, p.allowed) }):
			j.doubt(w.Member, []Partition{t.Partition}, p.allowed*3/2,
				fmt.Sprintf("%s has stood still for %s while its owner %s goes on committing", t.Name(), words.Roughly(p.likely), w.Name()))
		case !anyMoves:
			j.paused = append(j.paused, &worker{waiting: []track{t}, pause: p})
		default:
			j.report(FindingPartitionStuck, []Member{w.Member}, []Partition{t.Partition}, fmt.Sprintf(
				"%s stood still for %s with %s while its owner %s had time for it and went on committing: likely a record that it cannot process",
				t.Name(), words.Roughly(p.certain), describeLag([]Partition{t.Partition}), w.Name()))
		}
	}
}

func (j *judge) movesOf(t track, since time.Time) rhythm {
	return j.moves(j.rhythmOf([]Partition{t.Partition}, since))
}

// isBehind reports whether a partition that moves has more lag than a few of its commits take.
func (j *judge) isBehind(t track) bool {
	lag, _ := t.Lag()
	return lag > 3*j.movesOf(t, time.Time{}).usualStep()+2
}

// keptUp reports whether the owner had no backlog on other for a good part of the time in which stuck stood still.
func (j *judge) keptUp(other, stuck track, since time.Time, allowed time.Duration) bool {
	// By the log: it moves in the same small steps as before.
	moves := j.movesOf(other, time.Time{})
	before := slices.DeleteFunc(slices.Clone(moves), func(b beat) bool { return b.at.After(since) })
	small := func(b beat) bool { return b.step <= 2*before.usualStep()+2 }
	if j.logged && before.steady() && moves.steady() && each.All(moves[len(before):], small) {
		return true
	}
	// By the samples: it has long since passed what its log held when the other was seen to wait.
	first := slices.IndexFunc(j.all, func(s sample) bool { return j.lastAt().Sub(s.at) <= stuck.still })
	then := j.all[first].Partition(other.TopicPartition)
	return then != nil && then.Log != nil && slices.ContainsFunc(j.all[first:], func(s sample) bool {
		return s.Commit(other.TopicPartition).At >= then.Log.Stable.At-1 && j.lastAt().Sub(s.at) >= allowed*2/3
	})
}
