package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

const (
	// maxRaces is how often members are removed before giving up on a group that keeps refilling.
	maxRaces = 6
	// rejoinTimeout covers a default heartbeat interval, within which live members rejoin.
	rejoinTimeout = 6 * time.Second
	// fetchPause lets members fetch the offsets of their new assignment. A Java KIP-848
	// consumer that is removed during that fetch throws from poll.
	fetchPause = 400 * time.Millisecond
)

// takeover makes a change that Kafka allows only in an empty group. With force it
// removes the members first, and holds the group or else races them as they rejoin.
type takeover struct {
	kind.Leaver
	router *wire.Router
	force  bool
	// hold is nil if the change races the members.
	hold *kind.Hold
	// state and members are as last seen. The members go at the next send.
	state   GroupState
	members []Member
	// placeholders are the hold's. They go with the members, and are not reported.
	placeholders []group.Member
	// removed holds each member that was sent away, in any try, and removedAt its place there by name.
	removed   []MemberResult
	removedAt map[string]int
	// lostRaces counts the refusals, tries every start.
	lostRaces, tries int
	// toReturn is how many members the last removal took, lastCount how many the last try found.
	toReturn, lastCount int
	// mayKeepPositions is set once such members were seen, and hidMembers once the group hid what its members are.
	mayKeepPositions, hidMembers bool
}

func newTakeover(r *wire.Router, g *Group, force bool, reason string) takeover {
	return takeover{Leaver: kind.NewLeaver(g, reason), router: r, force: force,
		state: g.State, members: g.Members, toReturn: len(g.Members), lastCount: len(g.Members),
		mayKeepPositions: g.Hints.MayKeepPositions, hidMembers: g.StoppedToRebalance()}
}

func (t *takeover) group() string { return t.Group }

func activeError(state GroupState) error {
	return failure.Reword(fmt.Sprintf("the group is active (%s)", state), ErrGroupActive, kerr.NonEmptyGroup)
}

// checkTakeover returns why a group as described cannot be taken over, or nil.
func checkTakeover(g *Group, force bool) error {
	switch {
	case g.State.Inactive():
		return nil
	case !force:
		return activeError(g.State)
	}
	return wire.ToRead.CheckGroup(g.Hints.Allowed)
}

func (t *takeover) canBatch() bool { return !t.force || t.tries == 0 && len(t.members) == 0 }

// run calls change, which uses send, until it is no longer refused with kind.ErrHasMembers.
func (t *takeover) run(ctx context.Context, node int32, change func(context.Context, int32) error) error {
	if t.tries > 0 && !t.hold.Held() {
		if err := t.findMembers(ctx, node); err != nil {
			return err
		}
	}
	t.tries++
	return t.retryIfRefused(ctx, node, change(ctx, node), change)
}

// retryIfRefused takes the result of a try, and runs another if members stood in its way and may be removed.
func (t *takeover) retryIfRefused(ctx context.Context, node int32, err error,
	change func(context.Context, int32) error) error {
	if !errors.Is(err, kind.ErrHasMembers) {
		return err
	}
	t.lostRaces++
	if err := t.hold.Leave(ctx, node); err != nil {
		return err
	}
	if !t.force {
		if g := kind.ReadOne(ctx, t.router, node, t.Group); g.Err == nil {
			t.state, t.members = g.State, g.Members
		}
		return activeError(t.state)
	}
	if t.lostRaces == maxRaces {
		return failure.Reword(fmt.Sprintf("members rejoined first, %d times in a row: stop some of them and try again",
			maxRaces), ErrGroupActive)
	}
	return t.run(ctx, node, change)
}

// resumeAfterBatch is retryIfRefused for a try that was made together with other groups'.
func (t *takeover) resumeAfterBatch(ctx context.Context, node int32, err error,
	change func(context.Context, int32) error) error {
	t.tries++
	return t.retryIfRefused(ctx, node, err, change)
}

// look reads the group without our own member.
func (t *takeover) look(ctx context.Context, node int32) *Group {
	g := kind.ReadOne(ctx, t.router, node, t.Group)
	g.Members = slices.DeleteFunc(g.Members, func(m Member) bool { return t.hold.Is(m.InstanceID) })
	return g
}

// findMembers learns who is in the group now. After a lost race it lets the members
// finish rejoining, since any that arrives unseen wins the next race too.
func (t *takeover) findMembers(ctx context.Context, node int32) error {
	waiting, cancel := wire.OptionalStep(ctx, rejoinTimeout)
	defer cancel()
	calmSince := time.Now()
	for p := (wire.Poll{Interval: pollInterval / 5}); p.Next(ctx); {
		g := t.look(ctx, node)
		if g.Err != nil && !errors.Is(g.Err, ErrGroupNotFound) {
			return g.Err
		}
		g.Require([]GroupKind{t.Traits.Kind})
		if errors.Is(g.Err, ErrNotConsumerGroup) {
			return g.Err
		}
		t.state, t.members = g.State, g.Members
		if g.Err == nil {
			t.Update(g)
		}
		t.confirmGone(g)
		if len(g.Members) < t.lastCount || g.State.Rebalancing() {
			calmSince = time.Now()
		}
		if t.lostRaces == 0 || len(t.removed) == 0 || time.Since(calmSince) >= fetchPause || waiting.Err() != nil {
			// Members whose removal went unanswered are gone by now, and still to return.
			t.toReturn, t.lastCount = cmp.Or(len(g.Members), t.toReturn), len(g.Members)
			t.mayKeepPositions = t.mayKeepPositions || g.Hints.MayKeepPositions
			t.hidMembers = t.hidMembers || g.StoppedToRebalance()
			return nil
		}
	}
	return ctx.Err()
}

// acquireHold holds the group if that is possible. Otherwise the members go at the next send.
func (t *takeover) acquireHold(ctx context.Context, node int32) error {
	if t.hold == nil || t.hold.Held() || !t.Traits.Holdable {
		return nil
	}
	err := t.hold.Acquire(ctx, node, func(members, placeholders []group.Member) error {
		t.members, t.placeholders, t.toReturn = members, placeholders, max(t.toReturn, len(members))
		return t.send(ctx, node, wire.Call{})
	})
	switch {
	case err == nil:
		t.members = nil
	case errors.Is(err, kind.ErrCannotHold):
		err = t.hold.Leave(ctx, node)
		if err == nil {
			t.hold = nil
		}
	}
	return err
}

// send puts the members' removal between first and then, all in one round trip, so that the broker
// comes to then as soon as the group is empty. Its error is that of a removal that another race will not mend.
func (t *takeover) send(ctx context.Context, node int32, first wire.Call, then ...wire.Call) (leaveErr error) {
	members, leaving := t.members, slices.Concat(t.members, t.placeholders)
	t.members, t.placeholders = nil, nil
	verdicts := make([]kind.Verdict, len(leaving))
	t.router.Send(ctx, node, first, t.Leave(leaving, verdicts), wire.Join(then...))
	for i, v := range verdicts[:len(members)] {
		switch {
		case v.Err == nil:
			t.record(MemberResult{Member: members[i], Outcome: OutcomeDone})
		case v.UnknownMember():
			t.SwitchToHeartbeats()
		case errors.Is(v.Err, kerr.FencedInstanceID):
		default:
			leaveErr = v.Err
			if v.Unsure() {
				outcome, err := giveUp(true, v.Err)
				t.record(MemberResult{Member: members[i], Outcome: outcome, Err: err})
			}
		}
	}
	return leaveErr
}

// readCommits returns a call that reads the group's commits, and a function that returns them afterwards.
func readCommits(k kind.Offsets, group string) (wire.Call, func() kind.Commits) {
	into := make([]kind.Commits, 1)
	return k.ReadOffsets([]string{group}, into), func() kind.Commits { return into[0] }
}

// record keeps one result for a member, however often it came back.
func (t *takeover) record(result MemberResult) {
	if t.removedAt == nil {
		t.removedAt = map[string]int{}
	}
	if i, known := t.removedAt[result.Name()]; !known {
		t.removedAt[result.Name()], t.removed = len(t.removed), append(t.removed, result)
	} else if result.Outcome == OutcomeDone {
		t.removed[i].Outcome, t.removed[i].Err = OutcomeDone, nil
	}
}

// confirmGone settles the removals whose answers were lost, if g lacks the member.
func (t *takeover) confirmGone(g *Group) {
	for i, m := range t.removed {
		if g.Member(m.ID) == nil {
			t.removed[i].Outcome, t.removed[i].Err = OutcomeDone, nil
		}
	}
}

// confirmEmptied is for when the broker took the change, so the group was empty.
func (t *takeover) confirmEmptied() { t.confirmGone(&Group{}) }

// unknownRemovals returns the error of the removals that are still unknown, or nil.
func unknownRemovals(removed []MemberResult) error {
	var names []string
	for _, m := range removed {
		if m.Outcome == OutcomeUnknown {
			names = append(names, m.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s may have been removed", ErrOutcomeUnknown, words.Some(names))
}
