package clientconfig

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kgroups/kgroups/internal/hangup"
)

// tokenRetry repeats a request for a token as Kafka's client does. The pause doubles after each try.
type tokenRetry struct {
	firstPause time.Duration
	// total limits all tries together. Kafka's manual calls it the longest pause, but its code uses it so.
	total time.Duration
	// failure is why the last try failed, or nil. A login does not know the deadline of the request that waits for
	// it, so Explain needs this to say why that request got no answer.
	failure atomic.Pointer[error]
}

// retryTokens returns a fetch that repeats the given one while it fails with a transientError.
func (s *settings) retryTokens(fetch tokenFetch) tokenFetch {
	millisOr := func(key string, byDefault time.Duration) time.Duration {
		if s.get(key) == "" {
			return byDefault
		}
		return s.millis(key)
	}
	s.tokenRetry = &tokenRetry{
		firstPause: millisOr("sasl.login.retry.backoff.ms", 100*time.Millisecond),
		total:      millisOr("sasl.login.retry.backoff.max.ms", 10*time.Second),
	}
	return s.tokenRetry.around(fetch)
}

// transientError marks a failure that another try may mend.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func (r *tokenRetry) around(fetch tokenFetch) tokenFetch {
	return func(ctx context.Context) (string, time.Duration, error) {
		defer r.failure.Store(nil)
		end := time.Now().Add(r.total)
		for pause := r.firstPause; ; pause *= 2 {
			token, lifetime, err := fetch(ctx)
			pause = min(pause, time.Until(end))
			if _, transient := errors.AsType[transientError](err); !transient || pause <= 0 {
				return token, lifetime, err
			}
			r.failure.Store(&err)
			select {
			case <-ctx.Done():
				return "", 0, err
			case <-time.After(pause):
			}
		}
	}
}

// pendingFailure returns the failure that is being retried, or nil.
func (r *tokenRetry) pendingFailure() error {
	if r == nil {
		return nil
	}
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// finalStatuses are those that Kafka's client does not retry.
var finalStatuses = []int{
	http.StatusBadRequest, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden,
	http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusProxyAuthRequired,
	http.StatusConflict, http.StatusGone, http.StatusLengthRequired, http.StatusPreconditionFailed,
	http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong, http.StatusUnsupportedMediaType,
	http.StatusNotImplemented, http.StatusHTTPVersionNotSupported,
}

// isTransientStatus is false for a redirect, which is never followed here.
func isTransientStatus(status int) bool {
	return status >= http.StatusBadRequest && !slices.Contains(finalStatuses, status)
}

// isTransientFault reports whether a request failed in the network. A refused certificate would be refused again.
func isTransientFault(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error"
	}
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || hangup.Is(err)
}

func transientIf(transient bool, err error) error {
	if transient {
		return transientError{err}
	}
	return err
}
