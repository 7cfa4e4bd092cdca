package render

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/words"
	"github.com/kgroups/kgroups/status"
)

// StatusView writes a status so that it fits one screen.
type StatusView struct {
	Style
	Advise func(kgroups.Finding) Advice
	// DiagnoseOne is the command that shows the findings of a group.
	DiagnoseOne string
	// ListAll folds no group into a count. ListAbandoned folds those only if the screen is full.
	ListAll, ListAbandoned bool
}

// Write writes a line for each group, and then the first findings.
func (v StatusView) Write(w io.Writer, s kgroups.Status) {
	lines := slices.Clone(s.Lines)
	if !v.ListAll && !v.ListAbandoned {
		lines = slices.DeleteFunc(lines, func(l status.Line) bool { return l.Health == status.Abandoned })
	}
	urgent := 0
	for i, l := range lines {
		if l.Health == status.Problem || l.Health == status.Unknown || l.Health == status.Open && l.Finding != nil {
			urgent = i + 1
		}
	}
	// The groups that need a look get up to half of the screen, then come the findings, and then the other groups.
	const titleAndFolds = 3
	findings := v.findings(s, v.rowsLeft(titleAndFolds+min(urgent, v.Height/2)))
	if room := max(v.rowsLeft(titleAndFolds+v.heightOf(findings)), min(urgent, v.Height/2), 1); !v.ListAll {
		lines = lines[:min(len(lines), room)]
	}
	var text []string
	if len(lines) > 0 {
		text = StatusTable(lines, s.Time, v.Style)
	}
	writeLines(w, slices.Concat(text, v.folded(s.Lines, lines), findings))
}

// rowsLeft leaves a row for the prompt, and one for the command itself.
func (v StatusView) rowsLeft(used int) int {
	if v.Height == 0 {
		return math.MaxInt
	}
	return v.Height - used - 2
}

// folded counts the groups that have no line.
func (v StatusView) folded(all, shown []status.Line) []string {
	counts := map[status.Health]int{}
	for _, l := range all {
		counts[l.Health]++
	}
	for _, l := range shown {
		counts[l.Health]--
	}
	var parts []string
	for _, health := range status.Healths() {
		if n := counts[health]; n > 0 && health == status.Problem {
			parts = append(parts, fmt.Sprint(n, " with a problem"))
		} else if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", health))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return v.Wrap("", fmt.Sprintf("Not listed: %s. --verbose lists them.", strings.Join(parts, ", ")))
}

// findings returns the worst finding of each of the first groups, as far as they fit, and the verdict on the whole.
func (v StatusView) findings(s kgroups.Status, room int) []string {
	const most = 3
	lines := []string{""}
	for _, c := range s.Common {
		lines = append(append(lines, CommonLines(c, v.Style)...), "")
	}
	shown := map[string]bool{}
	for _, f := range withoutRepeats(s.Findings) {
		if shown[f.Group] || !f.Problem() && f.Kind != kgroups.FindingUndecided {
			continue
		}
		next := append(findingLines(f, v.Advise(f.Finding), v.Style), "")
		if len(shown) == most || len(shown) > 0 && v.heightOf(lines)+v.heightOf(next) >= room {
			break
		}
		lines, shown[f.Group] = append(lines, next...), true
	}
	return append(lines, v.verdict(s.Lines, shown)...)
}

func (v StatusView) verdict(lines []status.Line, shown map[string]bool) []string {
	counts, notShown := map[status.Health]int{}, 0
	for _, l := range lines {
		counts[l.Health]++
		if l.Health == status.Problem && !shown[l.Group] {
			notShown++
		}
	}
	var text string
	switch problems, unsure := counts[status.Problem], counts[status.Open]+counts[status.Unknown]; {
	case len(lines) == 0:
		text = noGroupVisible
	case notShown > 0:
		return v.Suggestion(fmt.Sprintf("%d more with a problem", notShown), v.DiagnoseOne)
	case problems > 0:
		text = fmt.Sprintf("A problem in %d of %s.", problems, words.Plural(len(lines), "group"))
	case unsure > 0:
		text = fmt.Sprintf("No problem is evident, but %d of %s cannot be told yet.", unsure,
			words.Plural(len(lines), "group"))
	default:
		text = fmt.Sprintf("No problem found in %s.", words.Plural(len(lines), "group"))
	}
	return v.Wrap("", text)
}

// WriteTopics writes each topic with its sums, its groups under it, and then the first findings.
func (v StatusView) WriteTopics(w io.Writer, s kgroups.Status, topics []status.Topic) {
	t := ownTable("TOPIC/GROUP", titleVerdict, titleSince, titleMembers, titleLag, titleAge)
	colours := []string{bold}
	isFolded := func(l status.Line) bool { return l.Health == status.Abandoned && !v.ListAll && !v.ListAbandoned }
	onTopic := map[string]bool{}
	addGroups := func(lines []status.Line) {
		var folded, foldedLag int64
		for _, l := range lines {
			onTopic[l.Group] = true
			if isFolded(l) {
				folded, foldedLag = folded+1, foldedLag+l.Lag.Lag
			} else {
				t.add("  "+l.Group, l.Word(), sinceOf(l, s.Time), membersOf(l), lagOf(l), ageOf(l))
				colours = append(colours, colourOf(l.Health))
			}
		}
		if folded > 0 { // They are part of the topic's sum.
			t.add("  ("+words.Plural(folded, "group")+")", string(status.Abandoned), missing, missing,
				number(foldedLag), missing)
			colours = append(colours, colourOf(status.Abandoned))
		}
	}
	for _, topic := range topics {
		t.add(topic.Name, "", "", "", atLeast(number(topic.Lag), topic.Lag > 0, topic.LagComplete),
			atLeast(Span(topic.Age), topic.Age > 0, topic.AgeComplete))
		colours = append(colours, bold)
		addGroups(topic.Lines)
	}
	shown := slices.DeleteFunc(slices.Clone(s.Lines), isFolded)
	rest := slices.DeleteFunc(slices.Clone(shown), func(l status.Line) bool { return onTopic[l.Group] })
	if len(rest) > 0 {
		t.add("(no topic known)", "", "", "", "", "")
		colours = append(colours, bold)
		addGroups(rest)
	}
	t.fit(v.Width, titleMembers, titleSince)
	text := slices.Concat(v.paintEach(colours, t.lines()), v.folded(s.Lines, shown))
	writeLines(w, append(text, v.findings(s, v.rowsLeft(len(text)+1))...))
}

func writeLines(w io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, line)
	}
}
