package grouplog

import (
	"cmp"
	"context"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

const (
	// unbrokenRun is how many offsets without a gap are taken for the end of a compacted stretch.
	unbrokenRun = 20_000
	// recordsPerDelivery bounds what the reader holds ready while its caller is busy.
	recordsPerDelivery = 16 << 10
)

// Replay reads one group's records from a time up to where the log ended when it was opened.
type Replay struct {
	// Baseline is where the group stood at that time.
	Baseline Baseline

	router    *wire.Router
	partition group.TopicPartition
	since     time.Time
	// The window is the offsets from begin up to end. The log starts at start, and oldest is its first record.
	start, begin, end int64
	oldest            point
	opened            time.Time
	ledger            *ledger
}

// Extent says what a replay has covered. A time is zero if there is no such record.
type Extent struct {
	// Partition is the group's partition of the log.
	Partition int32
	// Oldest is the time of the log's first record, and Newest of the last that was read, whichever group wrote them.
	Oldest, Newest time.Time
	// CompleteFrom is since when nothing is missing. Before it the log is compacted if Compacted is set, and else was not read.
	CompleteFrom time.Time
	Compacted    bool
	// LastOwn is the time of the group's last record, which may lie before the window.
	LastOwn time.Time
	// Tally is of the window.
	Tally
}

// OpenReplay finds a time in a group's part of the log, and looks back from there for its Baseline.
func OpenReplay(ctx context.Context, r *wire.Router, group string, since time.Time) (*Replay, error) {
	topic, err := lookUpLog(ctx, r, true)
	if err != nil {
		return nil, err
	}
	p := &Replay{router: r, partition: partitionOf(group, len(topic.Leaders)), since: since, opened: time.Now()}
	set := logs.Set{}
	bounds := set.Add(p.partition)
	set.Read(ctx, r, logs.Start, logs.End, logs.ByTime(since))
	if err := cmp.Or(bounds.Start.Err, bounds.End.Err, bounds.ByTime.Err); err != nil {
		return nil, err
	}
	p.start, p.begin, p.end = bounds.Start.At, bounds.End.At, bounds.End.At
	if bounds.ByTime.Valid {
		p.begin = min(bounds.ByTime.At, p.end)
	}
	first := p.read(ctx, logs.Want{From: p.start, NoPayload: true, Each: func(r *logs.Record) bool {
		p.oldest = point{r.Offset, r.Timestamp}
		return false
	}}, p.end)
	if first.Err != nil {
		return nil, first.Err
	}
	return p, p.lookBack(ctx, group, baselineBudget)
}

func (p *Replay) read(ctx context.Context, want logs.Want, until int64) logs.Result {
	want.TopicPartition, want.Until = p.partition, group.OffsetAt(until)
	return logs.Read(ctx, p.router, logs.Raw, []logs.Want{want})[0]
}

// delivery is some moments, and the share of the window that had been read after them.
type delivery struct {
	moments []Moment
	share   float64
}

// Run hands each the moments of the window in order, some at a time, with the share of the window that is read.
// It stops if each returns false. It may be called once.
func (p *Replay) Run(ctx context.Context, each func(moments []Moment, share float64) bool) (Extent, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	deliveries := make(chan delivery, 1)
	var err error
	go func() {
		defer close(deliveries)
		err = p.stream(ctx, func(d delivery) { deliveries <- d })
	}()
	// The reader must be able to end, even if each panics.
	drain := func() {
		cancel()
		for open := true; open; {
			_, open = <-deliveries
		}
	}
	defer drain()
	for d := range deliveries {
		if !each(d.moments, d.share) {
			drain()
			return p.extent(), nil
		}
	}
	return p.extent(), err
}

func (p *Replay) stream(ctx context.Context, deliver func(delivery)) error {
	l, records := p.ledger, 0
	var ready []Moment
	l.emit = func(m Moment) { ready = append(ready, m) }
	send := func() {
		deliver(delivery{ready, float64(max(l.next-p.begin, 0)) / float64(max(p.end-p.begin, 1))})
		ready = nil
	}
	defer send()
	defer l.settle()
	for from := p.since; l.next < p.end; from = time.UnixMilli(l.newest) {
		gapsEnd, err := p.endOfGaps(ctx, l.next)
		if err != nil {
			return err
		}
		if gapsEnd.offset > 0 {
			l.announce(from, gapsEnd)
		}
		result := p.read(ctx, logs.Want{From: l.next, Each: func(r *logs.Record) bool {
			if r.Offset != l.next && r.Offset > l.remnantsEnd {
				return false
			}
			l.add(r)
			if records++; records%recordsPerDelivery == 0 {
				send()
			}
			return true
		}}, p.end)
		switch {
		case result.Err != nil:
			return result.Err
		case l.next < p.end && l.remnantsEnd == p.end:
			l.passGap()
			l.next, l.completeFrom = p.end, p.opened.UnixMilli()
		case l.next < p.end:
			// This gap was not foreseen. The cleaner may be at work right now, and then what was read does not fit what is left.
			l.loseTrack()
		}
	}
	return nil
}

// endOfGaps looks ahead for the first record after a compacted stretch. Its offset is 0 if no gap is near.
func (p *Replay) endOfGaps(ctx context.Context, from int64) (end point, err error) {
	next := from
	result := p.read(ctx, logs.Want{From: from, NoPayload: true, Each: func(r *logs.Record) bool {
		if r.Offset != next {
			end = point{r.Offset, r.Timestamp}
		}
		next = r.Offset + 1
		return next < max(from, end.offset)+unbrokenRun
	}}, p.end)
	if next < p.end && (result.Next >= p.end || result.AtEnd) {
		end = point{p.end, p.opened.UnixMilli()}
	}
	return end, result.Err
}

func (p *Replay) extent() Extent {
	l := p.ledger
	return Extent{Partition: p.partition.Partition, Oldest: timeOrZero(p.oldest.time), Newest: timeOrZero(l.newest),
		CompleteFrom: timeOrZero(l.completeFrom), Compacted: l.gapSeen, LastOwn: timeOrZero(l.lastOwn), Tally: l.counts()}
}

func timeOrZero(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
