package kgroups

import (
	"fmt"
	"testing"

	"github.com/kgroups/kgroups/internal/each"
)

func TestSickMembersAreChosenWithTheirGuards(t *testing.T) {
	away, back := Member{ID: "away", Epoch: -2}, Member{ID: "back", Epoch: -2}
	leaving := Member{ID: "leaving", Epoch: -2}
	dead, stuck := Member{ID: "dead"}, Member{ID: "stuck"}
	finding := func(kind FindingKind, m Member) Finding {
		return Finding{Kind: kind, Group: "g", Members: []Member{m}, Alive: m.ID == stuck.ID}
	}
	d := Diagnosis{
		Groups: []Group{{Name: "g", Members: []Member{away, back, dead, leaving, stuck}}},
		Findings: []Finding{
			finding(FindingMemberAway, away), finding(FindingMemberAway, back),
			finding(FindingMemberAway, leaving), finding(FindingUndecided, leaving),
			finding(FindingMemberSilent, dead),
			finding(FindingMemberSilent, stuck), finding(FindingMemberStalled, stuck),
		},
	}
	now := &Group{Name: "g", Members: []Member{away, {ID: "back", Epoch: 7}, dead, leaving, stuck}}
	for want, s := range map[string]Selector{
		"[away dead]": {Silent: true},
		"[stuck]":     {Stalled: true},
	} {
		if chosen, err := s.choose(now, d); err != nil || fmt.Sprint(each.Map(chosen, Member.Name)) != want {
			t.Errorf("want %s, have %v, %v", want, chosen, err)
		}
	}
}
