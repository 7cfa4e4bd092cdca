package changes

import (
	"slices"

	"github.com/kgroups/kgroups"
)

// Tally counts the partitions, members and deletions of a change by outcome.
type Tally struct {
	// Unknown includes those whose outcome was never written.
	Done, Unknown, NotDone int
	// TouchedOffsets is set if a commit has changed, or may have.
	TouchedOffsets bool
}

// Add counts a group.
func (t *Tally) Add(g kgroups.GroupChange) {
	for _, p := range g.Partitions {
		t.count(p.Outcome)
		t.TouchedOffsets = t.TouchedOffsets || p.Outcome != kgroups.OutcomeFailed
	}
	for _, m := range g.Removed {
		if m.Outcome != kgroups.OutcomeAbsent {
			t.count(m.Outcome)
		}
	}
	if g.Deletion != "" {
		t.count(g.Deletion)
	}
}

func (t *Tally) count(outcome kgroups.Outcome) {
	switch outcome {
	case kgroups.OutcomeDone:
		t.Done++
	case kgroups.OutcomePlanned, kgroups.OutcomeUnknown:
		t.Unknown++
	default:
		t.NotDone++
	}
}

// Outcome is the worst that the items leave open. A change that was done in part is OutcomePartly.
func (t Tally) Outcome() kgroups.Outcome {
	switch {
	case t.Unknown > 0:
		return kgroups.OutcomeUnknown
	case t.NotDone == 0:
		return kgroups.OutcomeDone
	case t.Done == 0:
		return kgroups.OutcomeFailed
	}
	return OutcomePartly
}

// OutcomePartly is a change of which some items were done and the others were not.
const OutcomePartly kgroups.Outcome = "partly"

// Tally counts all groups.
func (r *Record) Tally() (t Tally) {
	for _, g := range r.Groups {
		t.Add(g)
	}
	return t
}

// Narrow keeps the named groups, or all if none is named. It reports whether any is left.
func (r *Record) Narrow(names []string) bool {
	if len(names) > 0 {
		r.Groups = slices.DeleteFunc(r.Groups, func(g kgroups.GroupChange) bool {
			return !slices.Contains(names, g.Group)
		})
	}
	return len(r.Groups) > 0
}
