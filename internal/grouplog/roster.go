package grouplog

import (
	"bytes"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

// roster follows the members of one group.
type roster struct {
	tenures []*tenure
	// latest holds each id's last tenure. A KIP-848 member keeps its id when it joins again.
	latest map[string]*tenure
	// wholeAt is the last log offset at which all members were known, or -1.
	wholeAt int64
	// seen is set once there was any record of members, and classic while the last was a ClassicGroup.
	seen, classic bool
	generation    int32
	// changed is the time of the last record of members.
	changed time.Time
}

type tenure struct {
	group.Membership
	// classic is set while its records are those of a classic group.
	classic    bool
	assignment []byte
	assigned   bool
}

func newRoster(fromTheStart bool) roster {
	r := roster{latest: map[string]*tenure{}, wholeAt: -1}
	if fromTheStart {
		r.wholeAt = 0
	}
	return r
}

// follow takes an event about members. Before the offset gapEnd, records may be missing.
func (r *roster) follow(e entry, gapEnd int64) {
	at, allKnown := time.UnixMilli(e.time), r.wholeAt >= gapEnd
	wasClassic := r.classic
	r.seen, r.classic, r.changed = true, false, at
	switch event := e.event.(type) {
	case ClassicGroup:
		// Compaction takes a key's older records first, so no gap hides one between two that are left.
		r.replace(event, at, allKnown || wasClassic)
		r.wholeAt, r.classic = e.offset, true
	case ClassicGroupDeleted:
		r.leave(at, func(t *tenure) bool { return t.classic })
	case Member:
		r.enter(event.ID, at, false, allKnown).describe(event)
	case MemberAssigned:
		t := r.enter(event.ID, at, false, allKnown)
		// A member that goes away keeps its previous epoch, so only one that is present shows a join by it.
		if joins := event.Epoch == 0 || event.Epoch > 0 && event.PreviousEpoch == 0; joins && !t.assigned && t.Joined.IsZero() {
			t.Joined = at
		}
		t.Changed, t.Away, t.assigned = at, event.Epoch == awayEpoch, true
	case MemberDeleted:
		t := r.latest[event.ID]
		if t == nil {
			t = r.enter(event.ID, at, false, false)
		}
		if t.Left.IsZero() {
			t.Left = at
		}
	}
}

func (r *roster) replace(g ClassicGroup, at time.Time, allKnown bool) {
	listed := make(map[string]bool, len(g.Members))
	for _, m := range g.Members {
		listed[m.ID] = true
		t := r.enter(m.ID, at, true, allKnown)
		if !t.assigned || g.Generation != r.generation || !bytes.Equal(m.Assignment, t.assignment) {
			t.Changed = at
		}
		t.describe(m.Member)
		t.assignment, t.assigned = m.Assignment, true
	}
	r.generation = g.Generation
	r.leave(at, func(t *tenure) bool { return !listed[t.ID] })
}

// enter returns the tenure of a member that a record shows to be there, and begins one if need be.
func (r *roster) enter(id string, at time.Time, classic, allKnown bool) *tenure {
	t := r.latest[id]
	switch {
	case t != nil && t.classic != classic:
		// A conversion deletes the members and writes them again in the other form.
		t.classic, t.Left, t.Changed = classic, time.Time{}, at
	case t == nil || !t.Left.IsZero():
		wasAbsent := allKnown || t != nil
		t = &tenure{Membership: group.Membership{ID: id}, classic: classic}
		if wasAbsent {
			t.Joined, t.Changed = at, at
		}
		r.tenures, r.latest[id] = append(r.tenures, t), t
	}
	return t
}

func (t *tenure) describe(m Member) {
	t.InstanceID, t.ClientID, t.Host, t.SessionTimeout = m.InstanceID, m.ClientID, m.Host, m.SessionTimeout
}

func (t *tenure) leftBefore(at time.Time) bool { return !t.Left.IsZero() && t.Left.Before(at) }

func (r *roster) leave(at time.Time, leaves func(*tenure) bool) {
	for _, t := range r.tenures {
		if t.Left.IsZero() && leaves(t) {
			t.Left = at
		}
	}
}

func (r *roster) forget(before time.Time) {
	r.tenures = slices.DeleteFunc(r.tenures, func(t *tenure) bool {
		if t.leftBefore(before) && r.latest[t.ID] == t {
			delete(r.latest, t.ID)
		}
		return t.leftBefore(before)
	})
}

// since returns the tenures from a time on. A new leader of the log is a new coordinator, which starts every session afresh.
func (r *roster) since(from, newLeader time.Time) (tenures []group.Membership) {
	for _, kept := range r.tenures {
		if kept.leftBefore(from) {
			continue
		}
		t := kept.Membership
		if newLeader.After(t.Changed) && !kept.leftBefore(newLeader) {
			t.Changed = newLeader
		}
		if t.Joined.Before(from) {
			t.Joined = time.Time{}
		}
		if t.Changed.Before(from) {
			t.Changed = time.Time{}
		}
		tenures = append(tenures, t)
	}
	return tenures
}
