package kgroups

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// A forced reset holds a classic group: it joins, removes everyone else, and commits
// as the only member. Kafka then refuses the commits of the removed members, and
// makes those that return wait until the holder has left.

const (
	holderPrefix = "kgroups-hold-"
	// holderSession is how long a holder that was killed keeps the group waiting.
	holderSession = 10 * time.Second
	// joinPatience covers the delay of a group's first rebalance, or a heartbeat interval.
	joinPatience = 7 * time.Second
	// releasePatience is what leaving gets after an interruption, and at most what is kept back for it.
	releasePatience = 2 * time.Second
)

// errCannotHold sends a reset back to racing the members.
var errCannotHold = errors.New("the group cannot be held")

// hold is our membership of a classic group.
type hold struct {
	router    *router
	group     string
	protocols []kmsg.JoinGroupRequestProtocol
	longest   time.Duration
	// instances holds each instance id that was tried and may still be a member, the latest last.
	instances []string
	// memberID is set while the group is held.
	memberID   string
	generation int32
}

// newHold offers the group's own assignor and a member's subscription, which any leader can
// read. A group that is rebalancing hides both, and admits us if it uses a well-known assignor.
func (r *router) newHold(g *Group, longest time.Duration) *hold {
	h := &hold{router: r, group: g.Name, longest: longest}
	names, subscription := []string{g.Assignor}, g.subscription
	if g.Assignor == "" || len(subscription) == 0 {
		names = []string{"range", "roundrobin", "sticky", "cooperative-sticky", "RoundRobinAssigner"}
		subscription = new(kmsg.ConsumerMemberMetadata).AppendTo(nil)
	}
	for _, name := range names {
		h.protocols = append(h.protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: subscription})
	}
	return h
}

func (h *hold) held() bool { return h != nil && h.memberID != "" }

func (h *hold) instance() *string { return &h.instances[len(h.instances)-1] }

// others leaves our own members out.
func (h *hold) others(members []Member) []Member {
	if h == nil {
		return members
	}
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return slices.Contains(h.instances, m.InstanceID) })
}

// exclusively takes turns at the connection that franz-go keeps for joins, which each one blocks.
func (r *router) exclusively(node int32) (done func()) {
	turn, _ := r.joining.LoadOrStore(node, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	return turn.(*sync.Mutex).Unlock
}

// seize makes us the only member that has a generation. It calls evict for those in the way.
func (h *hold) seize(ctx context.Context, node int32, evict func([]Member) error) error {
	defer h.router.exclusively(node)()
	if err := h.leave(ctx, node); err != nil {
		return err
	}
	h.instances = append(h.instances, holderPrefix+rand.Text()[:8])

	var joiner sync.WaitGroup
	defer joiner.Wait()
	joinCtx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	var joined *kmsg.JoinGroupResponse
	var joinErr error
	answered := make(chan struct{})
	joiner.Go(func() {
		defer close(answered)
		joined, joinErr = h.join(joinCtx, node)
	})

	// Removing the members before we are in would leave the group empty.
	for a := firstAttempt(); a.next(joinCtx) && !isClosed(answered); {
		g := h.router.readGroup(ctx, node, h.group)
		if g.Err != nil {
			return g.Err
		}
		if g.instance(*h.instance()) != nil {
			if err := evict(h.others(g.Members)); err != nil {
				return err
			}
			break
		}
	}
	if <-answered; joinErr != nil {
		if ctx.Err() == nil && (joinCtx.Err() != nil || !h.router.passing(joinErr, time.Now())) {
			return errCannotHold
		}
		return joinErr
	}

	// Kafka takes no commit between a join and its assignment. Either step ends that state.
	if joined.LeaderID == joined.MemberID && len(joined.Members) == 1 {
		joinErr = h.assignNothing(ctx, node, joined)
	} else if g := h.router.readGroup(ctx, node, h.group); g.Err != nil {
		joinErr = g.Err
	} else {
		joinErr = evict(h.others(g.Members))
	}
	if joinErr == nil {
		h.memberID, h.generation = joined.MemberID, joined.Generation
	}
	return joinErr
}

// join returns once every member has joined or is gone.
func (h *hold) join(ctx context.Context, node int32) (*kmsg.JoinGroupResponse, error) {
	a := h.router.pipeline(ctx, node, &kmsg.JoinGroupRequest{Group: h.group, MemberID: h.memberID, InstanceID: h.instance(),
		ProtocolType: "consumer", Protocols: h.protocols, Reason: new("held by kgroups for a reset of offsets"),
		SessionTimeoutMillis:   int32(holderSession.Milliseconds()),
		RebalanceTimeoutMillis: int32(min(h.longest+time.Minute, time.Hour).Milliseconds())})[0]
	if a.err != nil {
		return nil, a.err
	}
	resp := a.resp.(*kmsg.JoinGroupResponse)
	return resp, toRead.check(resp.ErrorCode)
}

// assignNothing ends a rebalance that we lead. That the next has begun already does as well.
func (h *hold) assignNothing(ctx context.Context, node int32, joined *kmsg.JoinGroupResponse) error {
	nothing := new(kmsg.ConsumerMemberAssignment).AppendTo(nil)
	a := h.router.pipeline(ctx, node, &kmsg.SyncGroupRequest{Group: h.group, Generation: joined.Generation,
		MemberID: joined.MemberID, InstanceID: h.instance(), ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: each.Map(joined.Members, func(m kmsg.JoinGroupResponseMember) kmsg.SyncGroupRequestGroupAssignment {
			return kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: nothing}
		})})[0]
	if a.err != nil {
		return a.err
	}
	switch err := toRead.check(a.resp.(*kmsg.SyncGroupResponse).ErrorCode); {
	case errors.Is(err, kerr.RebalanceInProgress):
		return nil
	case isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration):
		return errOccupied
	default:
		return err
	}
}

// disarm has returned cooperative members give up the partitions that they brought
// along, by assigning them none. It reports whether it did, which makes them commit.
func (h *hold) disarm(ctx context.Context, node int32) (revoked bool, err error) {
	defer h.router.exclusively(node)()
	ctx, cancel := context.WithTimeout(ctx, 2*joinPatience)
	defer cancel()
	for {
		joined, err := h.join(ctx, node)
		if err != nil {
			return revoked, err
		}
		if joined.LeaderID != h.memberID {
			return revoked, errCannotHold
		}
		h.generation = joined.Generation
		armed := slices.ContainsFunc(joined.Members, func(m kmsg.JoinGroupResponseMember) bool {
			return m.MemberID != h.memberID && claimsOf(m.ProtocolMetadata).made
		})
		if !armed && !revoked {
			return false, nil
		}
		if err := h.assignNothing(ctx, node, joined); err != nil || !armed {
			return true, err
		}
		revoked = true
	}
}

// heartbeat keeps the hold, or notices that it is lost.
func (h *hold) heartbeat(ctx context.Context, node int32) error {
	a := h.router.pipeline(ctx, node,
		&kmsg.HeartbeatRequest{Group: h.group, Generation: h.generation, MemberID: h.memberID, InstanceID: h.instance()})[0]
	if a.err != nil {
		return a.err
	}
	switch err := toRead.check(a.resp.(*kmsg.HeartbeatResponse).ErrorCode); {
	case isAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.FencedInstanceID):
		h.memberID = ""
	case !errors.Is(err, kerr.RebalanceInProgress):
		return err
	}
	return nil
}

// leave takes our members out of the group.
func (h *hold) leave(ctx context.Context, node int32) error {
	if h.memberID = ""; len(h.instances) == 0 {
		return nil
	}
	l := leave{group: h.group, groupType: TypeClassic, reason: "released by kgroups"}
	holders := each.Map(h.instances, func(id string) Member { return Member{InstanceID: id} })
	var err error
	for _, v := range l.verdicts(len(holders), h.router.pipeline(ctx, node, l.requests(holders)...)) {
		if !v.unknownMember() {
			err = cmp.Or(err, v.err)
		}
	}
	if err == nil {
		h.instances = nil
	}
	return err
}

// release is leave with retries, also after an interruption. If it fails, Kafka ends the hold with its session.
func (h *hold) release() {
	if h == nil || len(h.instances) == 0 {
		return
	}
	operation, patience := h.router.background, holderSession
	if deadline, ok := operation.Deadline(); ok {
		patience = min(patience, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(operation), patience)
	defer cancel()
	defer context.AfterFunc(operation, func() { time.AfterFunc(releasePatience, cancel) })()
	_ = h.router.atCoordinator(ctx, h.group, h.leave)
}
