package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// Advice is what to try about a finding.
type Advice struct {
	// When says under which condition, or to what end, Command is the thing to run.
	When    string
	Command string
	// LookFirst, if set, is the command that shows the records which may be the cause.
	LookFirst string
	// Key, if set, is the commonest key of a hot partition, quoted. The user has asked for it.
	Key string
}

// Diagnosis writes the findings, and then the verdict.
func Diagnosis(w io.Writer, d kgroups.Diagnosis, advise func(kgroups.Finding) Advice, style Style) {
	if len(d.Groups) == 0 {
		writeLines(w, style.Wrap("", noGroupVisible))
		return
	}
	for _, c := range d.Common {
		writeLines(w, append(CommonLines(c, style), ""))
	}
	findings := withoutRepeats(d.Findings)
	inFull, counted := findings, []shownFinding(nil)
	if len(d.Groups) > 1 && len(findings) > mostInFull+1 {
		inFull, counted = chooseInFull(findings)
	}
	for _, f := range inFull {
		writeLines(w, append(findingLines(f, advise(f.Finding), style), ""))
	}
	writeCounts(w, counted, style)
	if len(counted) > 0 {
		fmt.Fprint(style.Text(w), "For these in full, name a group, or add --json.\n\n")
	}
	writeVerdict(style.Text(w), d, findings)
}

const noGroupVisible = "Nothing was checked: no consumer group is visible. " +
	"Kafka hides those that the user may not describe."

// CommonLines says what the problems of several groups have in common.
func CommonLines(c diagnose.CommonCause, style Style) []string {
	return style.labelled(red, "TOGETHER", fmt.Sprintf("The problems of %s began together at %s, and share %s %s: %s",
		words.Plural(len(c.Groups), "group"), clockTime(c.Since), sharedBy[c.Kind], c.Name, someOf(c.Groups)))
}

// labelled wraps text that follows a word in colour.
func (s Style) labelled(colour, word, text string) []string {
	lines := s.Wrap("", word+" "+text)
	if rest, found := strings.CutPrefix(lines[0], word); found {
		lines[0] = s.Paint(colour, word) + rest
	}
	return lines
}

var sharedBy = map[diagnose.CommonKind]string{
	diagnose.CommonHost:        "the client host",
	diagnose.CommonLeader:      "their partitions' leader, broker",
	diagnose.CommonCoordinator: "their coordinator, broker",
}

func isNote(f shownFinding) bool { return !f.Problem() }

func findingLines(f shownFinding, advice Advice, style Style) []string {
	since := clockTime(f.Since)
	if f.SinceOrEarlier {
		since += " or earlier"
	}
	lines := label(f.Finding, fmt.Sprintf("%s in group '%s', since %s", f.title, f.Group, since), style)
	say := func(text string) { lines = append(lines, style.Wrap("  ", text)...) }
	say(f.Evidence + ".")
	if advice.Key != "" {
		say("That key is " + advice.Key + ".")
	}
	if advice.LookFirst != "" {
		say("If the process runs, a record may be the cause. Look at that first:")
		lines = append(lines, commandIndent+advice.LookFirst)
	}
	say(advice.When + ":")
	return append(lines, commandIndent+advice.Command)
}

// clockTime gives the date too, unless that is within the last hours.
func clockTime(t time.Time) string {
	if time.Since(t).Abs() > 12*time.Hour {
		return t.UTC().Format("2006-01-02 15:04 UTC")
	}
	return t.UTC().Format("15:04:05 UTC")
}

func wasChecked(g kgroups.Group) bool { return g.Err == nil }

func writeVerdict(w io.Writer, d kgroups.Diagnosis, findings []shownFinding) {
	problems := len(slices.DeleteFunc(slices.Clone(findings), isNote))
	doubts := len(groupsOf(findings, func(f shownFinding) bool { return f.Kind == kgroups.FindingUndecided }))
	verdict := "No problem found"
	switch {
	case problems > 0 && doubts > 0:
		verdict = words.Plural(problems, "problem") + " found, with a doubt left in " + words.Plural(doubts, "group")
	case problems > 0:
		verdict = words.Plural(problems, "problem") + " found"
	case doubts > 0:
		verdict = "Too early to tell, with a doubt left in " + words.Plural(doubts, "group")
	}
	if unchecked := len(slices.DeleteFunc(slices.Clone(d.Groups), wasChecked)); unchecked > 0 {
		verdict += ", but " + words.Plural(unchecked, "group") + " could not be checked in full"
	}
	fmt.Fprintf(w, "%s.\n", verdict)
}

// These keep a wide incident on one screen.
const mostInFull, mostOfAKind, mostNames = 5, 3, 3

// chooseInFull has notes make way for problems, and a kind that repeats for the other kinds.
func chooseInFull(findings []shownFinding) (inFull, counted []shownFinding) {
	ofKind := map[kgroups.FindingKind]int{}
	for _, f := range findings {
		ofKind[f.Kind]++
		if len(inFull) == 0 || f.Problem() && len(inFull) < mostInFull && ofKind[f.Kind] <= mostOfAKind {
			inFull = append(inFull, f)
		} else {
			counted = append(counted, f)
		}
	}
	return inFull, counted
}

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

func label(f kgroups.Finding, text string, style Style) []string {
	if f.Problem() {
		return style.labelled(red, "PROBLEM", text)
	}
	return style.labelled(yellow, "NOTE", text)
}

// writeCounts writes a line for each kind of finding.
func writeCounts(w io.Writer, findings []shownFinding, style Style) {
	for len(findings) > 0 {
		first := findings[0].Finding
		same := func(f shownFinding) bool { return f.Kind == first.Kind && f.Problem() == first.Problem() }
		groups := groupsOf(findings, same)
		writeLines(w, label(first, fmt.Sprintf("%s in %s: %s", first.Kind, words.Plural(len(groups), "group"),
			someOf(groups)),
			style))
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
