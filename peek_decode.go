package kgroups

import (
	"context"
	"errors"
	"slices"

	"github.com/kgroups/kgroups/group"
)

// Each 64-bit number seems to name another schema, and a Decoder's requests are limited.
const mostNumbersTried = 8

// ErrNoDecoder is the Err of what has a schema id, in a Peek without a Decoder.
var ErrNoDecoder = errors.New("no schema registry is given")

// framing is what a topic's keys, or its values, have shown of their schema ids.
type framing struct {
	// schemas are sure to be ids. numbers were only seen in what may be a number, and did not decode it.
	schemas, numbers map[int32]bool
}

func newFraming() framing { return framing{map[int32]bool{}, map[int32]bool{}} }

type topicFraming struct{ keys, values framing }

func (f framing) note(data []byte) {
	if id, framed := group.SchemaID(data); framed && !group.MayBeNumber(data) {
		f.schemas[id] = true
	}
}

// decode takes lists of one topic's records.
func (k *peeker) decode(ctx context.Context, topic string, lists ...[]Record) {
	f, seen := k.framings[topic]
	if !seen {
		f = topicFraming{newFraming(), newFraming()}
		k.framings[topic] = f
	}
	for _, r := range slices.Concat(lists...) {
		f.keys.note(r.Key)
		f.values.note(r.Value)
	}
	for _, records := range lists {
		for i := range records {
			r := &records[i]
			r.DecodedKey = k.decoded(ctx, r.Key, f.keys)
			r.DecodedValue = k.decoded(ctx, r.Value, f.values)
		}
	}
}

func (k *peeker) decoded(ctx context.Context, data []byte, f framing) *Decoded {
	id, framed := group.SchemaID(data)
	mayBeNumber := group.MayBeNumber(data) && !f.schemas[id]
	if !framed || mayBeNumber && len(f.numbers) >= mostNumbersTried {
		return nil
	}
	decoded := Decoded{SchemaID: id, Err: ErrNoDecoder}
	if k.Decoder != nil {
		decoded = k.Decoder.Decode(ctx, data)
	}
	if decoded.Err != nil && mayBeNumber {
		f.numbers[id] = true
		return nil
	}
	if len(decoded.JSON) > k.decodedRoom {
		decoded.JSON, decoded.Err = nil, errPeekFull
	}
	k.decodedRoom -= len(decoded.JSON)
	return &decoded
}
