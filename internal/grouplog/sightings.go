package grouplog

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kgroups/kgroups/internal/logs"
)

// sightingsPerPartition is enough to leave one rule, or none.
const sightingsPerPartition = 8

// sightings notes whose records a scanner passes, until it has seen one of each group that it seeks.
type sightings struct {
	partition int32
	// sought holds the groups that have not been seen yet.
	sought map[string]bool
	some   []sighting
}

// watching returns each, made to note the records that it is handed.
func (s *sightings) watching(each func(*logs.Record) bool) func(*logs.Record) bool {
	if len(s.sought) == 0 {
		return each
	}
	return func(r *logs.Record) bool {
		if len(s.sought) > 0 {
			s.add(r)
		}
		return each(r)
	}
}

func (s *sightings) add(r *logs.Record) {
	name, telling := groupOf(r)
	if name != nil && s.sought[string(name)] {
		delete(s.sought, string(name))
	}
	if telling {
		s.some = addSighting(s.some, name, s.partition, r.Timestamp, false)
	}
}

// addSighting keeps a few groups, each once, and beyond those the ones that are needed.
func addSighting(list []sighting, name []byte, partition int32, time int64, needed bool) []sighting {
	if len(list) >= sightingsPerPartition && !needed {
		return list
	}
	if i := slices.IndexFunc(list, func(s sighting) bool { return s.group == string(name) }); i >= 0 {
		list[i].time = max(list[i].time, time)
		return list
	}
	return append(list, sighting{string(name), partition, time})
}

// groupOf returns the group of a record, or nil, and whether the record tells the brokers' rule. A tombstone does not:
// a group that an earlier rule left behind expires where it is.
func groupOf(r *logs.Record) (name []byte, telling bool) {
	key := kbin.Reader{Src: r.Key}
	number := int(key.Int16())
	name = key.Span(int(key.Int16()))
	if r.Control || !key.Ok() {
		return nil, false
	}
	known := number >= 0 && number < len(recordTypes) && recordTypes[number].content != holdsUnknown
	return name, known && r.Value != nil
}
