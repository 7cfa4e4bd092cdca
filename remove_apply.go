package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/internal/each"
)

func (r *router) applyRemovals(ctx context.Context, removals []Removal, opts RemoveMembersOptions) {
	evictions := map[string]*eviction{}
	work := map[string]func(context.Context, int32) error{}
	for i := range removals {
		if e := r.newEviction(&removals[i], opts); len(e.pending) > 0 {
			evictions[e.group], work[e.group] = e, e.try
		}
	}
	for group, err := range r.atEachCoordinator(ctx, work) {
		e := evictions[group]
		if e.unseen && !e.answered && denied(err) {
			err = r.retry(ctx, func() error { return r.atUnnamedCoordinator(ctx, e.try) })
		}
		for _, d := range e.pending {
			d.Outcome, d.Err = giveUp(d.unsure, err)
		}
	}
}

// atUnnamedCoordinator tries each broker in turn, for a user who may not ask which is the coordinator.
func (r *router) atUnnamedCoordinator(ctx context.Context, try func(context.Context, int32) error) (err error) {
	for _, node := range r.nodes() {
		if err = try(ctx, node); err == nil || !r.passing(err, time.Now()) {
			break
		}
	}
	return err
}

// departure follows one member's removal.
type departure struct {
	*MemberResult
	// lost is set once an answer went missing, unsure once a request may have taken effect.
	lost, unsure bool
	// disowned is set if the last answer did not know the member.
	disowned bool
}

// eviction carries a group's planned removals through, across retries.
type eviction struct {
	leave
	router   *router
	pending  []*departure
	ifExists bool
	// unseen is set if the user may not describe the group.
	unseen   bool
	answered bool
}

func (r *router) newEviction(removal *Removal, opts RemoveMembersOptions) *eviction {
	e := &eviction{router: r, ifExists: opts.IfExists, unseen: removal.State == "",
		leave: leave{group: removal.Group, groupType: removal.Type, reason: opts.Reason}}
	for i := range removal.Members {
		if m := &removal.Members[i]; m.Outcome == OutcomePlanned {
			if e.unseen && e.oneByOne() {
				m.ID = m.Requested
			} else if e.unseen {
				m.InstanceID = m.Requested
			}
			e.pending = append(e.pending, &departure{MemberResult: m})
		}
	}
	return e
}

// try returns nil once every member has its outcome. It never repeats a request
// without looking first, if it may look.
func (e *eviction) try(ctx context.Context, node int32) error {
	for len(e.pending) > 0 {
		if e.answered && !e.unseen {
			if err := e.look(ctx, node); err != nil || len(e.pending) == 0 {
				return err
			}
		}
		if err := e.send(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (e *eviction) send(ctx context.Context, node int32) (retry error) {
	members := each.Map(e.pending, func(d *departure) Member { return d.Member })
	verdicts := e.verdicts(len(members), e.router.pipeline(ctx, node, e.requests(members)...))
	e.answered = true
	for i, d := range e.pending {
		v := verdicts[i]
		d.disowned = v.unknownMember()
		switch {
		case v.err == nil:
			d.Outcome = OutcomeDone
		case errors.Is(v.err, kerr.FencedInstanceID):
			d.settleGone(true)
		case d.disowned && e.unseen:
			e.settleUnseen(d)
		case d.disowned: // the next look tells what it means
		case v.lost || mayHaveActed(v.err) || e.router.passing(v.err, time.Now()):
			// A broker that is merely not the coordinator has done nothing.
			probing := e.unseen && errors.Is(v.err, kerr.NotCoordinator)
			d.lost, d.unsure = d.lost || v.lost, d.unsure || v.lost || mayHaveActed(v.err) && !probing
			retry = cmp.Or(retry, v.err)
		default:
			d.Outcome, d.Err = giveUp(d.unsure, v.err)
		}
	}
	e.dropSettled()
	return retry
}

// settleUnseen tries an id as a member id once it has failed as an instance id.
// Sending both at once could remove two members for one id.
func (e *eviction) settleUnseen(d *departure) {
	switch {
	case d.InstanceID != "":
		d.Member = Member{ID: d.Requested}
	case d.unsure:
		d.Member = Member{}
		d.Outcome, d.Err = giveUp(true, fmt.Errorf("an answer was lost; '%s' is no member now, but may never have been one", d.Requested))
	default:
		*d.MemberResult = absentMember(d.Requested, nil, e.ifExists)
	}
}

// look describes the group and settles the members that are no longer in it.
func (e *eviction) look(ctx context.Context, node int32) error {
	g := e.router.readGroup(ctx, node, e.group)
	if g.Err != nil && !errors.Is(g.Err, ErrGroupNotFound) {
		return g.Err
	}
	// A mixed group turns classic when its last KIP-848 member has left.
	e.groupType = cmp.Or(g.Type, e.groupType)
	heartbeatsAreUntried := e.groupType == TypeConsumer && !e.byHeartbeat
	e.byHeartbeat = e.byHeartbeat && e.groupType == TypeConsumer
	for _, d := range e.pending {
		switch {
		case g.member(d.ID) == nil:
			d.settleGone(g.instance(d.InstanceID) != nil)
		case d.disowned && heartbeatsAreUntried:
			e.byHeartbeat = true
		case d.disowned:
			d.Outcome, d.Err = giveUp(d.unsure, fmt.Errorf("the broker lists member %s but does not remove it: %w", d.ID, kerr.UnknownMemberID))
		}
	}
	e.dropSettled()
	return nil
}

// settleGone records the outcome of a member that is gone without our having been told so.
func (d *departure) settleGone(replaced bool) {
	switch {
	case d.lost || d.unsure && !replaced:
		d.Outcome = OutcomeDone
	case replaced:
		d.Outcome = OutcomeRestarted
		d.Err = plain(fmt.Sprintf("instance '%s' has restarted since it was described, and was left alone", d.InstanceID), ErrMemberRestarted)
	default:
		d.Outcome = OutcomeAbsent
	}
}

func (e *eviction) dropSettled() {
	e.pending = slices.DeleteFunc(e.pending, func(d *departure) bool { return d.Outcome != OutcomePlanned })
}
