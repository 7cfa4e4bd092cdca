package group

import (
	"cmp"
	"time"
)

// LagTotal is a group's lag, added up.
type LagTotal struct {
	// Lag is the sum over the Counted partitions, those whose lag is known. Expired is the part that is deleted.
	Lag, Expired int64
	Counted      int
	// Complete is set if no other partition can hide any lag. Otherwise Lag is the least that there is.
	Complete bool
	// Worst is the partition with the most lag, WorstLag. It is set if that is above zero.
	Worst    TopicPartition
	WorstLag int64
}

// TotalLag adds up the lag of the group's partitions, as every view and Check do. It is incomplete if the group has
// no partition, or one that could not be read, has records but no commit, or has a commit beyond its log's end.
func (g Group) TotalLag() LagTotal {
	t := LagTotal{Complete: g.LagErr() == nil}
	for _, p := range g.Partitions {
		lag, counts := p.countedLag()
		if !counts {
			t.Complete = t.Complete && p.LagErr() == nil
			continue
		}
		expired, _ := p.Expired()
		t.Lag, t.Expired, t.Counted = t.Lag+lag, t.Expired+expired, t.Counted+1
		if lag > t.WorstLag {
			t.Worst, t.WorstLag = p.TopicPartition, lag
		}
	}
	return t
}

// LagErr says why the group may have lag on partitions that it does not list, or is nil.
func (g *Group) LagErr() error {
	switch err := cmp.Or(g.Err, g.OwnersErr()); {
	case err != nil:
		return err
	case len(g.Partitions) == 0:
		return errNoPartitions
	case len(g.Omitted) > 0:
		return errOmitted
	}
	return nil
}

// LagErr says why the partition may hide lag, or is nil.
func (p Partition) LagErr() error {
	lag, known := p.Lag()
	switch {
	case p.Err() != nil:
		return p.Err()
	case lag < 0 || p.BeyondEnd():
		return ErrBeyondEnd
	case known || p.HoldsNothing():
		return nil
	case p.Share != nil && p.Commit.Valid:
		return ErrNoShareLag
	}
	return ErrNeverBegun
}

// countedLag returns Lag, and whether it is a number of offsets that may go into a sum.
func (p Partition) countedLag() (lag int64, counts bool) {
	lag, known := p.Lag()
	return lag, known && p.LagErr() == nil
}

// BeyondEnd reports whether the commit lies beyond the end of the log.
func (p Partition) BeyondEnd() bool {
	return p.Commit.Valid && p.Log != nil && p.Log.End.Valid && p.Commit.At > p.Log.End.At
}

// HoldsNothing reports whether the log is known to be empty. It then has no lag, commit or not.
func (p Partition) HoldsNothing() bool {
	return p.Err() == nil && p.Log != nil && p.Log.End.Valid && p.Log.End.At == p.Log.Start.At
}

// clockTolerance is how far clocks may differ. A record that is dated further ahead tells nothing of its age.
const clockTolerance = time.Minute

// TimeLag returns how old the oldest unread record is at a time, which is zero if there
// is none. Where there is lag it needs Unread, which DetailTimeLag reads.
func (p Partition) TimeLag(now time.Time) (age time.Duration, known bool) {
	lag, counts := p.countedLag()
	switch {
	case !counts || lag == 0:
		return 0, counts
	case p.Unread == nil || p.Unread.Offset.Err != nil:
		return 0, false
	case !p.Unread.Offset.Valid:
		return 0, true
	case p.Unread.Time.UnixMilli() < 0 || p.Unread.Time.Sub(now) > clockTolerance:
		return 0, false
	}
	return max(now.Sub(p.Unread.Time), 0), true
}

// TimeLag returns the longest TimeLag of the group's partitions, and whether it has any and all are known.
func (g Group) TimeLag(now time.Time) (oldest time.Duration, complete bool) {
	complete = g.LagErr() == nil
	for _, p := range g.Partitions {
		age, known := p.TimeLag(now)
		oldest, complete = max(oldest, age), complete && (known || p.HoldsNothing() && p.LagErr() == nil)
	}
	return oldest, complete
}
