package kgroups

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// groupsPerRequest keeps each request short work for a coordinator.
const groupsPerRequest = 250

// atCoordinators calls send for batches of groups, each at its coordinator.
func (r *router) atCoordinators(ctx context.Context, groups []string, batch int,
	send func(ctx context.Context, node int32, groups []string) map[string]error,
) map[string]error {
	s := scatter[string]{router: r, batch: batch, locate: r.locateCoordinators, send: send}
	return s.run(ctx, groups)
}

// atEachCoordinator is atCoordinators for work that takes one group at a time.
func (r *router) atEachCoordinator(ctx context.Context, work map[string]func(context.Context, int32) error) map[string]error {
	return r.atCoordinators(ctx, slices.Sorted(maps.Keys(work)), 1, func(ctx context.Context, node int32, groups []string) map[string]error {
		return failAll(groups, work[groups[0]](ctx, node))
	})
}

func (r *router) atCoordinator(ctx context.Context, group string, work func(context.Context, int32) error) error {
	return r.atEachCoordinator(ctx, map[string]func(context.Context, int32) error{group: work})[group]
}

func (r *router) knownCoordinators() map[string]int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.coordinators)
}

func (r *router) locateCoordinators(ctx context.Context, groups []string, fresh bool) (map[int32][]string, map[string]error) {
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
		discovery.Go(func() { discoveryErr = r.discover(ctx) })
	}
	found := map[string]Broker{}
	for len(unknown) > 0 {
		asked, err := r.findCoordinators(ctx, unknown[:min(len(unknown), 8*groupsPerRequest)], found, errs)
		if err != nil {
			maps.Copy(errs, failAll(unknown, err))
			break
		}
		unknown = unknown[asked:]
	}
	discovery.Wait()
	if discoveryErr != nil {
		return nil, failAll(groups, discoveryErr)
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
func (r *router) findCoordinators(ctx context.Context, groups []string, found map[string]Broker, errs map[string]error) (int, error) {
	raw, err := r.askAny(ctx, func() kmsg.Request {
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
	for _, c := range resp.Coordinators {
		if err := toDescribe.check(c.ErrorCode); err != nil {
			errs[c.Key] = err
		} else {
			found[c.Key] = Broker{c.NodeID, c.Host, c.Port}
		}
	}
	for _, group := range groups {
		if _, ok := found[group]; !ok {
			errs[group] = cmp.Or(errs[group], error(errUnanswered))
		}
	}
	return len(groups), nil
}
