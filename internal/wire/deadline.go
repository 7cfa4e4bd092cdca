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

// OptionalStep bounds a step that the operation can do without: by most, and by a quarter of the remaining time.
func OptionalStep(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/4)
	}
	return context.WithTimeout(ctx, most)
}

// cleanUpPatience is what a clean-up gets after an interruption, and the most that is kept back for it.
const cleanUpPatience = 2 * time.Second

// BeforeCleanUp ends a little before ctx does, to leave time for CleanUp.
func BeforeCleanUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-min(cleanUpPatience, time.Until(deadline)/10)))
	}
	return context.WithCancel(ctx)
}

// CleanUp runs work for up to patience. It keeps the operation's deadline, and briefly outlives an interruption.
func (r *Router) CleanUp(patience time.Duration, work func(context.Context)) {
	if deadline, ok := r.operation.Deadline(); ok {
		patience = min(patience, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.operation), patience)
	defer cancel()
	defer context.AfterFunc(r.operation, func() { time.AfterFunc(cleanUpPatience, cancel) })()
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
//	for p := wire.PollFor(patience, interval); p.Next(ctx); { look, and return if it holds }
type Poll struct {
	Interval time.Duration
	// Until is when the last look begins. Zero means never.
	Until time.Time

	lastLook time.Time
}

// PollFor returns a Poll whose last look begins once patience has passed.
func PollFor(patience, interval time.Duration) *Poll {
	return &Poll{Interval: interval, Until: time.Now().Add(patience)}
}

// Next waits for the next look. It always grants a first, and reports false after the last or once ctx has ended.
func (p *Poll) Next(ctx context.Context) bool {
	if !p.lastLook.IsZero() {
		pause := p.Interval - time.Since(p.lastLook)
		if !p.Until.IsZero() {
			pause = min(pause, time.Until(p.Until))
		}
		if p.Last() || !Sleep(ctx, pause) {
			return false
		}
	}
	p.lastLook = time.Now()
	return true
}

// Last reports whether the current look is the last.
func (p *Poll) Last() bool { return !p.Until.IsZero() && !p.lastLook.Before(p.Until) }
