package kgroups

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

const (
	// rhythmSpan is how far back a rhythm is learnt, and rhythmCommits from how many commits at least.
	rhythmSpan    = 10 * time.Minute
	rhythmCommits = 8
)

// logReader follows the coordinator's log from sample to sample.
type logReader struct {
	tails grouplog.Tails
	pasts map[string]*loggedPast
	// readAt is when pasts were read.
	readAt time.Time
	// err is why some group's log could not be read.
	err error
}

// read brings pasts up to date. It comes after the snapshot, so that no commit of the snapshot is missing.
func (l *logReader) read(ctx context.Context, r *wire.Router, s Snapshot) {
	var needs []grouplog.Need
	for _, g := range s.Groups {
		need := grouplog.Need{Group: g.Name, Commits: rhythmCommits, Span: rhythmSpan}
		for _, p := range g.Partitions {
			if p.Owner != nil && p.Commit.Valid {
				need.Partitions = append(need.Partitions, p.TopicPartition)
			}
		}
		if g.Err == nil && !g.Traits().SharedPartitions {
			needs = append(needs, need)
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()
	began := time.Now()
	l.tails.Read(ctx, r, needs)

	pasts := make(map[string]*loggedPast, len(needs))
	for _, need := range needs {
		past, err := l.tails.Timeline(need.Group)
		if err != nil {
			l.err = err
			continue
		}
		pasts[need.Group] = l.withClock(need.Group, past, began)
	}
	l.pasts, l.readAt = pasts, time.Now()
}

// withClock carries the brokers' clock over from the last reading to one that began then.
func (l *logReader) withClock(name string, past *group.Timeline, began time.Time) *loggedPast {
	now := &loggedPast{Timeline: *past, Now: past.Until}
	if l.readAt.IsZero() {
		now.Before = past.Until
	}
	if before := l.pasts[name]; before != nil {
		now.Before = before.Before
		now.Now, now.Exact = latest(past.Until, before.Now.Add(began.Sub(l.readAt))), before.Exact || past.Until.After(before.Until)
	}
	return now
}

// looksLate reports whether a commit has stood still for longer than it usually does, which makes its backlog worth a fetch.
func (l *logReader) looksLate(g *Group, p *Partition) bool {
	past := l.pasts[g.Name]
	if past == nil {
		return false
	}
	j := judge{past: past, logged: true, recent: []sample{{g, l.readAt}}}
	moves := j.moves(j.rhythmOf([]Partition{*p}, time.Time{}))
	return !moves.steady() || j.likelyNow().Sub(moves.last().at) > overdue(moves.usual())
}

// judgeWithAnswers judges, fetches what that showed to be missing, and judges the groups concerned again.
func judgeWithAnswers(ctx context.Context, r *wire.Router, e *evidence) []verdict {
	e.Arrivals = []arrival{}
	verdicts := e.verdicts()
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()

	questions := map[time.Time][]arrival{}
	sessions := map[string]kind.Kind{}
	for _, v := range verdicts {
		for _, q := range v.questions {
			questions[q.At] = append(questions[q.At], q)
		}
		_, asked := e.Sessions[v.group.Name]
		if !asked && v.group.Traits().Epochs && (len(v.questions) > 0 || slices.ContainsFunc(v.findings, Finding.namesSickMember)) {
			sessions[v.group.Name] = kind.Of(v.group.Type)
		}
	}
	var mu sync.Mutex
	var asking sync.WaitGroup
	asking.Go(func() {
		r.AtCoordinators(ctx, slices.Collect(maps.Keys(sessions)), 1, func(ctx context.Context, node int32, names []string) map[string]error {
			// Without an answer, the finding only says less.
			timeout, _ := kind.SessionTimeout(ctx, r, node, names[0], sessions[names[0]])
			mu.Lock()
			defer mu.Unlock()
			e.Sessions[names[0]] = timeout
			return nil
		})
	})
	const atOnce = 16
	turns := make(chan struct{}, atOnce)
	for at, asked := range questions {
		turns <- struct{}{}
		asking.Go(func() {
			defer func() { <-turns }()
			answers := findArrivals(ctx, r, at, asked)
			mu.Lock()
			defer mu.Unlock()
			e.Arrivals = append(e.Arrivals, answers...)
		})
	}
	asking.Wait()

	for i, v := range verdicts {
		if len(v.questions) > 0 || sessions[v.group.Name] != nil {
			verdicts[i], _ = e.verdictOn(v.group)
		}
	}
	return verdicts
}

// findArrivals answers the questions about one time. A log without a later record ended where it does now.
func findArrivals(ctx context.Context, r *wire.Router, at time.Time, questions []arrival) []arrival {
	bounds := logs.Set{}
	for _, q := range questions {
		bounds.Add(q.TopicPartition)
	}
	bounds.Read(ctx, r, logs.ByTime(at))
	return each.Map(questions, func(q arrival) arrival {
		if found := bounds[q.TopicPartition].ByTime; found.Valid {
			q.End = found.At
		}
		return q
	})
}
