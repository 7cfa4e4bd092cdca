package check

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/kgroups/kgroups/group"
)

var errNoTimestamp = errors.New("the oldest unread record has no timestamp, or one in the future")

func (g *meter) lag(m *Measurement) {
	total := g.group.TotalLag()
	m.Measured = total.Lag
	m.decide(total.Lag <= m.Limit, fmt.Sprint(total.Lag))
	if m.Verdict == Fails {
		m.Partitions = []group.TopicPartition{total.Worst}
		m.Evidence += fmt.Sprintf(" (most on %s: %d)", total.Worst.Name(), total.WorstLag)
	}
	g.doubt(m, group.Partition.LagErr)
}

func (g *meter) timeLag(m *Measurement) {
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
	g.doubt(m, func(p group.Partition) error {
		if _, known := p.TimeLag(g.Time); known || p.LagErr() != nil || p.HoldsNothing() {
			return p.LagErr()
		}
		return cmp.Or(unreadErr(p), errNoTimestamp)
	})
}

// unreadErr says why the record after the commit is unknown, or is nil.
func unreadErr(p group.Partition) error {
	switch {
	case p.BeyondEnd():
		return group.ErrBeyondEnd
	case p.Unread == nil:
		return errors.New("the log was not read")
	}
	return p.Unread.Offset.Err
}

func (g *meter) caughtUp(m *Measurement) {
	var waiting []group.TopicPartition
	errs := map[group.TopicPartition]error{}
	for _, p := range g.group.Partitions {
		left, err := leftUntil(p, g.Ends[p.TopicPartition])
		errs[p.TopicPartition] = err
		if left == 0 {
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
	g.doubt(m, func(p group.Partition) error { return errs[p.TopicPartition] })
}

// HasReached reports whether offsets alone show that nothing before end is left to read.
func HasReached(p group.Partition, end int64) bool {
	switch {
	case p.Share != nil && p.Share.LagKnown && p.Share.Lag == 0: // its start offset trails
		return true
	case p.Commit.Valid:
		return p.Commit.At >= end
	}
	return p.Log.Start.At >= end
}

// leftUntil returns how many offsets before end the group has yet to pass, or zero if no record is among them.
func leftUntil(p group.Partition, end int64) (int64, error) {
	switch {
	case p.Err() != nil:
		return 0, p.Err()
	case p.BeyondEnd():
		return 0, group.ErrBeyondEnd
	case HasReached(p, end):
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
