package main

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// leave sends a bare LeaveGroup and returns the name of each member's error code.
func leave(t *testing.T, s scene, members ...kmsg.LeaveGroupRequestMember) (answers []string) {
	t.Helper()
	resp, err := (&kmsg.LeaveGroupRequest{Group: s.group, Members: members}).RequestWith(t.Context(), s.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.ErrorCode))
	for _, m := range resp.Members {
		if err := kerr.TypedErrorForCode(m.ErrorCode); err != nil {
			answers = append(answers, err.Message)
		} else {
			answers = append(answers, "removed")
		}
	}
	return answers
}

// TestHowKafkaAnswersLeaveGroup pins the behaviour that removal is built on.
func TestHowKafkaAnswersLeaveGroup(t *testing.T) {
	type id = kmsg.LeaveGroupRequestMember
	onRealKafka(t, 5, func(t *testing.T, s scene) {
		expect := func(what string, have []string, want ...string) {
			t.Helper()
			if !slices.Equal(have, want) {
				t.Errorf("%s: want %v, have %v", what, want, have)
			}
		}
		expect("a missing group", leave(t, s, id{MemberID: "x"}), "UNKNOWN_MEMBER_ID")

		var consumers []*kafkatest.Consumer
		for _, instance := range []string{"a", "b", "c", "d", ""} {
			consumers = append(consumers, s.Consume(t, s.member(kafkatest.Franz, instance)))
		}
		group := s.awaitMembers(t, 5)
		for _, consumer := range consumers {
			consumer.Kill()
		}
		memberID := func(name string) string {
			m, _ := group.Member(name)
			return m.ID
		}

		expect("an unknown member", leave(t, s, id{MemberID: "x"}, id{InstanceID: new("x")}), "UNKNOWN_MEMBER_ID",
			"UNKNOWN_MEMBER_ID")
		expect("a known instance with another member id", leave(t, s, id{MemberID: "x", InstanceID: new("a")}),
			"FENCED_INSTANCE_ID")
		expect("a static member by member id", leave(t, s, id{MemberID: memberID("a")}), "removed")
		if state := s.Describe(t, s.group).State; state == "Stable" {
			t.Error("the group should be rebalancing for the rest of the test")
		}
		expect("an instance id alone", leave(t, s, id{InstanceID: new("b")}), "removed")
		expect("a batch is not atomic", leave(t, s, id{MemberID: "x"},
			id{MemberID: memberID("c"), InstanceID: new("c")}), "UNKNOWN_MEMBER_ID", "removed")
		twice := id{MemberID: memberID("d"), InstanceID: new("d")}
		if s.protocol == kafkatest.Classic {
			expect("the same member twice", leave(t, s, twice, twice), "removed", "UNKNOWN_MEMBER_ID")
		} else {
			expect("the same member twice", leave(t, s, twice, twice), "removed", "removed")
		}
		expect("a dynamic member", leave(t, s, id{MemberID: memberID("consumer")}), "removed")
		if state := s.Describe(t, s.group).State; state != "Empty" {
			t.Errorf("the group is %s once LeaveGroup has answered", state)
		}
		expect("an empty group", leave(t, s, twice), "UNKNOWN_MEMBER_ID")

		// A group is Dead only inside the coordinator; once deleted it is simply missing.
		deleted, err := s.Admin.DeleteGroup(t.Context(), s.group)
		must(t, err)
		must(t, deleted.Err)
		expect("a deleted group", leave(t, s, twice), "UNKNOWN_MEMBER_ID")
	})
}
