package kgroups

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A commit that the broker took does not bind a member that keeps its place in
// memory. franz-go's cooperative balancer does: if a refused commit or join is how
// it learns of its removal, it rejoins with its partitions, reads on from where it
// was, and overwrites the reset. Nothing prevents that, but the rejoining shows it.

// claims is what the members of a Stable classic group said when they last joined.
type claims struct {
	// possible is set if a member is cooperative and not known to be Java, which lets go when removed.
	possible bool
	// made is set if such a member brought partitions along.
	made bool
}

func parseClaims(d kmsg.DescribeGroupsResponseGroup) (c claims) {
	if !strings.Contains(d.Protocol, "cooperative") {
		return c
	}
	for _, m := range d.Members {
		var subscription kmsg.ConsumerMemberMetadata
		if err := subscription.ReadFrom(m.ProtocolMetadata); err == nil && isJavas(subscription.UserData) {
			continue
		}
		c.possible = true
		c.made = c.made || slices.ContainsFunc(subscription.OwnedPartitions, func(t kmsg.ConsumerMemberMetadataOwnedPartition) bool { return len(t.Partitions) > 0 })
	}
	return c
}

// isJavas knows Java's user data: a generation alone, which is never zero. Other
// clients send their assignment, which is four zero bytes at its shortest.
func isJavas(userData []byte) bool { return len(userData) == 4 && [4]byte(userData) != [4]byte{} }

const (
	// returnPatience covers a default heartbeat interval. It is for a group that
	// hid what its members are, and shows no sign of the kind in question.
	returnPatience = 5 * time.Second
	// settlePatience adds the delays of a group's first rebalance.
	settlePatience = 15 * time.Second
)

var errPositionsKept = fmt.Errorf("%w: the offsets were committed, but cooperative members may have rejoined with their old positions, "+
	"as franz-go's do, and would overwrite them; to be sure, stop the application and reset again", ErrOutcomeUnknown)

// verifyRejoin takes back the success of a forced reset that the members may be ignoring.
func (w *rewind) verifyRejoin(ctx context.Context, before *Group) {
	if !w.suspect && !w.unseen || w.rejoinedClean(ctx) {
		return
	}
	// With nothing to commit and no join under way, a member hears of its removal by heartbeat, and lets go.
	if before.State == StateStable && w.tries == 1 && w.router.hadNothingToRead(ctx, before) {
		return
	}
	for i := range w.reset.Partitions {
		if p := &w.reset.Partitions[i]; p.Outcome == OutcomeDone {
			p.Outcome, p.Err, w.reset.Err = OutcomeUnknown, errPositionsKept, errPositionsKept
		}
	}
}

// rejoinedClean watches the members return, and reports whether all came empty-handed.
// That shows if they arrive within the first rebalance, as Kafka's default delay
// arranges. After a second one, members hold partitions by right too.
func (w *rewind) rejoinedClean(ctx context.Context) bool {
	ctx, cancel := stage(ctx)
	defer cancel()
	clean := true
	for start := time.Now(); ; {
		s, _ := w.router.snapshot(ctx, Groups(w.group), reading{})
		g := &s.Groups[0]
		clean, w.suspect = clean && !g.claims.made, w.suspect || g.claims.possible
		settled := g.Err == nil && !g.inClassicRebalance()
		if settled && (len(g.Members) >= w.crowd || !w.suspect && time.Since(start) >= returnPatience) {
			return clean
		}
		if time.Since(start) >= settlePatience || !sleep(ctx, pollInterval/2) {
			return false
		}
	}
}

// hadNothingToRead reports whether every log still ends where the group had committed.
func (r *router) hadNothingToRead(ctx context.Context, g *Group) bool {
	now := []Group{{Partitions: slices.Clone(g.Partitions)}}
	r.attachLogs(ctx, now, logStart, logEnd)
	return all(now[0].Partitions, func(p Partition) bool {
		return p.Err() == nil && (p.Commit == p.Log.End || !p.Commit.Valid && p.Log.Start == p.Log.End)
	})
}
