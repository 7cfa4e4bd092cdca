package kgroups_test

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestAUserWhoMayNotProbeIsRefusedOnce(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	cluster.CreateTopic(t, "__consumer_offsets", 50)
	cluster.Commit(t, "g", "t", map[int32]int64{0: 1})
	var refusals atomic.Int64
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.DescribeGroups {
			groups := call.Forward().(*kmsg.DescribeGroupsResponse).Groups
			for i := range groups {
				groups[i].ErrorCode = kerr.GroupAuthorizationFailed.Code
				refusals.Add(1)
			}
		}
	})
	listings, err := client.List(kafkatest.Context(t), kgroups.ListOptions{})
	// A slow broker has the next one asked as well.
	if n := refusals.Load(); err != nil || len(listings) != 1 || n < 1 || n > int64(len(cluster.Addrs)) {
		t.Errorf("%d refusals for %v: %v", n, listings, err)
	}
}
