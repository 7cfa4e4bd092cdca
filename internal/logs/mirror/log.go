package mirror

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Log is one partition, between bounds that were read once.
type Log struct {
	Start, End int64
	Reader
}

// Reader reads a partition.
type Reader interface {
	// ByTime finds the first offset whose timestamp is at least this one. It may be that of a marker.
	ByTime(timestamp int64) (group.Offset, error)
	// Scan calls each for the records in [from, until), and stops when it returns false. It skips transaction
	// markers, and in the mode Committed also aborted records. It includes the records of open transactions.
	Scan(mode logs.Mode, from, until int64, each func(*logs.Record) bool) error
}

// AtBroker returns the Reader of a partition in a cluster.
func AtBroker(ctx context.Context, r *wire.Router, tp group.TopicPartition) Reader {
	return remote{ctx, r, tp}
}

type remote struct {
	ctx    context.Context
	router *wire.Router
	tp     group.TopicPartition
}

func (l remote) ByTime(timestamp int64) (group.Offset, error) {
	set := logs.Set{}
	bounds := set.Add(l.tp)
	set.Read(l.ctx, l.router, logs.ByTime(time.UnixMilli(timestamp)))
	return bounds.ByTime, bounds.ByTime.Err
}

func (l remote) Scan(mode logs.Mode, from, until int64, each func(*logs.Record) bool) error {
	want := logs.Want{
		TopicPartition: l.tp,
		From:           from,
		Until:          group.OffsetAt(until),
		Each:           func(r *logs.Record) bool { return r.Control || each(r) },
	}
	result := logs.Read(l.ctx, l.router, mode, []logs.Want{want})[0]
	if result.Blocked && mode == logs.Committed {
		return l.Scan(logs.Raw, result.Next, until, each)
	}
	return result.Err
}

// identity is a hash of a record's time, key and value. Headers are left out, since some mirrors add their own.
type identity [sha256.Size / 2]byte

// record is what is kept of a record.
type record struct {
	identity
	offset, time int64
	size         int
	appendTime   bool
}

func recordOf(r *logs.Record) record {
	head := binary.AppendVarint(nil, r.Timestamp)
	for _, field := range [][]byte{r.Key, r.Value} {
		length := int64(len(field))
		if field == nil {
			length = -1
		}
		head = binary.AppendVarint(head, length)
	}
	hash := sha256.New()
	for _, part := range [][]byte{head, r.Key, r.Value} {
		hash.Write(part)
	}
	return record{identity(hash.Sum(nil)), r.Offset, r.Timestamp, r.Size, r.AppendTime}
}

// limit bounds one reading. The record that reaches it is the last.
type limit struct{ records, bytes int }

func (l *limit) spend(r record) (more bool) {
	l.records, l.bytes = l.records-1, l.bytes-r.size
	return l.records > 0 && l.bytes > 0
}

// reachedBy reports whether a reading that returned these records was ended by the limit.
func (l limit) reachedBy(records []record) bool {
	return slices.ContainsFunc(records, func(r record) bool { return !l.spend(r) })
}

// walk hands over records until each returns false or the limit is reached.
func (l Log) walk(mode logs.Mode, from, until int64, most limit, each func(record) bool) error {
	return l.Scan(mode, from, until, func(raw *logs.Record) bool {
		r := recordOf(raw)
		return each(r) && most.spend(r)
	})
}

// from returns the first records from an offset on.
func (l Log) from(offset int64, most limit) (records []record, err error) {
	err = l.walk(logs.Committed, max(offset, l.Start), l.End, most, func(r record) bool {
		records = append(records, r)
		return true
	})
	return records, err
}

// before returns the last records before an offset, newest first. Kafka reads only forwards, so it reads ever
// larger ranges, each further back.
func (l Log) before(offset int64, most limit) (records []record, err error) {
	for step := int64(min(2*most.records, longestFirstStep)); offset > l.Start; step *= stepGrowth {
		var stretch []record
		from := max(offset-step, l.Start)
		err := l.Scan(logs.Committed, from, offset, func(r *logs.Record) bool {
			stretch = append(stretch[max(0, len(stretch)-most.records):], recordOf(r))
			return true
		})
		if err != nil {
			return nil, err
		}
		for _, r := range slices.Backward(stretch) {
			records = append(records, r)
			if !most.spend(r) {
				return records, nil
			}
		}
		if len(stretch) > 0 {
			// Size the next range to about what is left of the limit, judging by the records just read.
			bytes := 1
			for _, r := range stretch {
				bytes += r.size
			}
			share := min(float64(most.records)/float64(len(stretch)), float64(most.bytes)/float64(bytes))
			step = min(step, int64(share*float64(step)/stepGrowth*1.1)+1)
		}
		offset = from
	}
	return records, nil
}

const longestFirstStep, stepGrowth = 32, 8

// firstAt returns the offset that a search by time finds, or the end.
func (l Log) firstAt(timestamp int64) (int64, error) {
	if timestamp < 0 {
		return l.Start, nil
	}
	found, err := l.ByTime(timestamp)
	if !found.Valid {
		return l.End, err
	}
	return min(found.At, l.End), nil
}
