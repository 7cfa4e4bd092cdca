// Package kind knows the kinds of group: how each is described, how its offsets are
// read and changed, and how a member is made to leave. It also lists groups.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// Kind is one kind of group. Its methods build calls without sending them, so that several can share a round trip.
type Kind interface {
	protocol() protocol
	// Offsets returns equal values for the kinds whose groups can share a request.
	Offsets() Offsets
	// describe calls found with the descriptions in the response, or else with the request's error.
	describe(groups []string, permissions bool, found func([]group.Group, error)) wire.Call
	// leave sets a verdict for each member.
	leave(l *Leaver, members []group.Member, verdicts []Verdict) wire.Call
}

// protocol is what a kind needs of the brokers, apart from its requests. group.Traits has the other differences.
type protocol struct {
	groupType group.Type
	// describedBy is the request that a broker must support to have such groups. since is the Kafka release that
	// added it.
	describedBy kmsg.Key
	since       string
	// leavesByHeartbeatToo is set if some brokers remove a member only through a heartbeat, and not by LeaveGroup.
	leavesByHeartbeatToo bool
	// sessionConfig names the group's setting for the session timeout, if members bring none of their own.
	sessionConfig string
}

// kinds is in the order in which a group of unknown kind is asked about.
var kinds = []Kind{classic{}, consumer{}, share{}, streams{}}

// Of returns the kind of a group. One that could not be described, or is of a type unknown here, counts as classic.
func Of(t group.Type) Kind {
	for _, k := range kinds {
		if k.protocol().groupType == t {
			return k
		}
	}
	return classic{}
}

// CheckSupported fails if the cluster is too old for every one of the wanted kinds.
func CheckSupported(ctx context.Context, r *wire.Router, wanted []group.Kind) error {
	if slices.Contains(wanted, group.KindConsumer) {
		return nil
	}
	var resp kmsg.Response
	err := r.LookUp(ctx, func() (err error) {
		resp, err = r.AskAny(ctx, wire.VersionsRequest)
		return err
	})
	if err != nil {
		return err
	}
	var refusal error
	for _, k := range kinds {
		p := k.protocol()
		if !slices.Contains(wanted, p.groupType.Kind()) {
			continue
		}
		knows := func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == p.describedBy.Int16() }
		if slices.ContainsFunc(resp.(*kmsg.ApiVersionsResponse).ApiKeys, knows) {
			return nil
		}
		refusal = fmt.Errorf("%w: %s groups need Kafka %s or later", wire.ErrBrokerTooOld, p.groupType.Kind(), p.since)
	}
	return refusal
}

// parseType reads a group type from ListGroups. A broker that gives no type has only classic groups.
func parseType(name string) group.Type {
	for _, k := range kinds {
		if known := k.protocol().groupType; strings.EqualFold(name, string(known)) {
			return known
		}
	}
	return cmp.Or(group.Type(name), group.TypeClassic)
}

// The failures of requests about groups.
var (
	// ErrHasMembers is a change that the broker refused because the group has members.
	ErrHasMembers = errors.New("the group has members")

	errNoSuchGroup = failure.Reword(group.ErrNotFound.Error(), group.ErrNotFound, kerr.GroupIDNotFound)
)

func check(needs wire.Permission, code int16) error {
	if code == kerr.GroupIDNotFound.Code {
		return errNoSuchGroup
	}
	return needs.Check(code)
}

// Verdict is the broker's result for one member, partition or group of a change.
type Verdict struct {
	Err error
	// Lost is set if the request may have been carried out although its answer never came.
	Lost bool
}

func unanswered(a wire.Answer) Verdict { return Verdict{cmp.Or(a.Err, wire.ErrUnanswered), a.Lost()} }

// Unsure reports whether the change may have taken effect in spite of Err.
func (v Verdict) Unsure() bool {
	return v.Lost || wire.IsAny(v.Err, kerr.RequestTimedOut, kerr.NotCoordinator, kerr.CoordinatorNotAvailable,
		kerr.UnknownServerError, wire.ErrUnanswered)
}

// HasMembers reports whether the broker refused the change because the group has members.
func (v Verdict) HasMembers() bool {
	return wire.IsAny(v.Err, kerr.NonEmptyGroup, kerr.UnknownMemberID, kerr.IllegalGeneration,
		kerr.RebalanceInProgress, kerr.StaleMemberEpoch)
}

// DeleteGroup deletes a group of any kind.
func DeleteGroup(name string, verdict *Verdict) wire.Call {
	return wire.One(&kmsg.DeleteGroupsRequest{Groups: []string{name}}, func(a wire.Answer) {
		*verdict = unanswered(a)
		if resp, ok := a.Resp.(*kmsg.DeleteGroupsResponse); ok {
			for _, g := range resp.Groups {
				if g.Group == name {
					verdict.Err = check(wire.ToDelete, g.ErrorCode)
				}
			}
		}
	})
}
