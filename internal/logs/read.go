package logs

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// Mode says which records a Read sees.
type Mode int8

const (
	// Raw sees all below the high watermark: markers, and open and aborted transactions too.
	Raw Mode = iota
	// Committed sees what a read_committed consumer does, up to the last stable offset.
	Committed
	// Settled is Committed with the aborted records too, which have Aborted set.
	Settled
)

// isolation is read_committed for Settled too, since only then does Kafka tell which transactions were aborted.
func (m Mode) isolation() int8 {
	if m == Raw {
		return readUncommitted
	}
	return readCommitted
}

// Want asks for the records of one partition from an offset on.
type Want struct {
	group.TopicPartition
	// From moves up to the log's start if it is below.
	From int64
	// Until, if Valid, is the first offset that is not wanted. It lets the reader size its fetches.
	Until group.Offset
	// Budget, if positive, ends the want once so many bytes were fetched. The last batch may overdraw it.
	Budget int64
	// NoPayload does without Key, Value, Headers and Size, which often spares decompressing.
	NoPayload bool
	// Each gets the records in order, each once, and returns false to stop. It only borrows
	// the record and its bytes. The callbacks of one Read never run at the same time.
	Each func(*Record) bool
}

// Result tells how far a Want got.
type Result struct {
	// Next is the offset from which another Want would go on.
	Next int64
	// Bytes is the size of the fetches that served it. Wants that share a fetch each count it.
	Bytes int64
	// AtEnd is set if it ran out of records to see, and Blocked if that was at an open transaction.
	AtEnd, Blocked bool
	Err            error
}

// bytesInFlight bounds what one Read has asked of all brokers and not yet decoded.
const bytesInFlight = 32 << 20

// reader is what the brokers' fetchers share in one Read.
type reader struct {
	router     *wire.Router
	mode       Mode
	partitions map[group.TopicPartition]*partition
	inFlight   *semaphore.Weighted

	// decoding lets one batch expand at a time, and guards decoder.
	decoding sync.Mutex
	decoder  decoder
}

// Read serves the wants, and returns a Result for each, in their order.
func Read(ctx context.Context, r *wire.Router, mode Mode, wants []Want) []Result {
	rd := &reader{router: r, mode: mode, partitions: map[group.TopicPartition]*partition{}, inFlight: semaphore.NewWeighted(bytesInFlight)}
	defer rd.decoder.close()
	results, cursors := make([]Result, len(wants)), make([]cursor, len(wants))
	for i := range wants {
		want := &wants[i]
		results[i].Next = max(want.From, 0)
		cursors[i] = cursor{Want: want, Result: &results[i], at: results[i].Next}
		if cursors[i].satisfied() {
			continue
		}
		p := rd.partitions[want.TopicPartition]
		if p == nil {
			p = &partition{TopicPartition: want.TopicPartition}
			rd.partitions[want.TopicPartition] = p
		}
		p.cursors = append(p.cursors, &cursors[i])
	}
	// One fetcher takes all of a broker's partitions, so that it alone decides how hard the broker is pressed.
	for tp, err := range r.AtLeaders(ctx, slices.Collect(maps.Keys(rd.partitions)), math.MaxInt32, rd.fetchFrom) {
		for _, c := range rd.partitions[tp].cursors {
			c.fail(err)
		}
	}
	return results
}
