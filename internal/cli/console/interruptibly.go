package console

import (
	"context"
	"fmt"
)

// Interruptibly runs read, but returns as soon as ctx ends.
// It is for reads that take no context, such as one from a pipe.
func Interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), fmt.Errorf("gave up waiting for input: %w", ctx.Err())
	}
}
