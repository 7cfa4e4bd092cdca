package offsetcsv

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

const (
	// MaxRows is the most rows that Read keeps.
	MaxRows = 2_000_000
	// maxGroups bounds the groups of those rows, since a group costs a reset several times as much as a row.
	maxGroups = 250_000
	// maxNamesSize bounds the different names of those rows, each of which may be long.
	maxNamesSize = 256 << 20
)

// ErrTooMuch is matched by the error for a file that has more to keep than the limits allow.
var ErrTooMuch = errors.New("too much for one run")

// place is a partition of a group, with the names as indexes.
type place struct{ group, topic, partition int32 }

// run is rows on consecutive lines for consecutive partitions. An export has one for each topic of a group.
type run struct {
	first place
	count int32
	line  int
}

// Index says which row stands on which line. It has no offsets, and is small enough to keep.
type Index struct {
	groups, topics []string
	runs           []run
}

// Rows yields the rows in the file's order, without their offsets.
func (x Index) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for at, line := range x.places {
			if !yield(Row{Group: x.groups[at.group], Topic: x.topics[at.topic], Partition: at.partition, Line: line}) {
				return
			}
		}
	}
}

func (x Index) places(yield func(at place, line int) bool) {
	for _, r := range x.runs {
		for i := range r.count {
			if !yield(place{r.first.group, r.first.topic, r.first.partition + i}, r.line+int(i)) {
				return
			}
		}
	}
}

// nameSet numbers names in the order in which they come.
type nameSet struct {
	names []string
	ids   map[string]int32
	size  int
}

func (s *nameSet) id(name string) (id int32, isNew bool) {
	id, known := s.ids[name]
	if !known {
		name = strings.Clone(name) // or it would keep its window of the text alive
		id, s.names, s.size = int32(len(s.names)), append(s.names, name), s.size+len(name)
		s.ids[name] = id
	}
	return id, !known
}

// rowSet collects rows, one for each partition of a group.
type rowSet struct {
	groups, topics nameSet
	runs           []run
	offsets        []int64
	last           place
	// positions finds a row in offsets. It is nil while the rows come in an export's order, in which none can repeat.
	positions map[place]int32
}

func newRowSet() *rowSet {
	return &rowSet{groups: nameSet{ids: map[string]int32{}}, topics: nameSet{ids: map[string]int32{}}}
}

func (s *rowSet) index() Index {
	return Index{groups: s.groups.names, topics: s.topics.names, runs: s.runs}
}

func (s *rowSet) add(row Row) error {
	group, isNewGroup := s.groups.id(row.Group)
	topic, _ := s.topics.id(row.Topic)
	at := place{group, topic, row.Partition}
	if s.positions == nil && !isNewGroup && !s.sortsAfterLast(at) {
		s.positions = make(map[place]int32, len(s.offsets))
		for earlier := range s.index().places {
			s.positions[earlier] = int32(len(s.positions))
		}
	}
	if i, seen := s.positions[at]; seen {
		if s.offsets[i] != row.Offset {
			return fmt.Errorf("partition %d of topic %s has offset %d here but %d on line %d; keep one of the rows",
				row.Partition, row.Topic, row.Offset, s.offsets[i], s.lineOf(at))
		}
		return nil
	}
	if len(s.offsets) == MaxRows {
		return fmt.Errorf("more than 2,000,000 rows are %w", ErrTooMuch)
	}
	if len(s.groups.names) > maxGroups {
		return fmt.Errorf("more than 250,000 groups are %w", ErrTooMuch)
	}
	if s.groups.size+s.topics.size > maxNamesSize {
		return fmt.Errorf("more than 256 MiB of names are %w", ErrTooMuch)
	}
	if s.positions != nil {
		s.positions[at] = int32(len(s.offsets))
	}
	if s.continuesRun(at, row.Line) {
		s.runs[len(s.runs)-1].count++
	} else {
		s.runs = append(s.runs, run{first: at, count: 1, line: row.Line})
	}
	s.offsets, s.last = append(s.offsets, row.Offset), at
	return nil
}

func (s *rowSet) sortsAfterLast(at place) bool {
	if at.topic == s.last.topic {
		return at.group == s.last.group && at.partition > s.last.partition
	}
	return at.group == s.last.group && s.topics.names[at.topic] > s.topics.names[s.last.topic]
}

func (s *rowSet) continuesRun(at place, line int) bool {
	if len(s.runs) == 0 {
		return false
	}
	r := s.runs[len(s.runs)-1]
	return line == r.line+int(r.count) && s.last == place{at.group, at.topic, at.partition - 1}
}

func (s *rowSet) lineOf(wanted place) int {
	for at, line := range s.index().places {
		if at == wanted {
			return line
		}
	}
	return 0
}
