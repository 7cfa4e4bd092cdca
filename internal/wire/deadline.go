package wire

import (
	"context"
	"time"
)

// Step gives one step of an operation three quarters of the remaining time, so
// that a broker that never answers leaves some for the steps after it.
func Step(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)*3/4)
	}
	return context.WithCancel(ctx)
}

// OptionalStep limits a step that the operation can do without. The step gets a quarter of the remaining time, and
// never longer than most.
func OptionalStep(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/4)
	}
	return context.WithTimeout(ctx, most)
}

// cleanUpTimeout is how long a clean-up may go on after an interruption. It is also the most time that
// BeforeCleanUp reserves.
const cleanUpTimeout = 2 * time.Second

// BeforeCleanUp returns a context that ends a little before ctx does, to leave time for CleanUp.
func BeforeCleanUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-min(cleanUpTimeout, time.Until(deadline)/10)))
	}
	return context.WithCancel(ctx)
}

// CleanUp runs work until the timeout or the operation's deadline, whichever comes first. If the operation is
// interrupted, work gets up to cleanUpTimeout more.
func (r *Router) CleanUp(timeout time.Duration, work func(context.Context)) {
	if deadline, ok := r.operation.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.operation), timeout)
	defer cancel()
	defer context.AfterFunc(r.operation, func() { time.AfterFunc(cleanUpTimeout, cancel) })()
	work(ctx)
}

// Sleep reports false if ctx ends before d has passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

// Poll paces a loop that waits for a condition:
//
//	for p := wire.PollFor(timeout, interval); p.Next(ctx); { check, and return if it holds }
type Poll struct {
	Interval time.Duration
	// Until is when the last check begins. If it is zero, the checks go on until the context ends.
	Until time.Time

	lastCheck time.Time
}

// PollFor returns a Poll whose last check begins once the timeout has passed.
func PollFor(timeout, interval time.Duration) *Poll {
	return &Poll{Interval: interval, Until: time.Now().Add(timeout)}
}

// Next waits until the next check is due. The first call always reports true at once. Later calls report false
// after the last check, or once ctx has ended.
func (p *Poll) Next(ctx context.Context) bool {
	if !p.lastCheck.IsZero() {
		pause := p.Interval - time.Since(p.lastCheck)
		if !p.Until.IsZero() {
			pause = min(pause, time.Until(p.Until))
		}
		if p.Last() || !Sleep(ctx, pause) {
			return false
		}
	}
	p.lastCheck = time.Now()
	return true
}

// Last reports whether the current check is the last.
func (p *Poll) Last() bool { return !p.Until.IsZero() && !p.lastCheck.Before(p.Until) }
