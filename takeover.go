package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// maxRaces is how often members are removed before giving up on a group that keeps refilling.
	maxRaces = 6
	// regroupPatience covers a default heartbeat interval, within which live members rejoin.
	regroupPatience = 6 * time.Second
	// calm lets members fetch the offsets of their new assignment. A Java KIP-848
	// consumer that is removed during that fetch throws from poll.
	calm = 400 * time.Millisecond
)

// errOccupied is a change that the broker refused because the group has members.
var errOccupied = errors.New("the group has members")

// takeover makes a change that Kafka allows only in an empty group. With force
// it empties the group first, and races the members, who rejoin by themselves.
type takeover struct {
	leave
	router *router
	force  bool
	// hold is nil if the change races the members.
	hold *hold
	// state and members are as last seen. The members go at the next send.
	state   GroupState
	members []Member
	// removed holds each member that was sent away, in any try.
	removed   []MemberResult
	removedAt map[string]int
	// lostRaces counts the refusals, tries every start.
	lostRaces, tries int
	// crowd is how many members the last removal took, expected how many the last try found.
	crowd, expected int
	// suspect is set once members were seen that may keep their positions, and
	// unseen once the group hid what its members are.
	suspect, unseen bool
}

func (r *router) newTakeover(g *Group, force bool, reason string) *takeover {
	return &takeover{router: r, force: force, state: g.State, members: g.Members, crowd: len(g.Members), expected: len(g.Members),
		suspect: g.claims.possible, unseen: g.inClassicRebalance(), removedAt: map[string]int{},
		leave: leave{group: g.Name, groupType: g.Type, reason: reason}}
}

func activeError(state GroupState) error {
	return plain(fmt.Sprintf("the group is active (%s)", state), ErrGroupActive, kerr.NonEmptyGroup)
}

// checkTakeover returns why a group as described cannot be taken over, or nil.
func checkTakeover(g *Group, force bool) error {
	switch {
	case g.State.inactive():
		return nil
	case !force:
		return activeError(g.State)
	case g.allowed.forbid(kmsg.ACLOperationRead):
		return toRead.check(kerr.GroupAuthorizationFailed.Code)
	}
	return nil
}

// run calls change, which uses send, until it is no longer refused with errOccupied.
func (t *takeover) run(ctx context.Context, node int32, change func() error) error {
	for {
		if t.tries > 0 && t.force && !t.hold.held() {
			if err := t.regroup(ctx, node); err != nil {
				return err
			}
		}
		t.tries++
		err := change()
		if !errors.Is(err, errOccupied) {
			return err
		}
		t.lostRaces++
		if t.hold != nil {
			if err := t.hold.leave(ctx, node); err != nil {
				return err
			}
		}
		if !t.force {
			if g := t.router.readGroup(ctx, node, t.group); g.Err == nil {
				t.state, t.members = g.State, g.Members
			}
			return activeError(t.state)
		}
		if t.lostRaces == maxRaces {
			return plain(fmt.Sprintf("members rejoined first, %d times in a row: stop some of them and try again", maxRaces), ErrGroupActive)
		}
	}
}

// regroup learns who is in the group now. After a lost race it lets the members
// finish rejoining, since any that arrives unseen wins the next race too.
func (t *takeover) regroup(ctx context.Context, node int32) error {
	patience, cancel := share(ctx, regroupPatience)
	defer cancel()
	for calmSince := time.Now(); ; {
		g := t.router.readGroup(ctx, node, t.group)
		if g.Err != nil && !errors.Is(g.Err, ErrGroupNotFound) {
			return g.Err
		}
		if g.requireConsumers(); errors.Is(g.Err, ErrNotConsumerGroup) && t.groupType != g.Type {
			return g.Err
		}
		g.Members = t.hold.others(g.Members)
		t.state, t.members = g.State, g.Members
		t.confirmGone(g)
		t.byHeartbeat = t.byHeartbeat && g.Type == TypeConsumer
		t.groupType = g.Type
		if len(g.Members) < t.expected || g.State.Rebalancing() {
			calmSince = time.Now()
		}
		if t.lostRaces == 0 || len(t.removed) == 0 || time.Since(calmSince) >= calm || patience.Err() != nil {
			// Members whose removal went unanswered are gone by now, and still to return.
			t.crowd, t.expected = cmp.Or(len(g.Members), t.crowd), len(g.Members)
			t.suspect, t.unseen = t.suspect || g.claims.possible, t.unseen || g.inClassicRebalance()
			return nil
		}
		if !sleep(ctx, pollInterval/5) {
			return ctx.Err()
		}
	}
}

// seize holds the group if that is possible. Otherwise the members go at the next send.
func (t *takeover) seize(ctx context.Context, node int32) error {
	if t.hold == nil || t.hold.held() || t.groupType != TypeClassic {
		return nil
	}
	err := t.hold.seize(ctx, node, func(members []Member) error {
		t.members, t.crowd = members, max(t.crowd, len(members))
		_, err := t.send(ctx, node, nil)
		return err
	})
	switch {
	case err == nil:
		t.members = nil
	case errors.Is(err, errCannotHold):
		if err = t.hold.leave(ctx, node); err == nil {
			t.hold = nil
		}
	}
	return err
}

// send puts the members' removal between first and then, all in one pipeline, so
// that the broker comes to then as soon as the group is empty. It returns their
// answers, and the error of a removal that another race will not mend.
func (t *takeover) send(ctx context.Context, node int32, first []kmsg.Request, then ...kmsg.Request) ([]answer, error) {
	var members []Member
	if t.force {
		members, t.members = t.members, nil
	}
	leaves := t.requests(members)
	answers := t.router.pipeline(ctx, node, slices.Concat(first, leaves, then)...)

	var failure error
	disowned := 0
	for i, v := range t.verdicts(len(members), answers[len(first):]) {
		switch {
		case v.err == nil:
			t.record(MemberResult{Member: members[i], Outcome: OutcomeDone})
		case v.unknownMember():
			disowned++
		case errors.Is(v.err, kerr.FencedInstanceID):
		default:
			failure = v.err
			if v.lost || mayHaveActed(v.err) {
				outcome, err := giveUp(true, v.err)
				t.record(MemberResult{Member: members[i], Outcome: outcome, Err: err})
			}
		}
	}
	if disowned > 0 && t.groupType == TypeConsumer {
		t.byHeartbeat = true
	}
	return slices.Delete(answers, len(first), len(first)+len(leaves)), failure
}

// record keeps one result for a member, however often it came back.
func (t *takeover) record(result MemberResult) {
	if i, known := t.removedAt[result.Name()]; !known {
		t.removedAt[result.Name()], t.removed = len(t.removed), append(t.removed, result)
	} else if result.Outcome == OutcomeDone {
		t.removed[i].Outcome, t.removed[i].Err = OutcomeDone, nil
	}
}

// confirmGone settles the removals whose answers were lost, if g lacks the member.
func (t *takeover) confirmGone(g *Group) {
	for i, m := range t.removed {
		if g.member(m.ID) == nil {
			t.removed[i].Outcome, t.removed[i].Err = OutcomeDone, nil
		}
	}
}

// confirmEmptied is for when the broker took the change, so the group was empty.
func (t *takeover) confirmEmptied() { t.confirmGone(&Group{}) }

// doubtAbout returns the error of the removals that are still unknown, or nil.
func doubtAbout(removed []MemberResult) error {
	var names []string
	for _, m := range removed {
		if m.Outcome == OutcomeUnknown {
			names = append(names, m.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s may have been removed", ErrOutcomeUnknown, listSome(names))
}
