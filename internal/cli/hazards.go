package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
)

var flagAccept = &flag{"accept", manyValues, "HAZARD,...", false,
	"Go on in spite of this hazard. A preview lists the hazards of a change, and executing refuses until each is accepted."}

// accepted returns every kind under the Java tool's name, since that tool asks nothing.
func (a arguments) accepted() ([]kgroups.HazardKind, error) {
	if a.java {
		return kgroups.HazardKinds(), nil
	}
	return choices(a, flagAccept, kgroups.HazardKinds())
}

func isHazard(err error) bool { return errors.Is(err, kgroups.ErrHazard) }

// hazardList gathers the hazards of a command's groups. Groups that have the same one share a line.
type hazardList struct {
	hazards []kgroups.Hazard
	// groups is by Harm.
	groups map[string][]string
}

func (l *hazardList) add(group string, hazards []kgroups.Hazard) {
	if l.groups == nil {
		l.groups = map[string][]string{}
	}
	for _, h := range hazards {
		if l.groups[h.Harm] == nil {
			l.hazards = append(l.hazards, h)
		}
		l.groups[h.Harm] = append(l.groups[h.Harm], group)
	}
}

// printHazards words them as errors if err is their refusal, and says how to go on.
func (a *app) printHazards(l hazardList, err error) {
	const shownOfEachKind = 5
	var open []string
	for _, kind := range kgroups.HazardKinds() {
		ofKind := slices.DeleteFunc(slices.Clone(l.hazards), func(h kgroups.Hazard) bool { return h.Kind != kind })
		if len(ofKind) == 0 {
			continue
		}
		lead := "Hazard"
		switch {
		case ofKind[0].Accepted:
			lead = "Accepted hazard"
		case isHazard(err):
			lead = "Error: hazard"
		}
		for _, h := range ofKind[:min(shownOfEachKind, len(ofKind))] {
			a.notef("%s %s, in %s: %s.", lead, kind, nameGroups(l.groups[h.Harm]), h.Harm)
		}
		if len(ofKind) > shownOfEachKind {
			a.notef("%s %s, in %d more groups: %s shows them all.", lead, kind, len(ofKind)-shownOfEachKind, flagJSON)
		}
		if !ofKind[0].Accepted {
			open = append(open, string(kind))
		}
	}
	switch {
	case len(open) == 0:
	case isHazard(err):
		a.notef("Nothing was changed. If that is meant, add %s %s", flagAccept, strings.Join(open, ","))
	default:
		a.notef("Executing needs %s %s", flagAccept, strings.Join(open, ","))
	}
}

func nameGroups(names []string) string {
	if len(names) == 1 {
		return "group " + quoted(names)
	}
	return "groups " + someQuoted(names)
}
