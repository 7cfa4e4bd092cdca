package render

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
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
		fmt.Fprintln(w, "Nothing was checked: no consumer group is visible. "+
			"Kafka hides those that the user may not describe.")
		return
	}
	findings, problems := withoutRepeats(d.Findings), 0
	for _, f := range findings {
		if f.Kind.Problem() {
			problems++
		}
	}
	abandoned := groupsOf(findings, func(f shownFinding) bool { return f.Abandoned })
	if len(abandoned) > mostAbandoned {
		findings = slices.DeleteFunc(findings, func(f shownFinding) bool { return f.Abandoned })
	}
	inFull := len(findings)
	if len(d.Groups) > 1 && inFull > mostInFull+1 {
		inFull = mostInFull
	}
	for _, f := range findings[:inFull] {
		advice := advise(f.Finding)
		fmt.Fprintf(w, "%s %s in group '%s'\n  %s.\n  %s:\n    %s\n\n",
			label(f.Kind, style), f.title, Escape(f.Group), Escape(f.Evidence), advice.When, advice.Command)
	}
	writeCounts(w, findings[inFull:], style)
	if len(abandoned) > mostAbandoned {
		fmt.Fprintf(w, "%s have long been empty and have findings too, such as a backlog: %s\n",
			Count(len(abandoned), "group"), someOf(abandoned))
	}
	if inFull < len(findings) || len(abandoned) > mostAbandoned {
		fmt.Fprint(w, "For these in full, name a group, or add --json.\n\n")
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
	isUndecided := func(f shownFinding) bool { return f.Kind == kgroups.FindingUndecided }
	if doubts := len(groupsOf(findings, isUndecided)); doubts > 0 {
		verdict += ", with a doubt left in " + Count(doubts, "group")
	}
	if unchecked := len(d.Groups) - groups; unchecked > 0 {
		verdict += ", but " + Count(unchecked, "group") + " could not be checked in full"
	}
	fmt.Fprintf(w, "%s.\n", verdict)
	if groups > 0 {
		where := ""
		logRead := d.LogErr == nil && slices.ContainsFunc(d.Groups, func(g kgroups.Group) bool {
			return g.Err == nil && g.Type != kgroups.TypeShare
		})
		if logRead {
			where = ", and in the coordinator's log"
		}
		fmt.Fprintf(w, "Checked %s (%s, %s) in %s over %s%s.\n",
			Count(groups, "group"), Count(members, "member"), Count(partitions, "partition"),
			Count(d.Samples, "sample"), d.Window.Round(100*time.Millisecond), where)
	}
}

// These keep a wide incident on one screen.
const mostInFull, mostAbandoned, mostNames = 3, 3, 3

type shownFinding struct {
	kgroups.Finding
	title string
}

// withoutRepeats shows a member that is both silent and stalled once, under both names.
func withoutRepeats(findings []kgroups.Finding) (shown []shownFinding) {
	silent := map[[2]string]int{}
	for _, f := range findings {
		if f.Kind == kgroups.FindingMemberSilent {
			silent[[2]string{f.Group, f.Members[0].ID}] = len(shown)
		}
		if f.Kind == kgroups.FindingMemberStalled && len(f.Members) > 0 {
			if i, isSilent := silent[[2]string{f.Group, f.Members[0].ID}]; isSilent {
				shown[i].title += " and " + string(f.Kind)
				continue
			}
		}
		shown = append(shown, shownFinding{f, string(f.Kind)})
	}
	return shown
}

func label(kind kgroups.FindingKind, style Style) string {
	if kind.Problem() {
		return style.paint(red, "PROBLEM")
	}
	return style.paint(yellow, "NOTE")
}

// writeCounts writes a line for each kind of finding.
func writeCounts(w io.Writer, findings []shownFinding, style Style) {
	for len(findings) > 0 {
		kind := findings[0].Kind
		same := func(f shownFinding) bool { return f.Kind == kind }
		groups := groupsOf(findings, same)
		fmt.Fprintf(w, "%s %s in %s: %s\n", label(kind, style), kind, Count(len(groups), "group"), someOf(groups))
		findings = slices.DeleteFunc(slices.Clone(findings), same)
	}
}

// groupsOf returns the groups that have such a finding, worst first.
func groupsOf(findings []shownFinding, such func(shownFinding) bool) (groups []string) {
	seen := map[string]bool{}
	for _, f := range findings {
		if such(f) && !seen[f.Group] {
			seen[f.Group], groups = true, append(groups, f.Group)
		}
	}
	return groups
}

func someOf(groups []string) string { return Escape(group.Some(each.Map(groups, quote), mostNames)) }
