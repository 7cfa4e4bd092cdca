package logs

import (
	"context"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// BackwardsAtOnce is how many logs are read together, which bounds what their readers hold.
const BackwardsAtOnce = 256

// BytesPerStep returns what one step may read of each of so many partitions.
func BytesPerStep(partitions int) int64 {
	const inAll, least, most = 32 << 20, 16 << 10, 4 << 20
	return min(max(inAll/int64(max(partitions, 1)), least), most)
}

// Backwards reads a log in steps towards its start. Kafka only reads forwards, so a step that ran out of bytes
// would miss the nearest records. Each step is therefore sized by the records of the one before.
type Backwards struct {
	// Position is where the next step ends.
	Position
	Each func(*Record)
	// RecordSize is zero until a record was seen.
	RecordSize int64
	// cutShort is set once a step has run out of bytes all the same.
	cutShort bool
	Err      error
}

// StepBack reads up to so many offsets further back in each log that has more.
func StepBack(ctx context.Context, r *wire.Router, readers []*Backwards, offsets, budget int64) {
	const fewestOffsets = 8
	type step struct {
		*Backwards
		records, bytes int64
	}
	var steps []*step
	var wants []Want
	for _, b := range readers {
		if b.Offset <= 0 || b.cutShort || b.Err != nil {
			continue
		}
		s := &step{Backwards: b}
		width := min(offsets, max(budget/max(b.RecordSize, 1), fewestOffsets))
		steps = append(steps, s)
		wants = append(wants, Want{TopicPartition: b.TopicPartition, From: max(b.Offset-width, 0),
			Until: group.OffsetAt(b.Offset), Budget: 2 * max(budget, width*b.RecordSize),
			Each: func(record *Record) bool {
				s.records++
				s.bytes += int64(record.Size)
				b.Each(record)
				return true
			}})
	}
	if len(wants) == 0 {
		return
	}
	for i, result := range ReadData(ctx, r, wants) {
		s := steps[i]
		s.Err = result.Err
		s.cutShort = result.Next < s.Offset && !result.AtEnd
		s.Offset = wants[i].From
		if s.records > 0 {
			s.RecordSize = s.bytes / s.records
		}
	}
}
