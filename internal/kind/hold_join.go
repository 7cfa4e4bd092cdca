package kind

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// reservePlaceholder asks for a member id and never joins with it. A rebalance waits for that id until it is
// removed or expires.
func (h *Hold) reservePlaceholder(ctx context.Context, node int32) error {
	resp, err := h.joinAs(ctx, node, "", nil)
	if resp == nil {
		h.lostIDExpires = time.Now().Add(holderSession)
		return err
	}
	if err != nil && resp.ErrorCode != kerr.MemberIDRequired.Code {
		return err
	}
	h.placeholders = append(h.placeholders, group.Member{ID: resp.MemberID})
	return nil
}

// join returns once every member has joined or is gone.
func (h *Hold) join(ctx context.Context, node int32) (*kmsg.JoinGroupResponse, error) {
	return h.joinAs(ctx, node, h.memberID, h.instance())
}

func (h *Hold) joinAs(
	ctx context.Context, node int32, memberID string, instance *string,
) (*kmsg.JoinGroupResponse, error) {
	req := &kmsg.JoinGroupRequest{
		Group:                  h.group,
		MemberID:               memberID,
		InstanceID:             instance,
		ProtocolType:           "consumer",
		Protocols:              h.protocols,
		Reason:                 new("held by kgroups for a reset of offsets"),
		SessionTimeoutMillis:   int32(holderSession.Milliseconds()),
		RebalanceTimeoutMillis: int32(min(h.longest+time.Minute, time.Hour).Milliseconds()),
	}
	a := h.router.Pipeline(ctx, node, req)[0]
	if a.Err != nil {
		return nil, a.Err
	}
	resp := a.Resp.(*kmsg.JoinGroupResponse)
	return resp, check(wire.ToRead, resp.ErrorCode)
}

// assignNothing ends a rebalance that we lead, by giving every member an empty assignment. It also succeeds if the
// next rebalance has already begun.
func (h *Hold) assignNothing(ctx context.Context, node int32, joined *kmsg.JoinGroupResponse) error {
	nothing := new(kmsg.ConsumerMemberAssignment).AppendTo(nil)
	assign := func(m kmsg.JoinGroupResponseMember) kmsg.SyncGroupRequestGroupAssignment {
		return kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: nothing}
	}
	req := &kmsg.SyncGroupRequest{
		Group:           h.group,
		Generation:      joined.Generation,
		MemberID:        joined.MemberID,
		InstanceID:      h.instance(),
		ProtocolType:    joined.ProtocolType,
		Protocol:        joined.Protocol,
		GroupAssignment: each.Map(joined.Members, assign),
	}
	a := h.router.Pipeline(ctx, node, req)[0]
	if a.Err != nil {
		return a.Err
	}
	switch err := check(wire.ToRead, a.Resp.(*kmsg.SyncGroupResponse).ErrorCode); {
	case errors.Is(err, kerr.RebalanceInProgress):
		return nil
	case wire.IsAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration):
		return ErrHasMembers
	default:
		return err
	}
}
