package grouplog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// surveySample says how much of the end of a partition to read.
type surveySample struct{ offsets, bytes int64 }

var (
	// shortSample is read of every partition in use, and longSample of those that a group may still be on.
	shortSample = surveySample{offsets: 64, bytes: 64 << 10}
	longSample  = surveySample{offsets: 1 << 15, bytes: 8 << 20}
)

// logSurvey looks at the whole log for the partitions of some groups.
type logSurvey struct {
	*locator
	router *wire.Router
	groups []string
	// scanners is indexed by partition, and has nil for one without a leader.
	scanners []*scanner
	// inUse counts the partitions up to the last with a record. Added ones stay empty until the brokers use them.
	inUse int
	rules []placementRule
	// err is why some partition could not be looked at.
	err error
}

// survey settles the places of the groups, and returns those that are not where they were read.
func (l *locator) survey(ctx context.Context, r *wire.Router, groups []string) (moved []string) {
	v := &logSurvey{locator: l, router: r, groups: groups, scanners: make([]*scanner, l.usual.partitions)}
	v.readBounds(ctx)
	if slices.ContainsFunc(groups, v.mayBeElsewhere) {
		v.sample(ctx, shortSample, func(int32) bool { return true })
	}
	if undecided := v.undecided(); len(undecided) > 0 {
		v.sample(ctx, longSample, func(partition int32) bool { return undecided[partition] })
	}
	coordinators := r.KnownCoordinators()
	for _, name := range groups {
		p := l.places[name]
		partition, err := v.decide(name, coordinators)
		if err == nil && partition != p.partition {
			*p = place{partition: partition}
			moved = append(moved, name)
		}
		p.err = err
		p.checked = err == nil || v.err == nil // A failed survey is made again.
	}
	return moved
}

func (v *logSurvey) readBounds(ctx context.Context) {
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	led := placement{}
	for partition, leader := range v.topic.Leaders {
		if leader >= 0 {
			led[logPartition(int32(partition))] = nil
		}
	}
	for _, s := range v.openScanners(ctx, v.router, led, time.Time{}) {
		v.scanners[s.partition.Partition] = s
		v.err = cmp.Or(v.err, s.err)
		if s.err == nil && s.end > 0 {
			v.inUse = max(v.inUse, int(s.partition.Partition)+1)
		}
	}
	v.rules = v.fittingRules(v.inUse)
}

// sample reads the ends of some partitions in shared fetches, and keeps the rules that still fit.
func (v *logSurvey) sample(ctx context.Context, size surveySample, wanted func(partition int32) bool) {
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	sought := map[string]bool{}
	for _, name := range v.groups {
		sought[name] = true
	}
	var wants []logs.Want
	seen := make([][]sighting, len(v.scanners))
	for i, s := range v.scanners {
		if s == nil || s.err != nil || v.isEmpty(int32(i)) || !wanted(int32(i)) {
			continue
		}
		want := s.want(max(s.end-size.offsets, s.start), s.end, func(r *logs.Record) bool {
			if name, telling := groupOf(r); telling {
				seen[i] = addSighting(seen[i], name, int32(i), r.Timestamp, sought[string(name)])
			}
			return true
		})
		want.Budget = size.bytes
		wants = append(wants, want)
	}
	for _, result := range logs.Read(ctx, v.router, logs.Raw, wants) {
		v.err = cmp.Or(v.err, result.Err)
	}
	v.note(slices.Concat(seen...))
	v.rules = v.fittingRules(v.inUse)
}

// candidates returns the partitions that a group may be on.
func (v *logSurvey) candidates(name string) []int32 {
	partitions := partitionsBy(v.rules, name)
	if at, seen := v.seen[name]; seen && (len(partitions) == 0 || slices.Contains(partitions, at.partition)) {
		return []int32{at.partition}
	}
	return partitions
}

func (v *logSurvey) isEmpty(partition int32) bool {
	s := v.scanners[partition]
	return s != nil && s.err == nil && s.start == s.end
}

// alternatives returns the candidates that have records, other than the partition where the group was read.
func (v *logSurvey) alternatives(name string) []int32 {
	read := v.places[name].partition
	return slices.DeleteFunc(v.candidates(name), func(p int32) bool { return p == read || v.isEmpty(p) })
}

func (v *logSurvey) mayBeElsewhere(name string) bool {
	return len(v.alternatives(name)) > 0 || !slices.Contains(v.candidates(name), v.places[name].partition)
}

// undecided returns the alternatives of the groups that have several candidates.
func (v *logSurvey) undecided() map[int32]bool {
	partitions := map[int32]bool{}
	for _, name := range v.groups {
		if len(v.candidates(name)) > 1 {
			for _, partition := range v.alternatives(name) {
				partitions[partition] = true
			}
		}
	}
	return partitions
}

func (v *logSurvey) decide(name string, coordinators map[string]int32) (int32, error) {
	candidates := v.candidates(name)
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	// A group's coordinator is the leader of its partition.
	coordinator, known := coordinators[name]
	ledByOther := func(partition int32) bool { return known && v.topic.Leaders[partition] != coordinator }
	likely := slices.DeleteFunc(slices.Clone(candidates), func(p int32) bool { return v.isEmpty(p) || ledByOther(p) })
	usual := v.usual.partitionOf(name)
	switch {
	case v.err != nil:
		return 0, v.err
	case slices.Contains(v.rules, v.usual) && (!ledByOther(usual) || len(likely) == 0):
		return usual, nil // Nothing speaks against it.
	case len(likely) == 1:
		return likely[0], nil
	}
	return 0, ErrNotInLog
}
