package wire

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
)

// A forced shift reads logs from within its batch. The bubble fails on a deadlock.
func TestScattersNestOnAFullBroker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := NewRouter(t.Context(), nil, ErrorBuilders{})
		defer r.Close()
		atOneBroker := func(keys []int, work func()) {
			s := scatter[int]{router: r, batch: 1,
				locate: func(_ context.Context, keys []int, _ bool) (map[int32][]int, map[int]error) {
					return map[int32][]int{0: keys}, nil
				},
				send: func(context.Context, int32, []int) map[int]error { work(); return nil }}
			s.run(t.Context(), keys)
		}
		var full sync.WaitGroup
		full.Add(InFlightPerBroker)
		inner := make(chan struct{}, InFlightPerBroker)
		atOneBroker(make([]int, InFlightPerBroker), func() {
			full.Done()
			full.Wait()
			atOneBroker([]int{0}, func() { inner <- struct{}{} })
		})
		if len(inner) != InFlightPerBroker {
			t.Errorf("%d of %d inner batches ran", len(inner), InFlightPerBroker)
		}
	})
}
