package kgroups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/words"
)

// Why a check cannot tell, where no request has failed.
var (
	errNoGroupFound = failure.Reword("no group matches, so nothing was checked; Kafka hides those that the user may not describe", ErrGroupNotFound)
	errNoTimestamp  = errors.New("the oldest unread record has no timestamp")
)

// judge is pure.
func (f checkFacts) judge(opts CheckOptions) (CheckResult, error) {
	result, errs := CheckResult{Verdict: CheckHolds, Time: f.Time}, failure.List{f.listErr}
	if len(f.Groups) == 0 {
		errs[0] = cmp.Or(f.listErr, errNoGroupFound)
	}
	if errs[0] != nil {
		result.Verdict = CheckUnknown
	}
	failed := false
	for i := range f.Groups {
		g := &f.Groups[i]
		gauge := gauge{checkFacts: f, group: g, doubts: map[TopicPartition]error{}}
		checked := GroupCheck{Group: g.Name, Type: g.Type, State: g.State, Verdict: CheckHolds, Conditions: gauge.measure(opts)}
		for _, m := range checked.Conditions {
			checked.Verdict, failed = checked.Verdict.and(m.Verdict), failed || m.Verdict == CheckFails
		}
		errs.Group(g.Name, gauge.groupErr)
		for _, p := range g.Partitions {
			errs.Partition(g.Name, p.TopicPartition, gauge.doubts[p.TopicPartition])
		}
		result.Verdict, result.Groups = result.Verdict.and(checked.Verdict), append(result.Groups, checked)
	}
	if failed {
		errs = append(errs, ErrCheckFailed)
	}
	return result, errs.Err()
}

// gauge measures one group. It keeps each reason for a doubt once, however many conditions meet it.
type gauge struct {
	checkFacts
	group    *Group
	groupErr error
	doubts   map[TopicPartition]error
}

func (g *gauge) measure(opts CheckOptions) (measurements []CheckMeasurement) {
	// An obstacle hides part of the group, so only a lag that is too high already can be told in spite of it.
	take := func(condition CheckCondition, limit int64, obstacle error, measure func(*CheckMeasurement)) {
		m := CheckMeasurement{Condition: condition, Limit: limit}
		if g.group.Err == nil {
			measure(&m)
		}
		switch err := cmp.Or(g.group.Err, obstacle); {
		case err == nil:
		case m.exceeded():
			m.Err = err
		default:
			m, g.groupErr = CheckMeasurement{Condition: condition, Limit: limit, Verdict: CheckUnknown, Err: err}, err
		}
		measurements = append(measurements, m)
	}
	lagErr := g.group.LagErr()
	if opts.isDefault() {
		take(ConditionStable, 0, nil, g.stable)
		take(ConditionOwned, int64(len(g.group.Partitions)), g.group.OwnersErr(), g.owned)
	}
	if opts.MinMembers != nil {
		take(ConditionMinMembers, int64(*opts.MinMembers), nil, g.members)
	}
	if opts.MaxLag != nil {
		take(ConditionMaxLag, *opts.MaxLag, lagErr, g.lag)
	}
	if opts.MaxTimeLag != nil {
		take(ConditionMaxTimeLag, opts.MaxTimeLag.Milliseconds(), lagErr, g.timeLag)
	}
	if opts.CaughtUp {
		take(ConditionCaughtUp, 0, lagErr, g.caughtUp)
	}
	return measurements
}

func (m *CheckMeasurement) decide(holds bool, evidence string) {
	if m.Verdict, m.Evidence = CheckFails, evidence; holds {
		m.Verdict = CheckHolds
	}
}

// exceeded reports whether the measurement is over an upper limit, which nothing that it leaves out can mend.
func (m *CheckMeasurement) exceeded() bool { return m.Verdict == CheckFails && m.Measured > m.Limit }

// doubt makes a measurement unknown if why has a reason for any partition, unless the others exceed the limit.
func (g *gauge) doubt(m *CheckMeasurement, why func(Partition) error) {
	var unknown []TopicPartition
	for _, p := range g.group.Partitions {
		err := cmp.Or(g.topicErrs[p.Topic], why(p))
		if err == nil {
			continue
		}
		unknown, m.Err = append(unknown, p.TopicPartition), cmp.Or(m.Err, err)
		if !m.exceeded() {
			g.doubts[p.TopicPartition] = cmp.Or(g.doubts[p.TopicPartition], err)
		}
	}
	if len(unknown) == 0 {
		return
	}
	m.Evidence = fmt.Sprintf("%s, not counting %s", m.Evidence, group.SomePartitions(unknown))
	if m.exceeded() {
		return
	}
	m.Verdict, m.Partitions = CheckUnknown, unknown
	if len(unknown) == len(g.group.Partitions) {
		m.Evidence = ""
	}
}

func (g *gauge) stable(m *CheckMeasurement) {
	m.decide(g.group.State == StateStable, string(g.group.State))
}

func (g *gauge) members(m *CheckMeasurement) {
	present := len(slices.DeleteFunc(slices.Clone(g.group.Members), Member.Away))
	m.Measured = int64(present)
	m.decide(m.Measured >= m.Limit, fmt.Sprint(present)+g.awayNote())
}

func (g *gauge) awayNote() string {
	away := slices.DeleteFunc(slices.Clone(g.group.Members), func(m Member) bool { return !m.Away() })
	if len(away) == 0 {
		return ""
	}
	return "; away: " + words.Some(each.Map(away, Member.Name))
}

func (g *gauge) owned(m *CheckMeasurement) {
	owned := map[TopicPartition]bool{}
	for _, member := range g.group.Members {
		for _, tp := range member.Assignment {
			// In a classic rebalance Kafka shows who owned them before.
			owned[tp] = owned[tp] || !member.Away() && !g.group.StoppedToRebalance()
		}
	}
	for _, p := range g.group.Partitions {
		if !owned[p.TopicPartition] {
			m.Partitions = append(m.Partitions, p.TopicPartition)
		}
	}
	m.Measured = m.Limit - int64(len(m.Partitions))
	evidence := fmt.Sprintf("%d of %d", m.Measured, m.Limit)
	switch {
	case m.Limit == 0:
		evidence = "no partition is assigned"
	case m.Measured > 0 && m.Measured < m.Limit:
		evidence += "; unowned: " + group.SomePartitions(m.Partitions)
	}
	m.decide(m.Limit > 0 && m.Measured == m.Limit, evidence+g.awayNote())
	g.doubt(m, func(Partition) error { return nil })
}

func (g *gauge) lag(m *CheckMeasurement) {
	total := g.group.TotalLag()
	m.Measured = total.Lag
	m.decide(total.Lag <= m.Limit, fmt.Sprint(total.Lag))
	if m.Verdict == CheckFails {
		m.Partitions = []TopicPartition{total.Worst}
		m.Evidence += fmt.Sprintf(" (most on %s: %d)", total.Worst.Name(), total.WorstLag)
	}
	g.doubt(m, Partition.LagErr)
}

func (g *gauge) timeLag(m *CheckMeasurement) {
	oldest, _ := g.group.TimeLag(g.Time)
	m.Measured = oldest.Milliseconds()
	for _, p := range g.group.Partitions {
		if age, known := p.TimeLag(g.Time); known && age.Milliseconds() > m.Limit {
			m.Partitions = append(m.Partitions, p.TopicPartition)
		}
	}
	// Rounding up keeps an age that is just too old from looking like the limit.
	evidence := (oldest.Truncate(time.Millisecond) + time.Second - 1).Truncate(time.Second).String()
	if oldest < time.Minute {
		evidence = oldest.Truncate(time.Millisecond).String()
	}
	if len(m.Partitions) > 0 {
		evidence += fmt.Sprintf(" (too old on %s)", group.SomePartitions(m.Partitions))
	}
	m.decide(m.Measured <= m.Limit, evidence)
	g.doubt(m, func(p Partition) error {
		if _, known := p.TimeLag(g.Time); known || p.LagErr() != nil || p.HoldsNothing() {
			return p.LagErr()
		}
		return cmp.Or(unreadErr(p), errNoTimestamp)
	})
}

// unreadErr says why the record after the commit is unknown, or is nil.
func unreadErr(p Partition) error {
	switch {
	case p.BeyondEnd():
		return group.ErrBeyondEnd
	case p.Unread == nil:
		return errors.New("the log was not read")
	}
	return p.Unread.Offset.Err
}

func (g *gauge) caughtUp(m *CheckMeasurement) {
	var waiting []TopicPartition
	errs := map[TopicPartition]error{}
	for _, p := range g.group.Partitions {
		left, err := leftUntil(p, g.ends[p.TopicPartition])
		if errs[p.TopicPartition] = err; left == 0 {
			continue
		}
		m.Measured, m.Partitions = m.Measured+left, append(m.Partitions, p.TopicPartition)
		if p.Unread != nil && p.Unread.Offset.Valid && p.Unread.Offset.At >= p.Log.Stable.At {
			waiting = append(waiting, p.TopicPartition)
		}
	}
	evidence := fmt.Sprintf("%d to go", m.Measured)
	if len(m.Partitions) > 0 {
		evidence += fmt.Sprintf(" (on %s)", group.SomePartitions(m.Partitions))
	}
	if len(waiting) > 0 {
		evidence += "; a transaction is open on " + group.SomePartitions(waiting)
	}
	m.decide(m.Measured == 0, evidence)
	g.doubt(m, func(p Partition) error { return errs[p.TopicPartition] })
}

// hasReached reports whether offsets alone show that nothing before end is left to read.
func hasReached(p Partition, end int64) bool {
	switch {
	case p.Share != nil && p.Share.LagKnown && p.Share.Lag == 0: // its start offset trails
		return true
	case p.Commit.Valid:
		return p.Commit.At >= end
	}
	return p.Log.Start.At >= end
}

// leftUntil returns how many offsets before end the group has yet to pass, or zero if no record is among them.
func leftUntil(p Partition, end int64) (int64, error) {
	switch {
	case p.Err() != nil:
		return 0, p.Err()
	case p.BeyondEnd():
		return 0, group.ErrBeyondEnd
	case hasReached(p, end):
		return 0, nil
	}
	// Records that were deleted unread have not been read either.
	expired, _ := p.Expired()
	switch err := unreadErr(p); {
	case expired > 0:
	case err != nil && !p.Commit.Valid:
		return 0, group.ErrNeverBegun
	case err != nil:
		return 0, fmt.Errorf("cannot tell records from transaction markers: %w", err)
	case !p.Unread.Offset.Valid || p.Unread.Offset.At >= end:
		return 0, nil
	case !p.Commit.Valid:
		return 0, group.ErrNeverBegun
	}
	if lag, known := p.Lag(); known && lag > 0 {
		return min(lag, end-p.Commit.At), nil // a share group has finished some of them
	}
	return end - p.Commit.At, nil
}
