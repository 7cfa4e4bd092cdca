package kind

import (
	"errors"
	"io"
	"testing"
)

func TestListCheckDecides(t *testing.T) {
	c := newListCheck(2, func() bool { return true })
	for name, test := range map[string]struct {
		spoil func(reports []brokerReport)
		want  error
	}{
		"all agree":                        {func([]brokerReport) {}, nil},
		"a broker did not answer":          {func(r []brokerReport) { r[1].err = io.EOF }, io.EOF},
		"a partition has no leader":        {func(r []brokerReport) { r[0].after.leaders[1] = -1 }, errOffline},
		"its leader was not asked":         {func(r []brokerReport) { r[0].after.leaders[1] = 7 }, errOffline},
		"brokers name different leaders":   {func(r []brokerReport) { r[1].after.leaders[0] = 1 }, errMoving},
		"a leader went and came back":      {func(r []brokerReport) { r[0].after.epochs[0] = 2 }, errMoving},
		"groups were taken up meanwhile":   {func(r []brokerReport) { r[1].before.serves = nil }, errMoving},
		"groups were given up meanwhile":   {func(r []brokerReport) { r[1].after.serves = nil }, errMoving},
		"a new leader hides its log's end": {func(r []brokerReport) { r[1].knownEnds = nil }, errMoving},
	} {
		// Each of two brokers leads the partition of its own number.
		reports := make([]brokerReport, 2)
		for node := range int32(2) {
			view := func() coordinatorView {
				return coordinatorView{
					leaders: []int32{0, 1},
					epochs:  map[int32]int32{0: 0, 1: 0},
					serves:  c.probes[node : node+1],
				}
			}
			reports[node] = brokerReport{before: view(), after: view(), knownEnds: []int32{node}}
		}
		test.spoil(reports)
		if err := c.decide(reports, []int32{0, 1}); !errors.Is(err, test.want) {
			t.Errorf("%s: want %v, have %v", name, test.want, err)
		}
	}
	if err := newListCheck(0, nil).decide(make([]brokerReport, 2), []int32{0, 1}); err != nil {
		t.Errorf("with nothing to go by: %v", err)
	}
}
