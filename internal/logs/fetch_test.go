package logs

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// editing returns 60 partitions of one batch, behind a proxy that edits the answers to fetches.
func editing(t *testing.T, edit func(*kmsg.FetchResponse)) (addrs []string, positions []Position) {
	c := kafkatest.Fake(t)
	p := newProducer(t, c, 60)
	p.write(3, text(10), kafkatest.Partitions(60)...)
	for i := range int32(60) {
		positions = append(positions, Position{p.tp(i), 1})
	}
	proxy := c.Proxy(t, 0)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.Fetch {
			if resp, ok := call.Forward().(*kmsg.FetchResponse); ok {
				edit(resp)
			}
		}
	})
	return proxy.Addrs, positions
}

func TestRemoteStorageMayBeSlowAndServeOnePartitionAtATime(t *testing.T) {
	var fetches atomic.Int32
	addrs, positions := editing(t, func(resp *kmsg.FetchResponse) {
		slow := fetches.Add(1) < 150
		for i := range resp.Topics[0].Partitions {
			if slow || i > 0 {
				resp.Topics[0].Partitions[i].RecordBatches = nil
			}
		}
	})
	r, _ := connect(t, addrs)
	checkFirsts(t, r, positions, 3)
}

func TestABadBatchFailsItsPartitionAlone(t *testing.T) {
	addrs, positions := editing(t, func(resp *kmsg.FetchResponse) {
		for _, p := range resp.Topics[0].Partitions {
			if p.Partition == 7 && len(p.RecordBatches) > headerSize {
				p.RecordBatches[headerSize]++
			}
		}
	})
	r, _ := connect(t, addrs)
	for p, first := range FirstRecords(kafkatest.Context(t), r, positions) {
		if bad := p.Partition == 7; errors.Is(first.Offset.Err, errChecksum) != bad || first.Offset.Valid == bad {
			t.Errorf("%v: %+v", p, first)
		}
	}
}

func TestNothingIsFetchedWhileAThrottleLasts(t *testing.T) {
	addrs, positions := editing(t, func(resp *kmsg.FetchResponse) {
		resp.Topics, resp.ThrottleMillis = nil, int32(time.Hour.Milliseconds())
	})
	// On a busy machine the time may run out before the broker has answered at all.
	kafkatest.Eventually(t, func() error {
		r, m := connect(t, addrs)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		err := FirstRecords(ctx, r, positions[:1])[positions[0]].Offset.Err
		if !errors.Is(err, context.DeadlineExceeded) || m.fetches.Load() > 1 {
			t.Fatalf("%v after %d fetches", err, m.fetches.Load())
		}
		if !strings.Contains(err.Error(), "quota") {
			return err
		}
		return nil
	})
}
