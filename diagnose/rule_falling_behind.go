package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/kgroups/kgroups/internal/words"
)

// FallingBehind is a backlog that has been growing for a minute or more, across the group, although it is read.
const FallingBehind FindingKind = "falling-behind"

func findFallingBehind(f *facts) (r result) {
	g := growthOf(f)
	if g == nil || g.proven && g.isConcentrated(f) {
		return r
	}
	fl := f.flow
	in, out := fl.rates(fl.sum(f.partitions), g.recent(fl), fl.last())
	finding := g.finding(f)
	evidence := fmt.Sprintf("%s, so the backlog has grown to %d", describeRates(in, out),
		lagOf(f.partitionsWhere((*partitionState).isRead)))
	if !g.proven {
		paused := pause{since: finding.Since, sinceOrEarlier: true, due: f.now, allowed: shortestGrowth + time.Second}
		r.doubt(doubt{partitions: g.carriers, pause: paused, evidence: evidence + ". That may be a short burst"})
		return r
	}
	finding.Evidence = evidence + describeCause(f, g, fl.sum(f.partitions)) + describeMembersNeeded(f, g, in)
	r.report(finding)
	return r
}

// describeCause compares the rates with those before the backlog grew, if the flow reaches back so far.
func describeCause(f *facts, g *growth, c curve) string {
	fl := f.flow
	if g.began == 0 {
		return ""
	}
	in, out := fl.rates(c, g.recent(fl), fl.last())
	inBefore, outBefore := fl.rates(c, fl.back(g.began, rateSpan), g.began)
	spedUp := fmt.Sprintf("producers sped up from %s a second", words.Rate(inBefore))
	slowedDown := fmt.Sprintf("consumers slowed down from %s a second", words.Rate(outBefore))
	// Some of the rise must be in the input, or the fall in the output. Both can be small.
	rise, fall := in-inBefore, outBefore-out
	switch {
	case in >= rateChange*inBefore && rateChange*out <= outBefore:
		return ". The " + spedUp + ", and the " + slowedDown
	case rise >= fall:
		return ". The " + spedUp
	}
	return ". The " + slowedDown
}

// describeMembersNeeded takes the pace of the members that are behind for the most that one can do.
func describeMembersNeeded(f *facts, g *growth, in float64) string {
	fl := f.flow
	if len(f.owners) == 0 {
		return ""
	}
	var busy []*partitionState
	for _, owned := range byOwner(g.carriers) {
		busy = append(busy, owned[0].owner.partitions...)
	}
	_, out := fl.rates(fl.sum(busy), g.recent(fl), fl.last())
	pace, partitions := out/float64(len(byOwner(g.carriers))), float64(len(fl.curves))
	// Partitions are not split, so a member keeps up with a whole number of them.
	perMember := math.Floor(pace / (in / partitions) * (1 + flowNoise))
	if perMember < 1 {
		return fmt.Sprintf(". A member does %s a second, so it would take %.0f, and there are only %s. "+
			"Add partitions too, or make the members faster",
			words.Rate(pace), math.Ceil(in/pace*(1-flowNoise)), words.Plural(len(fl.curves), "partition"))
	}
	needed := max(int(math.Ceil(partitions/perMember)), len(f.owners)+1)
	return fmt.Sprintf(". At %s a second each, %d members would keep up, where there are %d",
		words.Rate(pace), needed, len(f.owners))
}
