package kgroups_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestFindingsOutliveAFailedListing(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	cluster.Commit(t, "g", "t", map[int32]int64{0: 1})
	var failing atomic.Bool
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.ListGroups && failing.Load() {
			call.Reply(&kmsg.ListGroupsResponse{ErrorCode: kerr.UnknownServerError.Code})
		}
	})
	// With the shortest window, each sample is judged against the one before.
	opts := kgroups.WatchOptions{Interval: time.Millisecond, Window: time.Nanosecond, Timeout: kafkatest.Patience}
	n := 0
	for sample, err := range client.Watch(kafkatest.Context(t), kgroups.AllGroups(), opts) {
		switch d := sample.Diagnosis; {
		case n == 0:
		case failing.Load() && (err == nil || len(d.Groups) != 1 || d.Groups[0].Err == nil):
			t.Errorf("the failed sample does not call the group unchecked: %+v, %v", d, err)
		case !failing.Load() && len(d.Findings) != 1:
			t.Errorf("sample %d: %+v, %v", n, d, err)
		}
		n++
		failing.Store(n == 2)
		if n == 5 {
			break
		}
	}
}
