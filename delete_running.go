package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// emptying empties a group for a forced deletion. A live member that found its group deleted would
// start at auto.offset.reset, so each gets the time to show that it is alive.
type emptying struct {
	removal *removeTask
	grace   time.Duration
	// until is the end of the grace, once the members are gone.
	until time.Time
}

// run returns nil if the group has stayed empty, and else the members that are in it. It may be repeated.
func (v *emptying) run(ctx context.Context, node int32) (present []Member, err error) {
	r := v.removal
	if err := r.try(ctx, node); err != nil {
		return nil, err
	}
	for _, m := range r.result.Members {
		if m.Err != nil && m.Outcome != OutcomeRestarted {
			// Not wrapped, since it has been retried.
			return nil, errors.New("its members could not all be removed: " + m.Err.Error())
		}
	}
	v.until = cmp.Or(v.until, time.Now().Add(v.grace))
	p := wire.Poll{Interval: pollInterval, Until: v.until}
	for p.Next(ctx) {
		g := kind.ReadOne(ctx, r.router, node, r.Group)
		if g.Err != nil {
			return nil, g.Err
		}
		if len(g.Members) > 0 {
			return g.Members, failure.Reword(
				fmt.Sprintf("it was not deleted, since a consumer is alive: %s came back after the removal",
					words.Some(each.Map(g.Members, Member.Name))), ErrGroupActive)
		}
	}
	if !p.Last() {
		return nil, ctx.Err()
	}
	return nil, v.checkAbsentMembers(ctx)
}

// checkAbsentMembers fails if a removed member may only be busy, since Java's rejoins no sooner than it polls.
// As after a reset, that is feared of a dynamic member that has committed lately.
func (v *emptying) checkAbsentMembers(ctx context.Context) error {
	r := v.removal
	need, owners := grouplog.Need{Group: r.Group, Commits: 1}, map[group.TopicPartition]string{}
	for _, m := range r.result.Members {
		if m.InstanceID != "" {
			continue
		}
		for _, tp := range m.Assignment {
			need.Partitions, owners[tp] = append(need.Partitions, tp), m.Name()
		}
	}
	if len(owners) == 0 {
		return nil
	}
	ctx, cancel := wire.Step(ctx) // the outcome depends on it, so it waits out a broker's restart
	defer cancel()
	var tails grouplog.Tails
	tails.Read(ctx, r.router, []grouplog.Need{need})
	var busy []string
	if past, err := tails.Timeline(r.Group); err == nil {
		lately := func(c group.TimedCommit) bool { return v.until.Sub(c.Time) < v.grace+recentCommit }
		for tp, owner := range owners {
			if slices.ContainsFunc(past.CommitsOn(tp), lately) {
				busy = append(busy, owner)
			}
		}
	}
	if len(busy) == 0 {
		return nil
	}
	return failure.Reword(fmt.Sprintf("it was not deleted, since %s had committed lately and may only be busy; "+
		"delete it again once the application has surely stopped", words.Some(each.Once(busy))), ErrGroupActive)
}
