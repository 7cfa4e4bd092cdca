package kgroups

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// briefPatience is how long a fault is retried that is more often lasting than
// passing: a cluster that has never answered, a partition without a leader.
const briefPatience = 3 * time.Second

// doubtful marks an error as worth briefPatience.
type doubtful struct{ error }

func (d doubtful) Unwrap() error { return d.error }

// errShortAnswer is what kmsg makes of an answer that ends early. It is not
// kbin.ErrNotEnoughData, since kmsg has a private copy of that package.
var errShortAnswer = new(kmsg.MetadataResponse).ReadFrom(nil)

func isNetworkFault(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert is the broker's considered answer
	}
	return isAny(err, io.EOF, io.ErrUnexpectedEOF, kbin.ErrNotEnoughData, errShortAnswer, errHungUp, context.DeadlineExceeded) || kgo.IsRetryableBrokerErr(err)
}

// passing reports whether err may go away, if brief patience began at since.
func (r *router) passing(err error, since time.Time) bool {
	brief := time.Since(since) < briefPatience
	if _, ok := errors.AsType[doubtful](err); ok {
		return brief
	}
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Retriable && code != kerr.UnknownTopicOrPartition
	}
	if _, ok := errors.AsType[*BrokerError](err); !ok {
		return false
	}
	if !isNetworkFault(err) {
		// A broker that has just left the cluster is unknown to franz-go.
		return r.reached.Load() && brief && !errors.Is(err, kgo.ErrClientClosed)
	}
	op, _ := errors.AsType[*net.OpError](err)
	connectedButSilent := op != nil && op.Op == "read" && errors.Is(err, os.ErrDeadlineExceeded)
	return brief || r.reached.Load() || connectedButSilent
}

// attempt paces the tries of one piece of work.
type attempt struct {
	// since is when brief patience began.
	since time.Time
	tries int
}

func firstAttempt() attempt { return attempt{since: time.Now()} }

// worthRepeating reports whether a try that ended in err should have another.
// A fault that is retried to the end renews brief patience: a broker's long
// absence is often followed by a moment without a leader.
func (r *router) worthRepeating(a *attempt, err error) bool {
	if r.passing(err, time.Time{}) {
		a.since = time.Now()
		return true
	}
	return r.passing(err, a.since)
}

// next waits for the next try, and reports false if ctx ends first.
func (a *attempt) next(ctx context.Context) bool {
	const shortest, doublings = 15 * time.Millisecond, 5
	a.tries++
	return sleep(ctx, shortest<<min(a.tries-1, doublings))
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

func isContextError(err error) bool { return isAny(err, context.Canceled, context.DeadlineExceeded) }

// outOfTime returns the fault that was being retried when ctx ended.
func outOfTime(ctx context.Context, fault error) error {
	switch {
	case errors.Is(fault, ctx.Err()):
		return fault
	case errors.Is(ctx.Err(), context.Canceled):
		return plain(fault.Error()+" (interrupted)", fault, ctx.Err())
	}
	return plain(fault.Error()+" (retried until time ran out)", fault, ctx.Err())
}

// telling returns the error of the latest try, unless that try was merely cut short.
func telling(ctx context.Context, latest, earlier error) error {
	if earlier != nil && ctx.Err() != nil && isContextError(latest) {
		return outOfTime(ctx, earlier)
	}
	return latest
}

// retry calls try until it succeeds, fails for good, or ctx ends.
func (r *router) retry(ctx context.Context, try func() error) error {
	var earlier error
	for a := firstAttempt(); ; {
		err := telling(ctx, try(), earlier)
		if err == nil || !r.worthRepeating(&a, err) {
			return err
		}
		if !a.next(ctx) {
			return outOfTime(ctx, err)
		}
		earlier = err
	}
}

// stage gives one step of an operation most of the remaining time, so that a
// broker that never answers leaves some for the steps after it.
func stage(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)*3/4)
	}
	return context.WithCancel(ctx)
}

// share bounds a step that the operation can do without: by most, and by a quarter of the remaining time.
func share(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/4)
	}
	return context.WithTimeout(ctx, most)
}
