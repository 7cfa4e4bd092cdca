package diagnose

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// commit is one commit of a member, on however many partitions.
type commit struct {
	at time.Time
	// gap is the time since the commit before. It is zero for the first, and if the members changed in between.
	gap time.Duration
	// step is by how many offsets it moved. repeat is set if it is known not to have moved at all.
	step   int64
	repeat bool
}

// rhythm is the commits of a member, or those on some partitions, oldest first.
type rhythm []commit

// rhythmOf merges the commits on the partitions from a time on.
func (t timeline) rhythmOf(partitions []group.TopicPartition, since time.Time) (r rhythm) {
	since = each.Latest(since, t.From)
	var commits []commit
	for _, tp := range partitions {
		series := withoutOvershoots(t.CommitsOn(tp))
		for i, now := range series {
			if now.Time.Before(since) {
				continue
			}
			c := commit{at: now.Time}
			if i > 0 {
				c.step = max(now.Offset-series[i-1].Offset, 0)
				c.repeat = now.Offset == series[i-1].Offset
			}
			commits = append(commits, c)
		}
	}
	slices.SortFunc(commits, func(a, b commit) int { return a.at.Compare(b.at) })
	var together time.Duration
	if t.logged {
		together = sameCommitWithin
	}
	for _, c := range commits {
		if n := len(r) - 1; n >= 0 && c.at.Sub(r[n].at) <= together {
			r[n].step += c.step
			r[n].repeat = r[n].repeat && c.repeat
		} else {
			r = append(r, c)
		}
	}
	t.setGaps(r)
	return r
}

func (t timeline) setGaps(r rhythm) {
	for i := range r {
		r[i].gap = 0
		if i == 0 {
			continue
		}
		next, _ := slices.BinarySearchFunc(t.changes, r[i-1].at, time.Time.Compare)
		if next == len(t.changes) || t.changes[next].After(r[i].at) {
			r[i].gap = r[i].at.Sub(r[i-1].at)
		}
	}
}

// moves is the rhythm of the commits that moved.
func (t timeline) moves(r rhythm) rhythm {
	moved := filter(r, func(c commit) bool { return !c.repeat })
	t.setGaps(moved)
	return moved
}

// movesOn is the rhythm of the commits that moved on one partition, from a time on.
func (t timeline) movesOn(tp group.TopicPartition, since time.Time) rhythm {
	return t.moves(t.rhythmOf([]group.TopicPartition{tp}, since))
}

// withoutOvershoots turns each overshoot into a repeat of the offset that it fell back to.
//
// An overshoot is a commit that runs ahead and falls back to where it was, and is no progress. Java's KIP-848 consumer
// commits from another thread, which can catch its position between a poll and the seek back to a record that failed.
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

func (r rhythm) last() commit {
	if len(r) == 0 {
		return commit{}
	}
	return r[len(r)-1]
}

func (r rhythm) withoutLast() rhythm { return r[:max(len(r)-1, 0)] }

func (r rhythm) until(at time.Time) rhythm {
	return filter(r, func(c commit) bool { return !c.at.After(at) })
}

// gaps returns the known gaps, sorted.
func (r rhythm) gaps() (gaps []time.Duration) {
	for _, c := range r {
		if c.gap > 0 {
			gaps = append(gaps, c.gap)
		}
	}
	slices.Sort(gaps)
	return gaps
}

func (r rhythm) hasEnoughGaps() bool       { return len(r.gaps()) >= enoughGaps }
func (r rhythm) usualGap() time.Duration   { return median(r.gaps()) }
func (r rhythm) longestGap() time.Duration { return slices.Max(append(r.gaps(), 0)) }

func (r rhythm) usualStep() int64 {
	steps := each.Map(r, func(c commit) int64 { return c.step })
	slices.Sort(steps)
	return median(steps)
}

func median[N time.Duration | int64](sorted []N) N {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[len(sorted)/2]
}

// fastestRate returns the most records a second that it is known to have worked through.
func (r rhythm) fastestRate() (rate float64) {
	for _, c := range r {
		if c.gap > 0 {
			rate = max(rate, float64(c.step)/c.gap.Seconds())
		}
	}
	return rate
}

// commitsWhenIdle reports whether it commits even with nothing new to commit, as Java's automatic commit does.
func (r rhythm) commitsWhenIdle() bool {
	idle := func(c commit) bool { return c.repeat && c.gap >= shortestTimer }
	for i := 1; i < len(r); i++ {
		if idle(r[i-1]) && idle(r[i]) {
			return true
		}
	}
	return false
}

// byClock reports whether a timer drives it. The last gap does not count: a client commits once more as it closes.
func (r rhythm) byClock() bool {
	gaps := r.withoutLast().gaps()
	return r.commitsWhenIdle() ||
		len(gaps) >= steadyGaps && gaps[0] >= shortestTimer && gaps[len(gaps)-1] <= longestTimerGap(gaps[0])
}

// endsOnTime reports whether the last commit came as those before did, and so was not that of a client that closes.
func (r rhythm) endsOnTime() bool {
	gaps, last := r.withoutLast().gaps(), r.last().gap
	return len(gaps) > 0 && last >= gaps[0]-timerJitter && last <= gaps[len(gaps)-1]+timerJitter
}

// steady reports whether each of the last commits moved, and came without a pause.
func (r rhythm) steady() bool {
	usual := r.usualGap()
	n := steadyGaps
	if usual >= slowGap {
		n = steadySlowGaps
	}
	flows := func(c commit) bool { return c.step > 0 && c.gap > 0 && c.gap <= longestSteadyGap(usual) }
	return len(r) > n && each.All(r[len(r)-n:], flows)
}
