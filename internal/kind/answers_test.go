package kind

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestLeaveVerdictsGoByIDAndNotByPlace(t *testing.T) {
	members := []group.Member{{ID: "left-out"}, {ID: "unknown"}, {InstanceID: "pod-0"}}
	verdicts := make([]Verdict, len(members))
	resp := &kmsg.LeaveGroupResponse{Version: firstBatchedLeave, Members: []kmsg.LeaveGroupResponseMember{
		{InstanceID: new("pod-0")}, {MemberID: "stranger"}, {MemberID: "unknown", ErrorCode: kerr.UnknownMemberID.Code},
	}}
	new(Leaver).leaveGroup(members, verdicts).Read([]wire.Answer{{Resp: resp}})
	if !verdicts[0].Unsure() || !verdicts[1].UnknownMember() || verdicts[2].Err != nil {
		t.Error(verdicts)
	}
}

func TestAnotherGroupsDeletionIsNotOurs(t *testing.T) {
	var verdict Verdict
	resp := &kmsg.DeleteGroupsResponse{Groups: []kmsg.DeleteGroupsResponseGroup{{Group: "other"}}}
	DeleteGroup("billing", &verdict).Read([]wire.Answer{{Resp: resp}})
	if !errors.Is(verdict.Err, wire.ErrUnanswered) {
		t.Error(verdict)
	}
}
