package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"
	"github.com/mattn/go-runewidth"

	"github.com/kgroups/kgroups"
)

const (
	// gutter is the width of the labels and the axis to the left of a plot.
	gutter = 9
	// A chart for a pipe has the default size. None is larger than the largest.
	defaultChartWidth, defaultChartHeight = 100, 22
	smallestChartWidth                    = gutter + 10
	// frameLines is the lines of a chart that are no plot: a title, the time axis and its labels.
	frameLines = 3
	// The rates are left out of a chart that is less high.
	heightForRates = 12
	gapShade       = '░'
)

// Chart returns the lines of a curve's chart, with its events marked on the time axis. They fit the size, and there
// are none if that is too small or the curve has no points. The zero size is for a pipe.
func (v Lag) Chart(c kgroups.LagCurve, size Size) []string {
	width, height := cmp.Or(size.Width, defaultChartWidth), cmp.Or(size.Height, defaultChartHeight)
	if len(c.Points) < 2 || width < smallestChartWidth || height < frameLines+3 {
		return nil
	}
	columns, rows := width-gutter, height-frameLines
	title := func(text string) string { return v.Style.Paint(bold, runewidth.Truncate(text, width, "…")) }
	var rates []string
	if height >= heightForRates {
		in, out := rateMeasures(c)
		rates = slices.Insert(v.plot(columns, (rows+2)/3, in, out), 0, title("Offsets a second: ··· in, ─── out"))
	}
	main := lagMeasure(c)
	if v.TimeLag {
		main = ageMeasure(c)
	}
	plot := v.plot(columns, rows-len(rates), main)
	v.shadeGaps(plot, resample(main.values, columns))
	return slices.Concat([]string{title(main.title)}, plot, rates, v.timeAxis(c, columns))
}

// resample returns a value for each edge of so many columns. Where points share one, the highest stands for them.
func resample(values []float64, columns int) []float64 {
	edges := make([]float64, columns+1)
	perColumn := float64(len(values)-1) / float64(columns)
	for x := range edges {
		at := float64(x) * perColumn
		below, nearest := int(at), int(math.Round(at))
		edges[x] = values[nearest]
		if above := min(below+1, len(values)-1); !math.IsNaN(values[below] + values[above]) {
			edges[x] = values[below] + (values[above]-values[below])*(at-float64(below))
		}
	}
	exact := make([]bool, len(edges))
	for i, value := range values {
		x := int(math.Round(float64(i) / perColumn))
		// A gap must show, however short it is.
		if !exact[x] || value > edges[x] || math.IsNaN(value) {
			edges[x], exact[x] = value, true
		}
	}
	return edges
}

// plot draws one measure, or a dotted one and another, in at most so many lines. Every other line has a label.
func (v Lag) plot(columns, lines int, measures ...measure) []string {
	var series [][]float64
	var top float64
	for _, m := range measures {
		series = append(series, resample(m.values, columns))
		top = max(top, highest(m.values...))
	}
	labels := (lines - 1) / 2
	step := measures[0].roundStep(top / float64(labels))
	options := []asciigraph.Option{
		asciigraph.Height(2 * labels), asciigraph.Offset(2),
		asciigraph.LowerBound(0), asciigraph.UpperBound(step * float64(labels)),
		asciigraph.YAxisValueFormatter(func(value float64) string {
			label := ""
			if row := math.Round(2 * value / step); int(row)%2 == 0 {
				label = measures[0].label(math.Abs(row) / 2 * step)
			}
			return fmt.Sprintf("%*s ", gutter-3, label)
		}),
	}
	if len(measures) > 1 {
		options = append(options, asciigraph.SeriesChars(asciigraph.CreateCharSet("·")))
	}
	return strings.Split(asciigraph.PlotMany(series, options...), "\n")
}

func (v Lag) shadeGaps(plot []string, edges []float64) {
	for y, line := range plot {
		cells := []rune(runewidth.FillRight(line, gutter+len(edges)-1))
		for x := range len(edges) - 1 {
			if math.IsNaN(edges[x]+edges[x+1]) && cells[gutter+x] == ' ' {
				cells[gutter+x] = gapShade
			}
		}
		plot[y] = strings.TrimRight(string(cells), " ")
	}
}

// timeAxis returns the axis with the events' marks, and its labels.
func (v Lag) timeAxis(c kgroups.LagCurve, columns int) []string {
	const perTick = 12
	axis := timeAxisOf(c)
	column := func(share float64) int { return min(int(share*float64(columns)), columns-1) }
	cells, labels := slices.Repeat([]string{"─"}, columns), []byte(strings.Repeat(" ", gutter+columns))
	for _, tick := range axis.ticks(columns / perTick) {
		x := column(tick.share)
		cells[x] = "┬"
		if from := gutter + x - len(tick.label)/2; from+len(tick.label) <= len(labels) {
			copy(labels[from:], tick.label)
		}
	}
	for _, e := range leastFirst(v.events(c)) {
		cells[column(axis.share(e.time))] = v.Style.Paint(e.colour, e.symbol)
	}
	return []string{
		strings.Repeat(" ", gutter-1) + "└" + strings.Join(cells, ""), strings.TrimRight(string(labels), " "),
	}
}
