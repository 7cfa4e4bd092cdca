package kgroups

import (
	"regexp"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
)

// GroupSelection says which groups an operation is about. The zero value
// selects none, which every operation refuses.
type GroupSelection struct {
	names []string
	// listed is set if the groups are found by a listing. Nobody named them, so one that does not fit is passed over in silence.
	listed bool
	// everything is set if nothing narrows that listing, which some changes guard against.
	everything bool
	filter     GroupFilter
	// kinds is nil for the default, which OfKinds describes.
	kinds []GroupKind
	// unnamed is set if the first of names is empty on purpose.
	unnamed bool
}

// Groups selects groups by name. Repeats count once.
func Groups(names ...string) GroupSelection {
	return GroupSelection{names: sortedSet(names)}
}

// UnnamedGroup selects the group whose name is empty, which a client without a
// group id may have committed to. Groups refuses that name, as a likely mistake.
func UnnamedGroup() GroupSelection { return GroupSelection{}.AndUnnamed() }

// AndUnnamed adds the group of UnnamedGroup to a selection.
func (s GroupSelection) AndUnnamed() GroupSelection {
	if s.listed || s.unnamed {
		return s
	}
	s.names, s.unnamed = append([]string{""}, s.names...), true
	return s
}

// AllGroups selects every group that the user may describe: of any kind to read, and consumer
// groups to change. If some broker's groups cannot be listed, an operation that reads returns
// the others with an error, and one that writes changes nothing.
func AllGroups() GroupSelection {
	return GroupSelection{listed: true, everything: true}
}

// GroupFilter chooses the groups that match every field that is set. Within a field, one match is enough.
type GroupFilter struct {
	// Names must match the whole of a group's name, and Exclude must not.
	Names, Exclude []*regexp.Regexp
	States         []GroupState
	// Topics takes the groups that have a commit or an assignment on one of them. Unlike
	// the other fields, it has the members and commits of all groups read that those let pass.
	Topics []string
}

func (f GroupFilter) isSet() bool { return len(f.Names)+len(f.Exclude)+len(f.States)+len(f.Topics) > 0 }

func (f GroupFilter) validate() error {
	if slices.Contains(f.Names, nil) || slices.Contains(f.Exclude, nil) {
		return invalid("the GroupFilter holds a nil pattern")
	}
	return validateNames("topic name", f.Topics)
}

// forListings returns the test for what a listing tells. A broker before Kafka 2.6 tells no state.
func (f GroupFilter) forListings() func(kind.Listing) bool {
	names, exclude := wholeMatcher(f.Names), wholeMatcher(f.Exclude)
	return func(l kind.Listing) bool {
		return (len(f.Names) == 0 || names(l.Name)) && !exclude(l.Name) && (l.State == "" || f.takesState(GroupState(l.State)))
	}
}

func (f GroupFilter) takesState(state GroupState) bool {
	return len(f.States) == 0 || slices.Contains(f.States, state)
}

// takes is true for a group that could not be read, so that its error is not lost.
func (f GroupFilter) takes(g Group) bool {
	return g.Err != nil || f.takesState(g.State) && oneMatches(f.Topics, func(topic string) bool {
		return slices.ContainsFunc(g.Partitions, func(p Partition) bool { return p.Topic == topic })
	})
}

// wholeMatcher returns the test whether one of the patterns matches the whole of a text.
func wholeMatcher(patterns []*regexp.Regexp) func(string) bool {
	patterns = each.Map(patterns, func(re *regexp.Regexp) *regexp.Regexp {
		longest := *re
		longest.Longest()
		return &longest
	})
	return func(text string) bool {
		return slices.ContainsFunc(patterns, func(re *regexp.Regexp) bool { return slices.Equal(re.FindStringIndex(text), []int{0, len(text)}) })
	}
}

// MatchingGroups is AllGroups, narrowed by a filter before anything costly is read. The zero filter selects no group.
func MatchingGroups(filter GroupFilter) GroupSelection {
	return GroupSelection{listed: filter.isSet(), everything: len(filter.Names)+len(filter.Topics) == 0, filter: filter}
}

// GroupKind is a sort of group that is operated alike.
type GroupKind string

// The kinds of group.
const (
	// KindConsumer is a consumer group of either protocol. A Kafka Streams application on the classic one counts.
	KindConsumer GroupKind = "consumer"
	KindShare    GroupKind = "share"
	KindStreams  GroupKind = "streams"
)

var allKinds = []GroupKind{KindConsumer, KindShare, KindStreams}

// OfKinds keeps a selection to these kinds: a listing finds no others, and a named group of another fails with
// a [*GroupKindError]. Without it, reading covers every kind, and a change covers consumer groups only,
// except that a named group of any kind can have its members removed. With no kinds it changes nothing.
func (s GroupSelection) OfKinds(kinds ...GroupKind) GroupSelection {
	s.kinds = append([]GroupKind(nil), kinds...)
	return s
}

// readable returns the kinds that may be read, and changeable those that are listed and may have their offsets changed.
func (s GroupSelection) readable() []GroupKind {
	if s.kinds == nil {
		return allKinds
	}
	return s.kinds
}

func (s GroupSelection) changeable() []GroupKind {
	if s.kinds == nil {
		return allKinds[:1]
	}
	return s.kinds
}

// forReading widens a listing to every kind that may be read. An operation that changes nothing has to ask for this.
func (s GroupSelection) forReading() GroupSelection { return s.OfKinds(s.readable()...) }

// maxNameLen is the most that the protocol's 16-bit lengths can carry.
const maxNameLen = 1<<15 - 1

func (s GroupSelection) validate() error {
	if !s.listed && len(s.names) == 0 {
		return invalid("no group is selected")
	}
	if err := s.filter.validate(); err != nil {
		return err
	}
	if !all(s.kinds, func(k GroupKind) bool { return slices.Contains(allKinds, k) }) {
		return invalid("%v are not all kinds of group", s.kinds)
	}
	if s.unnamed {
		return validateNames("group name", s.names[1:])
	}
	return validateNames("group name", s.names)
}

func validateNames(what string, names []string) error {
	for _, name := range names {
		if name == "" || len(name) > maxNameLen {
			return invalid("a %s must be 1 to %d bytes long", what, maxNameLen)
		}
	}
	return nil
}
