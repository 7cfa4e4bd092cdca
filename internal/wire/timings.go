package wire

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// ErrorBuilders builds the errors that tell a failing broker from a deadline that was too short.
type ErrorBuilders struct {
	// Broker builds the error for a broker that gave no usable response.
	Broker func(addr string, err error) error
	// Deadline builds the error for a step that ran out of time although the brokers were answering. needed
	// estimates the time from the start of the operation to the end of that step.
	Deadline func(done, total int, needed time.Duration) error
}

// timings records when each broker last answered. When the deadline passes, that shows whether a broker stopped
// answering or the work simply needed more time.
type timings struct {
	started time.Time

	mu sync.Mutex
	// slowest is the duration of the slowest work that succeeded.
	slowest     time.Duration
	lastSuccess map[int32]time.Time
	failing     map[int32]bool
}

// anyBroker is the node id under which work is recorded that any broker can do, such as a metadata request.
const anyBroker = -1

func (p *timings) succeeded(node int32, began time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.slowest = max(p.slowest, time.Since(began))
	p.lastSuccess[node] = time.Now()
	p.failing[node] = false
}

// failed marks a broker as failing until it next succeeds. A later step may be too short to notice by itself that
// the broker does not answer.
func (p *timings) failed(node int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failing[node] = true
}

func (p *timings) anyFailing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(p.failing)), true)
}

// wasResponsive reports whether a broker had been silent for no longer than usual when the deadline ended its work.
// If not, it marks the broker as failing.
func (p *timings) wasResponsive(ctx context.Context, node int32, began time.Time) bool {
	// A large job takes a while to stop after the deadline. That time does not count against the broker.
	end := time.Now()
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(end) {
		end = deadline
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A request on a new connection takes three round trips.
	usual := max(end.Sub(p.started)/4, 3*p.slowest)
	silence := min(end.Sub(began), end.Sub(p.lastSuccess[node]))
	p.failing[node] = p.failing[node] || silence >= usual
	return !p.failing[node]
}

// guessTimeNeeded estimates the time needed when a step finished nothing from which to measure its speed.
func (p *timings) guessTimeNeeded() time.Duration { return 2 * time.Since(p.started) }

func endedByDeadline(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded)
}

// NoteProgress records that a broker has answered one round of a long piece of work. If the time runs out later, the
// error then names the deadline and not that broker.
func (r *Router) NoteProgress(node int32, began time.Time) { r.timings.succeeded(node, began) }

// LookUp is Retry for a step that asks which groups, topics or API versions there are. If the deadline ends its
// first try while the brokers were responsive, the error names the deadline and not a broker.
func (r *Router) LookUp(ctx context.Context, try func() error) error {
	began, cutShort, tries := time.Now(), false, 0
	err := r.Retry(ctx, func() error {
		err := try()
		tries++
		cutShort = tries == 1 && endedByDeadline(ctx, err)
		return err
	})
	if cutShort && !r.timings.anyFailing() && r.timings.wasResponsive(ctx, anyBroker, began) {
		return r.errorFor.Deadline(0, 0, r.timings.guessTimeNeeded())
	}
	return err
}
