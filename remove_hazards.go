package kgroups

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// addRemovalHazards gives the planned removals their hazards.
func addRemovalHazards(s Snapshot, groups GroupSelection, removals []Removal) {
	var members, planned int
	for _, g := range s.Groups {
		members += len(g.Members)
	}
	for _, r := range removals {
		planned += r.countPlanned()
	}
	for i := range removals {
		r := &removals[i]
		if r.countPlanned() == 0 {
			continue
		}
		r.Hazards = mixedGroupHazard(s.Group(r.Group), r.Members)
		if groups.everything && planned == members {
			r.Hazards = append(r.Hazards, Hazard{Kind: HazardEveryone, Harm: fmt.Sprintf(
				"the selection matches every member of every group, %d in all, as a shared NAT address would",
				members)})
		}
	}
}

// mixedGroupHazard finds a removal after which Kafka turns the group classic, and no longer knows a KIP-848 heartbeat.
func mixedGroupHazard(g *Group, removals []MemberResult) []Hazard {
	going := map[string]bool{}
	for _, m := range removals {
		going[m.ID] = going[m.ID] || m.Outcome == OutcomePlanned
	}
	native := slices.DeleteFunc(slices.Clone(g.Members), func(m Member) bool { return m.Protocol != g.Type })
	if !g.MixesProtocols() || !each.All(native, func(m Member) bool { return going[m.ID] }) {
		return nil
	}
	running := slices.DeleteFunc(native, Member.Away)
	if len(running) == 0 {
		return nil
	}
	return []Hazard{{Kind: HazardMixedGroup, Harm: fmt.Sprintf(
		"without %s (%s) the group would turn classic, "+
			"and a Java consumer that is alive would exit instead of rejoining",
		words.Plural(len(running), "KIP-848 member"), words.Some(each.Map(running, Member.Name)))}}
}
