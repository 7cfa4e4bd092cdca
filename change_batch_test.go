package kgroups

import "testing"

func TestBatchesShrinkOnlyWhereMemoryNeedsIt(t *testing.T) {
	for _, c := range []struct{ groups, partitionsEach, brokers, want int }{
		{0, 0, 0, 24},
		{10_000, 20, 50, 24},
		{100_000, 20, 3, 24},
		{100_000, 20, 50, 12},
		{1000, 2000, 3, 2},
		{2, 1_000_000, 3, 1},
		{1_000_000, 1, 3, 24},
	} {
		if have := groupsPerBatch(c.groups, c.groups*c.partitionsEach, c.brokers); have != c.want {
			t.Errorf("%+v: %d groups in a batch", c, have)
		}
	}
}
