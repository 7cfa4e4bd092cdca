package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// crashLoop is a process that keeps joining and going again.
type crashLoop struct {
	// member is its current member, or else its last.
	member group.Member
	// lives holds the memberships that have ended in a row, at least two.
	lives []group.Membership
	// span is the time from the first end to the last.
	span time.Duration
}

// process is what stays the same when a member restarts.
type process struct{ instanceID, address, clientID string }

func processOf(m group.Membership) process {
	if m.InstanceID != "" {
		return process{instanceID: m.InstanceID}
	}
	p := process{address: group.Member{Host: m.Host}.Addr().String(), clientID: m.ClientID}
	// Streams puts a process id before this, which is new at each start unless it keeps state on disk.
	if i := strings.LastIndex(m.ClientID, "-StreamThread-"); i >= 0 {
		p.clientID = m.ClientID[i:]
	}
	return p
}

func crashLoopsOf(f *facts) (loops []crashLoop) {
	byProcess := map[process][]group.Membership{}
	for _, m := range f.past.Members {
		p := processOf(m)
		byProcess[p] = append(byProcess[p], m)
	}
	byFirstID := func(a, b []group.Membership) int { return cmp.Compare(a[0].ID, b[0].ID) }
	for _, memberships := range slices.SortedFunc(maps.Values(byProcess), byFirstID) {
		if loop, found := crashLoopIn(f, memberships); found {
			loops = append(loops, loop)
		}
	}
	return loops
}

// crashLoopIn takes the memberships of one process.
func crashLoopIn(f *facts, memberships []group.Membership) (loop crashLoop, found bool) {
	lives := livesInARow(f, memberships)
	if len(lives) < crashesInLoop && !diedTwice(f, lives) {
		return loop, false
	}
	last := lives[len(lives)-1]
	loop = crashLoop{
		member: group.Member{ID: last.ID, InstanceID: last.InstanceID, ClientID: last.ClientID, Host: last.Host},
		lives:  lives,
		span:   last.Left.Sub(endOf(f, lives[0])),
	}
	if f.likelyNow().Sub(last.Left) > crashLoopOverAfter(loop.span, len(lives)-1) {
		return loop, false
	}
	recovered := false
	for _, m := range memberships {
		if now := f.group.Member(m.ID); now != nil && !m.Joined.Before(endOf(f, last)) {
			loop.member = *now
			recovered = f.likelyNow().Sub(m.Joined) >= shortLife
		}
	}
	return loop, !recovered
}

// diedTwice is for a static KIP-848 member, whose restarts are refused until its session ends, so that a third death
// is minutes away. Two do, since such a member says so when it shuts down in order.
func diedTwice(f *facts, lives []group.Membership) bool {
	expelled := func(m group.Membership) bool { return m.InstanceID != "" && !m.Away && endOf(f, m).Before(m.Left) }
	return len(lives) == 2 && f.group.Traits().Epochs && each.All(lives, expelled)
}

// livesInARow returns the latest run of memberships in which each was short, and began only once the one before had
// ended. The first of them may have been long.
func livesInARow(f *facts, memberships []group.Membership) (lives []group.Membership) {
	ended := filter(memberships, func(m group.Membership) bool { return !m.Left.IsZero() })
	slices.SortStableFunc(ended, func(a, b group.Membership) int { return a.Left.Compare(b.Left) })
	for _, m := range ended {
		short := !m.Joined.IsZero() && m.Left.Sub(m.Joined) < shortLife
		switch n := len(lives); {
		case n > 0 && m.Joined.Before(endOf(f, lives[n-1])):
			// This is another process with the same name.
		case n > 0 && short && m.Joined.Sub(lives[n-1].Left) < longestRestartDelay:
			lives = append(lives, m)
		default:
			lives = []group.Membership{m}
		}
	}
	return lives
}

// endOf returns when a process ended. One that Kafka expelled had died a session earlier, and its successor may have
// joined since. The log does not say why a member left, but a partition that was left alone for that long does.
func endOf(f *facts, m group.Membership) time.Time {
	session := cmp.Or(m.SessionTimeout, f.sessionTimeout, defaultSessionTimeout)
	died := m.Left.Add(-session)
	diedBy := died.Add(expulsionSlack)
	leftAlone := func(series group.CommitSeries) bool {
		commits := series.Commits
		next := slices.IndexFunc(commits, func(c group.TimedCommit) bool { return c.Time.After(diedBy) })
		return next < 0 && len(commits) > 0 || next > 0 && !commits[next].Time.Before(m.Left)
	}
	wouldShow := f.past.logged && f.pace.longestGap > 0 && overdue(f.pace.longestGap) < session-expulsionSlack
	if wouldShow && diedBy.After(m.Joined) && slices.ContainsFunc(f.past.Partitions, leftAlone) {
		return each.Latest(m.Joined, died.Add(-expulsionSlack))
	}
	return m.Left
}
