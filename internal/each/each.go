// Package each has the one slice function that the standard library lacks.
package each

import "iter"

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
