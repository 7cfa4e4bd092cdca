package observe

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

const (
	// samplesPerWindow is the pace of a diagnosis that watches.
	samplesPerWindow = 10
	// secondSampleAfter is how soon a second sample follows the first. A log that has grown by then shows the time.
	secondSampleAfter = 200 * time.Millisecond
	// Samples from before the window are kept keptApart, for as long as the judge may wait for a commit.
	// With the log they only bear out its clock.
	keptApart, keptFor, keptWithLogFor = 5 * time.Second, 160 * time.Second, 45 * time.Second

	// cheapTimeLags is on how many partitions a live status reads a record in each sample.
	cheapTimeLags = 2000

	defaultInterval      = 2 * time.Second
	defaultSampleTimeout = 10 * time.Second
)

// Sampling says which groups to read again and again, and at what pace. A zero duration takes the default.
type Sampling struct {
	// Route returns the router for one sample, which is closed afterwards.
	Route  func(context.Context) *wire.Router
	Groups Selection
	// Interval lies between two samples, and Timeout bounds each.
	Interval, Timeout time.Duration
	// Window and ForRemoval are as in diagnose.Evidence.
	Window     time.Duration
	ForRemoval bool
	// ForStatus adds the backlogs' ages, and the flow of healthy groups as far as that is cheap.
	ForStatus bool
	// TimeLag reads the oldest unread record of every partition.
	TimeLag bool
	// Decoder, if set, lets a record that does not fit its schema be a suspect.
	Decoder group.Decoder
	// Judged, if set, sees the evidence each time that it has been judged. It must not keep it.
	Judged func(*diagnose.Evidence)
}

// Sample is one reading, with all that follows from it.
type Sample struct {
	group.Snapshot
	// ListErr is the error of an incomplete listing, and LogErr why the coordinator's log of some group was not read.
	ListErr, LogErr error
	// Previous holds each group as it was last read, which may be from before an outage.
	Previous group.Snapshot
	// Verdicts come from Count samples over Span.
	Verdicts []diagnose.Verdict
	Count    int
	Span     time.Duration
}

// Watch yields samples until ctx ends.
func Watch(ctx context.Context, what Sampling) iter.Seq[Sample] {
	s := newSampler(what)
	s.follows = true
	return s.samples(ctx)
}

// sampler takes samples and judges them. It remembers what the judge needs, and reads only what is new in the log.
type sampler struct {
	Sampling
	log      pastReader
	trends   trendChoice
	evidence diagnose.Evidence
	// follows is set if more samples of all groups are certain to come.
	follows bool
	// lastRead holds each group as it was last read.
	lastRead group.Snapshot
}

func newSampler(what Sampling) *sampler {
	e := diagnose.Evidence{Window: what.Window, ForRemoval: what.ForRemoval, Ages: what.ForStatus}
	return &sampler{Sampling: what, evidence: e, trends: trendChoice{room: newTrendPartitions}}
}

func (s *sampler) window() time.Duration { return cmp.Or(s.Window, diagnose.DefaultWindow) }

func (s *sampler) samples(ctx context.Context) iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for poll := (wire.Poll{Interval: cmp.Or(s.Interval, defaultInterval)}); poll.Next(ctx); {
			if sample := s.take(ctx); ctx.Err() != nil || !yield(sample) {
				return
			}
		}
	}
}

func (s *sampler) take(ctx context.Context) Sample {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Timeout, defaultSampleTimeout))
	defer cancel()
	r := s.Route(ctx)
	defer r.Close()
	describeCtx, cancel := wire.Step(ctx)
	defer cancel()
	now, listErr := Describe(describeCtx, r, s.Groups, group.DetailLogs)
	return s.judge(ctx, r, now, listErr)
}

// judge takes a snapshot that was read at group.DetailLogs.
func (s *sampler) judge(ctx context.Context, r *wire.Router, now group.Snapshot, listErr error) Sample {
	if len(s.evidence.Samples) == 0 && !s.follows {
		if batches := inBatches(ctx, r, now); batches != nil {
			sample := s.judgeBatches(ctx, r, now, batches)
			sample.ListErr = listErr
			return sample
		}
	}
	return s.judgeTogether(ctx, r, now, listErr)
}

func (s *sampler) judgeTogether(ctx context.Context, r *wire.Router, now group.Snapshot, listErr error) Sample {
	sample := Sample{Snapshot: now, ListErr: listErr, Previous: s.lastRead}

	e := &s.evidence
	s.log.read(ctx, r, now)
	e.Pasts, sample.LogErr = s.log.pasts, s.log.err()
	for name, past := range e.Pasts {
		now.Group(name).SetCommitTimes(&past.Timeline)
	}
	if s.ForStatus {
		e.Trends = s.trends.pick(now.Groups, e.Pasts)
	}
	if s.TimeLag || s.ForStatus && s.follows && countPartitions(now) <= cheapTimeLags {
		FindUnread(ctx, r, now.Groups, func(g *group.Group, p *group.Partition) group.Offset {
			if KeepUnread(p, s.lastRead.Partition(g.Name, p.TopicPartition)) {
				return group.Offset{}
			}
			return p.Commit
		})
	}
	if listErr != nil && len(e.Samples) > 0 {
		now = withUnlisted(now, e.Samples[len(e.Samples)-1], listErr)
	}
	e.Samples = append(s.worthKeeping(now.Time), now)
	earlier := e.Lookups
	if len(e.Samples) > 1 {
		e.Lookups = diagnose.Lookups{}
	}
	sample.Verdicts = answerer{r, s.Decoder, now}.judgeWithAnswers(ctx, e, earlier)
	sample.Count, sample.Span = len(e.Samples), now.Time.Sub(e.Samples[0].Time)
	if s.Judged != nil {
		s.Judged(e)
	}
	s.lastRead = completedFrom(now, s.lastRead)
	return sample
}

// worthKeeping thins out the earlier samples, so that memory is bounded however short the interval.
func (s *sampler) worthKeeping(now time.Time) (kept []group.Snapshot) {
	span := keptFor
	if len(s.log.errs) == 0 {
		span = keptWithLogFor
	}
	span = max(span, 2*s.window())
	for i, old := range s.evidence.Samples {
		age, apart := now.Sub(old.Time), s.window()/(2*samplesPerWindow)
		if age > s.window() {
			apart = max(apart, keptApart)
		}
		isLast := i == len(s.evidence.Samples)-1
		if isLast || age <= span && (len(kept) == 0 || old.Time.Sub(kept[len(kept)-1].Time) >= apart) {
			kept = append(kept, old)
		}
	}
	return kept
}

// withUnlisted adds, as failed, the earlier groups that an incomplete listing left out.
func withUnlisted(s, earlier group.Snapshot, listErr error) group.Snapshot {
	groups := slices.Clone(s.Groups)
	for _, g := range earlier.Groups {
		if s.Group(g.Name) == nil {
			groups = append(groups, group.Group{Name: g.Name, Err: listErr})
		}
	}
	slices.SortFunc(groups, func(a, b group.Group) int { return cmp.Compare(a.Name, b.Name) })
	return group.Snapshot{Time: s.Time, Groups: groups}
}

// completedFrom keeps the earlier reading of each group that could not be read in s.
func completedFrom(s, earlier group.Snapshot) group.Snapshot {
	if each.All(s.Groups, func(g group.Group) bool { return g.Err == nil }) {
		return s
	}
	return group.Snapshot{Time: s.Time, Groups: each.Map(s.Groups, func(g group.Group) group.Group {
		if before := earlier.Group(g.Name); before != nil && g.Err != nil && before.Err == nil {
			return *before
		}
		return g
	})}
}
