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
	// DefaultWindow is three of most clients' commit intervals.
	DefaultWindow = 3 * group.UsualCommitInterval
	// samplesPerWindow bounds what a sampler remembers, however short its interval.
	samplesPerWindow = 10
	// windowsKept is how far back a watch remembers, to tell how long things have lasted.
	windowsKept = 3
	// secondSampleAfter is how soon a second sample follows the first if the log may settle the matter.
	secondSampleAfter = 200 * time.Millisecond

	defaultInterval      = 2 * time.Second
	defaultSampleTimeout = 10 * time.Second
)

// Sampling says which groups to read again and again, and at what pace. A zero duration takes the default.
type Sampling struct {
	// Route returns the router for one sample, which is closed afterwards.
	Route  func(context.Context) *wire.Router
	Groups Selection
	// Interval lies between two samples, Window is how far back they are judged, and Timeout bounds each.
	Interval, Window, Timeout time.Duration
	// TimeLag reads the oldest unread record of every partition, and not only of those that stand still.
	TimeLag bool
	// Judged, if set, sees the evidence each time that it has been judged. It must not keep it.
	Judged func(*diagnose.Evidence)
}

// Sample is one reading, with all that follows from it.
type Sample struct {
	group.Snapshot
	// ListErr is the error of an incomplete listing.
	ListErr error
	// Previous holds each group as it was last read, which may be from before an outage.
	Previous group.Snapshot
	// Verdicts come from Count samples over Span. WindowFull is set once those cover the window.
	Verdicts   []diagnose.Verdict
	Count      int
	Span       time.Duration
	WindowFull bool
}

// Watch yields samples until ctx ends. It does not read the coordinator's log.
func Watch(ctx context.Context, what Sampling) iter.Seq[Sample] { return newSampler(what).samples(ctx) }

// sampler takes samples, and remembers as many as a diagnosis needs.
type sampler struct {
	Sampling
	// log is nil unless the coordinator's log is read too.
	log *pastReader
	// keepFor is how long samples are kept.
	keepFor time.Duration

	evidence diagnose.Evidence
	// lastRead holds each group as it was last read.
	lastRead group.Snapshot
}

func newSampler(what Sampling) *sampler {
	e := diagnose.Evidence{
		Window:          cmp.Or(what.Window, DefaultWindow),
		WindowExplicit:  what.Window > 0,
		SessionTimeouts: map[string]time.Duration{},
	}
	return &sampler{Sampling: what, evidence: e, keepFor: windowsKept * e.Window}
}

func (s *sampler) samples(ctx context.Context) iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		poll := wire.Poll{Interval: cmp.Or(s.Interval, defaultInterval)}
		for poll.Next(ctx) {
			sample := s.take(ctx)
			if ctx.Err() != nil || !yield(sample) {
				return
			}
			// A verdict comes as soon as it can, not an interval later.
			switch first := s.evidence.Snapshots[0].Time; {
			case sample.Count == 1 && s.mayAnswerEarly():
				poll.Until = each.Latest(first.Add(secondSampleAfter), time.Now())
			case !sample.WindowFull:
				poll.Until = first.Add(s.evidence.Window)
			default:
				poll.Until = time.Time{}
			}
		}
	}
}

// mayAnswerEarly reports whether the coordinator's log may settle a group before the window is full.
func (s *sampler) mayAnswerEarly() bool {
	return s.log != nil && len(s.log.pasts) > 0 && !s.evidence.WindowExplicit
}

func (s *sampler) take(ctx context.Context) Sample {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Timeout, defaultSampleTimeout))
	defer cancel()
	r := s.Route(ctx)
	defer r.Close()
	describeCtx, cancelDescribe := wire.Step(ctx)
	defer cancelDescribe()
	now, listErr := Describe(describeCtx, r, s.Groups, group.DetailLogs)

	e := &s.evidence
	s.forget(now.Time)
	before := e.Snapshots
	isFirst := len(before) == 0
	sample := Sample{Snapshot: now, ListErr: listErr, Previous: s.lastRead, Count: len(before) + 1}
	if !isFirst {
		sample.Span = now.Time.Sub(before[0].Time)
		sample.WindowFull = sample.Span >= e.Window
	}
	if s.log != nil && (isFirst || sample.WindowFull || !e.WindowExplicit) {
		s.log.read(ctx, r, now)
		e.Pasts = s.log.pasts
		for name, past := range e.Pasts {
			now.Group(name).SetCommitTimes(&past.Timeline)
		}
	}
	FindUnread(ctx, r, now.Groups, s.searchFrom(before, sample.WindowFull))

	if listErr != nil && !isFirst {
		now = withUnlisted(now, before[len(before)-1], listErr)
	}
	e.Snapshots = append(slices.Clip(before), now)
	if sample.WindowFull || s.log != nil && !isFirst {
		sample.Verdicts = judgeWithAnswers(ctx, r, e)
		if s.Judged != nil {
			s.Judged(e)
		}
	}
	// A sample that came too soon after the one before makes way for this one.
	if n := len(before); n > 1 && before[n-1].Time.Sub(before[n-2].Time) < e.Window/(2*samplesPerWindow) {
		e.Snapshots = append(e.Snapshots[:n-1], now)
	}
	s.lastRead = completedFrom(now, s.lastRead, func(g *group.Group) bool { return g.Err == nil })
	return sample
}

// searchFrom picks the partitions whose oldest unread record is worth a fetch. before holds the window's samples.
func (s *sampler) searchFrom(before []group.Snapshot, windowFull bool) SearchFrom {
	return func(g *group.Group, p *group.Partition) group.Offset {
		switch {
		case diagnose.NeverRead(g, *p):
		case len(before) > 0 && KeepUnread(p, before[len(before)-1].Partition(g.Name, p.TopicPartition)):
		case s.TimeLag && p.Commit.Valid:
			return p.Commit
		case windowFull || len(before) > 0 && s.mayAnswerEarly() && s.log.looksLate(g.Name, p.TopicPartition):
			return waitingFrom(p, before[0].Partition(g.Name, p.TopicPartition))
		}
		return group.Offset{}
	}
}

// waitingFrom returns where to look for a backlog, if the commit is as in the window's first sample.
func waitingFrom(p, first *group.Partition) group.Offset {
	switch {
	case first == nil || first.Commit != p.Commit:
		return group.Offset{}
	case p.Commit.Valid || p.Commit.Err != nil:
		return p.Commit
	case p.Owner == nil:
		return p.Log.Start
	}
	// The owner may have begun at the log's end.
	return first.Log.Stable
}

// forget moves the samples that have left the window to the earlier ones, and drops the oldest of those.
func (s *sampler) forget(now time.Time) {
	e := &s.evidence
	for len(e.Snapshots) > 1 && now.Sub(e.Snapshots[1].Time) >= e.Window {
		old := e.Snapshots[0]
		// A window that opened with a failure would show nothing for as long as that sample is its first.
		e.Snapshots[1] = completedFrom(e.Snapshots[1], old, wasReadWhole)
		e.Snapshots = slices.Delete(e.Snapshots, 0, 1)
		isEmpty := func(g group.Group) bool { return len(g.Members) == 0 }
		old.Groups = slices.DeleteFunc(slices.Clone(old.Groups), isEmpty)
		e.Earlier = append(e.Earlier, old)
	}
	e.Earlier = slices.DeleteFunc(e.Earlier, func(old group.Snapshot) bool { return now.Sub(old.Time) > s.keepFor })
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

// completedFrom keeps the earlier reading of each group whose reading in s is not good.
func completedFrom(s, earlier group.Snapshot, good func(*group.Group) bool) group.Snapshot {
	return group.Snapshot{Time: s.Time, Groups: each.Map(s.Groups, func(g group.Group) group.Group {
		if before := earlier.Group(g.Name); before != nil && !good(&g) && good(before) {
			return *before
		}
		return g
	})}
}

func wasReadWhole(g *group.Group) bool {
	return g.Err == nil && each.All(g.Partitions, func(p group.Partition) bool { return p.Err() == nil })
}
