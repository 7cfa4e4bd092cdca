package grouplog

import (
	"cmp"
	"slices"

	"github.com/kgroups/kgroups/group"
)

// change returns what the current request has changed, or nil if there is none.
func (t *memberTracker) change() *group.MemberChange {
	request := t.request
	if request.time.IsZero() {
		return nil
	}
	c := &group.MemberChange{Epoch: t.epoch, Size: -1, Deleted: request.deletesGroup}
	if t.complete {
		c.Size = t.present
	}
	listChanges(request.touched, c)
	// A classic group's record is also written when a static member is replaced.
	newEpoch := t.epoch > 0 && t.epoch != request.oldEpoch
	c.Rebalanced = newEpoch && c.Size != 0 && (t.groupType != group.TypeClassic || request.wasComplete)
	c.Emptied = c.Size == 0 && !c.Deleted && (len(c.Left) > 0 || newEpoch && !request.wasComplete)
	return c
}

func listChanges(touched []*trackedMember, c *group.MemberChange) {
	slices.SortFunc(touched, func(a, b *trackedMember) int { return cmp.Compare(a.ID, b.ID) })
	leftByInstance, replaced := map[string]*trackedMember{}, map[*trackedMember]bool{}
	for _, m := range touched {
		if m.wasPresent && !m.isPresent() && m.InstanceID != "" {
			leftByInstance[m.InstanceID] = m
		}
	}
	for _, m := range touched {
		switch old := leftByInstance[m.InstanceID]; {
		case m.wasPresent || !m.isPresent():
		case old != nil:
			c.Replaced = append(c.Replaced, group.Replacement{Old: old.Membership, New: m.Membership})
			replaced[old] = true
		case m.Joined.IsZero():
			c.Found = append(c.Found, m.Membership)
		default:
			c.Joined = append(c.Joined, m.Membership)
		}
	}
	for _, m := range touched {
		switch {
		case m.isPresent() && m.wentAway:
			c.Away = append(c.Away, m.Membership)
		case !m.isPresent() && m.wasPresent && !replaced[m]:
			c.Left = append(c.Left, m.Membership)
		}
	}
}
