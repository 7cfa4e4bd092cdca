package kgroups

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/hangup"
)

// answer is what came of one request.
type answer struct {
	resp kmsg.Response
	err  error
	// sent is false if the request cannot have reached the broker.
	sent bool
}

// lost reports whether the broker may have acted without our hearing of it.
func (a answer) lost() bool { return a.sent && a.err != nil }

// mayHaveActed reports whether a coordinator can return err for a write that takes effect.
func mayHaveActed(err error) bool {
	return isAny(err, kerr.RequestTimedOut, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.UnknownServerError, errUnanswered)
}

// capped keeps a request at or below a version.
type capped struct {
	kmsg.Request
	version int16
}

func (c capped) MaxVersion() int16 { return c.version }

// watched tells when franz-go serializes a request, which fixes its place on the wire.
type watched struct {
	kmsg.Request
	once    sync.Once
	written chan struct{}
}

func (w *watched) AppendTo(dst []byte) []byte {
	w.once.Do(func() { close(w.written) })
	return w.Request.AppendTo(dst)
}

// pipeline sends requests to a broker in order without waiting for answers in
// between. Kafka serves a connection's requests one by one, so each sees the
// effect of those before it, and all cost one round trip together.
func (r *router) pipeline(ctx context.Context, node int32, reqs ...kmsg.Request) []answer {
	answers := make([]answer, len(reqs))
	conn := r.connection(node)
	var inFlight sync.WaitGroup
	var unreachable error
	for i, req := range reqs {
		if unreachable != nil {
			answers[i].err = unreachable
			continue
		}
		w, done := &watched{Request: req, written: make(chan struct{})}, make(chan struct{})
		inFlight.Go(func() {
			defer close(done)
			resp, err := conn.Request(ctx, w)
			answers[i] = answer{resp: resp, sent: isClosed(w.written)}
			if err != nil {
				answers[i].resp, answers[i].err = nil, brokerError(r.broker(node).Addr(), r.withoutGuesses(err))
			} else {
				r.reached.Store(true)
			}
		})
		select {
		case <-w.written:
		case <-done:
			if a := answers[i]; !a.sent && !errors.Is(a.err, ErrBrokerTooOld) {
				unreachable = a.err
			}
		}
	}
	inFlight.Wait()
	if unreachable != nil && !r.reached.Load() {
		r.warm() // to tell one broker that is down from addresses that are all wrong
	}
	return answers
}

var errHungUp = errors.New("the broker closed the connection")

// withoutGuesses drops franz-go's guess that TLS or a login is missing, and the
// causes that others would guess from, once a broker has taken these settings.
func (r *router) withoutGuesses(err error) error {
	hungUp := hangup.Is(err) || strings.Contains(err.Error(), "connection has died")
	if hungUp && r.reached.Load() {
		return errHungUp
	}
	return err
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// versionsRequest stays below version 3, which wants the client's name.
func versionsRequest() kmsg.Request { return capped{kmsg.NewPtrApiVersionsRequest(), 2} }

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func textOrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
