package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

// Diagnosis is what a series of snapshots shows.
type Diagnosis struct {
	// Window is the time from the first snapshot to the last.
	Window  time.Duration
	Samples int
	// Groups are as last seen. One that could not be checked in full has Err set.
	Groups []group.Group
	// Findings are sorted worst first. Those of abandoned groups come after the other problems, or notes.
	Findings []Finding
	// LogErr says why the coordinator's log could not be read, so that some groups were judged by samples alone.
	LogErr error
}

// Finding is one thing that is wrong with a group, or worth knowing about it.
// From outside, a dead member and a slow one look alike: it is evidence, not proof.
type Finding struct {
	Kind  FindingKind
	Group string
	// Type is that of the group.
	Type group.Type
	// Members are those that the evidence points at. It is empty where it points at nobody.
	Members []group.Member
	// Partitions are as last seen.
	Partitions []group.Partition
	// Evidence is a sentence for people. Its wording may change.
	Evidence string
	// Alive is set for a member that has outlasted its session timeout, and so still
	// heartbeats. It is stuck, and needs a restart rather than a removal.
	Alive bool
	// Abandoned is set if the group has no members, and nothing shows that it had any in the last hour.
	Abandoned bool
	// Window is how long a diagnosis would have to watch to decide a finding that is Undecided.
	Window time.Duration
}

// Lag adds up the lag of the finding's partitions, as far as it is known.
func (f Finding) Lag() int64 { return totalLag(f.Partitions) }

// FindingKind says what was found. [Rules] lists the kinds, and says what each means.
type FindingKind string

// Problem reports whether the kind is a problem rather than a note.
// One that [Rules] does not list counts as a problem, so that it cannot pass for health.
func (k FindingKind) Problem() bool {
	i := k.rank()
	return i < 0 || rules[i].Severity != Note
}

// rank is the kind's row in the table of rules, or -1.
func (k FindingKind) rank() int {
	return slices.IndexFunc(rules, func(r Rule) bool { return r.Kind == k })
}

// Summarize sorts the verdicts on several groups into a diagnosis. They came from so many samples over a window.
func Summarize(verdicts []Verdict, window time.Duration, samples int) Diagnosis {
	d := Diagnosis{Window: window, Samples: samples}
	byName := func(a, b Verdict) int { return cmp.Compare(a.Group.Name, b.Group.Name) }
	for _, v := range slices.SortedFunc(slices.Values(verdicts), byName) {
		d.Groups = append(d.Groups, v.Group)
		d.Findings = append(d.Findings, v.Findings...)
	}
	slices.SortStableFunc(d.Findings, worstFirst)
	return d
}

// worstFirst puts problems before notes, and among either the groups in use before those abandoned.
func worstFirst(a, b Finding) int {
	order := cmp.Or(
		trueFirst(a.Kind.Problem(), b.Kind.Problem()),
		trueFirst(!a.Abandoned, !b.Abandoned),
		cmp.Compare(a.Kind.rank(), b.Kind.rank()),
	)
	if order != 0 {
		return order
	}
	return cmp.Compare(b.Lag(), a.Lag())
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
