package logs

import (
	"context"
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kbin"
)

// decoder turns batches into records, one at a time. It reuses its memory from record to record.
type decoder struct {
	stream
	record Record
}

// decode yields a batch's records until yield returns false. Those below *payloadFrom come without a payload.
func (d *decoder) decode(ctx context.Context, b *batch, payloadFrom *int64, yield func(*Record) bool) error {
	if b.format < 2 {
		return d.decodeMessages(ctx, b, payloadFrom, yield)
	}
	if b.count <= 0 {
		return nil
	}
	if err := d.open(ctx, b.attributes&codecBits, b.raw[headerSize:]); err != nil {
		return err
	}
	// A record begins with its length, attributes, time and offset.
	const longestHead = 1 + binary.MaxVarintLen64 + 2*binary.MaxVarintLen32
	for range b.count {
		head, err := d.peek(longestHead)
		if err != nil {
			return err
		}
		in := kbin.Reader{Src: head}
		length := int(in.Varint())
		size := len(head) - len(in.Src) + length
		in.Int8()
		timestamp := b.firstTime + in.Varlong()
		offset := b.base + int64(in.Varint())
		headSize := len(head) - len(in.Src)
		if !in.Ok() || size < headSize || offset < b.base || offset > b.last {
			return errMalformed
		}
		b.initRecord(&d.record, offset, timestamp)
		if offset >= *payloadFrom {
			whole, err := d.next(size)
			if err != nil {
				return err
			}
			d.record.Size = size
			if !d.record.readPayload(whole[headSize:]) {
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
	return nil
}

func (r *Record) readPayload(data []byte) (ok bool) {
	// A decoded header takes far more memory than an encoded one, so their number is limited.
	const mostHeaders = 1 << 16
	in := kbin.Reader{Src: data}
	r.Key, r.Value = in.VarintBytes(), in.VarintBytes()
	count := in.Varint()
	for i := int32(0); i < count && count <= mostHeaders && in.Ok(); i++ {
		r.Headers = append(r.Headers, Header{in.VarintBytes(), in.VarintBytes()})
	}
	return in.Ok() && len(r.Headers) == int(count)
}
