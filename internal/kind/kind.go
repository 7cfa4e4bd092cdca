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
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/wire"
)

// Kind is one kind of group. Its methods only word calls, so that several can share a round trip.
type Kind interface {
	Traits() Traits
	// Offsets returns equal values for the kinds whose groups can share a request.
	Offsets() Offsets
	// describe hands found each description that the answer holds, or else the answer's error.
	describe(groups []string, permissions bool, found func([]Group, error)) wire.Call
	// leave sets a verdict for each member.
	leave(l *Leaver, members []Member, verdicts []Verdict) wire.Call
}

// Traits is how a kind differs from the others, apart from its requests.
type Traits struct {
	Type Type
	// Name is what messages call the kind.
	Name string
	// Family is what users choose groups by. It is empty for the classic groups that read no topics, such as Connect's.
	Family Family
	// SharedPartitions is set if several members read a partition at once. The broker then keeps the offsets and
	// works out the lag, deletes offsets by the topic only, and creates the group for any name that it is given.
	SharedPartitions bool
	// ForcedResetHolds is set if members that were removed go on from the offsets that they then find. A share
	// consumer keeps its session with the leader, and an exactly-once Streams application can shut itself down.
	ForcedResetHolds bool
	// Removable is set if members are known to get over a removal.
	Removable bool
	// Deletable is set if a plain deletion covers the kind, as the Java tool's does.
	Deletable bool
	// Epochs is set if members change over one by one, each at an epoch of its own. Otherwise a rebalance stops
	// all of them and hides their subscriptions, and a member that rejoins gets a new id.
	Epochs bool
	// Holdable is set if a Hold can keep the members out.
	Holdable bool
	// InstanceIDs is set if a member can be made to leave by its instance id alone.
	InstanceIDs bool
	// StateStores is set if every application of the kind keeps state beside its offsets.
	StateStores bool
	// ReturnsWithin is the default heartbeat interval with a margin, within which a removed member that is alive rejoins.
	ReturnsWithin time.Duration

	// describedBy is the request that a broker must know to have such groups, and since the release that brought it.
	describedBy kmsg.Key
	since       string
	// leavesByHeartbeatToo is set if some brokers know the members by their heartbeats only.
	leavesByHeartbeatToo bool
	// sessionConfig names the group's setting for the session timeout, if members bring none of their own.
	sessionConfig string
}

// Family is one or more kinds that are operated alike.
type Family string

// The families.
const (
	ConsumerFamily Family = "consumer"
	ShareFamily    Family = "share"
	StreamsFamily  Family = "streams"
)

// Type is Kafka's name for a kind.
type Type string

// kinds is in the order in which a group of unknown kind is asked about.
var kinds = []Kind{classic{}, consumer{}, share{}, streams{}}

// Of returns the kind of a group. One that could not be described, or is of a type unknown
// here, gets the classic requests, and the latter none of the traits that allow a change.
func Of(t Type, protocolType string) Kind {
	for _, k := range kinds[1:] {
		if k.Traits().Type == t {
			return k
		}
	}
	if t != "" && t != Classic {
		protocolType = strings.ToLower(string(t))
	}
	return classic{protocolType: protocolType}
}

// CheckSupported fails if the cluster is too old for every one of the families.
func CheckSupported(ctx context.Context, r *wire.Router, families []Family) error {
	if slices.Contains(families, ConsumerFamily) {
		return nil
	}
	var resp kmsg.Response
	if err := r.LookUp(ctx, func() (err error) { resp, err = r.AskAny(ctx, wire.VersionsRequest); return err }); err != nil {
		return err
	}
	var refusal error
	for _, k := range kinds {
		if t := k.Traits(); slices.Contains(families, t.Family) {
			knows := func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == t.describedBy.Int16() }
			if slices.ContainsFunc(resp.(*kmsg.ApiVersionsResponse).ApiKeys, knows) {
				return nil
			}
			refusal = fmt.Errorf("%w: %s groups need Kafka %s or later", wire.ErrBrokerTooOld, t.Name, t.since)
		}
	}
	return refusal
}

// parseType takes a broker that names no type to have classic groups only.
func parseType(name string) Type {
	for _, k := range kinds {
		if known := k.Traits().Type; strings.EqualFold(name, string(known)) {
			return known
		}
	}
	return cmp.Or(Type(name), Classic)
}

// The failures of requests about groups.
var (
	ErrNotFound = errors.New("no such group")
	// ErrOccupied is a change that the broker refused because the group has members.
	ErrOccupied = errors.New("the group has members")

	errNoSuchGroup = wire.Reword(ErrNotFound.Error(), ErrNotFound, kerr.GroupIDNotFound)
)

func check(needs wire.Permission, code int16) error {
	if code == kerr.GroupIDNotFound.Code {
		return errNoSuchGroup
	}
	return needs.Check(code)
}

// Verdict is the broker's word on one item of a change.
type Verdict struct {
	Err error
	// Lost is set if the request may have been carried out although its answer never came.
	Lost bool
}

func unanswered(a wire.Answer) Verdict { return Verdict{cmp.Or(a.Err, wire.ErrUnanswered), a.Lost()} }

// Unsure reports whether the change may have taken effect in spite of Err.
func (v Verdict) Unsure() bool {
	return v.Lost ||
		wire.IsAny(v.Err, kerr.RequestTimedOut, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.UnknownServerError, wire.ErrUnanswered)
}

// Occupied reports whether members stood in the way.
func (v Verdict) Occupied() bool {
	return wire.IsAny(v.Err, kerr.NonEmptyGroup, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.StaleMemberEpoch)
}

// DeleteGroup deletes a group of any kind.
func DeleteGroup(group string, verdict *Verdict) wire.Call {
	return wire.One(&kmsg.DeleteGroupsRequest{Groups: []string{group}}, func(a wire.Answer) {
		*verdict = unanswered(a)
		if resp, ok := a.Resp.(*kmsg.DeleteGroupsResponse); ok && len(resp.Groups) == 1 {
			verdict.Err = check(wire.ToDelete, resp.Groups[0].ErrorCode)
		}
	})
}
