package diagnose

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

// Judge finds what is wrong in snapshots of the same groups, oldest first, read at group.DetailLogs.
// It has no use of the coordinator's log, and takes the time that the snapshots cover for an explicit window.
func Judge(snapshots []group.Snapshot) Diagnosis {
	if len(snapshots) == 0 {
		return Diagnosis{}
	}
	window := snapshots[len(snapshots)-1].Time.Sub(snapshots[0].Time)
	e := Evidence{Snapshots: snapshots, Window: window, WindowExplicit: true}
	return Summarize(e.Verdicts(), window, len(snapshots))
}

// Verdict is what the evidence shows of one group.
type Verdict struct {
	// Group is as last seen, with Err set if it could not be checked in full.
	Group group.Group
	// Findings are sorted worst first.
	Findings []Finding
	// NeedsMoreSamples is set if watching for longer could change the findings.
	NeedsMoreSamples bool
	// Questions holds what had to be assumed. Look each up, add it to Evidence.Answers, and judge again.
	Questions []LogEnd
	// NeedsSessionTimeout is set if the findings may say more with the group in Evidence.SessionTimeouts.
	NeedsSessionTimeout bool
}

// Verdicts judges each group of the last snapshot, except those that were created during the window.
func (e *Evidence) Verdicts() (verdicts []Verdict) {
	if len(e.Snapshots) == 0 {
		return nil
	}
	for _, g := range e.Snapshots[len(e.Snapshots)-1].Groups {
		if v, judged := e.VerdictOn(g.Name); judged {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// VerdictOn judges one group, unless the last snapshot lacks it or it was created during the window.
func (e *Evidence) VerdictOn(name string) (v Verdict, judged bool) {
	if len(e.Snapshots) == 0 {
		return v, false
	}
	first, last := e.Snapshots[0].Group(name), e.Snapshots[len(e.Snapshots)-1].Group(name)
	if last == nil {
		return v, false
	}
	v.Group = *last
	recent := samplesOf(name, e.Snapshots)
	switch {
	case last.Err != nil:
		v.NeedsMoreSamples = !e.windowFull() && first != nil && first.Err == nil
	case last.OwnersErr() != nil:
		v.Group.Err = last.OwnersErr()
	case first == nil:
		return Verdict{}, false
	case first.Err != nil:
		v.Group.Err = first.Err
	case len(recent) < 2:
		v.Group.Err = errors.New("one snapshot shows no movement")
	case !e.windowFull() && (e.WindowExplicit || e.Pasts[name] == nil):
		v.NeedsMoreSamples = true
	default:
		v = apply(rules, newFacts(e, recent))
	}
	return v, true
}

func (e *Evidence) windowFull() bool {
	return e.Snapshots[len(e.Snapshots)-1].Time.Sub(e.Snapshots[0].Time) >= e.Window
}

// apply runs the rules, in whatever order they come.
func apply(table []Rule, f *facts) Verdict {
	v := Verdict{Group: *f.group, Questions: f.questions, NeedsMoreSamples: f.mayBecomeCheckable}
	v.Group.Err = f.unchecked
	usesSessionTimeout := len(f.questions) > 0
	var doubts []raisedDoubt
	for _, rule := range table {
		if rule.Kind == Undecided {
			continue
		}
		r := rule.find(f)
		for _, finding := range r.findings {
			v.Findings = append(v.Findings, f.complete(rule.Kind, finding))
		}
		for _, d := range r.doubts {
			doubts = append(doubts, raisedDoubt{doubt: d, by: rule.Kind})
		}
		v.NeedsMoreSamples = v.NeedsMoreSamples || r.needsMoreSamples || len(r.doubts) > 0
		usesSessionTimeout = usesSessionTimeout || r.usesSessionTimeout
	}
	slices.SortStableFunc(doubts, compareDoubts)
	for _, d := range doubts {
		v.Findings = append(v.Findings, f.complete(Undecided, d.finding(f.observed())))
	}
	slices.SortStableFunc(v.Findings, worstFirst)
	// A classic member has a session timeout of its own, which is in the timeline.
	v.NeedsSessionTimeout = usesSessionTimeout && f.group.Traits().Epochs && !f.sessionTimeoutAsked
	return v
}

func (f *facts) complete(kind FindingKind, finding Finding) Finding {
	finding.Kind = kind
	finding.Group = f.group.Name
	finding.Type = f.group.Type
	finding.Abandoned = f.abandoned
	return finding
}

// raisedDoubt is a doubt with the rule that raised it.
type raisedDoubt struct {
	doubt
	by FindingKind
}

// compareDoubts puts first the members that have shut down, then the group as a whole, and then member after member.
func compareDoubts(a, b raisedDoubt) int {
	return cmp.Or(
		trueFirst(a.member.Away(), b.member.Away()),
		cmp.Compare(a.member.ID, b.member.ID),
		cmp.Compare(a.by.rank(), b.by.rank()),
	)
}

func (d doubt) finding(observed time.Duration) Finding {
	f := Finding{Partitions: d.partitions, Evidence: d.evidence, Window: windowToDecide(d.decidedAfter, observed)}
	if d.member.ID != "" {
		f.Members = []group.Member{d.member}
	}
	return f
}
