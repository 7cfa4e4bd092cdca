package kgroups

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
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

var errLeaveTooOld = fmt.Errorf("%w: removing members needs Kafka 2.4 or later", ErrBrokerTooOld)

// requireBatchedLeave fails the groups if their coordinator's versions rule out a removal.
func requireBatchedLeave(groups []*Group, versions answer) {
	resp, ok := versions.resp.(*kmsg.ApiVersionsResponse)
	if !ok {
		return // the version of the removal's own answer is checked too
	}
	for _, api := range resp.ApiKeys {
		if api.ApiKey == kmsg.LeaveGroup.Int16() && api.MaxVersion < firstBatchedLeave {
			for _, g := range groups {
				if g.Err == nil && len(g.Members) > 0 {
					g.Err = errLeaveTooOld
				}
			}
		}
	}
}

// leave words the departure of members in the requests that their group takes.
type leave struct {
	group     string
	groupType GroupType
	reason    string
	// byHeartbeat is for KIP-848 members on brokers before 4.0, whose LeaveGroup does not know them.
	byHeartbeat bool
}

func (l leave) oneByOne() bool {
	return l.byHeartbeat || l.groupType == TypeShare || l.groupType == TypeStreams
}

func (l leave) requests(members []Member) []kmsg.Request {
	if len(members) == 0 {
		return nil
	}
	if l.oneByOne() {
		return each.Map(members, l.request)
	}
	return []kmsg.Request{l.leaveGroup(members...)}
}

func (l leave) request(m Member) kmsg.Request {
	switch {
	case l.groupType == TypeShare:
		req := kmsg.NewPtrShareGroupHeartbeatRequest()
		req.GroupID, req.MemberID, req.MemberEpoch = l.group, m.ID, leaveEpoch
		return req
	case l.groupType == TypeStreams:
		// The member id alone is exact, and not every broker takes an instance id here.
		req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		req.Group, req.MemberID, req.MemberEpoch, req.RebalanceTimeoutMillis = l.group, m.ID, leaveEpoch, -1
		return req
	case m.Protocol == TypeClassic:
		return l.leaveGroup(m)
	}
	req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	req.Group, req.MemberID, req.MemberEpoch, req.RebalanceTimeoutMillis = l.group, m.ID, leaveEpoch, -1
	req.InstanceID = textOrNull(m.InstanceID)
	return req
}

func (l leave) leaveGroup(members ...Member) kmsg.Request {
	reason := []rune(cmp.Or(l.reason, "removed by kgroups"))
	cut := string(reason[:min(len(reason), maxReasonLen)])
	return &kmsg.LeaveGroupRequest{Group: l.group, Members: each.Map(members, func(m Member) kmsg.LeaveGroupRequestMember {
		return kmsg.LeaveGroupRequestMember{MemberID: m.ID, InstanceID: textOrNull(m.InstanceID), Reason: &cut}
	})}
}

// verdict is the broker's word on one member's departure.
type verdict struct {
	err error
	// lost is set if the request may have been carried out although err is not nil.
	lost bool
}

// verdicts returns one for each of the members that requests was called with.
func (l leave) verdicts(members int, answers []answer) []verdict {
	verdicts := make([]verdict, members)
	for i := range verdicts {
		if l.oneByOne() {
			verdicts[i] = verdictOn(answers[i], 0)
		} else {
			verdicts[i] = verdictOn(answers[0], i)
		}
	}
	return verdicts
}

func verdictOn(a answer, member int) verdict {
	var code int16
	switch resp := a.resp.(type) {
	case *kmsg.LeaveGroupResponse:
		switch code = resp.ErrorCode; {
		case resp.Version < firstBatchedLeave:
			return verdict{err: errLeaveTooOld}
		case code == 0 && member >= len(resp.Members):
			return verdict{err: errUnanswered, lost: true}
		case code == 0:
			code = resp.Members[member].ErrorCode
		}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		code = resp.ErrorCode
	case *kmsg.ShareGroupHeartbeatResponse:
		code = resp.ErrorCode
	case *kmsg.StreamsGroupHeartbeatResponse:
		code = resp.ErrorCode
	default:
		return verdict{err: a.err, lost: a.lost()}
	}
	return verdict{err: toRead.check(code), lost: code == kerr.RequestTimedOut.Code}
}

// unknownMember is an answer that says little: the member may have left, been
// removed by a request whose answer was lost, or be one that LeaveGroup cannot see.
func (v verdict) unknownMember() bool { return isAny(v.err, kerr.UnknownMemberID, ErrGroupNotFound) }
