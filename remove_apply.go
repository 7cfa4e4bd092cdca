package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// memberRemoval follows one member's removal.
type memberRemoval struct {
	*MemberResult
	// lost is set once an answer went missing, unsure once a request may have taken effect.
	lost, unsure bool
	// unknown is set if the last answer did not know the member.
	unknown bool
	// deniedBy holds the brokers that were probed for the member and denied being its coordinator.
	deniedBy []int32
}

// removeTask carries a group's planned removals through.
type removeTask struct {
	kind.Leaver
	router    *wire.Router
	result    *Removal
	unsettled []*memberRemoval
	ifExists  bool
	// describeDenied is set if the user may not describe the group.
	describeDenied bool
	sent           bool
	// earlierCommits is set if the removal empties the group, and returns its commits from just before.
	earlierCommits func() kind.Commits
	// suggest, if set, adds hints to the result. It is called last, so that it delays no removal.
	suggest func()
}

func newRemoveTask(r *wire.Router, removal *Removal, g *Group, opts RemoveMembersOptions) *removeTask {
	t := &removeTask{Leaver: kind.NewLeaver(g, opts.Reason),
		router: r, result: removal, ifExists: opts.IfExists, describeDenied: removal.State == ""}
	for i := range removal.Members {
		if m := &removal.Members[i]; m.Outcome == OutcomePlanned {
			if t.describeDenied && t.Traits.InstanceIDs {
				m.InstanceID = m.Requested
			} else if t.describeDenied {
				m.ID = m.Requested
			}
			t.unsettled = append(t.unsettled, &memberRemoval{MemberResult: m})
		}
	}
	return t
}

func (t *removeTask) group() string     { return t.Group }
func (t *removeTask) pending() bool     { return len(t.unsettled) > 0 }
func (t *removeTask) hazards() []Hazard { return t.result.Hazards }

func (t *removeTask) account() GroupChange {
	return GroupChange{Group: t.Group, Type: t.result.Type, Removed: slices.Clone(t.result.Members)}
}

func (t *removeTask) conclude(ctx context.Context, err error) {
	if t.describeDenied && !t.sent && wire.IsDenied(err) {
		err = t.router.AtUnnamedCoordinator(ctx, t.try)
	}
	for _, d := range t.unsettled {
		d.Outcome, d.Err = giveUp(d.unsure, err)
	}
	t.restartRetention(ctx)
}

func (t *removeTask) report(f *failure.List) {
	if t.suggest != nil {
		t.suggest()
	}
	f.Group(t.Group, t.result.Err)
	said := map[string]bool{}
	for _, m := range t.result.Members {
		if m.Err != nil && t.result.Err == nil && !said[m.Err.Error()] {
			said[m.Err.Error()] = true
			f.Group(t.Group, m.Err)
		}
	}
}

// try returns nil once every member has its outcome. It never repeats a request
// without looking first, if it may look.
func (t *removeTask) try(ctx context.Context, node int32) error {
	// Only a rebalance that is under way can reach CompletingRebalance in the moment since the group was described.
	if !t.sent && t.result.State.Rebalancing() && !t.Traits.Epochs {
		t.result.State = cmp.Or(awaitAssignments(ctx, t.router, node, t.Group), t.result.State)
	}
	for len(t.unsettled) > 0 {
		if t.sent && !t.describeDenied {
			if err := t.look(ctx, node); err != nil || len(t.unsettled) == 0 {
				return err
			}
		}
		if err := t.send(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (t *removeTask) send(ctx context.Context, node int32) (retry error) {
	verdicts := make([]kind.Verdict, len(t.unsettled))
	var read wire.Call
	if !t.sent && t.emptiesGroup() {
		read, t.earlierCommits = readCommits(t.Offsets(), t.Group)
	}
	t.router.Send(ctx, node, read,
		t.Leave(each.Map(t.unsettled, func(d *memberRemoval) group.Member { return d.Member }), verdicts))
	t.sent = true
	for i, d := range t.unsettled {
		v := verdicts[i]
		d.unknown = v.UnknownMember()
		switch {
		case v.Err == nil:
			d.Outcome = OutcomeDone
		case errors.Is(v.Err, kerr.FencedInstanceID):
			d.settleGone(true)
		case d.unknown && t.describeDenied:
			// The coordinator itself denies being one when its write fails, which may have gone through.
			d.unsure = d.unsure || slices.Contains(d.deniedBy, node)
			t.settleUndescribed(d)
		case d.unknown: // the next look tells what it means
		case v.Unsure() || t.router.IsTransient(v.Err):
			// A broker that is merely not the coordinator has done nothing.
			probing := t.describeDenied && errors.Is(v.Err, kerr.NotCoordinator)
			if probing && !slices.Contains(d.deniedBy, node) {
				d.deniedBy = append(d.deniedBy, node)
			}
			d.lost, d.unsure = d.lost || v.Lost, d.unsure || v.Unsure() && !probing
			retry = cmp.Or(retry, v.Err)
		default:
			d.Outcome, d.Err = giveUp(d.unsure, v.Err)
		}
	}
	t.dropSettled()
	return retry
}

// settleUndescribed tries an id as a member id once it has failed as an instance id.
// Sending both at once could remove two members for one id.
func (t *removeTask) settleUndescribed(d *memberRemoval) {
	switch {
	case d.InstanceID != "":
		d.Member = Member{ID: d.Requested}
	case d.unsure:
		d.Member = Member{}
		d.Outcome, d.Err = giveUp(true,
			fmt.Errorf("an answer was lost; '%s' is no member now, but may never have been one", d.Requested))
	default:
		*d.MemberResult = absentMember(d.Requested, t.ifExists)
	}
}

// look describes the group and settles the members that are no longer in it.
func (t *removeTask) look(ctx context.Context, node int32) error {
	g := kind.ReadOne(ctx, t.router, node, t.Group)
	if g.Err != nil && !errors.Is(g.Err, ErrGroupNotFound) {
		return g.Err
	}
	if g.Err == nil {
		t.Update(g)
	}
	anotherWay := sync.OnceValue(t.SwitchToHeartbeats)
	for _, d := range t.unsettled {
		switch {
		case g.Member(d.ID) == nil:
			d.settleGone(g.Instance(d.InstanceID) != nil)
		case d.unknown && !anotherWay():
			err := fmt.Errorf("the broker lists member %s but does not remove it: %w", d.ID, kerr.UnknownMemberID)
			d.Outcome, d.Err = giveUp(d.unsure, err)
		}
	}
	t.dropSettled()
	return nil
}

// settleGone records the outcome of a member that is gone without our having been told so.
func (d *memberRemoval) settleGone(replaced bool) {
	switch {
	case d.lost || d.unsure && !replaced:
		d.Outcome = OutcomeDone
	case replaced:
		d.Outcome = OutcomeRestarted
		d.Err = failure.Reword(fmt.Sprintf("instance '%s' has restarted since it was described, and was left alone",
			d.InstanceID), ErrMemberRestarted)
	default:
		d.Outcome = OutcomeAbsent
	}
}

func (t *removeTask) dropSettled() {
	t.unsettled = slices.DeleteFunc(t.unsettled, func(d *memberRemoval) bool { return d.Outcome != OutcomePlanned })
}
