package kgroups

import "time"

// HistoryEventKind says what a HistoryEvent is.
type HistoryEventKind string

// The kinds of event that are about the group and its members.
const (
	// HistoryPresent is members that were there already. When they joined is not known, or was before the window.
	HistoryPresent HistoryEventKind = "present"
	// HistoryMembersUnknown says that the log, as far back as it was read, does not tell all who were there at the start.
	HistoryMembersUnknown HistoryEventKind = "members-unknown"
	HistoryJoined         HistoryEventKind = "joined"
	// HistoryLeft does not say why: a clean stop, a timeout and a removal look alike.
	HistoryLeft HistoryEventKind = "left"
	// HistoryReplaced is static members whose instances came back under new member ids.
	HistoryReplaced HistoryEventKind = "replaced"
	// HistoryAway is static members that stopped and keep their partitions. A classic group does not record that.
	HistoryAway HistoryEventKind = "away"
	// HistoryRebalanced is a new generation or epoch of the group.
	HistoryRebalanced HistoryEventKind = "rebalanced"
	HistoryEmpty      HistoryEventKind = "empty"
	// HistoryDeleted is the group's deletion or expiry, with the offsets that went with it.
	HistoryDeleted HistoryEventKind = "deleted"
	// HistoryCompacted is a stretch of which only the last record of each key is left. Anything may have happened in it.
	HistoryCompacted HistoryEventKind = "compacted"
)

// The kinds of event that are about offsets.
const (
	// HistoryCommits is a run of commits in which nothing stands out.
	HistoryCommits HistoryEventKind = "commits"
	// HistoryJumpBack has at least one commit below the one before it.
	HistoryJumpBack HistoryEventKind = "jump-back"
	// HistoryJumpAhead has a step of at least 1,000 that is 50 times the largest of its partition's last 16. A burst of work can look so too.
	HistoryJumpAhead HistoryEventKind = "jump-ahead"
	// HistoryOutsideCommit is a commit into an empty group that is no jump. A client that keeps on so makes a run instead.
	HistoryOutsideCommit HistoryEventKind = "outside-commit"
	// HistoryResumed is the end of a pause in the commits.
	HistoryResumed HistoryEventKind = "resumed"
	// HistoryOffsetsDeleted is offsets that were deleted or expired. The log does not say which.
	HistoryOffsetsDeleted HistoryEventKind = "offsets-deleted"
)

// HistoryEvent is one thing that happened to a group. Its times are by the brokers' clock.
type HistoryEvent struct {
	Kind HistoryEventKind
	// Time is when it began, and Until when it ended. They are equal for most kinds.
	Time, Until time.Time
	// Type is the group's at the time, or else its present one. It is empty if neither is known.
	Type GroupType
	// Remnant is set if the event is what compaction has left of a stretch.
	Remnant bool

	// Members is sorted by ID. Only the ids, ClientID and Host are set, and only ID if the member's own record was not read.
	Members []Member
	// Replaced holds, for HistoryReplaced, whose place each of Members took.
	Replaced []Member
	// Epoch and Size, the number of members, are set for HistoryRebalanced. Size is zero if it is unknown.
	Epoch int32
	Size  int

	// Offsets is sorted. For HistoryResumed it holds where the group stood during the pause.
	Offsets []OffsetMove
	// Outside is set for commits into a group that is known to have had no members.
	Outside bool
	// Pause is the length of the pause that HistoryResumed ends.
	Pause time.Duration
	// Before is the last millisecond before the first record of a jump, an outside commit or a deletion.
	// It is zero if there is nothing to put back.
	Before time.Time
	// AllOffsets is set with Before if the event touched every partition on which the group is known to have had a commit.
	AllOffsets bool
}

// OffsetMove is what an event did to one partition's commit.
type OffsetMove struct {
	TopicPartition
	// From is the commit before, and is the zero Offset if there was none or it was not read. To is the zero Offset after a deletion.
	From, To Offset
	// AcrossGap is set if records are missing since From.
	AcrossGap bool
	// Commits counts the commits, and Advance sums the steps between those that are known to follow each other.
	Commits int
	Advance int64
}

// HistoryCoverage says what a history rests on. A time is zero if there is no such record.
type HistoryCoverage struct {
	Group string
	// Type is as in HistoryEvent.
	Type GroupType
	// Since is the start of the window.
	Since time.Time
	// Opened is set if the log could be read at all, and Finished if that went on to its end.
	Opened, Finished bool
	// LogPartition is the group's partition of __consumer_offsets.
	LogPartition int32
	// Oldest is the time of that partition's first record, and Newest of the last that was read, whichever group wrote them.
	Oldest, Newest time.Time
	// CompleteFrom is since when no record is missing. Before it the log is compacted if Compacted is set, and else was not read.
	CompleteFrom time.Time
	Compacted    bool
	// LastRecord is the time of the group's last record, and LastCommit of its last commit. They may lie before Since.
	LastRecord, LastCommit time.Time
	// UnknownRecords were skipped for their type, and UnreadableRecords for their version or shape.
	UnknownRecords, UnreadableRecords int
	// AbortedCommits and OpenCommits were left out, as their transactions were aborted or have not ended. They are of all topics.
	AbortedCommits, OpenCommits int
}
