// Package nearest finds what a mistyped name may have meant.
package nearest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// longest bounds the quadratic cost of comparing two names.
	longest = 256
	// A comparison costs the product of the two lengths, plus overhead. mostCost is about a fifth of a second.
	mostCost, overhead = 200_000_000, 500
)

// Budget bounds the work of any number of searches together. Once it is spent they find nothing, since a hint is
// not worth waiting for. The zero value is a full budget.
type Budget struct{ spent int }

type match struct {
	name     string
	distance int
}

// Closest returns up to limit candidates, nearest to typed first, however far they are. A candidate may have several
// names, and is returned under the nearest.
func (b *Budget) Closest(typed string, candidates [][]string, limit int) []string {
	return names(b.rank(typed, candidates), limit)
}

// Likely returns up to limit names that are near enough to be a typing mistake, nearest first.
func Likely(typed string, known []string, limit int) []string {
	tolerance := max(2, len(typed)/4)
	tooFar := func(m match) bool { return m.distance > tolerance }
	matches := new(Budget).rank(typed, slices.Collect(slices.Chunk(known, 1)))
	return names(slices.DeleteFunc(matches, tooFar), limit)
}

func (b *Budget) rank(typed string, candidates [][]string) []match {
	typed = fold(typed)
	if !b.pay(typed, candidates) {
		return nil
	}
	matches := make([]match, len(candidates))
	for i, candidate := range candidates {
		for j, name := range candidate {
			if m := (match{name, distance(typed, fold(name))}); j == 0 || compare(m, matches[i]) < 0 {
				matches[i] = m
			}
		}
	}
	slices.SortFunc(matches, compare)
	return slices.Compact(matches)
}

// pay takes the cost of a search from the budget, and reports whether there was enough.
func (b *Budget) pay(typed string, candidates [][]string) bool {
	for i := 0; i < len(candidates) && b.spent <= mostCost; i++ {
		for _, name := range candidates[i] {
			b.spent += len(typed)*min(len(name), longest) + overhead
		}
	}
	return b.spent <= mostCost
}

func fold(name string) string { return strings.ToLower(name[:min(len(name), longest)]) }

func distance(typed, name string) int {
	edits := levenshtein.ComputeDistance(typed, name)
	if len(typed) >= 3 && strings.HasPrefix(name, typed) {
		return min(edits, 1) // a name cut short while copying
	}
	return edits
}

func compare(a, b match) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
}

func names(matches []match, limit int) []string {
	var found []string
	for _, m := range matches[:min(limit, len(matches))] {
		found = append(found, m.name)
	}
	return found
}
