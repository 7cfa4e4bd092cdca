package grouplog

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// budget bounds one Read. Bytes are as fetched, and a step's last batch may overdraw them.
type budget struct {
	partitionBytes, totalBytes int64
	// time is for each partition, and they are read side by side. It never ends the first step.
	time time.Duration
}

var defaultBudget = budget{partitionBytes: 32 << 20, totalBytes: 128 << 20, time: time.Second}

const (
	firstStep  = 1024 // offsets
	stepGrowth = 8
	// A step that is cut short does not join up with what was read before, so none stakes much.
	largestStepBytes = 8 << 20
	leastStakeBytes  = 1 << 20
)

var errNoEnd = errors.New("the newest records of " + OffsetsTopic + " are too large to read")

// tail follows one partition of the log for some groups.
type tail struct {
	group.TopicPartition
	groups map[string]*asked
	// fold is nil until the first reading, and again when a group is added.
	fold *fold
	err  error
}

// asked is a group's latest Need.
type asked struct {
	Need
	at time.Time
}

// reading is what the tails share in one Read.
type reading struct {
	router *wire.Router
	budget
	spent atomic.Int64
}

// fetch reads a range of offsets, for at most stake bytes.
func (rd *reading) fetch(ctx context.Context, t *tail, from, until, stake int64) (*stretch, logs.Result) {
	s := newStretch(t.groups, from)
	rd.spent.Add(stake)
	want := logs.Want{TopicPartition: t.TopicPartition, From: from, Until: group.OffsetAt(until), Budget: stake, Each: s.add}
	result := logs.Read(ctx, rd.router, logs.Raw, []logs.Want{want})[0]
	rd.spent.Add(result.Bytes - stake)
	return s, result
}

// update brings a tail up to the log's end.
func (rd *reading) update(ctx context.Context, t *tail, start, end, share int64) error {
	if t.fold != nil && t.fold.next <= end {
		s, result := rd.fetch(ctx, t, t.fold.next, end, share)
		t.fold.add(s)
		if t.fold.forget(); result.Err != nil || result.Next >= end {
			return result.Err
		}
	}
	// If the log was cut back, or has run too far ahead, its end matters more than what was known.
	var err error
	t.fold, err = rd.backwards(ctx, t, start, end)
	return err
}

// backwards reads from the end in growing steps, until the needs are met or the budget is spent.
func (rd *reading) backwards(ctx context.Context, t *tail, start, end int64) (*fold, error) {
	timed, cancel := context.WithTimeout(ctx, rd.time)
	defer cancel()
	var stretches []*stretch
	f, left := newFold(end), rd.partitionBytes
	for step, stake := int64(firstStep), int64(leastStakeBytes); f.begin > start; {
		stepCtx := ctx
		if f.started {
			stepCtx = timed
		}
		from := max(f.begin-step, start)
		s, result := rd.fetch(stepCtx, t, from, f.begin, stake)
		if result.Err != nil {
			if f.started && timed.Err() != nil && ctx.Err() == nil {
				break
			}
			return nil, result.Err
		}
		if result.Next >= f.begin {
			stretches = slices.Insert(stretches, 0, s)
			f = newFold(from)
			for _, s := range stretches {
				f.add(s)
			}
			if f.started && t.metBy(f) {
				break
			}
			step *= stepGrowth
		} else {
			step /= 2
		}
		left -= result.Bytes
		room := left
		if f.started {
			room = min(room, rd.totalBytes-rd.spent.Load())
		}
		// A step takes what should fit its room with a margin, by the size of the records just read.
		perOffset := float64(max(result.Bytes, 1)) / float64(max(result.Next-from, 1))
		step = min(step, f.begin-start, int64(min(largestStepBytes, 0.8*float64(room))/perOffset))
		if step <= 0 || f.started && (timed.Err() != nil || room < rd.partitionBytes/64) {
			break
		}
		stake = min(room, max(int64(2*perOffset*float64(step)), leastStakeBytes))
	}
	if !f.started && f.begin > start {
		return nil, errNoEnd
	}
	return f, nil
}

func (t *tail) metBy(f *fold) bool {
	for _, asked := range t.groups {
		if !f.meets(asked.Need) {
			return false
		}
	}
	return true
}
