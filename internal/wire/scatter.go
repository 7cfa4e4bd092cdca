package wire

import (
	"context"
	"slices"
	"sync"
)

// inFlightPerBroker bounds the batches that one scatter has waiting on a broker.
const inFlightPerBroker = 16

// scatter takes keys, which are groups or partitions, to the brokers that serve
// them. Each batch is retried on its own, so no broker waits for another.
type scatter[K comparable] struct {
	router *Router
	batch  int
	// locate maps keys to brokers. With fresh it must not trust what it knew.
	locate func(ctx context.Context, keys []K, fresh bool) (map[int32][]K, map[K]error)
	// send does the work for a batch and returns the errors of the keys that failed.
	send func(ctx context.Context, node int32, keys []K) map[K]error

	mu     sync.Mutex
	failed map[K]error
	// slots are the scatter's own, since a batch may run another while it holds one.
	slots map[int32]chan struct{}
}

// run returns the errors of the keys that failed for good.
func (s *scatter[K]) run(ctx context.Context, keys []K) map[K]error {
	s.failed, s.slots = map[K]error{}, map[int32]chan struct{}{}
	var batches sync.WaitGroup
	if len(keys) > 0 {
		s.dispatch(ctx, &batches, keys, firstAttempt(), nil)
	}
	batches.Wait()
	return s.failed
}

func (s *scatter[K]) dispatch(ctx context.Context, batches *sync.WaitGroup, keys []K, a attempt, earlier map[K]error) {
	byNode, unlocated := s.locate(ctx, keys, a.tries > 0)
	for node, keys := range byNode {
		for batch := range slices.Chunk(keys, s.batch) {
			batches.Go(func() {
				release := s.takeSlot(node)
				errs := s.send(ctx, node, batch)
				release()
				s.settle(ctx, batches, errs, a, earlier)
			})
		}
	}
	if len(unlocated) > 0 {
		batches.Go(func() { s.settle(ctx, batches, unlocated, a, earlier) })
	}
}

// settle records the lasting errors and dispatches the other failed keys again.
func (s *scatter[K]) settle(ctx context.Context, batches *sync.WaitGroup, errs map[K]error, a attempt, earlier map[K]error) {
	var again []K
	for key, err := range errs {
		if errs[key] = errorToReport(ctx, err, earlier[key]); s.router.worthRepeating(&a, errs[key]) {
			again = append(again, key)
		} else if err != nil {
			s.fail(key, errs[key])
		}
	}
	if len(again) > 0 && a.next(ctx) {
		s.dispatch(ctx, batches, again, a, errs)
		return
	}
	for _, key := range again {
		s.fail(key, OutOfTime(ctx, errs[key]))
	}
}

func (s *scatter[K]) fail(key K, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed[key] = err
}

// takeSlot needs no context: the holders of the slots return when theirs ends.
func (s *scatter[K]) takeSlot(node int32) (release func()) {
	s.mu.Lock()
	slots := s.slots[node]
	if slots == nil {
		slots = make(chan struct{}, inFlightPerBroker)
		s.slots[node] = slots
	}
	s.mu.Unlock()
	slots <- struct{}{}
	return func() { <-slots }
}

// FailAll gives every key the same error.
func FailAll[K comparable](keys []K, err error) map[K]error {
	errs := make(map[K]error, len(keys))
	for _, key := range keys {
		errs[key] = err
	}
	return errs
}
