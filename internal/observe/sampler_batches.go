package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/wire"
)

// partitionsAtOnce is about how many of the groups' partitions have their past in memory together.
const partitionsAtOnce = 10_000

// inBatches splits groups so that those of a batch share their partitions of the coordinator's log.
// It returns nil if they are few enough to be judged together.
func inBatches(ctx context.Context, r *wire.Router, s group.Snapshot) (batches []group.Snapshot) {
	if countPartitions(s) <= 4*partitionsAtOnce {
		return nil
	}
	names := each.Map(s.Groups, func(g group.Group) string { return g.Name })
	room := 0
	for _, neighbours := range grouplog.ByPlace(ctx, r, names) {
		if room <= 0 {
			batches, room = append(batches, group.Snapshot{Time: s.Time}), partitionsAtOnce
		}
		for _, name := range neighbours {
			last, g := &batches[len(batches)-1], s.Group(name)
			last.Groups, room = append(last.Groups, *g), room-len(g.Partitions)
		}
	}
	for _, b := range batches {
		slices.SortFunc(b.Groups, func(a, b group.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	return batches
}

func countPartitions(s group.Snapshot) (total int) {
	for _, g := range s.Groups {
		total += len(g.Partitions)
	}
	return total
}

// judgeBatches is judge for a first sample. Of each group's past it keeps only the clock.
func (s *sampler) judgeBatches(
	ctx context.Context, r *wire.Router, now group.Snapshot, batches []group.Snapshot,
) Sample {
	sample := Sample{Snapshot: now, Count: 1, Verdicts: make([]diagnose.Verdict, 0, len(now.Groups))}
	s.log.pasts, s.log.errs = map[string]*diagnose.Past{}, map[string]error{}
	var shared diagnose.Lookups
	for i, batch := range batches {
		batches[i] = group.Snapshot{}
		part := newSampler(s.Sampling)
		part.trends = s.trends
		part.trends.room /= len(batches)
		part.evidence.Lookups = shared
		judged := part.judgeTogether(ctx, r, batch, nil)
		sample.Verdicts = append(sample.Verdicts, judged.Verdicts...)
		maps.Copy(s.log.errs, part.log.errs)
		for name, past := range part.log.pasts {
			s.log.pasts[name] = &diagnose.Past{Timeline: group.Timeline{Until: past.Until}, Now: past.Now}
		}
		// Groups that share a topic share its searches, but each stands at records of its own.
		shared = part.evidence.Lookups
		shared.Records = nil
	}
	slices.SortFunc(sample.Verdicts, func(a, b diagnose.Verdict) int { return cmp.Compare(a.Group.Name, b.Group.Name) })
	s.log.readAt, sample.LogErr = time.Now(), s.log.err()
	s.evidence.Samples, s.evidence.Lookups, s.lastRead = []group.Snapshot{now}, shared, now
	return sample
}
