package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// Lag is the views of a curve of lag.
type Lag struct {
	Style Style
	// TimeLag draws the age of the backlog in place of the lag.
	TimeLag bool
	// Changes holds those that this machine has recorded for the group within the curve's span.
	Changes []ChangeSummary
}

const (
	mostListedEvents = 12
	// However much text goes with it, a chart keeps the least height.
	leastChartHeight, mostChartHeight, mostChartWidth = 14, 28, 200
)

// Write writes the chart, the events, the story and what the curve rests on, to fit a terminal of a size if they can.
func (v Lag) Write(w io.Writer, c kgroups.LagCurve, size Size) {
	var text strings.Builder
	t := Style{Colour: v.Style.Colour, Size: size}.Text(&text)
	v.writeEvents(t, c)
	writeLines(t, each.Map(slices.Concat(c.Story().Sentences, []string{""}, GapNotes(c), v.notes(c)), Escape))

	if size != (Size{}) {
		const headingAndPrompt = 4
		left := size.Height - strings.Count(text.String(), "\n") - headingAndPrompt
		size = Size{min(size.Width, mostChartWidth), min(max(left, leastChartHeight), mostChartHeight, size.Height-1)}
	}
	writeLines(w, slices.Concat(t.Wrap("", fmt.Sprintf("Group '%s', %s", c.Group, timeAxisOf(c))), []string{""},
		v.Chart(c, size), []string{""}))
	fmt.Fprint(w, text.String())
}

func (v Lag) writeEvents(w *Text, c kgroups.LagCurve) {
	events := leastFirst(v.events(c))
	leftOut := len(events) - mostListedEvents
	if leftOut > 1 {
		events = events[leftOut:]
		slices.SortStableFunc(events, func(a, b chartEvent) int { return a.time.Compare(b.time) })
	} else {
		events = v.events(c)
	}
	width := 0
	for _, e := range events {
		width = max(width, len(e.kind))
	}
	for _, e := range events {
		symbol := v.Style.Paint(e.colour, e.symbol)
		w.Lead(fmt.Sprintf("%s %s  %-*s  ", symbol, c.Clock(e.time), width, e.kind))
		fmt.Fprintln(w, Escape(e.text))
	}
	if leftOut > 1 {
		fmt.Fprintf(w, "  and %d more, which --json and --html show\n", leftOut)
	}
	if len(events) > 0 {
		fmt.Fprintln(w)
	}
}

// GapNotes has a sentence for each reason.
func GapNotes(c kgroups.LagCurve) (notes []string) {
	for gaps := slices.Clone(c.Gaps); len(gaps) > 0; {
		reason := gaps[0].Reason
		var spans []string
		var partitions []kgroups.TopicPartition
		gaps = slices.DeleteFunc(gaps, func(g kgroups.LagGap) bool {
			if g.Reason == reason {
				spans = append(spans, strings.Join(slices.Compact([]string{c.Clock(g.From), c.Clock(g.Until)}), " to "))
				partitions = append(partitions, g.Partitions...)
			}
			return g.Reason == reason
		})
		note := fmt.Sprintf("Gap, %s: %s", group.Some(spans, mostNames), reason.Meaning())
		if partitions = group.SortPartitions(partitions); len(partitions) > 0 && len(partitions) < len(c.Partitions) {
			note += " (" + somePartitions(partitions) + "; --topic can leave that out)"
		}
		notes = append(notes, note+".")
	}
	return notes
}

// somePartitions names sorted partitions, or counts them if they are many.
func somePartitions(partitions []kgroups.TopicPartition) string {
	const mostPartitions, mostTopics = 6, 3
	if len(partitions) <= mostPartitions {
		return Partitions(partitions)
	}
	topics := slices.Compact(each.Map(partitions, func(tp kgroups.TopicPartition) string { return tp.Topic }))
	return words.Plural(len(partitions), "partition") + " of " + group.Some(topics, mostTopics)
}

// notes says what the curve rests on.
func (v Lag) notes(c kgroups.LagCurve) []string {
	notes := []string{fmt.Sprintf("Points are %s apart.", shortSpan(c.Step()))}
	if len(c.ProducerClocks) > 0 {
		notes[0] += fmt.Sprintf(" They rest on the producers' clocks, which date the records of %s.",
			group.Some(c.ProducerClocks, mostNames))
	}
	if i := slices.IndexFunc(c.Points, func(p kgroups.LagPoint) bool { return p.Incomplete }); i >= 0 {
		notes = append(notes, fmt.Sprintf("The lag leaves out partitions that had records but no commit, first at %s.",
			c.Clock(c.Points[i].Time)))
	}
	ageless := func(p kgroups.LagPoint) bool { return p.Lag.Valid && !p.TimeLag.Valid }
	if c.Unchecked != nil {
		notes = append(notes, "On topics that may not be read, no record's time was checked and no age is known.")
	} else if v.TimeLag && slices.ContainsFunc(c.Points, ageless) {
		notes = append(notes, "The age has gaps where the oldest unread record is gone, or its time cannot be true.")
	}
	if c.Sampled {
		notes = append(notes,
			"The log is large, so events were sought only where the commits change; history has them all.")
	}
	return notes
}
