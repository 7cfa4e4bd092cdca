// Package each has the few slice functions that the standard library lacks.
package each

import (
	"iter"
	"slices"
	"time"
)

// Map converts each item. It never returns nil, so JSON shows an empty result as [].
func Map[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}

// Lazily is Map for results that need not be held all at once.
func Lazily[From, To any](from []From, convert func(From) To) iter.Seq[To] {
	return func(yield func(To) bool) {
		for i := 0; i < len(from) && yield(convert(from[i])); i++ {
		}
	}
}

// All reports whether every item passes a test.
func All[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// Once returns each name once, sorted.
func Once(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// Latest returns the latest of the times, or the zero time if there is none.
func Latest(times ...time.Time) time.Time {
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
