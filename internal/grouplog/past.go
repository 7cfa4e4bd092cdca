// Package grouplog reads what the coordinators have written down in
// __consumer_offsets: each group's commits, and its changes of members.
package grouplog

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
)

// Past is the recent past of one group. Its times are by the brokers' clock.
type Past struct {
	// From is since when nothing is missing. Earlier records are unread, or compacted.
	From time.Time
	// Until is the time of the newest record in the group's part of the log, whichever group wrote it.
	Until time.Time
	// Regrouped is the time of the last record about its members, or zero if none was read.
	Regrouped time.Time
	// Partitions is sorted.
	Partitions []Commits
	// Members holds those that have left too, in the order of joining.
	Members []Tenure
}

// Commits is the commits on one partition, oldest first. The first may lie before Past.From.
type Commits struct {
	wire.TopicPartition
	Commits []Commit
}

// Commit is one commit that took effect. It may repeat the offset of the one before.
type Commit struct {
	Time   time.Time
	Offset int64
}

// Tenure is the time that one member id spent in a group.
type Tenure struct {
	ID, InstanceID, ClientID, Host string
	// Joined is zero if the member may have been there before Past.From, and Left if it still is.
	Joined, Left time.Time
	// Changed is when it last joined, or got another generation, epoch or assignment. It is zero if that was before Past.From.
	Changed time.Time
	// Away is set for a static KIP-848 member that has shut down in order.
	Away bool
	// SessionTimeout is known for classic members only.
	SessionTimeout time.Duration
}

// Of returns the commits on a partition.
func (p *Past) Of(tp wire.TopicPartition) []Commit {
	i, found := slices.BinarySearchFunc(p.Partitions, tp, func(c Commits, tp wire.TopicPartition) int { return c.Compare(tp) })
	if !found {
		return nil
	}
	return p.Partitions[i].Commits
}
