package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// WaitOptions bound a wait for a group to recover.
type WaitOptions struct {
	// Timeout defaults to two minutes.
	Timeout time.Duration
	// Grace is how long a live client gets to come back. It learns of its removal
	// at its next heartbeat, so the default is the default heartbeat interval
	// with a margin: 5 s for a classic group and 8 s for any other.
	Grace time.Duration
}

// Recovery is a group after a removal.
type Recovery struct {
	Group string
	// State is the last one seen.
	State GroupState
	// Partitions holds the partitions that the removal freed, sorted.
	Partitions []Handover
	// Returned holds the removed members that have joined again.
	Returned []Return
}

// Handover is a freed partition.
type Handover struct {
	TopicPartition
	// Owner is nil if nobody is seen to own the partition.
	Owner *Member
	// OtherOwners holds the members after Owner that own it too.
	OtherOwners []*Member
}

// Return is a removed member that has joined again.
type Return struct {
	Removed, Now Member
	// Inferred is set for a dynamic member that is back under a new id, and was
	// recognised only by host and client id.
	Inferred bool
}

const (
	pollInterval = 250 * time.Millisecond
	// lastReadTimeout bounds the retries of a wait's last look, if the context does not.
	lastReadTimeout = 30 * time.Second
)

// WaitForRemoval watches the group of a Removal until it is Stable or Empty and
// a live client, removed or found absent, has had time to return. It fails with ErrMemberReturned if one
// has, and with ErrWaitExpired if the timeout comes first. The Recovery is
// filled either way. A coordinator that fails is retried until ctx ends, or
// without a deadline for 30 seconds beyond the timeout. If the Removal lacks Before,
// and a member is there that may be a removed one under a new id, it fails with ErrOutcomeUnknown.
//
// A live member that had to be removed in the state CompletingRebalance hangs for longer than the grace.
// So if the Removal has that State, each removed member that is not back is an ErrWaitExpired too.
func (c *Client) WaitForRemoval(ctx context.Context, removal Removal, opts WaitOptions) (Recovery, error) {
	recovery := Recovery{Group: removal.Group}
	if err := Groups(removal.Group).validate(); err != nil {
		return recovery, err
	}
	var removed []Member
	for _, m := range removal.Members {
		switch {
		case m.Outcome == "":
			return recovery, invalid("member '%s' of the Removal has no Outcome", cmp.Or(m.Name(), m.Requested))
		case (m.Outcome == OutcomeAbsent || m.Outcome == OutcomeDone) && m.Name() == "":
			removed = append(removed, Member{ID: m.Requested, InstanceID: m.Requested})
		case m.Outcome == OutcomeDone || m.Outcome == OutcomeAbsent:
			removed = append(removed, m.Member)
		}
	}
	timeout := cmp.Or(opts.Timeout, 2*time.Minute)
	grace := cmp.Or(opts.Grace, group.TraitsOf(cmp.Or(removal.Type, TypeConsumer), "").ReturnsWithin)

	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout+lastReadTimeout)
		defer cancel()
	}
	r := c.route(ctx)
	defer r.Close()
	recovery, err := awaitRecovery(ctx, r, removal, removed, timeout, grace)
	var f failure.List
	f.Group(removal.Group, err)
	for _, back := range recovery.Returned {
		f.Group(removal.Group, back.err())
	}
	if err == nil {
		f.Group(removal.Group, mayHang(removal, recovery))
	}
	return recovery, f.Err()
}

// mayHang names the removed members whose silence proves nothing, since they may still wait for an assignment.
func mayHang(removal Removal, recovery Recovery) error {
	// A member that was alone was the leader, which waits for nobody.
	if removal.State != StateCompletingRebalance || len(removal.Before) == 1 {
		return nil
	}
	var names []string
	for _, m := range removal.Members {
		isBack := slices.ContainsFunc(recovery.Returned, func(back Return) bool { return back.Removed.ID == m.ID })
		if m.Outcome == OutcomeDone && !isBack {
			names = append(names, "'"+m.Name()+"'")
		}
	}
	if len(names) == 0 {
		return nil
	}
	return failure.Reword(fmt.Sprintf("%s had to be removed in the state %s, and may hang: a live client returns "+
		"only when its request times out, so stop or restart it", words.Some(names), removal.State), ErrWaitExpired)
}

func awaitRecovery(ctx context.Context, r *wire.Router, removal Removal, removed []Member,
	timeout, grace time.Duration) (Recovery, error) {
	recovery, start := Recovery{Group: removal.Group}, time.Now()
	before, settled := each.Once(removal.Before), false
	p := wire.PollFor(timeout, pollInterval)
	for first := true; p.Next(ctx); first = false {
		s, _ := observe.Snapshot(ctx, r, observe.Named(removal.Group), observe.Reading{})
		g := &s.Groups[0]
		if errors.Is(g.Err, ErrGroupNotFound) {
			g.State, g.Err = StateDead, nil
		}
		if g.Err != nil {
			return recovery, fmt.Errorf("watching after the removal: %w", g.Err)
		}
		recovery = assessRecovery(g, removed, before)
		if first && len(before) == 0 {
			if slices.ContainsFunc(recovery.Returned, func(back Return) bool { return back.Inferred }) {
				recovery.Returned = nil
				return recovery, fmt.Errorf("%w: without Removal.Before, "+
					"a member that stayed looks like one that is back", ErrOutcomeUnknown)
			}
			before = memberIDs(g)
		}
		settled = g.State == StateStable || g.State.Inactive()
		if settled && (len(recovery.Returned) == len(removed) || time.Since(start) >= grace) {
			return recovery, nil
		}
	}
	switch {
	case !p.Last():
		return recovery, fmt.Errorf("watching after the removal: %w", ctx.Err())
	case settled:
		return recovery, fmt.Errorf("%w after %s: a live client may take %s to return", ErrWaitExpired, timeout, grace)
	}
	return recovery, fmt.Errorf("%w after %s: the group is still %s", ErrWaitExpired, timeout, recovery.State)
}

func (back Return) err() error {
	text := fmt.Sprintf("member '%s' is back, so its process is alive", back.Removed.Name())
	if back.Inferred {
		text = fmt.Sprintf("member '%s' seems to be back as '%s' (inferred from its host and client id)",
			back.Removed.Name(), back.Now.ID)
	}
	return failure.Reword(fmt.Sprintf("%s: stop client '%s' on host %s", text, back.Now.ClientID, back.Now.Host),
		ErrMemberReturned)
}

// assessRecovery compares a group with the members removed from it. before
// holds the ids of all its former members, sorted.
func assessRecovery(g *Group, removed []Member, before []string) Recovery {
	recovery := Recovery{Group: g.Name, State: g.State}
	owners := map[TopicPartition][]*Member{}
	var newcomers []Member
	for i, m := range g.Members {
		for _, tp := range m.Assignment {
			owners[tp] = append(owners[tp], &g.Members[i])
		}
		if _, stayed := slices.BinarySearch(before, m.ID); !stayed && m.InstanceID == "" {
			newcomers = append(newcomers, m)
		}
	}

	var freed []TopicPartition
	for _, m := range removed {
		freed = append(freed, m.Assignment...)
		if now := cmp.Or(g.Instance(m.InstanceID), g.Member(m.ID)); now != nil {
			recovery.Returned = append(recovery.Returned, Return{Removed: m, Now: *now})
			continue
		}
		i := slices.IndexFunc(newcomers, func(n Member) bool { return sameHost(n, m) && n.ClientID == m.ClientID })
		if m.InstanceID == "" && i >= 0 {
			recovery.Returned = append(recovery.Returned, Return{Removed: m, Now: newcomers[i], Inferred: true})
			newcomers = slices.Delete(newcomers, i, i+1)
		}
	}
	recovery.Partitions = each.Map(group.SortPartitions(freed), func(tp TopicPartition) Handover {
		handover := Handover{TopicPartition: tp}
		if len(owners[tp]) > 0 {
			handover.Owner = owners[tp][0]
			handover.OtherOwners = append(handover.OtherOwners, owners[tp][1:]...)
		}
		return handover
	})
	return recovery
}

// sameHost overlooks the port that some brokers add to the address.
func sameHost(a, b Member) bool {
	return a.Host == b.Host || a.Addr().IsValid() && a.Addr() == b.Addr()
}
