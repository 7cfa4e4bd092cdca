package grouplog

import (
	"cmp"
	"maps"
	"slices"
)

const (
	noEpoch = -1
	// awayEpoch is that of a static member that has stopped and means to come back.
	awayEpoch = -2
)

// roll knows who is in one group, as far as the records prove it.
//
// Compaction takes a key's older records first, and every join or leave rewrites the group's own
// record. So once such a record is found, no gap after it can hide a change of members.
type roll struct {
	members   map[string]Member
	groupType GroupType
	epoch     int32
	// whole is set while members lacks nobody, and anchored once the group's own record was found.
	whole, anchored bool
	// fromStart is set if every record that the log has left was seen.
	fromStart bool
	draft     *draft
}

// draft gathers the records of one moment. A conversion deletes all members and writes them again, which is no change.
type draft struct {
	// before holds each member that was touched as it was, or nil if it was not there.
	before map[string]*Member
	// newcomers and away hold the members whose epochs show them to be so.
	newcomers, away map[string]bool
	wasWhole        bool
	epochBefore     int32
	deleted         bool
}

func newRoll(fromStart bool) roll {
	return roll{members: map[string]Member{}, epoch: noEpoch, whole: fromStart, fromStart: fromStart}
}

func (r *roll) attendance() Attendance {
	switch {
	case len(r.members) > 0:
		return Occupied
	case r.whole:
		return Vacant
	}
	return Uncertain
}

func (r *roll) list() []Member {
	return slices.SortedFunc(maps.Values(r.members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
}

// passGap notes that compaction has taken records here.
func (r *roll) passGap() { r.whole = r.whole && r.anchored }

// loseTrack notes that any record may be missing here.
func (r *roll) loseTrack() { r.whole, r.anchored, r.fromStart = false, false, false }

// follow takes an event that is not about offsets.
func (r *roll) follow(e Event) {
	if r.draft == nil {
		r.draft = &draft{before: map[string]*Member{}, newcomers: map[string]bool{}, away: map[string]bool{},
			wasWhole: r.whole, epochBefore: r.epoch}
	}
	switch e := e.(type) {
	case ClassicGroup:
		r.removeAll()
		for _, m := range e.Members {
			r.put(m.Member)
		}
		r.anchor(classicType, e.Generation)
		r.whole = true
	case groupEpoch:
		r.anchor(e.groupType, e.epoch)
		r.whole = r.whole || r.fromStart
	case ClassicGroupDeleted:
		r.end(classicType)
	case groupDeleted:
		r.end(e.groupType)
	case Member:
		r.put(e)
	case MemberAssigned:
		if _, known := r.members[e.ID]; !known {
			r.put(Member{ID: e.ID})
		}
		r.draft.away[e.ID] = e.Epoch == awayEpoch
		if e.Epoch == 0 || e.Epoch > 0 && e.PreviousEpoch == 0 {
			r.draft.newcomers[e.ID] = true
		}
	case MemberDeleted:
		if _, known := r.members[e.ID]; !known && r.draft.before[e.ID] == nil {
			r.members[e.ID] = Member{ID: e.ID}
		}
		r.touch(e.ID)
		delete(r.members, e.ID)
	}
}

func (r *roll) touch(id string) {
	if _, touched := r.draft.before[id]; touched {
		return
	}
	r.draft.before[id] = nil
	if m, known := r.members[id]; known {
		r.draft.before[id] = &m
	}
}

func (r *roll) put(m Member) {
	r.touch(m.ID)
	r.members[m.ID], r.draft.deleted = m, false
}

func (r *roll) removeAll() {
	for id := range r.members {
		r.touch(id)
	}
	clear(r.members)
}

func (r *roll) anchor(groupType GroupType, epoch int32) {
	r.groupType, r.epoch, r.anchored, r.draft.deleted = groupType, epoch, true, false
}

func (r *roll) end(groupType GroupType) {
	if r.groupType == "" || r.groupType == groupType {
		r.removeAll()
		r.groupType, r.epoch, r.whole, r.anchored, r.draft.deleted = groupType, noEpoch, true, false, true
	}
}

// settle ends a moment, and returns what it changed, or nil.
func (r *roll) settle() *Turnover {
	d := r.draft
	if r.draft = nil; d == nil {
		return nil
	}
	t := &Turnover{Epoch: r.epoch, Size: -1, Deleted: d.deleted}
	if r.whole {
		t.Size = len(r.members)
	}
	r.compare(d, t)
	// A classic group's record is also written when a static member is replaced.
	newEpoch := r.epoch > 0 && r.epoch != d.epochBefore
	t.Rebalanced = newEpoch && t.Size != 0 && (r.groupType != classicType || d.wasWhole)
	t.Emptied = t.Size == 0 && !d.deleted && (len(t.Left) > 0 || newEpoch && !d.wasWhole)
	if d.deleted {
		r.groupType = ""
	}
	return t
}

func (r *roll) compare(d *draft, t *Turnover) {
	ids, departed := slices.Sorted(maps.Keys(d.before)), map[string]Member{}
	for id, old := range d.before {
		if _, stays := r.members[id]; old != nil && !stays && old.InstanceID != "" {
			departed[old.InstanceID] = *old
		}
	}
	replaced := map[string]bool{}
	for _, id := range ids {
		m, there := r.members[id]
		switch old, replaces := departed[m.InstanceID]; {
		case !there || d.before[id] != nil:
		case replaces:
			t.Replaced, replaced[old.ID] = append(t.Replaced, Replacement{old, m}), true
		case d.wasWhole || d.newcomers[id]:
			t.Joined = append(t.Joined, m)
		default:
			t.Found = append(t.Found, m)
		}
	}
	for _, id := range ids {
		if _, stays := r.members[id]; d.before[id] != nil && !stays && !replaced[id] {
			t.Left = append(t.Left, *d.before[id])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.away)) {
		if m, there := r.members[id]; there && d.away[id] {
			t.Away = append(t.Away, m)
		}
	}
}
