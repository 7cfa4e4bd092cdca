package diagnose

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// Evidence is all that groups are judged from. It is plain data, and judging does not change it.
type Evidence struct {
	// Snapshots cover the window, or as much of it as has passed. They are oldest first, read at group.DetailLogs.
	Snapshots []group.Snapshot
	// Earlier holds snapshots from before the window. They only show how long things have lasted.
	Earlier []group.Snapshot
	Window  time.Duration
	// WindowExplicit is set if the window is the user's own measure of how long a commit may stand still.
	WindowExplicit bool
	// Pasts holds what the coordinator's log says, by group, where it could be read.
	Pasts map[string]*Past
	// SessionTimeouts holds, by group, the session timeouts that are a group's and not a member's.
	SessionTimeouts map[string]time.Duration
	// Answers holds the answers to the Verdict.Questions of an earlier pass. It is nil if nobody will answer any.
	Answers []LogEnd
}

// Past is a group's timeline with the brokers' clock to measure it by. This machine's may differ.
type Past struct {
	group.Timeline
	// Now is a time that the brokers' clock had certainly reached at the last snapshot.
	Now time.Time
	// NowIsExact is set once the log was seen to grow, which makes Now as good as the pace of the samples.
	NowIsExact bool
	// UntilAtStart is what Until was when the samples began. It is zero once a reading has failed.
	UntilAtStart time.Time
}

// LogEnd is where a partition's log ended at some time.
type LogEnd struct {
	group.TopicPartition
	At  time.Time
	End int64
}

// LooksLate reports whether the commit on a partition has stood still for longer than it usually does, which makes
// its Partition.Unread worth a fetch before the window is full. readAt is this machine's time of the reading.
func (p *Past) LooksLate(tp group.TopicPartition, readAt time.Time) bool {
	// Gaps across a change of members count here. At worst that costs a fetch, or a wait for the window.
	t := timeline{Past: p, logged: true}
	moves := t.movesOn(tp, time.Time{})
	return !moves.steady() || p.likelyNow(readAt).Sub(moves.last().at) > overdue(moves.usualGap())
}

// likelyNow falls back on this machine's clock. Never blame a member on this alone.
func (p *Past) likelyNow(local time.Time) time.Time {
	if p.NowIsExact {
		return p.Now
	}
	return each.Latest(p.Now, local)
}

// NeverRead is true for a partition without a commit, on a topic that no member is assigned. Such a one is not judged,
// since a client that assigns itself some partitions of a topic never commits on the others.
func NeverRead(g *group.Group, p group.Partition) bool {
	onTopic := func(tp group.TopicPartition) bool { return tp.Topic == p.Topic }
	readsTopic := func(m group.Member) bool { return slices.ContainsFunc(m.Assignment, onTopic) }
	return p.Share == nil && p.Owner == nil && p.Commit == (group.Offset{}) &&
		!slices.ContainsFunc(g.Members, readsTopic)
}
