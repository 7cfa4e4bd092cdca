package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// vacating empties a group for a forced deletion. A live member that found its group deleted would
// start at auto.offset.reset, so each gets the time to show that it is alive.
type vacating struct {
	removal *removeTask
	grace   time.Duration
	// until is the end of the grace, once the members are gone.
	until time.Time
}

// run returns nil if the group has stayed empty, and else the members that are in it. It may be repeated.
func (v *vacating) run(ctx context.Context, node int32) (present []Member, err error) {
	r := v.removal
	if err := r.try(ctx, node); err != nil {
		return nil, err
	}
	for _, m := range r.result.Members {
		if m.Err != nil && m.Outcome != OutcomeRestarted {
			return nil, errors.New("its members could not all be removed: " + m.Err.Error()) // not wrapped, since it has been retried
		}
	}
	v.until = cmp.Or(v.until, time.Now().Add(v.grace))
	p := wire.Poll{Interval: pollInterval, Until: v.until}
	for p.Next(ctx) {
		g := readGroup(ctx, r.router, node, r.Group)
		if g.Err != nil {
			return nil, g.Err
		}
		if len(g.Members) > 0 {
			return g.Members, wire.Reword(fmt.Sprintf("it was not deleted, since a consumer is alive: %s came back after the removal",
				listSome(each.Map(g.Members, Member.Name))), ErrGroupActive)
		}
	}
	if !p.Last() {
		return nil, ctx.Err()
	}
	return nil, nil
}
