package grouplog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Joins is who has come into one group since some time, by member id.
type Joins struct {
	// Written holds when each member was first written down since then. A classic group writes all its members
	// at the end of each rebalance. Any other writes one when it joins, or changes what it subscribes to.
	Written map[string]time.Time
	// Before holds the members that a classic group last wrote down before then. It is nil if that is out of reach.
	Before map[string]bool
	// Blank is set if the group's partition of the log has no record at all.
	Blank bool
	// Err says why the log could not be read back to that time.
	Err error
}

const (
	// The search of one partition ends at joinBytes, and once it has passed the time that was asked for, at joinPatience too.
	joinBytes    = 128 << 20
	joinPatience = time.Second
	// largestJoinStep is in offsets.
	largestJoinStep = 64 << 10
)

// ownMemberKeys are the types of key that name one member: of a KIP-848, a share and a streams group.
var ownMemberKeys = []int16{consumerMemberKey, 10, streamsMemberKey}

// ErrTooFarBack is a time since which more was written than ReadJoins reads.
var ErrTooFarBack = errors.New("too much was written to " + OffsetsTopic + " since then")

// ReadJoins returns the Joins of each key of isClassic. since is by the brokers' clock.
func ReadJoins(ctx context.Context, r *wire.Router, isClassic map[string]bool, since time.Time) map[string]*Joins {
	topic, err := lookUpLog(ctx, r, true)
	all, searches := map[string]*Joins{}, map[group.TopicPartition]*joinSearch{}
	for name, classic := range isClassic {
		if all[name] = (&Joins{Written: map[string]time.Time{}, Err: err}); err != nil {
			continue
		}
		tp := partitionOf(name, len(topic.Leaders))
		if searches[tp] == nil {
			searches[tp] = &joinSearch{TopicPartition: tp, since: since.UnixMilli(), groups: map[string]*Joins{}, beforeAt: map[string]int64{}}
		}
		if searches[tp].groups[name] = all[name]; classic {
			searches[tp].beforeAt[name] = -1
		}
	}
	var searching sync.WaitGroup
	for _, s := range searches {
		searching.Go(func() {
			err := s.run(ctx, r)
			for _, joins := range s.groups {
				joins.Err = cmp.Or(err, joins.Err)
			}
		})
	}
	searching.Wait()
	return all
}

// joinSearch goes backwards through one partition of the log.
type joinSearch struct {
	group.TopicPartition
	since  int64
	groups map[string]*Joins
	// beforeAt holds, for each classic group, the offset of the record that Before is from, or -1.
	beforeAt map[string]int64
	// passed is set once a record older than since was seen.
	passed bool
}

func (s *joinSearch) run(ctx context.Context, r *wire.Router) error {
	set := logs.Set{}
	bounds := set.Add(s.TopicPartition)
	set.Read(ctx, r, logs.Start, logs.End)
	if err := cmp.Or(bounds.Start.Err, bounds.End.Err); err != nil {
		return err
	}
	for _, joins := range s.groups {
		joins.Blank = bounds.End.At == bounds.Start.At
	}
	patient, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	until, left := bounds.End.At, int64(joinBytes)
	for step := int64(firstStep); until > bounds.Start.At; step = min(step*stepGrowth, largestJoinStep) {
		covered := s.passed
		if covered {
			if !s.lacksBefore() {
				return nil
			}
			ctx = patient
		}
		from := max(until-step, bounds.Start.At)
		want := logs.Want{TopicPartition: s.TopicPartition, From: from, Until: group.OffsetAt(until), Budget: max(left, 1), Each: s.add}
		result := logs.Read(ctx, r, logs.Raw, []logs.Want{want})[0]
		if result.Err != nil || result.Next < until {
			if !covered {
				return cmp.Or(result.Err, ErrTooFarBack)
			}
			s.forgetBefore(until)
			return nil
		}
		until, left = from, left-result.Bytes
	}
	for name := range s.beforeAt {
		if joins := s.groups[name]; joins.Before == nil {
			joins.Before = map[string]bool{} // the whole log was read
		}
	}
	return nil
}

func (s *joinSearch) lacksBefore() bool {
	for _, at := range s.beforeAt {
		if at < 0 {
			return true
		}
	}
	return false
}

// forgetBefore drops what a step that was cut short has found, since a newer record may lie in the part that it missed.
func (s *joinSearch) forgetBefore(offset int64) {
	for group, at := range s.beforeAt {
		if at < offset {
			s.groups[group].Before = nil
		}
	}
}

// add takes the records in any order.
func (s *joinSearch) add(r *logs.Record) bool {
	recent := r.Timestamp >= s.since
	s.passed = s.passed || !recent
	name, ok := GroupOf(r)
	joins := s.groups[string(name)]
	if !ok || joins == nil {
		return true
	}
	key := kbin.Reader{Src: r.Key}
	switch keyType := key.Int16(); {
	case keyType == classicGroupKey:
		s.addClassic(string(name), r, recent)
	case recent && r.Value != nil && slices.Contains(ownMemberKeys, keyType):
		key.Span(int(key.Int16())) // the group
		joins.write(key.String(), r.Timestamp)
	}
	return true
}

func (s *joinSearch) addClassic(group string, r *logs.Record, recent bool) {
	joins := s.groups[group]
	if at, classic := s.beforeAt[group]; !classic || r.Offset < at && !recent {
		return
	}
	event, err := Decode(r)
	joins.Err = cmp.Or(joins.Err, err)
	if !recent {
		s.beforeAt[group], joins.Before = r.Offset, map[string]bool{}
	}
	state, _ := event.(ClassicGroup) // a group that was deleted has no members
	for _, m := range state.Members {
		if recent {
			joins.write(m.ID, r.Timestamp)
		} else {
			joins.Before[m.ID] = true
		}
	}
}

func (j *Joins) write(id string, millis int64) {
	if first, seen := j.Written[id]; !seen || millis < first.UnixMilli() {
		j.Written[id] = time.UnixMilli(millis)
	}
}
