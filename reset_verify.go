package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const resetAgain = "stop the application and reset again"

var (
	errOverwritten   = errors.New("the offsets were committed, and then overwritten by a client; " + resetAgain)
	errRemovalUndone = errors.New("the offsets were committed, but a new coordinator has brought the removed members back; " + resetAgain)
	errPositionsKept = errors.New("the offsets were committed, but cooperative members may rejoin with their old positions, " +
		"as franz-go's do, and would overwrite them; to be sure, " + resetAgain)
)

// verify takes back the success of a forced reset that did not hold, or may not.
func (w *rewind) verify(ctx context.Context, before *Group) {
	defer w.hold.release()
	v := &vigil{rewind: w}
	for i := range w.reset.Partitions {
		if p := &w.reset.Partitions[i]; p.Outcome == OutcomeDone {
			v.done = append(v.done, p)
		}
	}
	if len(w.removed) == 0 || len(v.done) == 0 {
		return
	}
	err := v.keep(ctx)
	// With nothing to commit and no join under way, a member hears of its removal by heartbeat, and lets go.
	if errors.Is(err, errPositionsKept) && before.State == StateStable && w.tries == 1 && w.router.hadNothingToRead(ctx, before) {
		return
	}
	if err != nil {
		_, w.reset.Err = giveUp(true, err)
		for _, p := range v.done {
			p.Outcome, p.Err = OutcomeUnknown, w.reset.Err
		}
	}
}

// vigil watches a group from the commit of a forced reset until its members are back at work.
type vigil struct {
	*rewind
	done []*PartitionReset
	// last is the latest look, without our own member.
	last *Group
	// assigned is set once a member may have got partitions, and with them a right to commit.
	assigned bool
}

func (v *vigil) keep(ctx context.Context) error {
	allBack := func() bool { return len(v.last.Members) >= v.crowd }
	if _, err := v.until(ctx, v.grace, allBack); err != nil {
		return err
	}
	if v.hold.held() && len(v.last.Members) > 0 && (v.suspect || v.unseen) {
		if err := v.router.atCoordinator(ctx, v.group, v.disarm); err != nil {
			return fmt.Errorf("%w (%s)", errPositionsKept, err.Error())
		}
	}
	// Once all are released together, any may have partitions before the next look.
	v.assigned = v.assigned || v.hold.held()
	v.hold.release()
	if len(v.last.Members) == 0 {
		return v.doubt(false)
	}

	// Claims show in the first rebalance only. After a second, members own partitions by right.
	clean := true
	stable, err := v.until(ctx, min(v.grace, joinPatience), func() bool {
		clean, v.suspect = clean && !v.last.claims.made, v.suspect || v.last.claims.possible
		return v.last.State == StateStable
	})
	if err = cmp.Or(err, v.doubt(stable && clean && allBack())); err != nil {
		return err
	}
	// A commit that was in flight at the removal can be sent again on rejoining.
	_, err = v.until(ctx, v.grace/10, func() bool { return false })
	return err
}

func (v *vigil) doubt(seenToLetGo bool) error {
	if v.suspect && !seenToLetGo {
		return errPositionsKept
	}
	return nil
}

// disarm commits again if members had to give up partitions, since they commit as they do.
func (v *vigil) disarm(ctx context.Context, node int32) error {
	revoked, err := v.hold.disarm(ctx, node)
	if err != nil || !revoked {
		return err
	}
	a := v.router.pipeline(ctx, node, v.commitRequest(v.done))[0]
	for _, refusal := range commitVerdicts(a) {
		a.err = cmp.Or(a.err, refusal)
	}
	return a.err
}

// until looks at the group until reached is true or patience has passed, and fails if the reset is seen to be undone.
func (v *vigil) until(ctx context.Context, patience time.Duration, reached func() bool) (bool, error) {
	for start := time.Now(); ; {
		if err := v.router.atCoordinator(ctx, v.group, v.look); err != nil {
			return false, fmt.Errorf("the offsets were committed, but could not be watched until the members were back: %w", err)
		}
		if err := v.check(); err != nil || reached() {
			return err == nil, err
		}
		left := patience - time.Since(start)
		if left <= 0 {
			return false, nil
		}
		sleep(ctx, min(left, pollInterval/2))
	}
}

func (v *vigil) look(ctx context.Context, node int32) error {
	v.last = &Group{Name: v.group}
	v.router.readGroups(ctx, node, []*Group{v.last}, reading{commits: true})
	v.last.Members = v.hold.others(v.last.Members)
	if v.last.Err == nil && v.hold.held() {
		return v.hold.heartbeat(ctx, node)
	}
	return v.last.Err
}

func (v *vigil) check() error {
	g := v.last
	// Kafka stores a classic group's members only at the end of a rebalance.
	if g.Type == TypeClassic && slices.ContainsFunc(v.removed, func(m MemberResult) bool { return g.member(m.ID) != nil }) {
		return errRemovalUndone
	}
	v.assigned = v.assigned || !v.hold.held() && !g.inClassicRebalance() && len(g.Members) > 0
	for _, p := range v.done {
		// A member that goes on from the new offset never commits below it.
		if now := g.commit(p.TopicPartition); moved(p.New, now) && (!v.assigned || !now.Valid || now.At < p.New.At) {
			return errOverwritten
		}
	}
	return nil
}

// hadNothingToRead reports whether every log still ends where the group had committed.
func (r *router) hadNothingToRead(ctx context.Context, g *Group) bool {
	now := []Group{{Partitions: slices.Clone(g.Partitions)}}
	r.attachLogs(ctx, now, logStart, logEnd)
	return all(now[0].Partitions, func(p Partition) bool {
		return p.Err() == nil && (p.Commit == p.Log.End || !p.Commit.Valid && p.Log.Start == p.Log.End)
	})
}
