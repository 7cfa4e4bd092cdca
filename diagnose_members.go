package kgroups

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

func (j *judge) tenure(id string) group.Membership {
	for _, t := range slices.Backward(j.past.Members) {
		if t.ID == id {
			return t
		}
	}
	return group.Membership{}
}

// lastChange returns when a member last came, went or got other partitions, if that is known.
func (j *judge) lastChange() time.Time {
	return latest(append(slices.Clone(j.changes), time.Time{})...)
}

// firstJoin is zero if the group may have had members all along. Commits before it were an operator's.
func (j *judge) firstJoin() time.Time {
	if len(j.past.Members) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(j.past.Members, func(a, b group.Membership) int { return a.Joined.Compare(b.Joined) }).Joined
}

func (j *judge) judgeAway(tracks []track) {
	for _, m := range j.last().Members {
		if !m.Away() {
			continue
		}
		gone := j.past.Now.Sub(latest(j.tenure(m.ID).Changed, j.past.From))
		held := pick(tracks, func(t track) bool { return ownerID(t.Partition) == m.ID })
		evidence := fmt.Sprintf("%s (host %s) shut down at least %s ago", m.Name(), m.Host, words.Roughly(gone))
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

// isRebalancing is false where only members that are away keep a group from being Stable.
func isRebalancing(g *Group) bool {
	onlyAway := slices.ContainsFunc(g.Members, Member.Away) && each.All(g.Members, func(m Member) bool { return m.Away() || m.Epoch >= g.Epoch })
	return g.State.Rebalancing() && !onlyAway
}

// judgeRebalance reports whether the group was rebalancing throughout.
func (j *judge) judgeRebalance() bool {
	last := j.last()
	j.open = j.open || !j.full && isRebalancing(last)
	if !each.All(j.recent, func(s sample) bool { return isRebalancing(s.Group) }) {
		return false
	}
	if !j.full {
		return true
	}
	evidence := fmt.Sprintf("the group was rebalancing throughout %s and is %s", j.span(), last.State)
	if !last.Traits().Epochs {
		evidence += "; a classic group does not show who is late"
	}
	// A member that has caught up at any time, or got further, is only following the latest change.
	behindFor := func(m Member) (d time.Duration) {
		for _, s := range slices.Backward(j.all) {
			if then := s.Member(m.ID); then == nil || m.Away() || then.Epoch >= s.Epoch || then.Epoch != m.Epoch {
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
	if i := slices.IndexFunc(j.all, func(s sample) bool { return !isRebalancing(s.Group) }); i >= 0 || len(behind) > 0 {
		lasted = slices.Max(append(each.Map(behind, behindFor), j.lastAt().Sub(j.recent[0].at)))
	}
	if lasted < patience {
		j.doubt(Member{}, nil, patience, evidence+"; its members may only be finishing long batches")
		return true
	}
	late := behind
	if len(behind) > 0 {
		evidence += fmt.Sprintf("; behind its epoch %d: %s", last.Epoch,
			words.Some(each.Map(behind, func(m Member) string { return fmt.Sprintf("%s (epoch %d)", m.Name(), m.Epoch) })))
	}
	for _, m := range last.Members {
		if free := j.untaken(m); len(free) > 0 && m.Epoch >= last.Epoch {
			late, evidence = append(late, m), evidence+fmt.Sprintf("; %s has left %s untaken all along", m.Name(), namesOf(free))
		}
	}
	j.report(FindingEndlessRebalance, late, nil, evidence)
	return true
}

// untaken returns the partitions that were free and meant for a member in every sample. Any heartbeat of it would have taken them.
func (j *judge) untaken(m Member) (free []Partition) {
	if j.lastAt().Sub(j.recent[0].at) < shortestStall {
		return nil
	}
	for _, tp := range m.Target {
		if each.All(j.recent, func(s sample) bool {
			p := s.Partition(tp)
			if p == nil || p.Owner != nil {
				return false
			}
			then := s.Member(m.ID)
			return then != nil && then.Epoch == m.Epoch && slices.Contains(then.Target, tp)
		}) {
			free = append(free, *j.last().Partition(tp))
		}
	}
	return free
}
