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

const (
	// RhythmSpan is how far back the coordinator's log is read to learn how often a client commits.
	// Checkpoints can be minutes apart.
	RhythmSpan = 10 * time.Minute
	// rhythmCommits is how many commits of each partition are read at least, which is enough to show a steady flow.
	rhythmCommits = 8
	// skimFrom is from how many groups on it pays to pick those that are read in full.
	skimFrom = 50
)

// pastReader follows the coordinator's log from sample to sample.
type pastReader struct {
	// Many groups are skimmed, and only those in closer are read in tails.
	skim, tails grouplog.Tails
	closer      map[string]bool
	pasts       map[string]*diagnose.Past
	// readAt is when pasts were read.
	readAt time.Time
	// errs holds why a group's log could not be read.
	errs map[string]error
}

// err returns one of errs: a fault if there is any, since a log that is only withheld is the lesser news.
func (l *pastReader) err() (withheld error) {
	for _, name := range slices.Sorted(maps.Keys(l.errs)) {
		if !grouplog.IsWithheld(l.errs[name]) {
			return l.errs[name]
		}
		withheld = cmp.Or(withheld, l.errs[name])
	}
	return withheld
}

// read brings pasts up to date. It comes after the snapshot, so that no commit of the snapshot is missing.
func (l *pastReader) read(ctx context.Context, r *wire.Router, s group.Snapshot) {
	var needs []grouplog.Need
	for _, g := range s.Groups {
		if g.Err != nil || g.Traits().SharedPartitions {
			continue
		}
		need := grouplog.Need{Group: g.Name, Commits: rhythmCommits, Span: RhythmSpan}
		need.HasRecords = len(g.Members) > 0 && !g.StoppedToRebalance()
		for _, p := range g.Partitions {
			need.HasRecords = need.HasRecords || p.Commit.Valid
			if p.Commit.Valid {
				need.Partitions = append(need.Partitions, p.TopicPartition)
			}
		}
		needs = append(needs, need)
	}
	began := time.Now()
	timelines := make(map[string]*group.Timeline, len(needs))
	needs = l.pickBySkimming(ctx, r, s, needs, timelines)
	ctx, cancel := wire.OptionalStep(ctx, OptionalTimeout)
	defer cancel()
	l.tails.Read(ctx, r, needs)

	l.errs = map[string]error{}
	for _, need := range needs {
		if timeline, err := l.tails.Timeline(need.Group); err == nil {
			timelines[need.Group] = timeline
		} else {
			l.errs[need.Group] = err
		}
	}
	pasts := make(map[string]*diagnose.Past, len(timelines))
	for name, timeline := range timelines {
		pasts[name] = l.withClock(name, timeline, began)
	}
	l.pasts = pasts
	l.readAt = time.Now()
}

// pickBySkimming returns the needs of the groups that are worth a closer look, and puts the others into timelines.
// A group that has been picked stays so.
func (l *pastReader) pickBySkimming(
	ctx context.Context, r *wire.Router, s group.Snapshot, needs []grouplog.Need, timelines map[string]*group.Timeline,
) []grouplog.Need {
	if len(needs) < skimFrom {
		return needs
	}
	ctx, cancel := wire.OptionalStep(ctx, OptionalTimeout)
	defer cancel()
	l.skim.Skims = true
	l.skim.Read(ctx, r, needs)
	closer := map[string]bool{}
	defer func() { l.closer = closer }()
	return slices.DeleteFunc(needs, func(need grouplog.Need) bool {
		name := need.Group
		timeline, err := l.skim.Timeline(name)
		if l.closer[name] || err != nil || !l.skim.HasAll(name) && worthCloserLook(s.Group(name), timeline) {
			closer[name] = true
		} else {
			timelines[name] = timeline
		}
		return !closer[name]
	})
}

// withClock carries the brokers' clock over from the last reading to one that began then.
func (l *pastReader) withClock(name string, timeline *group.Timeline, began time.Time) *diagnose.Past {
	past := &diagnose.Past{Timeline: *timeline, Now: timeline.Until}
	if last := l.pasts[name]; last != nil {
		past.Now = each.Latest(timeline.Until, last.Now.Add(began.Sub(l.readAt)))
		past.NowIsExact = last.NowIsExact || timeline.Until.After(last.Until)
	}
	return past
}
