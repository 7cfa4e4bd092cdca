package kgroups_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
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

// expiring is a context whose deadline comes when the test says so.
type expiring struct {
	context.Context
	expire func()
}

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// Value hides the context within, so that those derived from this one take its error.
func (expiring) Value(any) any { return nil }

func TestADeadlineThatEndsSteadyWorkBlamesNoBroker(t *testing.T) {
	const groups = 2000
	cluster := kafkatest.Fake(t, kfake.NumBrokers(1))
	cluster.CreateTopic(t, "t", 1)
	proxy := cluster.Proxy(t, 0)
	inner, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx := expiring{inner, cancel}
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.OffsetCommit && proxy.Requests()[kmsg.OffsetCommit] == groups*3/4 {
			ctx.expire()
		}
	})
	var names []string
	for i := range groups {
		names = append(names, fmt.Sprint("g", i))
	}
	client := kgroups.New(cluster.NewClient(t, kgo.SeedBrokers(proxy.Addrs[0])))
	resets, err := client.ResetOffsets(ctx, kgroups.Groups(names...), kgroups.ResetOptions{To: kgroups.ToEarliest(), Topics: []kgroups.TopicSelection{{Topic: "t"}}})

	late, isLate := errors.AsType[*kgroups.DeadlineError](err)
	if blamed, isBlamed := errors.AsType[*kgroups.BrokerError](err); !isLate || isBlamed {
		t.Fatalf("late: %v, blamed: %v", late, blamed)
	}
	done := 0
	for _, reset := range resets {
		if reset.Err == nil {
			done++
		}
	}
	if late.Done != done || done == 0 || late.Total != groups || late.Needed <= 0 {
		t.Errorf("%d groups were reset: %+v", done, *late)
	}
}

func TestASilentBrokerIsStillBlamed(t *testing.T) {
	_, proxy, client := behindProxy(t)
	proxy.Intercept(func(call *kafkatest.Call) { call.Hang() })
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := client.Describe(ctx, kgroups.Groups("g"), kgroups.DescribeOptions{})
	if _, blamed := errors.AsType[*kgroups.BrokerError](err); !blamed {
		t.Error(err)
	}
}
