package group

import (
	"slices"
	"time"
)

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
	// UsualCommitInterval is the default of most clients.
	UsualCommitInterval = 5 * time.Second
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
		last := m.readings[n-1]
		if last.partitions != now.partitions || last.commit > now.commit && !shared || last.end > now.end {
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
	return RecordRate{float64(last.end-first.end) / seconds,
		float64(max(last.commit-first.commit, 0)) / seconds, last.lag}, true
}

// OrdinaryLag is what piles up between two commits of a consumer that keeps up.
func (r RecordRate) OrdinaryLag() float64 {
	return min(r.Produced, r.Consumed) * UsualCommitInterval.Seconds()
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
