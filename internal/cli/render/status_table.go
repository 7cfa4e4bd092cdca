package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/status"
)

const (
	titleVerdict = "VERDICT"
	titleSince   = "SINCE"
	titleMembers = "MEMBERS"
	titleLag     = "LAG"
	titleAge     = "AGE"
	titleTrend   = "TREND"
	titleOutlook = "OUTLOOK"

	trendWidth = 8
)

// StatusTable returns the titles, and then a row for each line, no wider than the style allows.
func StatusTable(lines []status.Line, now time.Time, style Style) []string {
	t := ownTable("GROUP", titleVerdict, titleSince, titleMembers, titleLag, titleAge, titleTrend, titleOutlook)
	colours := []string{bold}
	for _, l := range lines {
		t.add(l.Group, l.Word(), sinceOf(l, now), membersOf(l), lagOf(l), ageOf(l), trendOf(l), outlookOf(l, now))
		colours = append(colours, colourOf(l.Health))
	}
	t.fit(style.Width, titleMembers, titleTrend, titleAge)
	return style.paintEach(colours, t.lines())
}

func (s Style) paintEach(colours, lines []string) []string {
	for i, line := range lines {
		lines[i] = s.Paint(colours[i], strings.TrimRight(line, " "))
	}
	return lines
}

func colourOf(health status.Health) string {
	return map[status.Health]string{status.Problem: red, status.Unknown: yellow, status.Open: yellow}[health]
}

func sinceOf(l status.Line, now time.Time) string {
	switch {
	case l.Finding == nil:
		return missing
	case l.Finding.SinceOrEarlier && now.Sub(l.Finding.Since) < time.Second: // Kafka keeps no trace of its beginning.
		return "?"
	case l.Finding.SinceOrEarlier:
		return ">" + roughSpan(now.Sub(l.Finding.Since)) + " ago"
	}
	return roughSpan(now.Sub(l.Finding.Since)) + " ago"
}

// roughSpan writes a duration in one unit, rounded down.
func roughSpan(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(d, 0)/time.Second)
}

func membersOf(l status.Line) string { return numberIf(l.Members, l.State != "") }
func lagOf(l status.Line) string     { return total{LagTotal: l.Lag}.String() }
func ageOf(l status.Line) string     { return atLeast(Span(l.Age), l.Age > 0, l.AgeComplete) }

// atLeast marks a value that leaves something out, and shows none where all is left out.
func atLeast(value string, some, complete bool) string {
	switch {
	case complete:
		return value
	case some:
		return value + "+"
	}
	return missing
}

func trendOf(l status.Line) string {
	if len(l.Flow.Lags) == 0 {
		return missing
	}
	// It ends with the lag of now, and each bar has the highest of its stretch.
	lags := append(slices.Clone(l.Flow.Lags), l.Lag.Lag)
	bars := make([]int64, min(trendWidth, len(lags)))
	for i, lag := range lags {
		bar := &bars[i*len(bars)/len(lags)]
		*bar = max(*bar, lag)
	}
	// What arrives in half a minute is no backlog yet.
	return sparkline(bars, l.Flow.In*30)
}

// sparkline scales from zero to at least ordinary, so that a steady lag does not look like a wild one.
func sparkline(lags []int64, ordinary float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	highest := max(float64(slices.Max(lags)), ordinary, 1)
	var b strings.Builder
	for _, lag := range lags {
		b.WriteRune(bars[int(float64(max(lag, 0))/highest*float64(len(bars)-1))])
	}
	return b.String()
}

func outlookOf(l status.Line, now time.Time) string {
	switch {
	case l.Flow.LossFrom.After(now):
		return "loss in " + roughSpan(l.Flow.LossFrom.Sub(now))
	case !l.Flow.LossFrom.IsZero():
		return "loss now"
	case !l.Flow.CaughtUpAt.IsZero():
		return "ok in " + roughSpan(l.Flow.CaughtUpAt.Sub(now))
	}
	return missing
}
