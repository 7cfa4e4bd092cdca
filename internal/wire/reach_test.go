package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	// balancer is a bootstrap address that no broker advertises, so its answers say nothing about theirs.
	balancer           = "127.0.0.1:1"
	beyondBriefRetries = briefRetryPeriod + time.Second
	// A dial is told this for the coordinator. The other brokers count from 0.
	coordinator = -1
)

// behindBalancer is a cluster whose advertised addresses fail as dial says.
type behindBalancer struct {
	*kafkatest.Proxy
	router *Router
	tries  atomic.Int32
}

func newBehindBalancer(t *testing.T, brokers int, dial func(ctx context.Context, broker int) error) *behindBalancer {
	t.Helper()
	cluster := kafkatest.Fake(t, kfake.NumBrokers(brokers))
	b := &behindBalancer{Proxy: cluster.Proxy(t, 0)}
	coordinatorAddr := b.Addr(cluster.Fake.CoordinatorFor("billing"))
	others := slices.DeleteFunc(slices.Clone(b.Addrs), func(address string) bool { return address == coordinatorAddr })
	dialer := func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == balancer {
			address = b.Addrs[0]
		} else if err := dial(ctx, slices.Index(others, address)); err != nil {
			return nil, &net.OpError{Op: "dial", Err: err}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	client := cluster.NewClient(t, kgo.SeedBrokers(balancer), kgo.Dialer(dialer))
	b.router = NewRouter(t.Context(), client, ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return context.DeadlineExceeded },
	})
	t.Cleanup(b.router.Close)
	return b
}

func (b *behindBalancer) askCoordinator(t *testing.T) error {
	t.Helper()
	return b.router.AtCoordinator(kafkatest.Context(t), "billing", func(ctx context.Context, node int32) error {
		b.tries.Add(1)
		return b.router.Pipeline(ctx, node, kmsg.NewPtrListGroupsRequest())[0].Err
	})
}

// timeOut takes half the time of a try, since franz-go dials twice.
func timeOut(ctx context.Context) error {
	Sleep(ctx, beyondBriefRetries/2)
	return os.ErrDeadlineExceeded
}

func TestOneBrokerThatRefusesIsWaitedForInALargeCluster(t *testing.T) {
	t.Parallel()
	back := sync.OnceValue(func() time.Time { return time.Now().Add(beyondBriefRetries) })
	b := newBehindBalancer(t, 2*mostBrokersToWarm, func(_ context.Context, broker int) error {
		if broker == coordinator && time.Now().Before(back()) {
			return syscall.ECONNREFUSED
		}
		return nil
	})
	if err := b.askCoordinator(t); err != nil {
		t.Error(err)
	}
}

func TestOneBrokerThatRefusesIsWaitedForAmongOthersThatDropPackets(t *testing.T) {
	t.Parallel()
	back := sync.OnceValue(func() time.Time { return time.Now().Add(beyondBriefRetries) })
	b := newBehindBalancer(t, mostBrokersToWarm, func(ctx context.Context, broker int) error {
		switch {
		case broker == coordinator && time.Now().Before(back()):
			return syscall.ECONNREFUSED
		case broker != coordinator && broker < mostBrokersToWarm-2:
			return timeOut(ctx)
		}
		return nil
	})
	if err := b.askCoordinator(t); err != nil {
		t.Error(err)
	}
}

func TestOneBrokerThatDropsPacketsIsTriedAgain(t *testing.T) {
	t.Parallel()
	var b *behindBalancer
	b = newBehindBalancer(t, 3, func(ctx context.Context, broker int) error {
		if broker == coordinator && b.tries.Load() == 1 {
			return timeOut(ctx)
		}
		return nil
	})
	if err := b.askCoordinator(t); err != nil {
		t.Error(err)
	}
}

func TestASlowFirstTryDoesNotUseUpTheRetries(t *testing.T) {
	t.Parallel()
	b := newBehindBalancer(t, 1, func(context.Context, int) error { return nil })
	var cut atomic.Bool
	b.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.ListGroups && !cut.Swap(true) {
			time.Sleep(beyondBriefRetries)
			call.Cut()
		}
	})
	if err := b.askCoordinator(t); err != nil {
		t.Error(err)
	}
}

func TestAddressesThatAllDropPacketsGetOneTry(t *testing.T) {
	t.Parallel()
	b := newBehindBalancer(t, 3, func(ctx context.Context, _ int) error { return timeOut(ctx) })
	if err := b.askCoordinator(t); !errors.Is(err, os.ErrDeadlineExceeded) || b.tries.Load() != 1 {
		t.Errorf("after %d tries: %v", b.tries.Load(), err)
	}
}

// That is how a port behaves that wants a login.
func TestAddressesThatAllHangUpAreNotWaitedFor(t *testing.T) {
	t.Parallel()
	b := newBehindBalancer(t, 3, func(context.Context, int) error { return nil })
	b.Intercept(func(call *kafkatest.Call) {
		isBootstrap := call.Key == kmsg.Metadata || call.Key == kmsg.FindCoordinator
		if !isBootstrap &&
			(call.Key != kmsg.ApiVersions || call.Request().GetVersion() == VersionsRequest().MaxVersion()) {
			call.Cut()
		}
	})
	if err := b.askCoordinator(t); !errors.Is(err, errOnlyBootstrapAnswers) || IsContextError(err) {
		t.Errorf("want a word on the advertised addresses before the deadline, got %v", err)
	}
}
