package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// sample is one reading of a group.
type sample struct {
	*group.Group
	at time.Time
}

func samplesOf(name string, snapshots []group.Snapshot) (samples []sample) {
	for _, s := range snapshots {
		if g := s.Group(name); g != nil && g.Err == nil {
			samples = append(samples, sample{Group: g, at: s.Time})
		}
	}
	return samples
}

// timeline is a group's past, from whichever source there is.
type timeline struct {
	*Past
	// logged is set if it comes from the coordinator's log. Samples show only the commits that moved, and late.
	logged bool
	// changes holds, sorted, when members came, went or got other partitions.
	changes []time.Time
}

// newTimeline falls back on the samples if logged is nil.
func newTimeline(logged *Past, samples []sample) timeline {
	t := timeline{Past: logged, logged: logged != nil}
	if logged == nil {
		first, last := samples[0].at, samples[len(samples)-1].at
		t.Past = &Past{Now: last, NowIsExact: true, Timeline: group.Timeline{
			From:       first,
			Until:      last,
			Partitions: sampledCommits(samples),
			Members:    sampledMemberships(samples),
		}}
	}
	for _, m := range t.Members {
		t.changes = append(t.changes, m.Joined, m.Changed, m.Left)
	}
	slices.SortFunc(t.changes, time.Time.Compare)
	t.changes = slices.CompactFunc(t.changes, time.Time.Equal)
	return t
}

// membership returns the latest one of a member id, or the zero Membership.
func (t timeline) membership(id string) group.Membership {
	for _, m := range slices.Backward(t.Members) {
		if m.ID == id {
			return m
		}
	}
	return group.Membership{}
}

// lastChange returns when a member last came, went or got other partitions, if that is known.
func (t timeline) lastChange() time.Time { return each.Latest(t.changes...) }

// firstJoin is zero if the group may have had members all along. Commits before it were an operator's.
func (t timeline) firstJoin() time.Time {
	if len(t.Members) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(t.Members, func(a, b group.Membership) int { return a.Joined.Compare(b.Joined) }).Joined
}

func sampledCommits(samples []sample) (all []group.CommitSeries) {
	for _, p := range samples[len(samples)-1].Partitions {
		// The first reading tells the offset, and not when it was committed.
		before := samples[0].Commit(p.TopicPartition)
		commits := []group.TimedCommit{{Offset: before.At}}
		for _, s := range samples[1:] {
			now := s.Commit(p.TopicPartition)
			if now.Err != nil {
				continue
			}
			if group.Moved(before, now) {
				commits = append(commits, group.TimedCommit{Time: s.at, Offset: now.At})
			}
			before = now
		}
		all = append(all, group.CommitSeries{TopicPartition: p.TopicPartition, Commits: commits})
	}
	return all
}

func sampledMemberships(samples []sample) (all []group.Membership) {
	indexOf := map[string]int{}
	for i, s := range samples {
		for _, m := range s.Members {
			_, known := indexOf[m.ID]
			if !known {
				indexOf[m.ID] = len(all)
				all = append(all,
					group.Membership{ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host})
			}
			if i == 0 {
				continue
			}
			membership := &all[indexOf[m.ID]]
			membership.Left = time.Time{}
			if !known {
				membership.Joined = s.at
			}
			if changedBetween(samples[i-1], s, m) {
				membership.Changed = s.at
			}
		}
		for j := range all {
			if s.Member(all[j].ID) == nil {
				all[j].Left = cmp.Or(all[j].Left, s.at)
			}
		}
	}
	return all
}

// changedBetween reports whether a member of the later sample has joined, or come out of a rebalance.
func changedBetween(earlier, later sample, m group.Member) bool {
	before := earlier.Member(m.ID)
	switch {
	case before == nil:
		return true
	case later.StoppedToRebalance():
		return false
	}
	return earlier.StoppedToRebalance() || before.Epoch != m.Epoch || !slices.Equal(before.Assignment, m.Assignment)
}
