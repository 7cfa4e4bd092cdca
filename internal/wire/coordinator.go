package wire

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
)

// GroupsPerRequest limits the groups in one request, so that a coordinator answers each request quickly.
const GroupsPerRequest = 250

// AtCoordinators calls send for batches of groups, each at its coordinator.
func (r *Router) AtCoordinators(ctx context.Context, groups []string, batch int,
	send func(ctx context.Context, node int32, groups []string) map[string]error,
) map[string]error {
	s := scatter[string]{router: r, batch: batch, locate: r.locateCoordinators, send: send}
	return s.run(ctx, groups)
}

// AtCoordinator calls try at a group's coordinator until it succeeds or fails for good.
func (r *Router) AtCoordinator(ctx context.Context, group string,
	try func(ctx context.Context, node int32) error,
) error {
	send := func(ctx context.Context, node int32, groups []string) map[string]error {
		return FailAll(groups, try(ctx, node))
	}
	return r.AtCoordinators(ctx, []string{group}, 1, send)[group]
}

// AtUnnamedCoordinator is AtCoordinator for a user who may not send FindCoordinator for the group. It tries each
// broker in turn.
func (r *Router) AtUnnamedCoordinator(ctx context.Context, try func(ctx context.Context, node int32) error) error {
	return r.Retry(ctx, func() (err error) {
		for _, node := range r.Nodes() {
			err = try(ctx, node)
			if err == nil || !r.IsTransient(err) {
				break
			}
		}
		return err
	})
}

// NoteCoordinator records the broker that listed a group as its coordinator, which saves a FindCoordinator request.
func (r *Router) NoteCoordinator(group string, node int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.coordinators[group] = node
}

// KnownCoordinators returns the coordinators as last seen, by group.
func (r *Router) KnownCoordinators() map[string]int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.coordinators)
}

func (r *Router) locateCoordinators(
	ctx context.Context, groups []string, fresh bool,
) (map[int32][]string, map[string]error) {
	byNode, errs := map[int32][]string{}, map[string]error{}
	var unknown []string
	r.mu.Lock()
	for _, group := range groups {
		if node, ok := r.coordinators[group]; ok && !fresh {
			byNode[node] = append(byNode[node], group)
		} else {
			unknown = append(unknown, group)
		}
	}
	undiscovered := len(r.brokers) == 0
	r.mu.Unlock()

	var discovery sync.WaitGroup
	var discoveryErr error
	if undiscovered {
		discovery.Go(func() { discoveryErr = r.Discover(ctx) })
	}
	found := map[string]group.Broker{}
	for len(unknown) > 0 {
		asked, err := r.findCoordinators(ctx, unknown[:min(len(unknown), 8*GroupsPerRequest)], found, errs)
		if err != nil {
			maps.Copy(errs, FailAll(unknown, err))
			break
		}
		unknown = unknown[asked:]
	}
	discovery.Wait()
	if discoveryErr != nil {
		return nil, FailAll(groups, discoveryErr)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, group := range slices.Sorted(maps.Keys(found)) {
		b := found[group]
		r.coordinators[group], r.brokers[b.ID] = b.ID, b
		byNode[b.ID] = append(byNode[b.ID], group)
	}
	return byNode, errs
}

// findCoordinators fills found and errs, and returns how many of the groups it
// covered: before Kafka 3.0 a request carries only one.
func (r *Router) findCoordinators(
	ctx context.Context, groups []string, found map[string]group.Broker, errs map[string]error,
) (int, error) {
	raw, err := r.AskAny(ctx, func() kmsg.Request {
		req := kmsg.NewPtrFindCoordinatorRequest()
		req.CoordinatorKey, req.CoordinatorKeys = groups[0], groups
		return req
	})
	if err != nil {
		return 0, err
	}
	resp := raw.(*kmsg.FindCoordinatorResponse)
	if resp.Version < 4 {
		groups = groups[:1]
		resp.Coordinators = []kmsg.FindCoordinatorResponseCoordinator{
			{Key: groups[0], NodeID: resp.NodeID, Host: resp.Host, Port: resp.Port, ErrorCode: resp.ErrorCode},
		}
	}
	answers := make(map[string]*kmsg.FindCoordinatorResponseCoordinator, len(groups))
	for i, c := range resp.Coordinators {
		answers[c.Key] = &resp.Coordinators[i]
	}
	for _, name := range groups {
		c := answers[name]
		if c == nil {
			errs[name] = ErrUnanswered
		} else if err := ToDescribe.Check(c.ErrorCode); err != nil {
			errs[name] = err
		} else {
			found[name] = group.Broker{ID: c.NodeID, Host: c.Host, Port: c.Port}
		}
	}
	return len(groups), nil
}
