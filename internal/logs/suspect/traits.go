package suspect

import (
	"bytes"
	"encoding/json"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

// traits is all that is kept of a record to compare it with others.
type traits struct {
	offset int64
	size   int
	// parts has the key and the value.
	parts                  [2]part
	codec                  logs.Codec
	aborted, transactional bool
}

const keyPart, valuePart = 0, 1

var partNames = [2]string{keyPart: "key", valuePart: "value"}

type part struct {
	format format
	// schemaID is set for the formats framed and rejected, and data for number.
	schemaID int32
	data     []byte
}

type format uint8

const (
	null format = iota
	// number has eight bytes and begins with a zero. Kafka's LongSerializer writes that, and so may Confluent's.
	number
	// framed begins with a schema id. rejected does too, and the decoder has found it to be bad.
	framed
	rejected
	// document is a JSON object or array.
	document
	other
	formats
)

func traitsOf(r *logs.Record, rejects func([]byte) bool) traits {
	return traits{offset: r.Offset, size: r.Size, codec: r.Codec, aborted: r.Aborted, transactional: r.Transactional,
		parts: [2]part{keyPart: partOf(r.Key, rejects), valuePart: partOf(r.Value, rejects)}}
}

func partOf(data []byte, rejects func([]byte) bool) part {
	id, hasID := group.SchemaID(data)
	text := bytes.TrimLeft(data, " \t\r\n")
	switch {
	case data == nil:
		return part{format: null}
	case group.MayBeNumber(data):
		return part{format: number, data: bytes.Clone(data)}
	case hasID && rejects(data):
		return part{format: rejected, schemaID: id}
	case hasID:
		return part{format: framed, schemaID: id}
	case len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text):
		return part{format: document}
	}
	return part{format: other}
}

// baseline sums up the records before a commit. They may come in any order of steps.
type baseline struct {
	records, largest int
	parts            [2]partBaseline
	// codecs leaves out the lack of one, which uncompressed tells.
	codecs       map[logs.Codec]bool
	uncompressed bool
	aborted      bool
	// compacted is set if offsets are missing that no transaction marker explains.
	compacted bool
	previous  traits
}

type partBaseline struct {
	// counts has the records of each format, and runs how many stretches they form.
	counts, runs [formats]int
	schemas      map[int32]span
}

// span is the first and last offset at which a schema id was seen.
type span struct{ first, last int64 }

func (b *baseline) add(t traits) {
	if b.records == 0 {
		b.codecs = map[logs.Codec]bool{}
	}
	for i, p := range t.parts {
		b.parts[i].add(p, t.offset, b.records == 0 || b.previous.parts[i].format != p.format)
	}
	if b.records > 0 && t.offset > b.previous.offset+1 && !t.transactional && !b.previous.transactional {
		b.compacted = true
	}
	if t.codec != 0 {
		b.codecs[t.codec] = true
	}
	b.records++
	b.largest = max(b.largest, t.size)
	b.uncompressed = b.uncompressed || t.codec == 0
	b.aborted = b.aborted || t.aborted
	b.previous = t
}

func (b *partBaseline) add(p part, offset int64, startsRun bool) {
	b.counts[p.format]++
	if startsRun {
		b.runs[p.format]++
	}
	if p.format != framed || len(b.schemas) > mostSchemaVersions {
		return
	}
	if b.schemas == nil {
		b.schemas = map[int32]span{}
	}
	seen, known := b.schemas[p.schemaID]
	if !known {
		seen = span{offset, offset}
	}
	b.schemas[p.schemaID] = span{min(seen.first, offset), max(seen.last, offset)}
}

// checkNumbers asks the decoder about what may be a number, where the records before it show that it is framed.
func (b *baseline) checkNumbers(ahead []traits, rejects func([]byte) bool) {
	for which, before := range b.parts {
		if before.usualFormat() != framed {
			continue
		}
		for i, t := range ahead {
			id, hasID := group.SchemaID(t.parts[which].data)
			_, isKnown := before.schemas[id]
			if hasID && (isKnown || before.counts[number] == 0) && rejects(t.parts[which].data) {
				ahead[i].parts[which] = part{format: rejected, schemaID: id}
			}
		}
	}
}

// soleSchema returns the latest schema id, unless ids are mixed. One that followed another for good is no mix.
func (b *partBaseline) soleSchema() (latest int32, sole bool) {
	for id, s := range b.schemas {
		for otherID, o := range b.schemas {
			if id != otherID && s.first < o.last && o.first < s.last {
				return 0, false
			}
		}
		if latest == 0 || s.last > b.schemas[latest].last {
			latest = id
		}
	}
	return latest, latest != 0 && len(b.schemas) <= mostSchemaVersions
}

// usualFormat returns framed or document if nearly all records have that format, and else other.
// A few stretches of other records are let pass, since those may have been skipped by a reset.
func (b *partBaseline) usualFormat() format {
	all := b.counts[framed] + b.counts[rejected] + b.counts[document] + b.counts[other]
	allRuns := b.runs[framed] + b.runs[rejected] + b.runs[document] + b.runs[other]
	for _, f := range []format{framed, document} {
		mayBeSkipped := min(max(mostSkippedRuns, all/recordsPerSkippedRun), mixedFormatRuns-1)
		if b.counts[f] >= fewestOfFormat && 4*b.counts[f] >= 3*all && allRuns-b.runs[f] <= mayBeSkipped {
			return f
		}
	}
	return other
}
