package wire

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// Blame makes the errors that say who or what is at fault.
type Blame struct {
	// Broker is for a broker that gives no usable answer.
	Broker func(addr string, err error) error
	// Deadline is for a step that ran out of time although no broker had fallen silent. needed is
	// about how long the operation would take until the end of that step.
	Deadline func(done, total int, needed time.Duration) error
}

// pace tells a broker that has fallen silent from work that simply needs more time.
type pace struct {
	started time.Time

	mu sync.Mutex
	// slowest is the longest that any work took that succeeded.
	slowest     time.Duration
	lastSuccess map[int32]time.Time
	failing     map[int32]bool
}

// anyBroker stands for the broker of work that is not about one.
const anyBroker = -1

func (p *pace) succeeded(node int32, began time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.slowest, p.lastSuccess[node], p.failing[node] = max(p.slowest, time.Since(began)), time.Now(), false
}

// failed keeps a broker from being excused in a later step, which may be too short for its silence to stand out.
func (p *pace) failed(node int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failing[node] = true
}

func (p *pace) anyFailing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(p.failing)), true)
}

// wasUnderWay is for work that the deadline ended. It reports whether its broker had been silent for no longer than usual.
func (p *pace) wasUnderWay(ctx context.Context, node int32, began time.Time) bool {
	// A large job takes a while to wind down, which is no silence of the broker's.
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

// neededAtAGuess is for a step that has finished nothing to measure its pace by.
func (p *pace) neededAtAGuess() time.Duration { return 2 * time.Since(p.started) }

func endedByDeadline(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded)
}

// LookUp is Retry for a step that asks which groups, topics or requests there are.
// If the deadline ends its first try, no broker is blamed unless one has fallen silent.
func (r *Router) LookUp(ctx context.Context, try func() error) error {
	began, cutShort, tries := time.Now(), false, 0
	err := r.Retry(ctx, func() error {
		err := try()
		tries++
		cutShort = tries == 1 && endedByDeadline(ctx, err)
		return err
	})
	if cutShort && !r.pace.anyFailing() && r.pace.wasUnderWay(ctx, anyBroker, began) {
		return r.blame.Deadline(0, 0, r.pace.neededAtAGuess())
	}
	return err
}
