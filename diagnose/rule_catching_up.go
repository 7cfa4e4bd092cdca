package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// CatchingUp is an old backlog that shrinks.
const CatchingUp FindingKind = "catching-up"

func findCatchingUp(f *facts) (r result) {
	if len(f.behind) == 0 {
		return r
	}
	if f.flow != nil {
		r = measureCatchingUp(f)
	}
	// The end of a busy log, or of one that was just compacted, can cover very little time. Watching adds to that.
	shortPast := f.past.logged && f.certainNow.Sub(f.past.From) < 2*shortestGrowth
	if len(r.findings) == 0 && (f.flow == nil || shortPast && growthOf(f) == nil) {
		paused := pause{since: f.now, sinceOrEarlier: true, due: f.now, allowed: shortestGrowth,
			watch: f.flow == nil && f.certainNow.Sub(f.past.From) < shortestGrowth}
		r.doubt(doubt{partitions: f.behind, pause: paused, evidence: fmt.Sprintf(
			"there is an old backlog (%s), and too little of its past is known to tell whether it shrinks",
			describeLag(f.behind))})
	}
	return r
}

func measureCatchingUp(f *facts) (r result) {
	fl := f.flow
	// A member may work on its partitions in turn, so all of them count.
	var queues [][]*partitionState
	for _, behind := range byOwner(f.behind) {
		queues = append(queues, f.partitionsWhere(func(p *partitionState) bool {
			return p.owner == behind[0].owner && p.isRead() && !isStuck(f, p) &&
				(p.owner != nil || slices.Contains(behind, p) || p.pause.state == onTime)
		}))
	}
	c := fl.sum(slices.Concat(queues...))
	began := fl.changeBegan(c, -1)
	if began == fl.last() || c.lag(fl.last()) >= c.lag(fl.last()-1) {
		return r
	}
	// The first step of the fall may hold the last of the rise.
	recent := max(fl.back(fl.last(), rateSpan), min(began+1, fl.last()-1))
	// Each member works off its own, so the last to finish decides.
	var longest float64
	for _, owned := range queues {
		own := fl.sum(owned)
		in, out := fl.rates(own, recent, fl.last())
		if out <= in {
			return r
		}
		longest = max(longest, own.lag(fl.last())/(out-in))
	}
	const never = 365 * 24 * time.Hour
	if longest > never.Seconds() {
		return r
	}
	r.caughtUpAt = each.Latest(f.now, fl.times[fl.last()].Add(time.Duration(longest*float64(time.Second))))
	in, out := fl.rates(fl.sum(f.partitions), recent, fl.last())
	// Producers whose clocks are far behind seem to have stopped, until the log is seen to grow.
	r.needsMoreSamples = in == 0 && f.observed() < time.Second
	r.report(Finding{
		Since: fl.times[began], SinceOrEarlier: began == 0, Partitions: partitionsOf(f.behind),
		Evidence: fmt.Sprintf("%s. At that pace the backlog of %d will be gone in %s, at %s", describeRates(in, out),
			lagOf(f.behind), words.Roughly(r.caughtUpAt.Sub(f.now)), f.timeOfDay(r.caughtUpAt)),
	})
	return r
}
