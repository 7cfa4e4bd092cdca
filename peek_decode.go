package kgroups

import (
	"context"
	"errors"

	"github.com/kgroups/kgroups/group"
)

// Each 64-bit number seems to name another schema, and a Decoder's requests are limited.
const mostNumbersTried = 8

// ErrNoDecoder is the Err of what has a schema id, in a Peek without a Decoder.
var ErrNoDecoder = errors.New("no schema registry is given")

func (k *peeker) noteSchemaIDs(records []Record) {
	for _, r := range records {
		for _, data := range [][]byte{r.Key, r.Value} {
			if id, framed := group.SchemaID(data); framed && !group.MayBeNumber(data) {
				k.schemaIDs[id] = true
			}
		}
	}
}

func (k *peeker) decode(ctx context.Context, records []Record) {
	for i := range records {
		r := &records[i]
		r.DecodedKey = k.decoded(ctx, r.Key)
		r.DecodedValue = k.decoded(ctx, r.Value)
	}
}

func (k *peeker) decoded(ctx context.Context, data []byte) *Decoded {
	id, framed := group.SchemaID(data)
	mayBeNumber := group.MayBeNumber(data) && !k.schemaIDs[id]
	if !framed || mayBeNumber && k.numbers >= mostNumbersTried {
		return nil
	}
	decoded := Decoded{SchemaID: id, Err: ErrNoDecoder}
	if k.Decoder != nil {
		decoded = k.Decoder.Decode(ctx, data)
	}
	if decoded.Err == nil {
		k.schemaIDs[id] = true
	} else if mayBeNumber {
		k.numbers++
		return nil
	}
	if len(decoded.JSON) > k.decodedRoom {
		decoded.JSON, decoded.Err = nil, errPeekFull
	}
	k.decodedRoom -= len(decoded.JSON)
	return &decoded
}
