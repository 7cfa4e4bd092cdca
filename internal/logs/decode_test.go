package logs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
)

// records encodes one for each offset delta, with ten times that as its time delta.
func records(value []byte, deltas ...int32) (data []byte) {
	for _, delta := range deltas {
		r := kmsg.Record{OffsetDelta: delta, TimestampDelta64: 10 * int64(delta), Value: value}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		data = r.AppendTo(data)
	}
	return data
}

// batchAt100 covers the offsets from 100 to 102, and the times from 1000 to 2000.
func batchAt100(attributes int16, count int32, payload []byte) []byte {
	raw := (&kmsg.RecordBatch{
		FirstOffset: 100, Length: int32(headerSize - prefixSize + len(payload)), Magic: 2, Attributes: attributes,
		LastOffsetDelta: 2, FirstTimestamp: 1000, MaxTimestamp: 2000, NumRecords: count, Records: payload,
	}).AppendTo(nil)
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], castagnoli))
	return raw
}

func message(format, attributes int8, offset int64, value []byte) []byte {
	raw := (&kmsg.MessageV0{Offset: offset, Attributes: attributes, Value: value}).AppendTo(nil)
	if format == 1 {
		v1 := &kmsg.MessageV1{Offset: offset, Magic: 1, Attributes: attributes, Timestamp: 1000 + offset, Value: value}
		raw = v1.AppendTo(nil)
	}
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-prefixSize))
	binary.BigEndian.PutUint32(raw[prefixSize:], crc32.ChecksumIEEE(raw[formatAt:]))
	return raw
}

func gzipped(parts ...[]byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(slices.Concat(parts...))
	_ = w.Close()
	return out.Bytes()
}

// zstdFrame declares a window of 1<<windowLog bytes, and holds data and then so many blocks of 128 KiB of zeros.
func zstdFrame(windowLog byte, data []byte, zeroBlocks int) []byte {
	block := func(size, kind int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(size<<3|kind))[:3] }
	const raw, last, repeated = 0, 1, 2
	return slices.Concat([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3}, block(len(data), raw), data,
		bytes.Repeat(append(block(128<<10, repeated), 0), zeroBlocks), block(0, last))
}

// through takes one want through data as if a broker had sent it.
func through(ctx context.Context, data []byte, want Want) (result Result) {
	result.Next = want.From
	c := &cursor{Want: &want, Result: &result, at: want.From}
	rd := new(reader)
	defer rd.decoder.close()
	rd.deliver(ctx, partitionFetch{partition: &partition{cursors: []*cursor{c}}, offset: want.From},
		&kmsg.FetchResponseTopicPartition{HighWatermark: 103, RecordBatches: data})
	return result
}

func TestEveryShapeOfBatchGivesItsOffsetsAndTimes(t *testing.T) {
	type seen [][2]int64
	v := []byte("value")
	three, all := records(v, 0, 1, 2), seen{{100, 1000}, {101, 1010}, {102, 1020}}
	old := func(format int8, a, b int64) []byte {
		return gzipped(message(format, 0, a, v), message(format, 0, b, v))
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithSingleSegment(true))
	must(t, err)
	for name, c := range map[string]struct {
		data []byte
		want seen
	}{
		"bare snappy":         {batchAt100(codecSnappy, 3, snappy.Encode(nil, three)), all},
		"framed snappy":       {batchAt100(codecSnappy, 3, xerial.Encode(nil, three)), all},
		"zstd in one segment": {batchAt100(codecZstd, 3, encoder.EncodeAll(three, nil)), all},
		"zstd at level 22":    {batchAt100(codecZstd, 3, zstdFrame(27, three, 0)), all},
		"compacted":           {batchAt100(codecGzip, 1, gzipped(records(v, 1))), all[1:2]},
		"delete horizon":      {batchAt100(codecGzip|deleteHorizon, 3, gzipped(records(v, 0, 1, 2))), all},
		"empty":               {batchAt100(codecGzip, 0, nil), nil},
		"append time": {
			batchAt100(codecGzip|logAppendTime, 3, gzipped(three)), seen{{100, 2000}, {101, 2000}, {102, 2000}},
		},
		"cut off":            {append(batchAt100(0, 3, three), batchAt100(0, 3, three)[:70]...), all},
		"format 0":           {message(0, 0, 102, v), seen{{102, -1}}},
		"format 0, wrapped":  {message(0, codecGzip, 102, old(0, 99, 102)), seen{{102, -1}}},
		"format 1, wrapped":  {message(1, codecGzip, 102, old(1, 0, 2)), seen{{100, 1000}, {102, 1002}}},
		"format 1, appended": {message(1, codecGzip|logAppendTime, 102, old(1, 0, 2)), seen{{100, 1102}, {102, 1102}}},
	} {
		for _, noPayload := range []bool{false, true} {
			var got seen
			result := through(t.Context(), c.data, Want{From: 100, NoPayload: noPayload, Each: func(r *Record) bool {
				got = append(got, [2]int64{r.Offset, r.Timestamp})
				return noPayload || bytes.Equal(r.Value, v)
			}})
			if !cmp.Equal(got, c.want) || result.Err != nil || result.Next != 103 || !result.AtEnd {
				t.Errorf("%s, NoPayload %v: %v, %+v", name, noPayload, got, result)
			}
		}
	}
}

func TestAHeaderAnswersOnlyWhatItProves(t *testing.T) {
	for _, c := range []struct {
		attributes int16
		count      int32
		from       int64
		answers    bool
	}{
		{0, 3, 100, true},
		{logAppendTime, 3, 101, true},
		{0, 3, 101, false},
		{0, 2, 100, false},
		{deleteHorizon, 3, 100, false},
	} {
		data := batchAt100(codecGzip|c.attributes, c.count, []byte("not gzip"))
		result := through(t.Context(), data, Want{From: c.from, NoPayload: true, Each: takeFirst(new(group.Unread))})
		if (result.Err == nil) != c.answers {
			t.Errorf("%+v: %+v", c, result)
		}
	}
}

func TestABatchCannotExpandWithoutEnd(t *testing.T) {
	huge := batchAt100(codecZstd, 3, zstdFrame(21, append(binary.AppendVarint(nil, 3<<29), 0, 0, 0), 3<<12))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx  context.Context
		data []byte
		want Want
		err  error
	}{
		"passed over": {t.Context(), huge, Want{From: 101}, errLargeBatch},
		"wanted":      {t.Context(), huge, Want{From: 100}, errLargePiece},
		"interrupted": {ended, huge, Want{From: 101}, context.Canceled},
		"snappy": {
			t.Context(), batchAt100(codecSnappy, 3, binary.AppendUvarint(nil, 1<<30)), Want{From: 100}, errLargePiece,
		},
		"damaged": {t.Context(), append(batchAt100(0, 1, []byte{1})[:headerSize], 2), Want{From: 100}, errChecksum},
	} {
		var result Result
		if size, _ := allocated(func() { result = through(c.ctx, c.data, c.want) }); !errors.Is(result.Err, c.err) ||
			size > 16<<20 {
			t.Errorf("%s: %v after allocating %d bytes", name, result.Err, size)
		}
	}
}
