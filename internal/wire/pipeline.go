package wire

import (
	"context"
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Answer is the response to one request, or its error.
type Answer struct {
	Resp kmsg.Response
	Err  error
	// sent is false if the request cannot have reached the broker.
	sent bool
}

// Lost reports whether the request was sent and got no response, so that the broker may have carried it out.
func (a Answer) Lost() bool { return a.sent && a.Err != nil }

// Call holds some requests and the function that reads their answers. It lets a caller put several steps into one
// round trip without knowing their requests.
type Call struct {
	Requests []kmsg.Request
	// Read gets an answer for each request, and returns any calls that must follow.
	Read func([]Answer) []Call
}

// One returns a Call of a single request that has no follow-up.
func One(req kmsg.Request, read func(Answer)) Call {
	return Call{[]kmsg.Request{req}, func(answers []Answer) []Call { read(answers[0]); return nil }}
}

// Join makes one Call of several, in order. It skips a Call without requests.
func Join(calls ...Call) (joined Call) {
	for _, call := range calls {
		joined.Requests = append(joined.Requests, call.Requests...)
	}
	joined.Read = func(answers []Answer) (next []Call) {
		for _, call := range calls {
			if n := len(call.Requests); n > 0 {
				next, answers = append(next, call.Read(answers[:n:n])...), answers[n:]
			}
		}
		return next
	}
	return joined
}

// Send pipelines the calls, and then those that follow from them.
func (r *Router) Send(ctx context.Context, node int32, calls ...Call) {
	for call := Join(calls...); len(call.Requests) > 0; {
		call = Join(call.Read(r.Pipeline(ctx, node, call.Requests...))...)
	}
}

// pipeline is Pipeline without the check of the broker's cluster.
func (r *Router) pipeline(ctx context.Context, node int32, reqs ...kmsg.Request) []Answer {
	r.probeOthers(node)
	answers := make([]Answer, len(reqs))
	conn := r.connection(node)
	var inFlight sync.WaitGroup
	var unreachable error
	for i, req := range reqs {
		if unreachable != nil {
			answers[i].Err = unreachable
			continue
		}
		out, done := &outgoing{Request: req, written: make(chan struct{})}, make(chan struct{})
		inFlight.Go(func() {
			defer close(done)
			resp, err := conn.Request(ctx, withBrokerTimeout(ctx, out))
			answers[i] = Answer{Resp: resp, sent: IsClosed(out.written)}
			if err != nil {
				answers[i].Resp, answers[i].Err = nil, r.brokerError(r.Broker(node).Addr(), err)
			} else {
				r.noteReached()
			}
		})
		select {
		case <-out.written:
		case <-done:
			if a := answers[i]; !a.sent && !errors.Is(a.Err, ErrBrokerTooOld) {
				unreachable = a.Err
			}
		}
	}
	inFlight.Wait()
	propagateReadTimeout(answers)
	if unreachable != nil && !r.reached.Load() {
		// Probing the brokers one by one might not get past other dead ones in time, so connect to all at once.
		r.Warm()
	}
	return answers
}

// propagateReadTimeout copies a request's read timeout to the requests that were sent after it. They only saw the
// connection close, and would otherwise report that the broker hung up.
func propagateReadTimeout(answers []Answer) {
	for i := 1; i < len(answers); i++ {
		if before := answers[i-1].Err; connectedButSilent(before) && answers[i].sent && IsNetworkFault(answers[i].Err) {
			answers[i].Err = before
		}
	}
}

// outgoing closes written when franz-go serializes the request. From then on, its order on the connection is fixed.
type outgoing struct {
	kmsg.Request
	once    sync.Once
	written chan struct{}
}

func (o *outgoing) AppendTo(dst []byte) []byte {
	o.once.Do(func() { close(o.written) })
	return o.Request.AppendTo(dst)
}

// IsClosed reports whether c is closed, without waiting.
func IsClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

type capped struct {
	kmsg.Request
	version int16
}

func (c capped) MaxVersion() int16 { return c.version }

// WithMaxVersion keeps a request at or below a version.
func WithMaxVersion(req kmsg.Request, version int16) kmsg.Request {
	return capped{req, min(version, req.MaxVersion())}
}

// VersionsRequest returns an ApiVersions request. It stays below version 3, which requires the client's name.
func VersionsRequest() kmsg.Request { return WithMaxVersion(kmsg.NewPtrApiVersionsRequest(), 2) }

// Text returns a nullable string, with null as empty.
func Text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// TextOrNull returns a nullable string, with empty as null.
func TextOrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
