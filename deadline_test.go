package kgroups_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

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
	resets, err := client.ResetOffsets(ctx, kgroups.Groups(names...),
		kgroups.ResetOptions{To: kgroups.ToEarliest(), Topics: []kgroups.TopicSelection{{Topic: "t"}}})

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
	t.Parallel()
	_, proxy, client := behindProxy(t)
	proxy.Intercept(func(call *kafkatest.Call) { call.Hang() })
	for name, ask := range map[string]func(context.Context) error{
		"a named group": func(ctx context.Context) error {
			return errOf(client.Describe(ctx, kgroups.Groups("g"), kgroups.DescribeOptions{}))
		},
		"a listing": func(ctx context.Context) error { return errOf(client.List(ctx, kgroups.ListOptions{})) },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		err := ask(ctx)
		cancel()
		if _, blamed := errors.AsType[*kgroups.BrokerError](err); !blamed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoBrokerIsBlamedIfTheTimeWasUpBeforeItWasAsked(t *testing.T) {
	_, _, client := behindProxy(t)
	ctx, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
	defer cancel()
	for name, err := range map[string]error{
		"a named group": errOf(client.Describe(ctx, kgroups.Groups("g"), kgroups.DescribeOptions{})),
		"a share group": errOf(client.Describe(ctx, kgroups.Groups("g").OfKinds(kgroups.KindShare),
			kgroups.DescribeOptions{})),
		"a listing": errOf(client.List(ctx, kgroups.ListOptions{})),
	} {
		late, isLate := errors.AsType[*kgroups.DeadlineError](err)
		if _, blamed := errors.AsType[*kgroups.BrokerError](err); blamed || !isLate || late.Needed <= 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}
