package render

import (
	"fmt"
	"io"
	"time"

	"github.com/kgroups/kgroups"
)

// Advice is what to try about a finding.
type Advice struct {
	// When says under which condition, or to what end, Command is the thing to run.
	When    string
	Command string
}

// Diagnosis writes the findings, and then what was checked.
func Diagnosis(w io.Writer, d kgroups.Diagnosis, advise func(kgroups.Finding) Advice, style Style) {
	if len(d.Groups) == 0 {
		fmt.Fprintln(w, "Nothing was checked: no consumer group is visible. Kafka hides those that the user may not describe.")
		return
	}
	problems := 0
	for _, f := range d.Findings {
		label := style.paint(yellow, "NOTE")
		if f.Kind.Problem() {
			label = style.paint(red, "PROBLEM")
			problems++
		}
		advice := advise(f)
		fmt.Fprintf(w, "%s %s in group '%s'\n  %s.\n  %s:\n    %s\n\n", label, f.Kind, Escape(f.Group), Escape(f.Evidence), advice.When, advice.Command)
	}

	var groups, members, partitions int
	for _, g := range d.Groups {
		if g.Err == nil {
			groups, members, partitions = groups+1, members+len(g.Members), partitions+len(g.Partitions)
		}
	}
	verdict := "No problem found"
	if problems > 0 {
		verdict = Count(problems, "problem") + " found"
	}
	if unchecked := len(d.Groups) - groups; unchecked > 0 {
		verdict += ", but " + Count(unchecked, "group") + " could not be checked in full"
	}
	fmt.Fprintf(w, "%s.\n", verdict)
	if groups > 0 {
		fmt.Fprintf(w, "Checked %s (%s, %s) in %s over %s for stalled members and\n"+
			"partitions, rebalances, unowned backlog and commits outside the log.\n",
			Count(groups, "group"), Count(members, "member"), Count(partitions, "partition"), Count(d.Samples, "sample"), d.Window.Round(100*time.Millisecond))
	}
}
