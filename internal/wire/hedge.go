package wire

import (
	"context"
	"sync"
	"time"
)

// hedgeDelay is how long a broker may be silent before the next is asked as well.
const hedgeDelay = 500 * time.Millisecond

// hedge tries one choice after another. It starts the next when a try fails, or when hedgeDelay passes without a
// result. It returns the first success, or the first error that is not a network fault. If every choice fails, it
// returns the first error. While a try is still waiting, the choices that failed are tried again.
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
			failed = append(failed, res.choice)
			if failure.err == nil {
				failure = res
			}
		}
	}
	return failure.value, failure.err
}
