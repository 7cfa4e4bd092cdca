package top

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/lag"
	"github.com/kgroups/kgroups/status"
)

const (
	leastChartSpan, mostChartSpan = 30 * time.Minute, 24 * time.Hour
	// A curve that has no past to begin with grows at liveStep. None grows beyond mostPoints.
	liveStep, mostPoints = 5 * time.Second, 121
)

// chartBegins leaves as much time before a problem as it has lasted.
func chartBegins(l status.Line, now time.Time) time.Time {
	span := leastChartSpan
	if l.Finding != nil {
		span = min(max(span, 2*now.Sub(l.Finding.Since)), mostChartSpan)
	}
	return now.Add(-span)
}

// past is a group's curve: what the log had when it was read, and from then on what the readings show.
type past struct {
	// interval lies between two readings.
	interval time.Duration
	curve    kgroups.LagCurve
	read     bool
	err      error
	// until is where the log's part ends, or zero.
	until time.Time
	// last is the latest reading of the group.
	last kgroups.Snapshot
}

func (p *past) set(curve kgroups.LagCurve, err error) {
	p.read, p.err = true, err
	if len(curve.Points) > 0 {
		p.curve, p.until = curve, curve.Points[len(curve.Points)-1].Time
	}
}

// extend adds a point once one is due. Those that were missed are gaps.
func (p *past) extend(at time.Time, g kgroups.Group, l status.Line) {
	now := kgroups.Snapshot{Time: at, Groups: []kgroups.Group{g}}
	l.Lag.Lag -= p.curve.SinceCommits(p.last, now, g.Name)
	p.last = now
	point := kgroups.LagPoint{Time: at, Incomplete: !l.Lag.Complete,
		Lag: lag.Known[int64]{Value: l.Lag.Lag, Valid: l.Lag.Counted > 0}}
	point.Produced = lag.Known[float64]{Value: l.Flow.In, Valid: l.Flow.InKnown}
	point.Consumed = lag.Known[float64]{Value: l.Flow.Out, Valid: l.Flow.OutKnown}
	c := &p.curve
	if len(c.Points) == 0 {
		c.Points = append(c.Points, point)
		return
	}
	step, last := c.Step(), c.Points[len(c.Points)-1].Time
	if step == 0 {
		step = liveStep
	}
	due := int(at.Sub(last) / step)
	for n := max(due-mostPoints, 0) + 1; n <= due; n++ {
		next := kgroups.LagPoint{}
		if at.Sub(last.Add(time.Duration(n)*step)) < max(step, 2*p.interval) {
			next = point
		}
		next.Time = last.Add(time.Duration(n) * step)
		c.Points = append(c.Points, next)
	}
	c.Points = slices.Delete(c.Points, 0, max(len(c.Points)-mostPoints, 0))
	c.Gaps = slices.DeleteFunc(c.Gaps, func(g kgroups.LagGap) bool { return g.Until.Before(c.Points[0].Time) })
	c.Events = slices.DeleteFunc(c.Events, func(e kgroups.HistoryEvent) bool { return e.Time.Before(c.Points[0].Time) })
}
