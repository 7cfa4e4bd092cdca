package diagnosis

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kgroups/kgroups"
)

type result struct {
	// expelled is set if Kafka had dropped the sick member before the question.
	expelled  bool
	traceable bool
	// scores are in the order of users.
	scores []score
}

// score is how one user's answers compare with the truth.
type score struct {
	// accused and removed are ids of healthy members.
	accused, removed []string
	// named holds the kinds of the problems that list a sick member, and vague those of the problems that list nobody.
	named, vague []string

	sickRemoved, undecided bool
	// failed is set if the diagnosis could not check all, and incomplete if any question got no answer.
	failed, incomplete bool
	took               time.Duration
}

func (a answers) score(right truth) score {
	s := score{took: a.diagnosis.took, failed: a.diagnosis.failed, incomplete: a.diagnosis.missing}
	add := func(set *[]string, item string) {
		if !slices.Contains(*set, item) {
			*set = append(*set, item)
		}
	}
	for _, f := range a.diagnosis.Findings {
		s.undecided = s.undecided || f.Kind == "undecided"
		if !f.Problem {
			continue
		}
		if len(f.Members) == 0 {
			add(&s.vague, f.Kind)
		}
		for _, m := range f.Members {
			if slices.Contains(right.Sick, m.MemberID) {
				add(&s.named, f.Kind)
			} else {
				add(&s.accused, m.MemberID)
			}
		}
	}
	for _, r := range a.removals {
		s.incomplete = s.incomplete || r.missing
		for _, g := range r.Groups {
			for _, m := range g.Members {
				switch {
				case m.Outcome != string(kgroups.OutcomePlanned):
				case slices.Contains(right.Sick, m.MemberID):
					s.sickRemoved = true
				default:
					add(&s.removed, m.MemberID)
				}
			}
		}
	}
	return s
}

func TestScore(t *testing.T) {
	var a answers
	a.diagnosis.Findings = []finding{
		{"partition-stuck", true, []member{{MemberID: "sick"}, {MemberID: "blamed"}}},
		{"member-stalled", true, []member{{MemberID: "blamed"}}},
		{"group-stalled", true, nil},
		{"undecided", false, []member{{MemberID: "doubted"}}},
	}
	planned := string(kgroups.OutcomePlanned)
	a.removals[1].Groups = []struct{ Members []member }{{[]member{{"sick", planned}, {"chosen", planned},
		{"spared", "failed"}}}}
	want := score{accused: []string{"blamed"}, removed: []string{"chosen"}, named: []string{"partition-stuck"},
		vague: []string{"group-stalled"}, sickRemoved: true, undecided: true}
	if diff := cmp.Diff(want, a.score(truth{Sick: []string{"sick"}}), cmp.AllowUnexported(score{})); diff != "" {
		t.Error(diff)
	}
}
