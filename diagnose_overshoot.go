package kgroups

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/group"
)

// An overshoot is a commit that runs ahead and falls back to where it was, and is no progress. Java's KIP-848 consumer
// commits from another thread, which can catch its position between a poll and the seek back to a record that failed.

// longestOvershoot is how many commits in a row may be ahead. More are a consumer that reads a stretch again.
const longestOvershoot = 2

// withoutOvershoots turns each overshoot into a repeat of the offset that it fell back to.
func withoutOvershoots(series []group.TimedCommit) []group.TimedCommit {
	series = slices.Clone(series)
	for i, c := range series {
		for ahead := 1; ahead <= longestOvershoot && ahead < i && series[i-ahead].Offset > c.Offset; ahead++ {
			if series[i-ahead-1].Offset == c.Offset {
				for k := i - ahead; k < i; k++ {
					series[k].Offset = c.Offset
				}
				break
			}
		}
	}
	return series
}

// doubtOvershoots keeps watching a partition that seems to have moved on from an offset that it has fallen back to before.
func (j *judge) doubtOvershoots(w *worker) {
	for _, t := range w.tracks {
		series := j.past.CommitsOn(t.TopicPartition)
		level := withoutOvershoots(series)
		i := len(series) - 1
		for i >= 0 && series[i].Offset == level[i].Offset {
			i--
		}
		if i < 0 || !series[i].Time.After(w.tenure.Changed) {
			continue
		}
		offset := level[i].Offset
		later := slices.DeleteFunc(level[i:], func(c group.TimedCommit) bool { return c.Offset == offset })
		mayFallBack := len(later) == 1 && j.past.Now.Sub(later[0].Time) < overdue(w.longest)
		if mayFallBack || len(later) == 0 && !t.backlog {
			j.doubt(w.Member, []Partition{t.Partition}, j.Window,
				fmt.Sprintf("the commit on %s has run ahead and fallen back to offset %d, as when a record there fails", t.Name(), offset))
		}
	}
}
