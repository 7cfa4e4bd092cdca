package kgroups

import (
	"slices"
	"time"
)

const (
	// A jump ahead is at least leastJump offsets, and jumpFactor times the largest of at least leastSteps before it.
	leastJump, jumpFactor, leastSteps = 1000, 50, 3
	// A pause is at least leastPause, and pauseFactor times a silence that is a habit: one that came habitAfter times lately.
	leastPause, pauseFactor, habitAfter = time.Minute, 3, 3
	paceMemory                          = 16
)

// lastFew remembers the last paceMemory values, in no order.
type lastFew[T any] struct {
	count  int
	values [paceMemory]T
}

func (l *lastFew[T]) add(value T) {
	l.values[l.count%paceMemory] = value
	l.count++
}

// bookmark is a partition's last commit, and the steps that led there.
type bookmark struct {
	offset int64
	era    int
	steps  lastFew[int64]
}

// moveTo takes a commit that is known to follow the last, and returns the kind of jump that it is, if any.
func (b *bookmark) moveTo(offset int64) (jump HistoryEventKind) {
	from, step := b.offset, offset-b.offset
	b.offset = offset
	switch {
	case offset < from:
		return HistoryJumpBack
	case step == 0 || from < 0:
		return ""
	case step >= leastJump && b.steps.count >= leastSteps && step/jumpFactor >= slices.Max(b.steps.values[:]):
		jump = HistoryJumpAhead
	}
	b.steps.add(step)
	return jump
}

// cadence follows the silences between a group's commits.
type cadence struct {
	last     time.Time
	era      int
	silences lastFew[time.Duration]
	// noted is when the last of silences ended.
	noted time.Time
}

// beat takes a commit. It returns the silence before it, or zero if that is not known, and whether that was a pause.
func (c *cadence) beat(at time.Time, era int) (silence time.Duration, pause bool) {
	if !c.last.IsZero() && era == c.era {
		silence = at.Sub(c.last)
	}
	c.last, c.era = at, era
	if silence >= leastPause {
		habits := c.silences.values
		slices.Sort(habits[:])
		pause = silence >= pauseFactor*habits[paceMemory-habitAfter]
	}
	// Members that commit together must not crowd out the silence between their rounds, yet old pauses must be forgotten.
	if silence >= time.Second || at.Sub(c.noted) >= leastPause {
		c.silences.add(silence)
		c.noted = at
	}
	return silence, pause
}
