package kgroups

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

const (
	// crashes is how many lives in a row make a crash loop, all but the first of them short. A rolling restart ends one of each member.
	crashes   = 3
	shortLife = 2 * time.Minute
	// usualSession is the default session timeout of both protocols.
	usualSession = 45 * time.Second
)

// process is what stays the same when a member restarts.
type process struct{ instanceID, address, clientID string }

func (j *judge) processOf(t group.Membership) process {
	if t.InstanceID != "" {
		return process{instanceID: t.InstanceID}
	}
	p := process{address: Member{Host: t.Host}.Addr().String(), clientID: t.ClientID}
	// Streams puts a process id before this, which is new at each start unless it keeps state on disk.
	if i := strings.LastIndex(t.ClientID, "-StreamThread-"); i >= 0 {
		p.clientID = t.ClientID[i:]
	}
	return p
}

// judgeCrashLoops reports whether it found any.
func (j *judge) judgeCrashLoops(tracks []track) (found bool) {
	tenures := map[process][]group.Membership{}
	for _, t := range j.past.Members {
		tenures[j.processOf(t)] = append(tenures[j.processOf(t)], t)
	}
	for _, p := range slices.SortedFunc(maps.Keys(tenures), func(a, b process) int { return cmp.Compare(tenures[a][0].ID, tenures[b][0].ID) }) {
		lives := j.livesInARow(tenures[p])
		if len(lives) < crashes && !j.diedTwice(lives) {
			continue
		}
		last := lives[len(lives)-1]
		span := last.Left.Sub(j.endOf(lives[0]))
		// Supervisors double their pauses. One that has lasted much longer than the others is the end of the loop.
		if j.likelyNow().Sub(last.Left) > 2*span/time.Duration(len(lives)-1)+restartPatience {
			continue
		}
		m, recovered := Member{ID: last.ID, InstanceID: last.InstanceID, ClientID: last.ClientID, Host: last.Host}, false
		for _, t := range tenures[p] {
			if now := j.last().Member(t.ID); now != nil && !t.Joined.Before(j.endOf(last)) {
				m, recovered = *now, j.likelyNow().Sub(t.Joined) >= shortLife
			}
		}
		if recovered {
			continue
		}
		standing := pick(tracks, func(t track) bool {
			return t.backlog && !j.movesOf(t, time.Time{}).last().at.After(lives[len(lives)-2].Joined)
		})
		evidence := fmt.Sprintf("%s (host %s) has gone %d times in %s, each time soon after it had come back",
			cmp.Or(m.InstanceID, "client '"+m.ClientID+"'"), m.Host, len(lives), words.Roughly(span))
		if len(standing) > 0 {
			evidence += fmt.Sprintf("; %s stood still meanwhile, so a record there may bring it down", namesOf(standing))
		}
		j.report(FindingCrashLoop, []Member{m}, standing, evidence)
		found = true
	}
	return found
}

// diedTwice is for a static KIP-848 member, whose restarts are refused until its session ends, so that a third death is minutes away.
// Two do, since such a member says so when it shuts down in order.
func (j *judge) diedTwice(lives []group.Membership) bool {
	return len(lives) == 2 && j.last().Traits().Epochs &&
		each.All(lives, func(t group.Membership) bool { return t.InstanceID != "" && !t.Away && j.endOf(t).Before(t.Left) })
}

// livesInARow returns the latest run of tenures in which each was short, and began only once the one before had ended.
// The first of them may have been long.
func (j *judge) livesInARow(tenures []group.Membership) (lives []group.Membership) {
	ended := slices.DeleteFunc(slices.Clone(tenures), func(t group.Membership) bool { return t.Left.IsZero() })
	slices.SortStableFunc(ended, func(a, b group.Membership) int { return a.Left.Compare(b.Left) })
	for _, t := range ended {
		short := !t.Joined.IsZero() && t.Left.Sub(t.Joined) < shortLife
		switch n := len(lives); {
		case n > 0 && t.Joined.Before(j.endOf(lives[n-1])):
			// Another process with the same name.
		case n > 0 && short && t.Joined.Sub(lives[n-1].Left) < longestPoll+shortLife: // Kubernetes waits up to five minutes
			lives = append(lives, t)
		default:
			lives = []group.Membership{t}
		}
	}
	return lives
}

// endOf returns when a process ended. One that Kafka expelled had died a session earlier, and its successor may have joined since.
// The log does not say why a member left, but a partition that was left alone for that long does.
func (j *judge) endOf(t group.Membership) time.Time {
	const slack = 5 * time.Second
	session := cmp.Or(t.SessionTimeout, j.Sessions[j.name], usualSession)
	died := t.Left.Add(-session)
	neglected := func(c group.CommitSeries) bool {
		next := slices.IndexFunc(c.Commits, func(c group.TimedCommit) bool { return c.Time.After(died.Add(slack)) })
		return next < 0 && len(c.Commits) > 0 || next > 0 && !c.Commits[next].Time.Before(t.Left)
	}
	if j.logged && j.longest > 0 && overdue(j.longest) < session-slack && died.Add(slack).After(t.Joined) &&
		slices.ContainsFunc(j.past.Partitions, neglected) {
		return latest(t.Joined, died.Add(-slack))
	}
	return t.Left
}
