package diagnose

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// flow is how records came and went, at times that all groups share so that they share the searches too.
type flow struct {
	// times are oldest first, step apart. The last lies before the last commit of each owner that is behind.
	times []time.Time
	step  time.Duration
	// curves has one for each partition that the group reads.
	curves map[group.TopicPartition]curve
}

// curve is where a log ended and where the group stood at each time of a flow, or the sum of several such.
type curve struct{ in, out []float64 }

func flowOf(f *facts) *flow {
	read, fl := f.partitionsWhere((*partitionState).isRead), &flow{}
	if len(read) == 0 || len(f.behind) == 0 && !f.trend {
		return nil
	}
	fl.step = flowStep(len(read), f.past.logged, len(f.behind) > 0)
	if f.certainNow.Sub(f.past.From) < 3*fl.step {
		fl.step = min(fl.step, shortestFlowStep)
	}
	from, until := each.Latest(f.past.From, f.certainNow.Add(-flowSpan)), f.certainNow
	firstCommit := f.now
	for _, p := range read {
		from = each.Latest(from, p.steadyFrom(f))
		if len(p.moves) == 0 || !p.moves[0].afterChange {
			firstCommit = from
		} else {
			firstCommit = earliest(firstCommit, p.moves[0].at)
		}
	}
	from = each.Latest(from, firstCommit)
	ownersBehind := map[*owner]bool{}
	for _, p := range f.behind {
		until, ownersBehind[p.owner] = earliest(until, lastMoveOf(p)), true
	}
	for at := until.Truncate(fl.step); !at.Before(from); at = at.Add(-fl.step) {
		fl.times = append(fl.times, at)
	}
	slices.Reverse(fl.times)
	if len(fl.times) < 2 {
		return nil
	}
	fl.curves = make(map[group.TopicPartition]curve, len(read))
	complete := true
	for _, p := range read {
		c, known := curveOf(f, p, fl.times, p.owner != nil && ownersBehind[p.owner])
		fl.curves[p.TopicPartition], complete = c, complete && known
	}
	if !complete {
		return nil
	}
	return fl
}

func (p *partitionState) isRead() bool { return p.err == nil && p.hasCommit() && !p.left }

// isBehind leaves out a partition that a member's fault, or the wait for a full buffer, keeps from moving.
func isBehind(f *facts, p *partitionState) bool {
	recent := p.moves.between(f.now.Add(-oldBacklog), f.now).total()
	switch {
	case p.lag() <= max(recent, 1):
		return false
	case p.waiting != nothingWaits && p.waiting != recordsWait:
		return false
	case p.owner == nil && (f.vacancy == nil || !f.vacancy.selfAssigned || p.pause.state != onTime):
		return false
	case p.owner != nil && (p.owner.pause.state != onTime || isStuck(f, p)):
		return false
	case p.lag() <= p.recordsPerCommit || lastMoveOf(p).IsZero():
		return false
	}
	// It must have been old at the owner's last commit, or it is only what has come since.
	at := lastMoveOf(p).Add(-oldBacklog + skewOf(f, p))
	end, known := f.endAt(p, at.Truncate(group.UsualCommitInterval))
	return known && end > p.position
}

// lastMoveOf returns when the reader of a partition last showed progress, there or on another.
func lastMoveOf(p *partitionState) time.Time {
	last := p.moves.last().at
	if p.owner != nil {
		for _, other := range p.owner.partitions {
			last = each.Latest(last, other.moves.last().at)
		}
	}
	return last
}

// steadyFrom returns the time of its last reset or jump, across which no rate holds.
func (p *partitionState) steadyFrom(f *facts) time.Time {
	jump, _ := jumpOverDeleted(f, p)
	for i, c := range slices.Backward(p.moves) {
		if i > 0 && (c.step == 0 || f.past.isOperators(c.at) || c.at.Equal(jump.at)) {
			return c.at
		}
	}
	return time.Time{}
}

// skewOf returns how far the producers' clocks are ahead, if that shows. Clocks that are behind look like producers
// that have stopped, unless the log is seen to grow, or records were just as old when the group still kept up.
func skewOf(f *facts, p *partitionState) time.Duration {
	newest := f.newestIn(p.Topic)
	skew := newest.Sub(f.now)
	if newest.IsZero() || skew.Abs() <= noticeableSkew {
		return 0
	}
	if skew < 0 && !p.topic.wasSeenToGrow(f) {
		early := p.moves.ordinary()
		if len(early) == 0 || early[0].to <= p.Log.Start.At {
			return 0
		}
		written, known := f.writtenAt(p.TopicPartition, lastRecordOf(early[0]), early[0].to)
		if !known || (early[0].at.Sub(written)+skew).Abs() > noticeableSkew {
			return 0
		}
	}
	return skew.Round(group.UsualCommitInterval)
}

func curveOf(f *facts, p *partitionState, times []time.Time, inTurn bool) (c curve, known bool) {
	known = true
	var skew time.Duration
	if f.past.logged && p.lag() > p.moves.between(f.now.Add(-oldBacklog), f.now).total() {
		skew = skewOf(f, p)
	}
	for _, at := range times {
		end, answered := sampledEnd(f, p, at)
		if f.past.logged {
			var found int64
			found, answered = f.endAt(p, at.Add(skew))
			end = float64(found)
		}
		known = known && answered
		c.in = append(c.in, end)
		c.out = append(c.out, min(positionAt(p, at, inTurn), end))
	}
	return c, known
}

// sampledEnd goes by the samples on either side of a time.
func sampledEnd(f *facts, p *partitionState, at time.Time) (end float64, known bool) {
	next := min(sort.Search(len(f.samples), func(i int) bool { return !f.samples[i].at.Before(at) }), len(f.samples)-1)
	before, after := f.samples[max(next-1, 0)], f.samples[next]
	a, b := before.Partition(p.TopicPartition), after.Partition(p.TopicPartition)
	if a == nil || b == nil || a.Log == nil || b.Log == nil || a.Err() != nil || b.Err() != nil {
		return 0, false
	}
	return between(at, before.at, after.at, a.Log.End.At, b.Log.End.At), true
}

// positionAt takes the consumer to have moved evenly from one commit to the next. Otherwise lag would be a sawtooth.
// An owner that is behind may take its partitions in turn, so a step then counts from its last commit on any.
func positionAt(p *partitionState, at time.Time, inTurn bool) float64 {
	next := sort.Search(len(p.moves), func(i int) bool { return p.moves[i].at.After(at) })
	if next == len(p.moves) {
		return float64(p.position)
	}
	c := p.moves[next]
	from := c.at.Add(-c.gap)
	if inTurn {
		// A first commit has no step. One so near the log's start began there.
		if first := c.to - p.Log.Start.At; next == 0 && first <= quantile(p.owner.commits.steps(), 1) {
			c.step = max(first, 0)
		}
		from = each.Latest(from, p.owner.commits.between(from, c.at.Add(-2*sameCommitWithin)).last().at)
	}
	return between(at, from, c.at, c.to-c.step, c.to)
}

func between(at, from, until time.Time, first, second int64) float64 {
	share := 0.0
	if until.After(from) {
		share = min(max(float64(at.Sub(from))/float64(until.Sub(from)), 0), 1)
	}
	return float64(first) + share*float64(second-first)
}

// sum adds up the curves of some partitions.
func (fl *flow) sum(partitions []*partitionState) curve {
	total := curve{in: make([]float64, len(fl.times)), out: make([]float64, len(fl.times))}
	for _, p := range partitions {
		c := fl.curves[p.TopicPartition]
		for i := range c.in {
			total.in[i] += c.in[i]
			total.out[i] += c.out[i]
		}
	}
	return total
}

func (c curve) lag(i int) float64 { return c.in[i] - c.out[i] }

func (fl *flow) last() int { return len(fl.times) - 1 }

// back returns the index that lies some time before another, or the first.
func (fl *flow) back(from int, d time.Duration) int { return max(from-max(int(d/fl.step), 1), 0) }

// rates returns the records a second between two indexes.
func (fl *flow) rates(c curve, from, until int) (in, out float64) {
	seconds := fl.times[until].Sub(fl.times[from]).Seconds()
	return (c.in[until] - c.in[from]) / seconds, (c.out[until] - c.out[from]) / seconds
}

// changeBegan returns the index since which the lag has moved one way: up if sign is 1, and down if it is -1.
func (fl *flow) changeBegan(c curve, sign float64) int {
	began := fl.last()
	for i := began - 1; i >= 0 && i >= fl.back(began, flowLull); i-- {
		noise := 1 + flowNoise*(c.in[began]-c.in[i])
		if sign*(c.lag(began)-c.lag(i)) > noise {
			began = i
		}
	}
	return began
}

// keepsChanging reports whether the lag moved one way in each half of the last stretch, while records were read.
func (fl *flow) keepsChanging(c curve, sign float64, stretch time.Duration) bool {
	middle := fl.back(fl.last(), stretch/2)
	for _, half := range [][2]int{{fl.back(middle, stretch/2), middle}, {middle, fl.last()}} {
		from, until := half[0], half[1]
		if sign*(c.lag(until)-c.lag(from)) <= flowNoise*(c.in[until]-c.in[from]) || c.out[until] <= c.out[from] {
			return false
		}
	}
	return true
}

// byOwner splits partitions by their owner, in order. Those without one stay together.
func byOwner(partitions []*partitionState) (split [][]*partitionState) {
	index := map[*owner]int{}
	for _, p := range partitions {
		if _, seen := index[p.owner]; !seen {
			index[p.owner] = len(split)
			split = append(split, nil)
		}
		split[index[p.owner]] = append(split[index[p.owner]], p)
	}
	return split
}

// summaryOfFlow is the flow for a verdict, without what the rules add.
func summaryOfFlow(f *facts) (summary Flow) {
	fl := f.flow
	if fl == nil {
		return flowOfCommits(f)
	}
	total := fl.sum(f.partitions)
	summary.InKnown, summary.OutKnown = true, true
	summary.In, summary.Out = fl.rates(total, fl.back(fl.last(), time.Minute), fl.last())
	for i := range fl.times {
		summary.Lags = append(summary.Lags, int64(math.Round(total.lag(i))))
	}
	return summary
}

// flowOfCommits has only the rate out, which takes no search.
func flowOfCommits(f *facts) Flow {
	from := each.Latest(f.past.From, f.now.Add(-time.Minute))
	if !f.past.logged || f.now.Sub(from) < shortestFlowStep {
		return Flow{}
	}
	var offsets int64
	for _, p := range f.partitions {
		if p.err != nil {
			return Flow{}
		}
		for _, c := range p.moves.between(from, f.now) {
			if !f.past.isOperators(c.at) {
				offsets += c.step
			}
		}
	}
	return Flow{Out: float64(offsets) / f.now.Sub(from).Seconds(), OutKnown: true}
}
