package grouplog

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
)

// Joins is who has come into one group since some time, by member id.
type Joins struct {
	// Written holds when each member was first written to the log since then. A classic group writes all its members
	// at the end of each rebalance. Any other writes one when it joins, or changes what it subscribes to.
	Written map[string]time.Time
	// Before holds the members that a classic group last wrote before then. It is nil if that is out of reach.
	Before map[string]bool
	// Blank is set if the log has no record of the group at all.
	Blank bool
	// Err says why the log could not be read back to that time.
	Err error
}

// joinsBudget has no total, since the search of each partition must get back to the time.
var joinsBudget = budget{partitionBytes: 128 << 20, totalBytes: math.MaxInt64, time: time.Second}

// ReadJoins returns the Joins of each key of isClassic. since is by the brokers' clock.
func ReadJoins(ctx context.Context, r *wire.Router, isClassic map[string]bool, since time.Time) map[string]*Joins {
	var l locator
	search := joinSearch{all: map[string]*Joins{}, isClassic: isClassic, since: since.UnixMilli()}
	if err := l.open(ctx, r, true); err != nil {
		for name := range isClassic {
			search.all[name] = &Joins{Err: err}
		}
		return search.all
	}
	l.read(ctx, r, slices.Collect(maps.Keys(isClassic)), func(placed placement) []*scanner {
		for _, name := range slices.Concat(slices.Collect(maps.Values(placed))...) {
			search.all[name] = &Joins{Written: map[string]time.Time{}}
		}
		scanners := make([]*scanner, len(placed))
		var tasks sync.WaitGroup
		for i, tp := range slices.Collect(maps.Keys(placed)) {
			tasks.Go(func() {
				scanners[i] = l.openScanners(ctx, r, placement{tp: placed[tp]}, time.Time{})[0]
				search.run(ctx, scanners[i])
			})
		}
		tasks.Wait()
		return scanners
	})
	for name, joins := range search.all {
		joins.Blank = l.places[name].absent
		joins.Err = cmp.Or(l.failure(name, false), joins.Err)
	}
	return search.all
}

type joinSearch struct {
	all       map[string]*Joins
	isClassic map[string]bool
	since     int64
}

// run goes back from the end of one partition until it has passed the time, and then to each classic group's record.
func (j joinSearch) run(ctx context.Context, s *scanner) {
	lacksBefore := func(name string) bool { return j.isClassic[name] && j.all[name].Before == nil }
	describesMembers := func(t recordType) bool { return t.content == holdsClassicGroup || t.content == holdsMember }
	var passed bool
	reached, err := s.end, s.err
	if err == nil {
		err = s.backward(ctx, newDecoder(s.groups, describesMembers), joinsBudget, func(c *chunk) demand {
			j.add(c)
			reached = c.begin
			passed = passed || c.oldest < j.since
			switch {
			case !passed:
				return moreRequired
			case slices.ContainsFunc(s.groups, lacksBefore):
				return moreIfCheap
			}
			return satisfied
		})
	}
	for _, name := range s.groups {
		joins := j.all[name]
		if !passed {
			joins.Err = cmp.Or(err, joins.Err)
		}
		if err == nil && reached == s.start && lacksBefore(name) {
			joins.Before = map[string]bool{}
		}
	}
}

// add takes a chunk's records, newest first.
func (j joinSearch) add(c *chunk) {
	for _, r := range slices.Backward(c.runs) {
		joins, recent := j.all[r.group], r.time >= j.since
		if joins == nil {
			continue
		}
		var ids []string
		var err error
		wholeGroup := true
		switch e := r.event.(type) {
		case classicGroup:
			for _, m := range e.Members {
				ids = append(ids, m.ID)
			}
		case groupDeleted:
		case memberDescribed:
			ids, wholeGroup = []string{e.ID}, false
		case unreadableRecord:
			// A member's key is enough to tell that it was written.
			if e.MemberID != "" {
				ids, wholeGroup = []string{e.MemberID}, false
			} else {
				err = e.Err
			}
		default:
			continue
		}
		switch {
		case wholeGroup && !j.isClassic[r.group]:
		case recent:
			joins.Err = cmp.Or(joins.Err, err)
			joins.noteWritten(ids, time.UnixMilli(r.time))
		case wholeGroup && joins.Before == nil:
			joins.Err = cmp.Or(joins.Err, err)
			joins.Before = map[string]bool{}
			for _, id := range ids {
				joins.Before[id] = true
			}
		}
	}
}

func (j *Joins) noteWritten(ids []string, at time.Time) {
	for _, id := range ids {
		if first, seen := j.Written[id]; !seen || at.Before(first) {
			j.Written[id] = at
		}
	}
}
