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
	// unfinished holds the keys that only lacked time.
	unfinished []K
	// slots are the scatter's own, since a batch may run another while it holds one.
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
		needed := began.Sub(s.router.pace.started) + time.Since(began)/time.Duration(max(done, 1))*time.Duration(len(keys))
		if done == 0 {
			needed = s.router.pace.neededAtAGuess()
		}
		maps.Copy(s.failed, FailAll(s.unfinished, s.router.blame.Deadline(done, len(keys), needed)))
	}
	return s.failed
}

// sortOut takes from errs the keys that the deadline ended at their first try, if their broker is not to blame.
func (s *scatter[K]) sortOut(ctx context.Context, node int32, began time.Time, errs, earlier map[K]error) map[K]error {
	var cutShort []K
	answered, faulty := true, false
	for key, err := range errs {
		if IsContextError(err) {
			answered = false
		} else if _, ok := errors.AsType[unusable](err); ok {
			answered, faulty = false, true
		}
		if earlier[key] == nil && endedByDeadline(ctx, err) {
			cutShort = append(cutShort, key)
		}
	}
	switch {
	case faulty && ctx.Err() == nil: // the deadline itself breaks connections
		s.router.pace.failed(node)
	case answered && node != anyBroker:
		s.router.pace.succeeded(node, began)
	}
	if len(cutShort) > 0 && s.router.pace.wasUnderWay(ctx, node, began) {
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
	unlocated = s.sortOut(ctx, anyBroker, began, unlocated, earlier)
	for node, keys := range byNode {
		for batch := range slices.Chunk(keys, s.batch) {
			batches.Go(func() {
				release := s.takeSlot(node)
				began := time.Now()
				errs := s.sortOut(ctx, node, began, s.send(ctx, node, batch), earlier)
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
