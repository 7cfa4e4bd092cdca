package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/words"
)

// growth is a backlog that keeps growing although it is read.
type growth struct {
	// began is an index of the flow, and lasted is the time since.
	began  int
	lasted time.Duration
	// proven is set once it has lasted long enough to be reported.
	proven bool
	// carriers are the partitions on which it grows, most first.
	carriers []*partitionState
}

// growthOf returns nil unless the backlog has left its usual swing, and is still growing.
func growthOf(f *facts) *growth {
	fl := f.flow
	if fl == nil || len(f.behind) == 0 {
		return nil
	}
	needed := shortestGrowth
	if !f.past.logged && f.window > 0 {
		needed = min(needed, f.window/2)
	}
	// A partition that catches up must not hide one of another member's that does not.
	var growing []*partitionState
	for _, owned := range byOwner(f.behind) {
		if c := fl.sum(owned); c.lag(fl.last()) > c.lag(fl.back(fl.last(), needed)) {
			growing = append(growing, owned...)
		}
	}
	c := fl.sum(growing)
	g := &growth{began: fl.changeBegan(c, 1)}
	g.lasted = fl.times[fl.last()].Sub(fl.times[g.began])
	g.proven = g.lasted >= needed
	var usualPeak float64
	for i := range g.began {
		usualPeak = max(usualPeak, c.lag(i))
	}
	// If it has grown for as long as anything is known, it may have begun long before.
	mayBeOlder := g.began == 0 && (!f.past.logged || fl.times[0].Sub(f.past.From) <= fl.step)
	if !g.proven && !mayBeOlder || c.lag(fl.last()) <= beyondSwing*usualPeak+fewRecords ||
		!fl.keepsChanging(c, 1, min(needed, g.lasted)) {
		return nil
	}
	// A burst that has just ended is being worked off.
	lastIn, _ := fl.rates(c, fl.back(fl.last(), DefaultWindow), fl.last())
	if _, out := fl.rates(c, g.recent(fl), fl.last()); lastIn < out && c.lag(fl.last()) < c.lag(fl.last()-1) {
		return nil
	}
	grown := func(p *partitionState) float64 {
		return fl.curves[p.TopicPartition].lag(fl.last()) - fl.curves[p.TopicPartition].lag(g.began)
	}
	g.carriers = filter(growing, func(p *partitionState) bool { return grown(p) > 0 })
	slices.SortStableFunc(g.carriers, func(a, b *partitionState) int { return cmp.Compare(grown(b), grown(a)) })
	if len(g.carriers) == 0 || keepsItsDelay(f, g.carriers[0], fl.times[g.began]) {
		return nil
	}
	return g
}

// keepsItsDelay reports whether records are no older when committed than they were at a time. More of them then wait
// only because more come, as on a retry topic.
func keepsItsDelay(f *facts, p *partitionState, since time.Time) bool {
	moves := filter(p.moves.between(since, f.now), func(c commit) bool { return c.step > 0 && c.to > p.Log.Start.At })
	if len(moves) < 2 {
		return false
	}
	first, last := moves[0], moves.last()
	then, knownThen := f.writtenAt(p.TopicPartition, lastRecordOf(first), first.to)
	now, knownNow := f.writtenAt(p.TopicPartition, lastRecordOf(last), last.to)
	elapsed := last.at.Sub(first.at)
	return knownThen && knownNow && (elapsed-now.Sub(then)).Abs().Seconds() < flowNoise*elapsed.Seconds()
}

// isConcentrated reports whether one member of several, or few of the partitions, carry it while the rest keep up.
func (g *growth) isConcentrated(f *facts) bool {
	// A member in a long poll is not among the carriers, and yet does not keep up.
	moving := f.partitionsWhere(func(p *partitionState) bool {
		return (p.owner == nil || p.owner.pause.state != tooLong) && !isStuck(f, p)
	})
	grown := func(c curve) float64 { return c.lag(f.flow.last()) - c.lag(g.began) }
	if 2*grown(f.flow.sum(g.carriers)) < grown(f.flow.sum(moving)) {
		return false
	}
	oneMember := len(byOwner(g.carriers)) == 1 && len(f.group.Members) > 1
	return oneMember || len(g.carriers)*fewPartitions <= len(f.flow.curves)
}

// finding has all but the evidence.
func (g *growth) finding(f *facts) Finding {
	carriers := slices.SortedFunc(slices.Values(g.carriers), func(a, b *partitionState) int {
		return a.Compare(b.TopicPartition)
	})
	return Finding{Since: f.flow.times[g.began], SinceOrEarlier: g.began == 0, Partitions: partitionsOf(carriers)}
}

// recent returns the index from which the present rates are taken.
func (g *growth) recent(fl *flow) int { return max(fl.back(fl.last(), rateSpan), g.began) }

func describeRates(in, out float64) string {
	return fmt.Sprintf("%s records a second come in, and %s go out", words.Rate(in), words.Rate(out))
}
