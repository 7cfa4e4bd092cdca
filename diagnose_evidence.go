package kgroups

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

// evidence is all that a diagnosis is judged from. Its fields are exported so that tests can keep it as JSON.
type evidence struct {
	// Snapshots cover the window, or as much of it as has passed. Earlier ones only show how long things have lasted.
	Snapshots, Earlier []Snapshot
	Window             time.Duration
	// Chosen is set if the window is the user's own measure of how long a commit may stand still.
	Chosen bool
	// Logs holds what the coordinator's log says, for the groups where it could be read.
	Logs map[string]*loggedPast
	// Sessions holds the session timeouts that are a group's and not a member's.
	Sessions map[string]time.Duration
	// Arrivals answers the judge's questions from an earlier pass. It is nil if nobody will answer any.
	Arrivals []arrival
}

// loggedPast is a group's past with a clock to measure it by. This machine's may differ from the brokers'.
type loggedPast struct {
	group.Timeline
	// Now is a time that the brokers' clock had certainly reached at the last snapshot.
	Now time.Time
	// Before is where the log ended when the samples began. It is zero once a reading has failed.
	Before time.Time
	// Exact is set once the log was seen to grow, which makes Now as good as the pace of the samples.
	Exact bool
}

// arrival is where a partition's log ended at some time.
type arrival struct {
	TopicPartition
	At  time.Time
	End int64
}

// sample is one reading of a group.
type sample struct {
	*Group
	at time.Time
}

func samplesOf(name string, snapshots []Snapshot) (samples []sample) {
	for _, s := range snapshots {
		if g := s.Group(name); g != nil && g.Err == nil {
			samples = append(samples, sample{g, s.Time})
		}
	}
	return samples
}

// pastOf is what samples show of a group's past, for want of the log: the commits that moved, and who came and went.
func pastOf(samples []sample) *loggedPast {
	last := samples[len(samples)-1]
	past := &loggedPast{Timeline: group.Timeline{From: samples[0].at, Until: last.at}, Now: last.at, Exact: true}
	for _, p := range last.Partitions {
		// The first reading tells the offset, and not when it was committed.
		before := samples[0].Commit(p.TopicPartition)
		series := group.CommitSeries{TopicPartition: p.TopicPartition, Commits: []group.TimedCommit{{Offset: before.At}}}
		for _, s := range samples[1:] {
			if now := s.Commit(p.TopicPartition); now.Err == nil {
				if group.Moved(before, now) {
					series.Commits = append(series.Commits, group.TimedCommit{Time: s.at, Offset: now.At})
				}
				before = now
			}
		}
		past.Partitions = append(past.Partitions, series)
	}

	tenures := map[string]int{}
	for i, s := range samples {
		for _, m := range s.Members {
			at, known := tenures[m.ID]
			if !known {
				at, tenures[m.ID] = len(past.Members), len(past.Members)
				past.Members = append(past.Members, group.Membership{ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host})
			}
			if i == 0 {
				continue
			}
			t, before := &past.Members[at], samples[i-1].Member(m.ID)
			if !known {
				t.Joined = s.at
			}
			if t.Left = (time.Time{}); before == nil || !s.StoppedToRebalance() && changed(*before, m, samples[i-1].StoppedToRebalance()) {
				t.Changed = s.at
			}
		}
		for j := range past.Members {
			if t := &past.Members[j]; s.Member(t.ID) == nil {
				t.Left = cmp.Or(t.Left, s.at)
			}
		}
	}
	return past
}

func changed(before, now Member, rebalanced bool) bool {
	return rebalanced || before.Epoch != now.Epoch || !slices.Equal(before.Assignment, now.Assignment)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
