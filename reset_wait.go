package kgroups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// checkScope finds a mistyped topic or partition before anyone stops an application for the reset.
func (c *Client) checkScope(ctx context.Context, groups GroupSelection, opts ResetOptions) error {
	r := c.route(ctx)
	defer r.close()
	s, err := r.snapshot(ctx, groups, reading{})
	if err != nil {
		return err
	}
	resets := admitGroups(s, groups.all, opts)
	if !slices.ContainsFunc(resets, func(g GroupReset) bool { return errors.Is(g.Err, ErrGroupActive) }) {
		return nil // there will be no wait
	}
	_, err = r.resolveScope(ctx, s, resets, opts)
	return err
}

// snapshotOnceInactive returns the first snapshot in which no consumer group is
// active, or the first after patience has passed.
func (r *router) snapshotOnceInactive(ctx context.Context, groups GroupSelection, what reading, patience time.Duration) (Snapshot, error) {
	waitCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		// The polls read members only, to spare the coordinators.
		for waitCtx.Err() == nil {
			if s, _ := r.snapshot(waitCtx, groups, reading{}); !s.anyActive() {
				break
			}
			sleep(waitCtx, pollInterval)
		}
		if s, err := r.snapshot(ctx, groups, what); err != nil || !s.anyActive() || !sleep(waitCtx, pollInterval) {
			return s, err
		}
	}
}

func (s Snapshot) anyActive() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool {
		return g.Err == nil && isConsumerGroup(g.Type, g.ProtocolType) && !g.State.inactive()
	})
}

func waitExpired(err error, waited time.Duration) error {
	return fmt.Errorf("%w after %s: %w", ErrWaitExpired, waited, err)
}
