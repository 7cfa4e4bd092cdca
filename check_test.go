package kgroups_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func ExampleClient_Check() {
	ctx, client, stop := connect()
	defer stop()

	result, err := client.Check(ctx, kgroups.Groups("billing"),
		kgroups.CheckOptions{MinMembers: new(2), MaxLag: new(int64(10))})
	if result.Verdict == kgroups.CheckUnknown {
		log.Fatal(err)
	}
	for _, m := range result.Groups[0].Conditions {
		fmt.Println(m.Condition, m.Verdict, m.Measured)
	}
	fmt.Println(errors.Is(err, kgroups.ErrCheckFailed))
	// Output:
	// min-members holds 2
	// max-lag fails 12
	// true
}

// waitThrough checks group g, and takes the next step after each look that does not end the wait.
// It returns all verdicts.
func waitThrough(t *testing.T, client *kgroups.Client, opts kgroups.CheckOptions, steps ...func()) (string, error) {
	var verdicts []kgroups.CheckVerdict
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps = append(steps, cancel)
	opts.Wait, opts.Progress = kafkatest.Patience, func(r kgroups.CheckResult) {
		steps[len(verdicts)]()
		verdicts = append(verdicts, r.Verdict)
	}
	result, err := client.Check(ctx, kgroups.Groups("g"), opts)
	return fmt.Sprint(append(verdicts, result.Verdict)), err
}

func TestAWaitKeepsTheEndsOfItsBeginning(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"a group that is behind": "[fails fails holds]",
		"a group that is not there yet": "[unknown fails holds]"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _, client := behindProxy(t)
			commit := func(at int64) func() {
				return func() { c.Produce(t, "t", 10, 0); c.Commit(t, "g", "t", map[int32]int64{0: at}) }
			}
			if name == "a group that is behind" {
				c.Commit(t, "g", "t", map[int32]int64{0: 0})
			}
			if have, err := waitThrough(t, client, kgroups.CheckOptions{CaughtUp: true}, commit(99),
				commit(100)); have != want || err != nil {
				t.Errorf("%s, %v; want %s", have, err, want)
			}
		})
	}
}

func TestAWaitOutlastsOnlyPassingFaults(t *testing.T) {
	t.Parallel()
	for fault, want := range map[*kerr.Error]string{kerr.UnknownServerError: "[unknown holds]",
		kerr.GroupAuthorizationFailed: "[unknown]"} {
		t.Run(fault.Message, func(t *testing.T) {
			t.Parallel()
			c, proxy, client := behindProxy(t)
			c.Commit(t, "g", "t", map[int32]int64{0: 100})
			var mended atomic.Bool
			proxy.Intercept(func(call *kafkatest.Call) {
				if call.Key == kmsg.FindCoordinator && !mended.Load() {
					call.Forward().(*kmsg.FindCoordinatorResponse).Coordinators[0].ErrorCode = fault.Code
				}
			})
			have, err := waitThrough(t, client, kgroups.CheckOptions{MaxLag: new(int64(0))}, func() {
				mended.Store(true)
			})
			if have != want || errors.Is(err, fault) == mended.Load() {
				t.Errorf("%s, %v; want %s", have, err, want)
			}
		})
	}
}

func TestAnInterruptedWaitKeepsItsLastLook(t *testing.T) {
	t.Parallel()
	c, _, client := behindProxy(t)
	c.Commit(t, "g", "t", map[int32]int64{0: 0})
	have, err := waitThrough(t, client, kgroups.CheckOptions{})
	if have != "[fails fails]" || !errors.Is(err, context.Canceled) || errors.Is(err, kgroups.ErrWaitExpired) {
		t.Errorf("%s, %v", have, err)
	}
}

func TestAWrongCheckSendsNothing(t *testing.T) {
	_, proxy, client := behindProxy(t)
	for _, opts := range []kgroups.CheckOptions{{MinMembers: new(-1)}, {MaxLag: new(int64(-1))},
		{MaxTimeLag: new(-time.Second)}, {Wait: -1}} {
		if result, err := client.Check(t.Context(), kgroups.Groups("g"), opts); !errors.Is(err,
			kgroups.ErrInvalidOptions) || result.Verdict != kgroups.CheckUnknown {
			t.Errorf("%+v: %s, %v", opts, result.Verdict, err)
		}
	}
	if sent := proxy.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}
