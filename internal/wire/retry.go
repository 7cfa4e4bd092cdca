package wire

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

	"github.com/kgroups/kgroups/internal/failure"
)

// briefPatience is how long a fault is retried that usually lasts: a cluster in which no
// broker has answered at its advertised address, a partition without a leader.
const briefPatience = 3 * time.Second

type usuallyLasting struct{ error }

func (u usuallyLasting) Unwrap() error { return u.error }

// RetryBriefly marks an error as worth a few seconds of retries, and no more.
func RetryBriefly(err error) error { return usuallyLasting{err} }

// errShortAnswer is what kmsg makes of an answer that ends early. It is not
// kbin.ErrNotEnoughData, since kmsg has a private copy of that package.
var errShortAnswer = new(kmsg.MetadataResponse).ReadFrom(nil)

// IsNetworkFault tells a broker that is out of reach from one that refuses us.
func IsNetworkFault(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert is the broker's considered answer
	}
	return IsAny(err, io.EOF, io.ErrUnexpectedEOF, kbin.ErrNotEnoughData, errShortAnswer, errHungUp, context.DeadlineExceeded) ||
		kgo.IsRetryableBrokerErr(err)
}

// IsTransient reports whether err may go away by itself.
func (r *Router) IsTransient(err error) bool { return r.retriable(err, true) }

// retriable reports whether err is worth another try. patient is true while briefPatience lasts.
func (r *Router) retriable(err error, patient bool) bool {
	if _, ok := errors.AsType[usuallyLasting](err); ok {
		return patient
	}
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Retriable && code != kerr.UnknownTopicOrPartition
	}
	if _, ok := errors.AsType[unusable](err); !ok {
		return false
	}
	if !IsNetworkFault(err) {
		// A broker that has just left the cluster is unknown to franz-go.
		return r.reached.Load() && patient && !errors.Is(err, kgo.ErrClientClosed)
	}
	return patient || r.reached.Load() || connectedButSilent(err)
}

func connectedButSilent(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return op != nil && op.Op == "read" && errors.Is(err, os.ErrDeadlineExceeded)
}

// attempt paces the tries of one piece of work.
type attempt struct {
	// since is when briefPatience began.
	since time.Time
	tries int
}

func firstAttempt() attempt { return attempt{since: time.Now()} }

// worthRepeating reports whether a try that ended in err should have another.
// briefPatience begins with the first failure, unless that was a timeout. A fault that is retried
// to the end renews it: a broker's long absence is often followed by a moment without a leader.
func (r *Router) worthRepeating(a *attempt, err error) bool {
	if r.retriable(err, false) || a.tries == 0 && !timedOut(err) {
		a.since = time.Now()
	}
	return r.retriable(err, time.Since(a.since) < briefPatience)
}

func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// next waits for the next try, and reports false if ctx ends first.
func (a *attempt) next(ctx context.Context) bool {
	const shortest, doublings = 15 * time.Millisecond, 5
	a.tries++
	return Sleep(ctx, shortest<<min(a.tries-1, doublings))
}

// OutOfTime returns the fault that was being retried when ctx ended.
func OutOfTime(ctx context.Context, fault error) error {
	switch {
	case errors.Is(fault, ctx.Err()):
		return fault
	case errors.Is(ctx.Err(), context.Canceled):
		return failure.Reword(fault.Error()+" (interrupted)", fault, ctx.Err())
	}
	return failure.Reword(fault.Error()+" (retried until time ran out)", fault, ctx.Err())
}

// errorToReport returns the error of the latest try, unless that try was merely cut short.
func errorToReport(ctx context.Context, latest, earlier error) error {
	if earlier != nil && ctx.Err() != nil && IsContextError(latest) {
		return OutOfTime(ctx, earlier)
	}
	return latest
}

// Retry calls try until it succeeds, fails for good, or ctx ends.
func (r *Router) Retry(ctx context.Context, try func() error) error {
	var earlier error
	for a := firstAttempt(); ; {
		err := errorToReport(ctx, try(), earlier)
		if err == nil || !r.worthRepeating(&a, err) {
			return err
		}
		if !a.next(ctx) {
			return OutOfTime(ctx, err)
		}
		earlier = err
	}
}
