package offsetcsv

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// LookAlike is a group of the file whose name differs from another's only in letter case,
// spaces, the kind of dash or invisible characters. Kafka takes them for two groups.
type LookAlike struct {
	Group string
	Line  int // of the group's first row
	Of    string
	// LeftOut is set if its rows were not kept, since only Of was asked for.
	LeftOut bool
	// Suspect is false if the rows are as an export of two groups would have them.
	Suspect bool
}

func (l LookAlike) String() string {
	return fmt.Sprintf("line %d: group %s differs from %s only in letter case, spaces or dashes",
		l.Line, excerpt(l.Group), excerpt(l.Of))
}

// look returns what a name has in common with its look-alikes.
func look(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			return -1
		case r > unicode.MaxASCII && unicode.Is(unicode.Dash, r):
			return '-'
		}
		return unicode.ToLower(r)
	}, name)
}

// namedGroups are the groups that the caller asks for.
type namedGroups struct {
	exactly map[string]bool
	byLook  map[string]string
}

func newNamedGroups(names []string) namedGroups {
	named := namedGroups{exactly: map[string]bool{}, byLook: map[string]string{}}
	for _, name := range names {
		named.exactly[name] = true
		named.byLook[look(name)] = name
	}
	return named
}

type topicPartition struct {
	topic     string
	partition int32
}

// spelling is one of several names that look alike, with its rows.
type spelling struct {
	LookAlike
	partitions map[topicPartition]bool
	topics     map[string]bool
}

// lookAlikes returns those that were not named, among the rows that were kept and those that were set aside.
// All are suspect in an edited file, which no export has written.
func lookAlikes(named namedGroups, edited bool, kept, aside Index) []LookAlike {
	spellings := pairSpellings(named, slices.Concat(kept.groups, aside.groups))
	if len(spellings) == 0 {
		return nil
	}
	var inOrder []*spelling
	for _, index := range []Index{kept, aside} {
		for row := range index.Rows() {
			s := spellings[row.Group]
			if s == nil {
				continue
			}
			if s.Line == 0 {
				s.Line = row.Line
				s.partitions, s.topics = map[topicPartition]bool{}, map[string]bool{}
				inOrder = append(inOrder, s)
			}
			s.partitions[topicPartition{row.Topic, row.Partition}] = true
			s.topics[row.Topic] = true
		}
	}
	var found []LookAlike
	for _, s := range inOrder {
		if !named.exactly[s.Group] {
			s.LeftOut = named.exactly[s.Of]
			s.Suspect = edited || s.LeftOut && s.fillsGapsOf(spellings[s.Of])
			found = append(found, s.LookAlike)
		}
	}
	return found
}

// pairSpellings pairs each name with the named group that it looks like, or else with the file's first.
func pairSpellings(named namedGroups, names []string) map[string]*spelling {
	firsts, spellings := map[string]string{}, map[string]*spelling{}
	for _, name := range names {
		key := look(name)
		first, seen := named.byLook[key]
		if !seen {
			first, seen = firsts[key]
		}
		if !seen {
			firsts[key] = name
		} else if first != name {
			spellings[name] = &spelling{LookAlike: LookAlike{Group: name, Of: first}}
			if spellings[first] == nil {
				spellings[first] = &spelling{LookAlike: LookAlike{Group: first, Of: name}}
			}
		}
	}
	return spellings
}

// fillsGapsOf reports whether two names share a topic but no partition, as the rows of a single group would.
func (s *spelling) fillsGapsOf(other *spelling) bool {
	sharesTopic := false
	for at := range s.partitions {
		if other.partitions[at] {
			return false
		}
		sharesTopic = sharesTopic || other.topics[at.topic]
	}
	return sharesTopic
}
