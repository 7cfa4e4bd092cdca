package kgroups

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/grouplog"
)

// awayEpoch is that of a static member that has shut down, and whose partitions are held for it.
const awayEpoch = -2

func (m Member) away() bool { return m.Epoch == awayEpoch }

func (j *judge) tenure(id string) grouplog.Tenure {
	for _, t := range slices.Backward(j.past.Members) {
		if t.ID == id {
			return t
		}
	}
	return grouplog.Tenure{}
}

// lastChange returns when a member last came, went or got other partitions, if that is known.
func (j *judge) lastChange() time.Time {
	return latest(append(slices.Clone(j.changes), time.Time{})...)
}

func (j *judge) judgeAway(tracks []track) {
	for _, m := range j.last().Members {
		if !m.away() {
			continue
		}
		gone := j.past.Now.Sub(latest(j.tenure(m.ID).Changed, j.past.From))
		held := pick(tracks, func(t track) bool { return ownerID(t.Partition) == m.ID })
		evidence := fmt.Sprintf("%s (host %s) shut down at least %s ago", m.Name(), m.Host, roughly(gone))
		if len(held) > 0 {
			evidence += fmt.Sprintf(", and %s are held for it (%s)", namesOf(held), describeLag(held))
		}
		if session := j.Sessions[j.name]; session > gone {
			evidence += ". Unless it returns, Kafka will expel it by " + j.lastAt().Add(session-gone).UTC().Format("15:04:05 UTC")
		}
		j.report(FindingMemberAway, []Member{m}, held, evidence)
		if patience := map[bool]time.Duration{false: restartPatience, true: j.floor()}[j.Chosen]; gone < patience {
			j.doubt(m, held, patience, m.Name()+" has only just shut down, and may be restarting")
		}
	}
}

const (
	// crashes is how many short lives in a row make a crash loop. A rolling restart ends each member's once.
	crashes   = 3
	shortLife = 2 * time.Minute
)

// judgeCrashLoops reports whether it found any.
func (j *judge) judgeCrashLoops(tracks []track) (found bool) {
	byProcess := map[[3]string][]grouplog.Tenure{}
	for _, t := range j.past.Members {
		// A dynamic member comes back under a new id, and is known by its address and client id.
		process := [3]string{t.InstanceID}
		if t.InstanceID == "" {
			process = [3]string{"", Member{Host: t.Host}.addr().String(), t.ClientID}
		}
		byProcess[process] = append(byProcess[process], t)
	}
	for _, process := range slices.SortedFunc(maps.Keys(byProcess), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		lives := shortLivesInARow(byProcess[process])
		if len(lives) < crashes {
			continue
		}
		first, last := lives[0], lives[len(lives)-1]
		span := last.Left.Sub(first.Joined)
		// Supervisors double their pauses. One that has lasted much longer than the others is the end of the loop.
		if j.likelyNow().Sub(last.Left) > 2*span/time.Duration(len(lives))+restartPatience {
			continue
		}
		m := Member{ID: last.ID, InstanceID: last.InstanceID, ClientID: last.ClientID, Host: last.Host}
		for _, t := range byProcess[process] {
			if now := j.last().member(t.ID); now != nil && !t.Joined.Before(last.Left) {
				m = *now
			}
		}
		standing := pick(tracks, func(t track) bool {
			return t.backlog && !j.movesOf(t, time.Time{}).last().at.After(lives[len(lives)-2].Joined)
		})
		evidence := fmt.Sprintf("%s (host %s) has joined and gone again %d times in %s",
			cmp.Or(m.InstanceID, "client '"+m.ClientID+"'"), m.Host, len(lives), roughly(span))
		if len(standing) > 0 {
			evidence += fmt.Sprintf("; %s stood still meanwhile, so a record there may bring it down", namesOf(standing))
		}
		j.report(FindingCrashLoop, []Member{m}, standing, evidence)
		found = true
	}
	return found
}

// shortLivesInARow returns the most tenures that were short, and began only once the one before had ended.
func shortLivesInARow(tenures []grouplog.Tenure) (lives []grouplog.Tenure) {
	for _, t := range slices.SortedFunc(slices.Values(tenures), func(a, b grouplog.Tenure) int { return a.Left.Compare(b.Left) }) {
		short := !t.Joined.IsZero() && !t.Left.IsZero() && t.Left.Sub(t.Joined) < shortLife
		if short && (len(lives) == 0 || !t.Joined.Before(lives[len(lives)-1].Left)) {
			lives = append(lives, t)
		}
	}
	return lives
}

// churnChanges is one more than a restart causes: a leave and a join.
const churnChanges = 3

func (j *judge) judgeChurn() {
	var changes, rebalances int
	for i, g := range j.recent[1:] {
		before := j.recent[i]
		if g.Epoch != before.Epoch || !slices.EqualFunc(g.Members, before.Members, func(a, b Member) bool { return a.ID == b.ID }) {
			changes++
		}
		if g.State.Rebalancing() && !before.State.Rebalancing() {
			rebalances++
		}
	}
	// In a rolling restart or a change of scale, each member comes or goes once, which takes up to two rebalances.
	explained := 0
	for _, t := range pastOf(j.recent).Members {
		if !t.Joined.IsZero() && !t.Left.IsZero() {
			explained = 0
			break
		}
		explained += 2 * countTrue(!t.Joined.IsZero(), !t.Left.IsZero())
	}
	if count := max(changes, rebalances); count >= churnChanges && count > explained {
		j.report(FindingChurn, nil, nil, fmt.Sprintf("members changed or a rebalance began between %d of %d samples in %s",
			count, len(j.recent), j.span()))
	}
}

// rebalancing is false where only members that are away keep a group from being Stable.
func (g *Group) rebalancing() bool {
	onlyAway := slices.ContainsFunc(g.Members, Member.away) && all(g.Members, func(m Member) bool { return m.away() || m.Epoch >= g.Epoch })
	return g.State.Rebalancing() && !onlyAway
}

// judgeRebalance reports whether the group was rebalancing throughout.
func (j *judge) judgeRebalance() bool {
	last := j.last()
	j.open = j.open || !j.full && last.rebalancing()
	if !all(j.recent, func(s sample) bool { return s.rebalancing() }) {
		return false
	}
	if !j.full {
		return true
	}
	evidence := fmt.Sprintf("the group was rebalancing throughout %s and is %s", j.span(), last.State)
	if !last.traits().Epochs {
		evidence += "; a classic group does not show who is late"
	}
	// A member that has caught up at any time, or got further, is only following the latest change.
	behindFor := func(m Member) (d time.Duration) {
		for _, s := range slices.Backward(j.all) {
			if then := s.member(m.ID); then == nil || m.away() || then.Epoch >= s.Epoch || then.Epoch != m.Epoch {
				break
			}
			d = j.lastAt().Sub(s.at)
		}
		return d
	}
	behind := slices.DeleteFunc(slices.Clone(last.Members), func(m Member) bool { return behindFor(m) < j.lastAt().Sub(j.recent[0].at) })

	// Members follow a rebalance between two batches.
	patience := j.allowance(j.longest)
	if j.longest == 0 && !j.Chosen {
		patience = unknownPatience
	}
	lasted := j.observed()
	if i := slices.IndexFunc(j.all, func(s sample) bool { return !s.rebalancing() }); i >= 0 || len(behind) > 0 {
		lasted = slices.Max(append(each.Map(behind, behindFor), j.lastAt().Sub(j.recent[0].at)))
	}
	if lasted < patience {
		j.doubt(Member{}, nil, patience, evidence+"; its members may only be finishing long batches")
		return true
	}
	if len(behind) > 0 {
		evidence += fmt.Sprintf("; behind its epoch %d: %s", last.Epoch,
			listSome(each.Map(behind, func(m Member) string { return fmt.Sprintf("%s (epoch %d)", m.Name(), m.Epoch) })))
	}
	j.report(FindingEndlessRebalance, behind, nil, evidence)
	return true
}
