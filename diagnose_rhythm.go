package kgroups

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
)

const (
	// streamsInterval is how often Kafka Streams commits by default, unless it uses transactions.
	streamsInterval = 30 * time.Second
	// longestPoll is the default max.poll.interval.ms, after which Kafka itself calls a consumer stuck.
	longestPoll = 5 * time.Minute
	// enoughGaps is how many gaps make a rhythm of a member's own, and steadyGaps a steady one.
	enoughGaps, steadyGaps = 3, 5
)

// beat is one commit of a member, on however many partitions.
type beat struct {
	at time.Time
	// gap is the time since the beat before. It is zero for the first, and if the members changed in between.
	gap time.Duration
	// step is by how many offsets it moved. repeat is set if it is known not to have moved at all.
	step   int64
	repeat bool
}

// rhythm is how a member commits, or how the commits on some partitions come.
type rhythm []beat

// rhythmOf merges the commits on the partitions from a time on.
func (j *judge) rhythmOf(partitions []Partition, since time.Time) (r rhythm) {
	var commits []beat
	for _, p := range partitions {
		series := withoutOvershoots(j.past.CommitsOn(p.TopicPartition))
		for i, c := range series {
			if b := (beat{at: c.Time}); !c.Time.Before(latest(since, j.past.From)) {
				if i > 0 {
					b.step, b.repeat = max(c.Offset-series[i-1].Offset, 0), c.Offset == series[i-1].Offset
				}
				commits = append(commits, b)
			}
		}
	}
	slices.SortFunc(commits, func(a, b beat) int { return a.at.Compare(b.at) })
	// One commit can reach the log as several requests.
	together := map[bool]time.Duration{true: 200 * time.Millisecond}[j.logged]
	for _, c := range commits {
		if n := len(r) - 1; n >= 0 && c.at.Sub(r[n].at) <= together {
			r[n].step, r[n].repeat = r[n].step+c.step, r[n].repeat && c.repeat
		} else {
			r = append(r, c)
		}
	}
	return j.withGaps(r)
}

func (j *judge) withGaps(r rhythm) rhythm {
	for i := 1; i < len(r); i++ {
		next, _ := slices.BinarySearchFunc(j.changes, r[i-1].at, time.Time.Compare)
		if r[i].gap = 0; next == len(j.changes) || j.changes[next].After(r[i].at) {
			r[i].gap = r[i].at.Sub(r[i-1].at)
		}
	}
	return r
}

// moves is the rhythm of the commits that moved.
func (j *judge) moves(r rhythm) rhythm {
	r = slices.DeleteFunc(slices.Clone(r), func(b beat) bool { return b.repeat })
	if len(r) > 0 {
		r[0].gap = 0
	}
	return j.withGaps(r)
}

func (r rhythm) last() (b beat) {
	if len(r) > 0 {
		b = r[len(r)-1]
	}
	return b
}

// gaps returns the known gaps, sorted.
func (r rhythm) gaps() (gaps []time.Duration) {
	for _, b := range r {
		if b.gap > 0 {
			gaps = append(gaps, b.gap)
		}
	}
	slices.Sort(gaps)
	return gaps
}

func median[N time.Duration | int64](sorted []N) (n N) {
	if len(sorted) > 0 {
		n = sorted[len(sorted)/2]
	}
	return n
}

func (r rhythm) usual() time.Duration   { return median(r.gaps()) }
func (r rhythm) longest() time.Duration { return slices.Max(append(r.gaps(), 0)) }

func (r rhythm) usualStep() int64 {
	steps := make([]int64, len(r))
	for i, b := range r {
		steps[i] = b.step
	}
	slices.Sort(steps)
	return median(steps)
}

// fastest returns the most records a second that it is known to have worked through.
func (r rhythm) fastest() (rate float64) {
	for _, b := range r {
		if b.gap > 0 {
			rate = max(rate, float64(b.step)/b.gap.Seconds())
		}
	}
	return rate
}

// repeats reports whether it commits even with nothing new to commit, as Java's automatic commit does.
func (r rhythm) repeats() bool {
	idle := func(b beat) bool { return b.repeat && b.gap >= time.Second/2 }
	for i := 1; i < len(r); i++ {
		if idle(r[i-1]) && idle(r[i]) {
			return true
		}
	}
	return false
}

// byClock reports whether a timer drives it. The last gap does not count, since a client commits once more as it closes.
func (r rhythm) byClock() bool {
	gaps := r[:max(len(r)-1, 0)].gaps()
	return r.repeats() || len(gaps) >= steadyGaps && gaps[0] >= time.Second/2 && gaps[len(gaps)-1] <= gaps[0]*5/4
}

// endsOnBeat reports whether the last commit came as those before did, and so was not that of a client that closes.
func (r rhythm) endsOnBeat() bool {
	const jitter = 30 * time.Millisecond
	gaps, last := r[:max(len(r)-1, 0)].gaps(), r.last().gap
	return len(gaps) > 0 && last >= gaps[0]-jitter && last <= gaps[len(gaps)-1]+jitter
}

// steady reports whether each of the last commits moved, and came without a pause.
func (r rhythm) steady() bool {
	most, n := 2*r.usual()+time.Second/2, steadyGaps
	if r.usual() >= streamsInterval*9/10 {
		n = 2 // a minute of flow
	}
	return len(r) > n && each.All(r[len(r)-n:], func(b beat) bool { return b.step > 0 && b.gap > 0 && b.gap <= most })
}

// allowance is how long a member may go without a commit, if the longest that it is known to take is longest.
func (j *judge) allowance(longest time.Duration) time.Duration {
	if j.streams && longest <= streamsInterval*11/10 {
		return min(3*longest, longest+10*time.Second) // a timer, on which no batch has a bearing
	}
	return min(3*longest, 2*longest+5*time.Second)
}

// overdue is from when a pause is more than the longest that is known.
func overdue(longest time.Duration) time.Duration {
	return longest + min(longest/5, 2*time.Second) + time.Second
}
