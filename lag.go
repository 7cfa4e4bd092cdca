package kgroups

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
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

// Why a lag is unknown, where no request has failed.
var (
	errNoPartitions = wire.Reword("no commit and no assignment, so the lag is unknown; "+
		"Kafka hides topics that the user may not describe", ErrNoCommit)
	errNeverBegun = wire.Reword("records but no committed offset, so the lag is unknown", ErrNoCommit)
	errNoShareLag = errors.New("the broker does not tell the lag, which for a share group takes Kafka 4.2")
	errBeyondEnd  = errors.New("the commit lies beyond the log's end, so what was read is unknown")
)

// TotalLag adds up the lag of the group's partitions, as every view and Check do. It is incomplete if the group has
// no partition, or one that could not be read, has records but no commit, or has a commit beyond its log's end.
func (g Group) TotalLag() LagTotal {
	t := LagTotal{Complete: g.lagErr() == nil}
	for _, p := range g.Partitions {
		lag, counts := p.countedLag()
		if !counts {
			t.Complete = t.Complete && p.lagErr() == nil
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

// lagErr says why the group may have lag on partitions that it does not list, or is nil.
func (g *Group) lagErr() error {
	err := cmp.Or(g.Err, g.ownersErr())
	if err == nil && len(g.Partitions) == 0 {
		return errNoPartitions
	}
	return err
}

// lagErr says why the partition may hide lag, or is nil.
func (p Partition) lagErr() error {
	lag, known := p.Lag()
	switch {
	case p.Err() != nil:
		return p.Err()
	case lag < 0 || p.beyondEnd():
		return errBeyondEnd
	case known || p.holdsNothing():
		return nil
	case p.Share != nil && p.Commit.Valid:
		return errNoShareLag
	}
	return errNeverBegun
}

// countedLag returns Lag, and whether it is a number of records that may go into a sum.
func (p Partition) countedLag() (lag int64, counts bool) {
	lag, known := p.Lag()
	return lag, known && p.lagErr() == nil
}

func (p Partition) beyondEnd() bool {
	return p.Commit.Valid && p.Log != nil && p.Log.End.Valid && p.Commit.At > p.Log.End.At
}

// holdsNothing reports whether the log is known to be empty. It then has no lag, commit or not.
func (p Partition) holdsNothing() bool {
	return p.Err() == nil && p.Log != nil && p.Log.End.Valid && p.Log.End.At == p.Log.Start.At
}

// TimeLag returns how old the oldest unread record is at a time, which is zero if there
// is none. Where there is lag it needs Unread, as DescribeOptions.TimeLag reads it.
func (p Partition) TimeLag(now time.Time) (age time.Duration, known bool) {
	lag, counts := p.countedLag()
	switch {
	case !counts || lag == 0:
		return 0, counts
	case p.Unread == nil || p.Unread.Offset.Err != nil:
		return 0, false
	case !p.Unread.Offset.Valid:
		return 0, true
	case p.Unread.Time.UnixMilli() < 0:
		return 0, false
	}
	return max(now.Sub(p.Unread.Time), 0), true
}

// TimeLag returns the longest TimeLag of the group's partitions, and whether it has any and all are known.
func (g Group) TimeLag(now time.Time) (oldest time.Duration, complete bool) {
	complete = g.lagErr() == nil
	for _, p := range g.Partitions {
		age, known := p.TimeLag(now)
		oldest, complete = max(oldest, age), complete && (known || p.holdsNothing() && p.lagErr() == nil)
	}
	return oldest, complete
}

// RateMeter works out rates from successive readings of a partition, or of several
// together. The zero value is ready for use, and its memory is bounded.
type RateMeter struct{ readings []meterReading }

type meterReading struct {
	time             time.Time
	end, commit, lag int64
	// partitions is how many are added up. Readings of different sets do not compare.
	partitions int
}

const (
	mostReadings = 60
	// rateSpan is long enough to even out the steps of a consumer that commits every few seconds.
	rateSpan = 15 * time.Second
	// usualCommitInterval is the default of most clients.
	usualCommitInterval = 5 * time.Second
)

// Add takes the next reading, of those partitions whose lag is known. It reports whether there were any.
func (m *RateMeter) Add(at time.Time, partitions ...Partition) bool {
	// A share group's lag and its log's end are read a moment apart, so its progress jitters.
	now, shared := meterReading{time: at}, len(partitions) > 0 && partitions[0].Share != nil
	for _, p := range partitions {
		lag, counts := p.countedLag()
		if counts && p.Log != nil && p.Log.End.Valid {
			end := p.Log.End.At
			now = meterReading{at, now.end + end, now.commit + end - lag, now.lag + lag, now.partitions + 1}
		}
	}
	if now.partitions == 0 {
		return false
	}
	if n := len(m.readings); n > 0 {
		if last := m.readings[n-1]; last.partitions != now.partitions || last.commit > now.commit && !shared || last.end > now.end {
			m.readings = m.readings[:0] // a reset or a new partition is no rate
		}
	}
	m.readings = append(m.readings, now)
	for len(m.readings) > mostReadings || len(m.readings) > 2 && at.Sub(m.readings[1].time) >= rateSpan {
		m.readings = slices.Delete(m.readings, 0, 1)
	}
	return true
}

// RecordRate is how fast records come and go.
type RecordRate struct {
	// Produced and Consumed are records per second, over about the last 15 seconds.
	Produced, Consumed float64
	// Lag is as last read.
	Lag int64
}

// Rate returns the current rate, which is known from the second reading on.
func (m *RateMeter) Rate() (rate RecordRate, known bool) {
	if len(m.readings) == 0 {
		return RecordRate{}, false
	}
	first, last := m.readings[0], m.readings[len(m.readings)-1]
	seconds := last.time.Sub(first.time).Seconds()
	if seconds <= 0 {
		return RecordRate{Lag: last.lag}, false
	}
	return RecordRate{float64(last.end-first.end) / seconds, float64(max(last.commit-first.commit, 0)) / seconds, last.lag}, true
}

// OrdinaryLag is what piles up between two commits of a consumer that keeps up.
func (r RecordRate) OrdinaryLag() float64 {
	return min(r.Produced, r.Consumed) * usualCommitInterval.Seconds()
}

// CatchUp returns how long the lag takes to go at this rate: zero if it is ordinary, and false if it never does.
func (r RecordRate) CatchUp() (wait time.Duration, ever bool) {
	const never = 1e8 // seconds
	if float64(r.Lag) <= r.OrdinaryLag() {
		return 0, true
	}
	if seconds := float64(r.Lag) / (r.Consumed - r.Produced); r.Consumed > r.Produced && seconds < never {
		return time.Duration(seconds * float64(time.Second)), true
	}
	return 0, false
}
