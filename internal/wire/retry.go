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

// briefRetryPeriod is how long we retry a fault that seldom goes away by itself. Examples are a partition without a
// leader, and a cluster in which no broker has answered at its advertised address.
const briefRetryPeriod = 3 * time.Second

type brieflyRetried struct{ error }

func (u brieflyRetried) Unwrap() error { return u.error }

// RetryBriefly marks an error as worth a few seconds of retries, and no more.
func RetryBriefly(err error) error { return brieflyRetried{err} }

// errShortAnswer is the error that kmsg returns for a truncated response. It is not
// kbin.ErrNotEnoughData, since kmsg has a private copy of that package.
var errShortAnswer = new(kmsg.MetadataResponse).ReadFrom(nil)

// IsNetworkFault reports whether err means that a broker could not be reached, as opposed to refusing us.
func IsNetworkFault(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert is a refusal by the broker
	}
	truncated := IsAny(err, io.EOF, io.ErrUnexpectedEOF, kbin.ErrNotEnoughData, errShortAnswer)
	return truncated || IsAny(err, errHungUp, context.DeadlineExceeded) || kgo.IsRetryableBrokerErr(err)
}

// IsTransient reports whether err may go away by itself.
func (r *Router) IsTransient(err error) bool { return r.retriable(err, true) }

// retriable reports whether err is worth another try. inBriefPeriod is true until briefRetryPeriod has passed.
func (r *Router) retriable(err error, inBriefPeriod bool) bool {
	if _, ok := errors.AsType[brieflyRetried](err); ok {
		return inBriefPeriod
	}
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Retriable && code != kerr.UnknownTopicOrPartition
	}
	if _, ok := errors.AsType[brokerFailure](err); !ok {
		return false
	}
	if !IsNetworkFault(err) {
		// A broker that has just left the cluster is unknown to franz-go.
		return r.reached.Load() && inBriefPeriod && !errors.Is(err, kgo.ErrClientClosed)
	}
	return inBriefPeriod || r.reached.Load() || connectedButSilent(err)
}

func connectedButSilent(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return op != nil && op.Op == "read" && errors.Is(err, os.ErrDeadlineExceeded)
}

// attempt holds the state of the retries of one piece of work.
type attempt struct {
	// since is when briefRetryPeriod began.
	since time.Time
	tries int
}

func firstAttempt() attempt { return attempt{since: time.Now()} }

// worthRepeating reports whether a try that ended in err should be repeated.
//
// briefRetryPeriod counts from the first failure, or from the start if that failure was a timeout. It starts again
// after each fault that is retried until the deadline, because a partition often has no leader for a moment when a
// broker returns from a long absence.
func (r *Router) worthRepeating(a *attempt, err error) bool {
	if r.retriable(err, false) || a.tries == 0 && !timedOut(err) {
		a.since = time.Now()
	}
	return r.retriable(err, time.Since(a.since) < briefRetryPeriod)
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

// OutOfTime returns the fault that was being retried when ctx ended, with a note that says why the retries stopped.
func OutOfTime(ctx context.Context, fault error) error {
	switch {
	case errors.Is(fault, ctx.Err()):
		return fault
	case errors.Is(ctx.Err(), context.Canceled):
		return failure.Reword(fault.Error()+" (interrupted)", fault, ctx.Err())
	}
	return failure.Reword(fault.Error()+" (retried until time ran out)", fault, ctx.Err())
}

// errorToReport returns the error of the latest try. If that try only failed because ctx ended, it returns the
// earlier error, which says more.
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
