package kind

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

const (
	// firstBatchedLeave is the first LeaveGroup version with a list of members.
	// Earlier ones drop the list without an error.
	firstBatchedLeave = 3
	// leaveEpoch ends a membership. Epoch -2 would keep the member's partitions
	// reserved, and any other would keep a dead member alive.
	leaveEpoch   = -1
	maxReasonLen = 255
)

var errLeaveTooOld = fmt.Errorf("%w: removing members needs Kafka 2.4 or later", wire.ErrBrokerTooOld)

// checkBatchedLeave sets *possible to false if the broker's LeaveGroup is too old to remove members. If the broker
// does not answer, *possible is left alone, since leaveGroup also checks the version of its own response.
func checkBatchedLeave(possible *bool) wire.Call {
	return wire.One(wire.VersionsRequest(), func(a wire.Answer) {
		if resp, ok := a.Resp.(*kmsg.ApiVersionsResponse); ok {
			for _, api := range resp.ApiKeys {
				*possible = *possible && (api.ApiKey != kmsg.LeaveGroup.Int16() || api.MaxVersion >= firstBatchedLeave)
			}
		}
	})
}

// Leaver makes the members of one group leave.
type Leaver struct {
	Group, Reason string
	// Traits are those of the group as last described.
	Traits group.Traits

	kind        Kind
	byHeartbeat bool
}

// NewLeaver returns a Leaver for a group. Kafka logs the reason.
func NewLeaver(g *group.Group, reason string) Leaver {
	l := Leaver{Group: g.Name, Reason: reason}
	l.Update(g)
	return l
}

// Update takes a newer description. A mixed group turns classic when its last KIP-848 member has
// left.
func (l *Leaver) Update(g *group.Group) { l.kind, l.Traits = Of(g.Type), g.Traits() }

// Offsets returns how the group's offsets are read and changed.
func (l *Leaver) Offsets() Offsets { return l.kind.Offsets() }

// Leave sets a verdict for each member.
func (l *Leaver) Leave(members []group.Member, verdicts []Verdict) wire.Call {
	if len(members) == 0 {
		return wire.Call{}
	}
	return l.kind.leave(l, members, verdicts)
}

// SwitchToHeartbeats switches from LeaveGroup to heartbeats, and reports whether that was possible and not yet tried.
// Call it when the broker says that it does not know a member that it lists.
func (l *Leaver) SwitchToHeartbeats() bool {
	untried := l.kind.protocol().leavesByHeartbeatToo && !l.byHeartbeat
	l.byHeartbeat = l.byHeartbeat || untried
	return untried
}

// UnknownMember reports whether the broker did not know the member or its group. The member may have left, may have
// been removed by a request whose response was lost, or may be invisible to this type of request.
func (v Verdict) UnknownMember() bool {
	return wire.IsAny(v.Err, kerr.UnknownMemberID, group.ErrNotFound)
}

func (l *Leaver) leaveGroup(members []group.Member, verdicts []Verdict) wire.Call {
	reason := []rune(cmp.Or(l.Reason, "removed by kgroups"))
	cut := string(reason[:min(len(reason), maxReasonLen)])
	req := &kmsg.LeaveGroupRequest{Group: l.Group}
	req.Members = each.Map(members, func(m group.Member) kmsg.LeaveGroupRequestMember {
		return kmsg.LeaveGroupRequestMember{MemberID: m.ID, InstanceID: wire.TextOrNull(m.InstanceID), Reason: &cut}
	})
	return wire.One(req, func(a wire.Answer) {
		resp, ok := a.Resp.(*kmsg.LeaveGroupResponse)
		codes := leaveCodesOf(resp)
		for i, m := range members {
			switch code, answered := codes.of(m); {
			case !ok:
				verdicts[i] = unanswered(a)
			case resp.Version < firstBatchedLeave:
				verdicts[i] = Verdict{Err: errLeaveTooOld}
			case resp.ErrorCode != 0:
				verdicts[i] = verdictOnLeave(resp.ErrorCode)
			case !answered:
				verdicts[i] = Verdict{Err: wire.ErrUnanswered, Lost: true}
			default:
				verdicts[i] = verdictOnLeave(code)
			}
		}
	})
}

// leaveCodes holds the error codes of a LeaveGroup response, by the ids that it repeats from the request.
type leaveCodes struct{ byMemberID, byInstanceID map[string]int16 }

func leaveCodesOf(resp *kmsg.LeaveGroupResponse) leaveCodes {
	codes := leaveCodes{map[string]int16{}, map[string]int16{}}
	for i := 0; resp != nil && i < len(resp.Members); i++ {
		m := resp.Members[i]
		codes.byMemberID[m.MemberID] = m.ErrorCode
		codes.byInstanceID[wire.Text(m.InstanceID)] = m.ErrorCode
	}
	return codes
}

func (c leaveCodes) of(m group.Member) (code int16, answered bool) {
	if code, ok := c.byMemberID[m.ID]; ok && m.ID != "" {
		return code, true
	}
	code, ok := c.byInstanceID[m.InstanceID]
	return code, ok && m.InstanceID != ""
}

func verdictOnLeave(code int16) Verdict {
	return Verdict{Err: check(wire.ToRead, code), Lost: code == kerr.RequestTimedOut.Code}
}

// oneByOne joins a call for each member, for the requests that take only one.
func oneByOne(
	members []group.Member, verdicts []Verdict, leave func(m group.Member, verdict []Verdict) wire.Call,
) wire.Call {
	calls := make([]wire.Call, len(members))
	for i, m := range members {
		calls[i] = leave(m, verdicts[i:])
	}
	return wire.Join(calls...)
}

func lastHeartbeat[R kmsg.Response](req kmsg.Request, verdict []Verdict, code func(R) int16) wire.Call {
	return wire.One(req, func(a wire.Answer) {
		verdict[0] = unanswered(a)
		if a.Err == nil {
			verdict[0] = verdictOnLeave(code(a.Resp.(R)))
		}
	})
}
