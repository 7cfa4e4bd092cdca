package render

import (
	"testing"

	"github.com/kgroups/kgroups"
)

func TestCheckProgress(t *testing.T) {
	group := func(name string, m kgroups.CheckMeasurement) kgroups.GroupCheck {
		fine := kgroups.CheckMeasurement{Condition: kgroups.ConditionMinMembers, Verdict: kgroups.CheckHolds}
		return kgroups.GroupCheck{Group: name, Verdict: m.Verdict, Conditions: []kgroups.CheckMeasurement{fine, m}}
	}
	good := group("good", kgroups.CheckMeasurement{Verdict: kgroups.CheckHolds})
	behind := group("behind", kgroups.CheckMeasurement{Condition: kgroups.ConditionMaxLag, Verdict: kgroups.CheckFails,
		Limit: 5, Evidence: "9"})
	missing := group("a\nb", kgroups.CheckMeasurement{Verdict: kgroups.CheckUnknown, Err: kgroups.ErrGroupNotFound})
	for want, groups := range map[string][]kgroups.GroupCheck{
		"Waiting for the groups to be listed":      nil,
		"Waiting for 'behind', max-lag 5: 9":       {good, behind},
		`Waiting for 'a\nb' and 1 more: no such g`: {behind, good, missing},
	} {
		if have := CheckProgress(kgroups.CheckResult{Groups: groups}, 40); have != want {
			t.Errorf("have %q, want %q", have, want)
		}
	}
}
