package wire

import (
	"sync"
	"time"
)

// Blame makes the errors that say who or what is at fault.
type Blame struct {
	// Broker is for a broker that gives no usable answer.
	Broker func(addr string, err error) error
	// Deadline is for a step that ran out of time while answers were still coming. needed is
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

// wasUnderWay is for work that the deadline ended. It reports whether its broker had been silent for no longer than usual.
func (p *pace) wasUnderWay(node int32, began time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A request on a new connection takes three round trips.
	usual := max(time.Since(p.started)/4, 3*p.slowest)
	silence := min(time.Since(began), time.Since(p.lastSuccess[node]))
	p.failing[node] = p.failing[node] || silence >= usual
	return !p.failing[node]
}
