package grouplog

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// scanner fetches one partition of the log, as it was when the scanner was opened.
type scanner struct {
	router    *wire.Router
	partition group.TopicPartition
	groups    []string
	// The log has the offsets from start up to end. origin is the first offset at or after the time that the
	// scanner was opened at, or else end.
	start, origin, end int64
	// oldest is the log's first record. It is set by findOldest.
	oldest position
	// spent counts the bytes that were fetched. Scanners that share a budget share it.
	spent *atomic.Int64
	// err says why the scanner could not be opened.
	err error

	// These are for the locator. All from readFrom to the end has been read, and failed is set if a fetch has failed.
	sightings sightings
	readFrom  int64
	failed    bool
}

// openScanners returns a scanner for each partition. Its origin is at a time, or at the end if that is zero.
// This is the only place in the package that turns a time into an offset.
func (l *locator) openScanners(ctx context.Context, r *wire.Router, placed placement, at time.Time) []*scanner {
	set, queries := logs.Set{}, []logs.Query{logs.Start, logs.End}
	for tp := range placed {
		set.Add(tp)
	}
	if !at.IsZero() {
		queries = append(queries, logs.ByTime(at))
	}
	set.Read(ctx, r, queries...)
	var scanners []*scanner
	for tp, b := range set {
		s := &scanner{
			router: r, partition: tp, groups: placed[tp], spent: new(atomic.Int64),
			start: b.Start.At, origin: b.End.At, end: b.End.At,
			err:       cmp.Or(b.Start.Err, b.End.Err, b.ByTime.Err),
			sightings: sightings{partition: tp.Partition, sought: map[string]bool{}}, readFrom: b.End.At,
		}
		for _, name := range s.groups {
			if !l.places[name].found {
				s.sightings.sought[name] = true
			}
		}
		if b.ByTime.Valid {
			s.origin = min(b.ByTime.At, s.end)
		}
		scanners = append(scanners, s)
	}
	return scanners
}

// want asks for the records from one offset up to another. Many can go into one call of logs.Read.
func (s *scanner) want(from, until int64, each func(*logs.Record) bool) logs.Want {
	return logs.Want{TopicPartition: s.partition, From: from, Until: group.OffsetAt(until), Each: each}
}

// forward hands each the records from one offset up to another, until it returns false or maxBytes were fetched.
// A maxBytes of 0 is no limit.
func (s *scanner) forward(ctx context.Context, from, until, maxBytes int64, each func(*logs.Record) bool) logs.Result {
	want := s.want(from, until, s.sightings.watching(each))
	want.Budget = maxBytes
	// The bytes are reserved first, so that scanners that run side by side do not all count on them.
	s.spent.Add(maxBytes)
	result := logs.Read(ctx, s.router, logs.Raw, []logs.Want{want})[0]
	s.spent.Add(result.Bytes - maxBytes)
	s.noteRead(ctx, from, result)
	return result
}

func (s *scanner) noteRead(ctx context.Context, from int64, result logs.Result) {
	if result.Err == nil && result.Next >= s.readFrom {
		s.readFrom = min(s.readFrom, from)
	}
	s.failed = s.failed || result.Err != nil && ctx.Err() == nil
}

// readAll reports whether every record of the partition has been read.
func (s *scanner) readAll() bool { return s.readFrom <= s.start }

// skim is forward up to the log's end for positions alone. That often spares decompressing, unless a group is sought.
func (s *scanner) skim(ctx context.Context, from int64, each func(position) bool) logs.Result {
	takePosition := func(r *logs.Record) bool { return each(position{r.Offset, r.Timestamp}) }
	want := s.want(from, s.end, s.sightings.watching(takePosition))
	want.NoPayload = len(s.sightings.sought) == 0
	return logs.Read(ctx, s.router, logs.Raw, []logs.Want{want})[0]
}

func (s *scanner) findOldest(ctx context.Context) error {
	return s.skim(ctx, s.start, func(at position) bool {
		s.oldest = at
		return false
	}).Err
}

// unbrokenRun is how many offsets without a gap are taken for the end of a compacted part.
const unbrokenRun = 20_000

// endOfGaps looks ahead for the first record after a compacted part. Its offset is 0 if no gap is near, and the
// log's end, without a time, if the last records are missing.
func (s *scanner) endOfGaps(ctx context.Context, from int64) (end position, err error) {
	next := from
	result := s.skim(ctx, from, func(at position) bool {
		if at.offset != next {
			end = at
		}
		next = at.offset + 1
		return next < max(from, end.offset)+unbrokenRun
	})
	if next < s.end && (result.Next >= s.end || result.AtEnd) {
		end = position{offset: s.end}
	}
	return end, result.Err
}
