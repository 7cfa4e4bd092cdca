package logs

import (
	"context"

	"github.com/twmb/franz-go/pkg/kbin"
)

// messageHeadSize covers the checksum, format, attributes and, from format 1, time of a message.
func messageHeadSize(format byte) int { return 6 + 8*int(min(format, 1)) }

// decodeMessages is decode for the formats from before Kafka 0.11, which stay in a log until it is cleaned.
func (d *decoder) decodeMessages(ctx context.Context, b *batch, payloadFrom *int64, yield func(*Record) bool) error {
	set, shift := b.raw, int64(0)
	if b.compressed() {
		in := kbin.Reader{Src: b.raw[prefixSize+messageHeadSize(b.format):]}
		in.NullableBytes()
		set = in.NullableBytes()
		if !in.Ok() {
			return errMalformed
		}
	}
	if b.compressed() && b.format == 1 {
		// The inner messages have relative offsets. The wrapper has the absolute offset of the last one, so a first
		// pass finds the difference.
		never := b.last + 1
		findShift := func(r *Record) bool {
			shift = b.last - r.Offset
			return true
		}
		if err := d.walkMessages(ctx, b, set, 0, &never, findShift); err != nil {
			return err
		}
	}
	return d.walkMessages(ctx, b, set, shift, payloadFrom, yield)
}

func (d *decoder) walkMessages(ctx context.Context, b *batch, set []byte, shift int64, payloadFrom *int64,
	yield func(*Record) bool,
) error {
	if err := d.open(ctx, b.attributes&codecBits, set); err != nil {
		return err
	}
	headSize := prefixSize + messageHeadSize(b.format)
	for {
		head, err := d.peek(headSize)
		if err != nil || len(head) == 0 {
			return err
		}
		if len(head) < headSize {
			return errMalformed
		}
		offset, size, timestamp := int64At(head, 0)+shift, prefixSize+int(int32At(head, 8)), int64(-1)
		if size < headSize || offset > b.last {
			return errMalformed
		}
		if b.format == 1 {
			timestamp = int64At(head, 18)
		}
		b.initRecord(&d.record, offset, timestamp)
		if offset >= *payloadFrom {
			whole, err := d.next(size)
			if err != nil {
				return err
			}
			in := kbin.Reader{Src: whole[headSize:]}
			d.record.Key, d.record.Value = in.NullableBytes(), in.NullableBytes()
			d.record.Size = size
			if !in.Ok() {
				return errMalformed
			}
			size = 0
		}
		if !yield(&d.record) {
			return nil
		}
		if err := d.skip(size); err != nil {
			return err
		}
	}
}
