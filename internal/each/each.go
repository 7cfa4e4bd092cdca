// Package each has the one slice function that the standard library lacks.
package each

// Map converts each item. It never returns nil, so JSON shows an empty result as [].
func Map[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}
