package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/lag"
)

// measure is one quantity at each point of a curve. Where it is not known it is NaN.
type measure struct {
	title  string
	values []float64
	// seconds is set if the values are durations.
	seconds bool
}

func measureOf(c kgroups.LagCurve, title string, value func(kgroups.LagPoint) lag.Known[float64]) measure {
	return measure{title: title, values: each.Map(c.Points, func(p kgroups.LagPoint) float64 {
		if v := value(p); v.Valid {
			return v.Value
		}
		return math.NaN()
	})}
}

func lagMeasure(c kgroups.LagCurve) measure {
	return measureOf(c, "Lag, in offsets", func(p kgroups.LagPoint) lag.Known[float64] {
		return lag.Known[float64]{Value: float64(p.Lag.Value), Valid: p.Lag.Valid}
	})
}

func ageMeasure(c kgroups.LagCurve) measure {
	m := measureOf(c, "Age of the oldest unread record", func(p kgroups.LagPoint) lag.Known[float64] {
		return lag.Known[float64]{Value: p.TimeLag.Value.Seconds(), Valid: p.TimeLag.Valid}
	})
	m.seconds = true
	return m
}

func rateMeasures(c kgroups.LagCurve) (in, out measure) {
	return measureOf(c, "in", func(p kgroups.LagPoint) lag.Known[float64] { return p.Produced }),
		measureOf(c, "out", func(p kgroups.LagPoint) lag.Known[float64] { return p.Consumed })
}

func highest(values ...float64) (top float64) {
	for _, v := range values {
		if v > top {
			top = v
		}
	}
	return top
}

// roundSeconds are the steps of an axis of time.
var roundSeconds = []float64{
	1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800,
	3600, 2 * 3600, 3 * 3600, 4 * 3600, 6 * 3600, 12 * 3600,
}

const secondsPerDay = 24 * 3600

// roundStep returns the lowest round number that is at least so high. Only a rate has fractions.
func (m measure) roundStep(least float64) float64 {
	if m.seconds {
		for _, step := range roundSeconds {
			if step >= least {
				return step
			}
		}
		return math.Ceil(least/secondsPerDay) * secondsPerDay
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(max(least, 1))))
	for _, step := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
		if step *= magnitude; step >= least && step == math.Trunc(step) {
			return step
		}
	}
	return 10 * magnitude
}

// label writes a value of an axis in few characters.
func (m measure) label(value float64) string {
	if m.seconds {
		return shortSpan(time.Duration(value * float64(time.Second)))
	}
	unit := ""
	for _, larger := range []string{"k", "M", "G", "T", "P", "E"} {
		if value < 1000 {
			break
		}
		value, unit = value/1000, larger
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + unit
}

// shortSpan is Span without a second unit that is zero.
func shortSpan(d time.Duration) string {
	text := Span(d)
	if n := len(text); n > 3 && text[n-3:n-1] == "00" {
		return text[:n-3]
	}
	return text
}

// timeAxis places times between the first point of a curve and its last.
type timeAxis struct{ since, until time.Time }

func timeAxisOf(c kgroups.LagCurve) timeAxis {
	return timeAxis{c.Points[0].Time, c.Points[len(c.Points)-1].Time}
}

// share returns where a time lies, from 0 to 1.
func (a timeAxis) share(at time.Time) float64 {
	return min(max(float64(at.Sub(a.since))/float64(max(a.until.Sub(a.since), 1)), 0), 1)
}

type timeTick struct {
	share float64
	label string
}

// ticks returns at most about so many round times.
func (a timeAxis) ticks(most int) (ticks []timeTick) {
	seconds := measure{seconds: true}.roundStep(a.until.Sub(a.since).Seconds() / float64(max(most, 1)))
	step := time.Duration(seconds) * time.Second
	for at := a.since.Add(step - 1).Truncate(step).UTC(); !at.After(a.until); at = at.Add(step) {
		layout := "15:04"
		if step < time.Minute {
			layout = time.TimeOnly
		} else if at.Equal(at.Truncate(24 * time.Hour)) {
			layout = "Jan 2"
		}
		ticks = append(ticks, timeTick{a.share(at), at.Format(layout)})
	}
	return ticks
}

func (a timeAxis) String() string {
	since, until := a.since.UTC().Format(time.DateTime), a.until.UTC().Format(time.DateTime)
	return fmt.Sprintf("%s to %s UTC", since, strings.TrimPrefix(until, since[:len(time.DateOnly)+1]))
}
