package wire

import (
	"context"
	"sync"
	"time"
)

// hedgeDelay is how long a broker may be silent before the next is asked as well.
const hedgeDelay = 500 * time.Millisecond

// hedge returns the first success among the choices, or else the first lasting
// error. While one is silent, those that have failed get further tries.
func hedge[T any](ctx context.Context, choices int, try func(ctx context.Context, choice int) (T, error)) (T, error) {
	type result struct {
		choice int
		value  T
		err    error
	}
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	results := make(chan result, choices)
	running := 0
	start := func(choice int) {
		running++
		tries.Go(func() {
			value, err := try(ctx, choice)
			results <- result{choice, value, err}
		})
	}
	var failure result
	var failed []int
	for untried := 0; untried < choices || running > 0; {
		if untried < choices {
			start(untried)
			untried++
		}
		select {
		case <-time.After(hedgeDelay):
			if untried == choices && len(failed) > 0 {
				start(failed[0])
				failed = failed[1:]
			}
		case res := <-results:
			running--
			// A refused login is the same everywhere, and repeating it can lock the account.
			if res.err == nil || !IsNetworkFault(res.err) && ctx.Err() == nil {
				return res.value, res.err
			}
			if failed = append(failed, res.choice); failure.err == nil {
				failure = res
			}
		}
	}
	return failure.value, failure.err
}
