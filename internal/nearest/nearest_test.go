package nearest

import (
	"fmt"
	"slices"
	"testing"
)

func TestClosestOffersEachCandidateOnce(t *testing.T) {
	candidates := [][]string{{"pod-1", "pod-1-9f3c"}, {"worker"}, {"pod-22", "pod-22-77ab"}}
	for typed, want := range map[string][]string{
		"POD-2":      {"pod-1", "pod-22"},
		"pod-1-9f3d": {"pod-1-9f3c", "pod-22"},
	} {
		if got := new(Budget).Closest(typed, candidates, 2); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", typed, got, want)
		}
	}
}

func TestSearchesShareTheirBudget(t *testing.T) {
	var candidates [][]string
	for i := range 2000 {
		candidates = append(candidates, []string{fmt.Sprintf("consumer-billing-%036d", i)})
	}
	var budget Budget
	hinted := 0
	for i := range 2000 {
		hinted += len(budget.Closest(fmt.Sprintf("consumer-billing-%036x", i), candidates, 1))
	}
	if hinted < 10 || hinted > 50 {
		t.Errorf("%d of 2000 searches were made, want the first few dozen", hinted)
	}
}
