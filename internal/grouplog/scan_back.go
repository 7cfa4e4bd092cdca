package grouplog

import (
	"context"
	"errors"
	"time"

	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Kafka only reads forward, so a scanner goes back from its origin in growing steps. backward reads each record
// once and suits callers that keep little, or have a small budget. widen reads them again and keeps none.

// budget bounds a search. Bytes are as fetched, and a step's last batch may overdraw them.
type budget struct {
	// partitionBytes is for one scanner, and totalBytes for all that share their count.
	partitionBytes, totalBytes int64
	// time never ends a step that is required.
	time time.Duration
}

// demand says whether a search must go further back.
type demand int8

const (
	moreRequired demand = iota
	moreIfCheap
	satisfied
)

const (
	firstStep      = 1024 // offsets
	backwardGrowth = 8
	widenGrowth    = 16
	// An incomplete step is discarded, so each is kept small.
	minStepBytes, maxStepBytes = 1 << 20, 8 << 20
	// A step is planned to fill this share of the bytes that are left, since records differ in size.
	plannedShare = 0.8
)

// ErrTooFarBack is a time since which more was written than a search reads.
var ErrTooFarBack = errors.New("too much was written to " + OffsetsTopic + " since then")

// backward hands take the log before the origin in chunks, newest first, until it is satisfied, the log's start is
// reached or the budget is spent. If it is spent while more is required, it fails with ErrTooFarBack.
func (s *scanner) backward(ctx context.Context, d decoder, limit budget, take func(*chunk) demand) error {
	timed, cancel := context.WithTimeout(ctx, limit.time)
	defer cancel()
	need, left := moreRequired, limit.partitionBytes
	step, stepBytes := int64(firstStep), int64(minStepBytes)
	for until := s.origin; until > s.start; {
		stepCtx := ctx
		if need == moreIfCheap {
			stepCtx = timed
		}
		c := newChunk(d, max(until-step, s.start))
		result := s.forward(stepCtx, c.begin, until, stepBytes, c.add)
		switch {
		case result.Err != nil && stepCtx.Err() != nil && ctx.Err() == nil:
			return nil
		case result.Err != nil:
			return result.Err
		case result.Next < until:
			step /= 2
		default:
			need = take(c)
			until = c.begin
			step *= backwardGrowth
		}
		if need == satisfied || until == s.start {
			return nil
		}
		left -= result.Bytes
		room := left
		if need == moreIfCheap {
			room = min(room, limit.totalBytes-s.spent.Load())
		}
		bytesPerOffset := float64(max(result.Bytes, 1)) / float64(max(result.Next-c.begin, 1))
		step = min(step, until-s.start, int64(min(maxStepBytes, plannedShare*float64(room))/bytesPerOffset))
		if need == moreIfCheap && (step <= 0 || timed.Err() != nil || room < limit.partitionBytes/64) {
			return nil
		}
		if step <= 0 {
			return ErrTooFarBack
		}
		stepBytes = min(room, max(int64(2*bytesPerOffset*float64(step)), minStepBytes))
	}
	return nil
}

// attempt is one reading by widen.
type attempt struct {
	each func(*logs.Record) bool
	// finish is called unless the attempt is discarded, with the offset that it got to.
	finish func(next int64) demand
}

// widen reads up to the origin from ever further back, at first from a distance, until an attempt is satisfied or
// has begun at the log's start. An attempt that is not required is discarded if it fails or exceeds the budget.
func (s *scanner) widen(ctx context.Context, distance int64, limit budget, begin func(from int64) attempt) error {
	timed, cancel := wire.OptionalStep(ctx, limit.time)
	defer cancel()
	for need, left := moreRequired, limit.partitionBytes; ; {
		from := max(s.origin-distance, s.start)
		a, next, gapSeen := begin(from), from, false
		attemptCtx, maxBytes := ctx, int64(0)
		if need == moreIfCheap {
			attemptCtx, maxBytes = timed, left
		}
		result := s.forward(attemptCtx, from, s.origin, maxBytes, func(r *logs.Record) bool {
			gapSeen = gapSeen || r.Offset != next
			next = r.Offset + 1
			return a.each(r)
		})
		if need == moreIfCheap && (result.Err != nil || result.Next < s.origin) {
			return ctx.Err()
		}
		if result.Err != nil {
			return result.Err
		}
		need = a.finish(result.Next)
		left -= result.Bytes
		further := distance * widenGrowth
		switch {
		case need == moreRequired:
		case gapSeen:
			further = s.origin // A compacted part is small, however many offsets it spans.
		case s.oldest.offset == s.start:
			// No compacted part lies ahead, so the size of these records tells how many will fit.
			further = min(further, int64(plannedShare*float64(distance)*float64(left)/float64(max(result.Bytes, 1))))
		}
		if need == satisfied || from == s.start || need == moreIfCheap && (left <= 0 || further <= distance) {
			return nil
		}
		distance = further
	}
}
