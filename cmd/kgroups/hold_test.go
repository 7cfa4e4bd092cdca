package main

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// Kafka never answers a member that is removed while it waits for its assignment. Here the
// members all rejoin before the removal arrives, and their leader is slow to assign.
func TestAForcedResetLeavesNoMemberWaitingForItsAssignment(t *testing.T) {
	t.Parallel()
	const members = 3
	g := runningGroup{scene: newScene(t, kafkatest.Real(t), kafkatest.Classic, members)}
	var resetting atomic.Bool
	var joins atomic.Int32
	rejoined, removed := make(chan struct{}), make(chan struct{})
	await := func(event chan struct{}) {
		select {
		case <-event:
		case <-t.Context().Done():
		}
	}

	application := g.Proxy(t, 0)
	application.Intercept(func(call *kafkatest.Call) {
		switch {
		case !resetting.Load():
		case call.Key == kmsg.JoinGroup && joins.Add(1) == members:
			close(rejoined)
		case call.Key == kmsg.SyncGroup && len(call.Request().(*kmsg.SyncGroupRequest).GroupAssignment) > 0:
			await(removed)
		}
	})
	for range members {
		opts := g.member(kafkatest.Franz, "")
		opts.Franz = []kgo.Opt{kgo.SeedBrokers(application.Addrs...)}
		g.consumers = append(g.consumers, g.start(t, opts))
	}
	g.produce(t, 2*rewindBy)
	g.settle(t)

	operator := g.Proxy(t, 50*time.Millisecond)
	var removal sync.Once
	operator.Intercept(func(call *kafkatest.Call) {
		switch call.Key {
		case kmsg.DescribeGroups:
			if resp, ok := call.Forward().(*kmsg.DescribeGroupsResponse); ok && len(resp.Groups[0].Members) > members {
				await(rejoined)
			}
		case kmsg.LeaveGroup:
			call.Forward()
			removal.Do(func() { close(removed) })
		default:
		}
	})
	resetting.Store(true)
	must(t, g.rewind(t, operator.Addrs[0], false))
}

// A reserved member id that kgroups never learns holds up the group's rebalances until it expires.
func TestAForcedResetOutlastsAPlaceholderWhoseAnswerIsLost(t *testing.T) {
	t.Parallel()
	g := startRunningGroup(t, kafkatest.Real(t), application{kafkatest.Franz, kafkatest.Classic, false, false}, 3,
		false)
	operator := g.Proxy(t, 0)
	var lost atomic.Bool
	operator.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.JoinGroup && call.Request().(*kmsg.JoinGroupRequest).InstanceID == nil && !lost.Swap(true) {
			call.Forward()
			call.Cut()
		}
	})
	must(t, g.rewind(t, operator.Addrs[0], false))
	if !lost.Load() {
		t.Error("no placeholder was asked for")
	}
}
