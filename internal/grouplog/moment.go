package grouplog

import (
	"time"

	"github.com/kgroups/kgroups/group"
)

// Moment is what one request did to a group: it holds commits, or else deletions and a change of members.
type Moment struct {
	// Time is when it took effect, and Written is the time of its first record. They differ for a transaction.
	Time, Written time.Time
	// Type is empty until a record has told it.
	Type GroupType
	// Era counts the places before it at which records are missing. Only within one era is nothing lost between two moments.
	Era int
	// Remnant is set within a compacted stretch.
	Remnant bool
	// Attendance is as the moment left it.
	Attendance Attendance

	// Commits names no partition twice.
	Commits []Position
	// Deleted holds the partitions whose commits were deleted, or expired.
	Deleted []group.TopicPartition
	// Turnover is nil unless the group itself changed.
	Turnover *Turnover
	// CompactedUntil is set, and nothing else happened, if a compacted stretch begins here.
	CompactedUntil time.Time
}

// Position is a committed offset.
type Position struct {
	group.TopicPartition
	Offset int64
}

// Attendance says whether a group has members.
type Attendance int8

// What may be known of a group's members.
const (
	Uncertain Attendance = iota
	Vacant
	Occupied
)

// Turnover is a change of a group's members, epoch or existence. Its lists are sorted by member id.
// A member whose own record was not read has only an ID.
type Turnover struct {
	// Found holds the members that may have joined earlier. Away holds the static ones that stopped, and keep their place.
	Joined, Found, Left, Away []Member
	Replaced                  []Replacement
	// Rebalanced is set for a new generation or epoch, which is Epoch.
	Rebalanced bool
	Epoch      int32
	// Size is the number of members, or -1 if that is unknown.
	Size             int
	Emptied, Deleted bool
}

// Replacement is a static member's instance under a new member id.
type Replacement struct{ Old, New Member }
