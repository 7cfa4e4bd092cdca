package lag

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

// Evidence is what was read about a group's past. Client.Lag fills it in steps, each of which asks it what to read.
type Evidence struct {
	Times []time.Time
	// Partitions is sorted.
	Partitions []*PartitionEvidence
	// Unseen says for each time what the log tells of a partition of which it shows no record at all.
	Unseen []group.CommitState
}

// PartitionEvidence is what was read about one partition.
type PartitionEvidence struct {
	group.TopicPartition
	// Readings has an item for each of the times.
	Readings []Reading
	// Log and TopicID are as of ReadAt. TopicGone is set if there is no such partition any more.
	ReadAt    time.Time
	Log       group.Log
	TopicID   [16]byte
	TopicGone bool
	// Records holds the timestamps of the offsets that Doubts has named. One whose record is gone has the zero time.
	Records map[int64]time.Time
	// ArrivesBackdated is set if records were seen to arrive with old timestamps.
	ArrivesBackdated bool
}

// Reading is one partition at one time.
type Reading struct {
	Commit group.PastCommit
	// At is the time for which the partition's end is looked up.
	At time.Time
	// Next is the first record that is dated later, if there is one, and NextTime is its timestamp, or zero.
	Next     group.Offset
	NextTime time.Time
}

const (
	// clockSlack is how far the clocks of a producer and a broker may differ unremarked.
	clockSlack = 2 * time.Second
	// orderSlack is how far a record may be dated before one that it follows, or after a time whose end it proves.
	orderSlack = group.UsualCommitInterval
	// longestInterval bounds what is taken for the time between two regular commits.
	longestInterval = time.Minute
)

// NewEvidence begins with the commits at each time. It sets the time at which each reading needs its partition's end.
func NewEvidence(
	times []time.Time, commits map[group.TopicPartition][]group.PastCommit, unseen []group.CommitState,
) *Evidence {
	e := &Evidence{Times: times, Unseen: unseen}
	for tp, past := range commits {
		p := &PartitionEvidence{TopicPartition: tp, Readings: make([]Reading, len(times))}
		for i, commit := range past {
			p.Readings[i] = Reading{Commit: commit, At: times[i]}
		}
		if slices.ContainsFunc(past, func(c group.PastCommit) bool { return c.State != group.NotCommitted }) {
			e.Partitions = append(e.Partitions, p)
		}
	}
	slices.SortFunc(e.Partitions, func(a, b *PartitionEvidence) int { return a.Compare(b.TopicPartition) })
	fresh := freshFor(e.commitInterval())
	for _, p := range e.Partitions {
		// A commit that is seen to have had no successor in time is where a stall began.
		var stalled time.Time
		for i, r := range slices.Backward(p.Readings) {
			if r.At.Sub(r.Commit.Time) > fresh {
				stalled = r.Commit.Time
			} else if r.committed() && !r.Commit.Time.Equal(stalled) {
				p.Readings[i].At = r.Commit.Time
			}
		}
	}
	return e
}

// freshFor returns for how long a commit counts as recent.
func freshFor(commitInterval time.Duration) time.Duration { return commitInterval * 6 / 5 }

// commitInterval returns the usual time between two commits on a partition. Rebalances add short ones.
func (e *Evidence) commitInterval() time.Duration {
	var intervals []time.Duration
	for _, p := range e.Partitions {
		var last time.Time
		for _, r := range p.Readings {
			if c := r.Commit; c.Interval > 0 && c.Interval <= longestInterval && !c.Time.Equal(last) {
				intervals = append(intervals, c.Interval)
			}
			last = r.Commit.Time
		}
	}
	if len(intervals) == 0 {
		return 0
	}
	return quantile(intervals, 0.75)
}

// quantile sorts the values, of which there must be some.
func quantile[T int64 | float64 | time.Duration](values []T, share float64) T {
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}

func (r Reading) committed() bool { return r.Commit.State == group.Committed && r.Commit.Offset >= 0 }

// end returns what the search by time makes of the partition's end. Unless a record is dated ahead, the end was no
// higher than that.
func (p *PartitionEvidence) end(r Reading) int64 {
	if r.Next.Valid {
		return r.Next.At
	}
	return p.Log.End.At
}

// doubted reports whether the end may have been lower than the search says. That is ruled out if the group had read
// so far, or if the next record came at once. Otherwise the records just before the end may have come later.
func (p *PartitionEvidence) doubted(r Reading) bool {
	cameAtOnce := !r.NextTime.IsZero() && r.NextTime.Sub(r.At) <= orderSlack
	return p.failed(r) == "" && !cameAtOnce && p.end(r) > 0 && (!r.committed() || r.Commit.Offset < p.end(r))
}

// Doubts returns the offsets, sorted, whose records must be looked at to believe the searches by time.
func (p *PartitionEvidence) Doubts() (offsets []int64) {
	for _, r := range p.Readings {
		if !p.doubted(r) || !r.committed() || p.end(r) <= p.Log.Start.At {
			continue
		}
		// The last record that was consumed shows whether those after it are dated too early.
		if len(offsets) == 0 && r.Commit.Offset > p.Log.Start.At {
			offsets = append(offsets, r.Commit.Offset-1)
		}
		offsets = append(offsets, p.end(r)-1)
	}
	slices.Sort(offsets)
	return slices.Compact(offsets)
}

// SeemsBehind reports whether the searches by time show lag at some time.
func (p *PartitionEvidence) SeemsBehind() bool {
	return slices.ContainsFunc(p.Readings, func(r Reading) bool {
		return p.failed(r) == "" && r.committed() && r.Commit.Offset < p.end(r)
	})
}

// Advancing reports whether the commit has moved on in the last few commit intervals before the last time.
func (p *PartitionEvidence) Advancing(times []time.Time) bool {
	until, last := times[len(times)-1], p.Readings[len(times)-1]
	lately := until.Add(-3 * max(last.Commit.Interval, group.UsualCommitInterval))
	if !last.committed() || last.Commit.Time.Before(lately) {
		return false
	}
	for i, r := range slices.Backward(p.Readings) {
		if r.Commit.Offset != last.Commit.Offset || times[i].Before(lately) {
			return r.Commit.Offset < last.Commit.Offset
		}
	}
	return false
}
