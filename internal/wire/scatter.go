package wire

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// InFlightPerBroker bounds the batches that one scatter has waiting on a broker.
const InFlightPerBroker = 16

// scatter splits keys, which are groups or partitions, into batches for the brokers that serve them. Each batch is
// retried on its own, so no broker waits for another.
type scatter[K comparable] struct {
	router *Router
	batch  int
	// locate maps keys to brokers. If fresh is set, it must ask the cluster and not use its cache.
	locate func(ctx context.Context, keys []K, fresh bool) (map[int32][]K, map[K]error)
	// send does the work for a batch and returns the errors of the keys that failed.
	send func(ctx context.Context, node int32, keys []K) map[K]error

	mu     sync.Mutex
	failed map[K]error
	// unfinished holds the keys that the deadline cut off while their broker was responsive.
	unfinished []K
	// slots limits the batches in flight for each broker. It is not shared between scatters, because a batch may
	// start another scatter while it holds a slot.
	slots map[int32]chan struct{}
}

// run returns the errors of the keys that failed for good.
func (s *scatter[K]) run(ctx context.Context, keys []K) map[K]error {
	s.failed, s.slots = map[K]error{}, map[int32]chan struct{}{}
	var batches sync.WaitGroup
	began := time.Now()
	if len(keys) > 0 {
		s.dispatch(ctx, &batches, keys, firstAttempt(), nil)
	}
	batches.Wait()
	if len(s.unfinished) > 0 {
		done := len(keys) - len(s.unfinished)
		perKey := time.Since(began) / time.Duration(max(done, 1))
		needed := began.Sub(s.router.timings.started) + perKey*time.Duration(len(keys))
		if done == 0 {
			needed = s.router.timings.guessTimeNeeded()
		}
		maps.Copy(s.failed, FailAll(s.unfinished, s.router.errorFor.Deadline(done, len(keys), needed)))
	}
	return s.failed
}

// setAsideUnfinished records whether the broker answered a batch. If the broker was responsive, it moves the keys
// whose first try the deadline ended from errs to s.unfinished. It returns the errors that remain.
func (s *scatter[K]) setAsideUnfinished(
	ctx context.Context, node int32, began time.Time, errs, earlier map[K]error,
) map[K]error {
	var cutShort []K
	answered, faulty := true, false
	for key, err := range errs {
		if IsContextError(err) {
			answered = false
		} else if _, ok := errors.AsType[brokerFailure](err); ok {
			answered, faulty = false, true
		}
		if earlier[key] == nil && endedByDeadline(ctx, err) {
			cutShort = append(cutShort, key)
		}
	}
	switch {
	case faulty && ctx.Err() == nil: // the deadline itself breaks connections
		s.router.timings.failed(node)
	case answered && node != anyBroker:
		s.router.timings.succeeded(node, began)
	}
	if len(cutShort) > 0 && s.router.timings.wasResponsive(ctx, node, began) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, key := range cutShort {
			delete(errs, key)
		}
		s.unfinished = append(s.unfinished, cutShort...)
	}
	return errs
}

func (s *scatter[K]) dispatch(ctx context.Context, batches *sync.WaitGroup, keys []K, a attempt, earlier map[K]error) {
	began := time.Now()
	byNode, unlocated := s.locate(ctx, keys, a.tries > 0)
	unlocated = s.setAsideUnfinished(ctx, anyBroker, began, unlocated, earlier)
	for node, keys := range byNode {
		for batch := range slices.Chunk(keys, s.batch) {
			batches.Go(func() {
				release := s.takeSlot(node)
				began := time.Now()
				errs := s.setAsideUnfinished(ctx, node, began, s.send(ctx, node, batch), earlier)
				release()
				s.retryOrFail(ctx, batches, errs, a, earlier)
			})
		}
	}
	if len(unlocated) > 0 {
		batches.Go(func() { s.retryOrFail(ctx, batches, unlocated, a, earlier) })
	}
}

// retryOrFail dispatches again the keys whose errors are worth a retry, and records the errors of the others.
func (s *scatter[K]) retryOrFail(
	ctx context.Context, batches *sync.WaitGroup, errs map[K]error, a attempt, earlier map[K]error,
) {
	var again []K
	for key, err := range errs {
		errs[key] = errorToReport(ctx, err, earlier[key])
		if s.router.worthRepeating(&a, errs[key]) {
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

// takeSlot waits for a free slot. It needs no context, since the batches that hold slots return when theirs ends.
func (s *scatter[K]) takeSlot(node int32) (release func()) {
	s.mu.Lock()
	slots := s.slots[node]
	if slots == nil {
		slots = make(chan struct{}, InFlightPerBroker)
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
