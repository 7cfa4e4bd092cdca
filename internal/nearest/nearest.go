// Package nearest finds what a mistyped name may have meant.
package nearest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of comparing two names.
const longest = 256

type match struct {
	name     string
	distance int
}

// Closest returns up to limit candidates, nearest to typed first, however far they are.
func Closest(typed string, candidates []string, limit int) []string {
	return names(rank(typed, candidates), limit)
}

// Likely is Closest among the candidates that are near enough to be a typing mistake.
func Likely(typed string, candidates []string, limit int) []string {
	tolerance := max(2, len(typed)/4)
	tooFar := func(m match) bool { return m.distance > tolerance }
	return names(slices.DeleteFunc(rank(typed, candidates), tooFar), limit)
}

func rank(typed string, candidates []string) []match {
	fold := func(s string) string { return strings.ToLower(s[:min(len(s), longest)]) }
	typed = fold(typed)
	matches := make([]match, len(candidates))
	for i, name := range candidates {
		distance := levenshtein.ComputeDistance(typed, fold(name))
		if len(typed) >= 3 && strings.HasPrefix(fold(name), typed) {
			distance = min(distance, 1) // a name cut short while copying
		}
		matches[i] = match{name, distance}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})
	return slices.Compact(matches)
}

func names(matches []match, limit int) []string {
	var found []string
	for _, m := range matches[:min(limit, len(matches))] {
		found = append(found, m.name)
	}
	return found
}
