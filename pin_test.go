package kgroups

import (
	"errors"
	"testing"

	"github.com/kgroups/kgroups/group"
)

func TestAPinAdmitsOneCluster(t *testing.T) {
	for _, c := range []struct {
		pinned  string
		answers []string
		// admitted is how many of the answers pass; the rest are refused.
		admitted int
	}{
		{"a", []string{"a", "a", "b", ""}, 2},
		{"a", []string{"A"}, 0},
		{"", []string{"a", "a", "b"}, 2},
		{"", []string{"", ""}, 2},
	} {
		confirmations := 0
		client := New(nil).Pin(PinOptions{ClusterID: c.pinned, Confirmed: func(ClusterIdentity) { confirmations++ }})
		for i, id := range c.answers {
			if err := client.pin.check(id, []group.Broker{{Host: "kafka"}}); errors.Is(err,
				ErrWrongCluster) != (i >= c.admitted) {
				t.Errorf("pinned to %q, answer %d of %q: %v", c.pinned, i, c.answers, err)
			}
		}
		if confirmations != min(c.admitted, 1) {
			t.Errorf("pinned to %q, %q were confirmed %d times", c.pinned, c.answers, confirmations)
		}
	}
}
