package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

const recordTimeLayout = "2006-01-02T15:04:05.000Z"

// recordWriter writes records, and notes what must be said once below them.
type recordWriter struct {
	PeekView
	w                  *Text
	owners             words.Members
	wasCut, wasAborted bool
	// undecoded holds the reasons for not decoding that are not a record's own fault.
	undecoded []string
}

func (rw *recordWriter) payload(before string, data []byte, after string) {
	fmt.Fprint(rw.w, before)
	rw.wasCut = writePayload(rw.w, data, rw.Cut) || rw.wasCut
	fmt.Fprint(rw.w, after)
}

func (rw *recordWriter) record(r kgroups.Record, suspect bool) {
	const headersOnScreen = 20
	var when, marks string
	if !r.Time.IsZero() {
		when = r.Time.UTC().Format(recordTimeLayout)
	}
	if r.Compression != "" && r.Compression != "none" {
		marks = "  " + r.Compression
	}
	if r.Aborted {
		marks += "  " + rw.Style.Paint(yellow, "aborted")
		rw.wasAborted = true
	}
	if suspect {
		marks += "  " + rw.Style.Paint(yellow, "suspect")
	}
	fmt.Fprintf(rw.w, "  %s  %s  %s%s\n", rw.Style.Paint(bold, "offset "+number(r.Offset)), cmp.Or(when, "no time"),
		words.Plural(r.Size, "byte"), marks)
	rw.part("    key     ", r.Key, r.DecodedKey)
	for i, h := range r.Headers {
		if rw.Cut && i == headersOnScreen {
			fmt.Fprintf(rw.w, "    ... and %s\n", words.Plural(len(r.Headers)-i, "more header"))
			rw.wasCut = true
			break
		}
		rw.w.Lead("    header  ")
		rw.payload("", h.Key, " = ")
		rw.payload("", h.Value, "\n")
	}
	rw.part("    value   ", r.Value, r.DecodedValue)
}

// part writes a key or a value. decoded is nil if it has no schema id.
func (rw *recordWriter) part(label string, data []byte, decoded *kgroups.Decoded) {
	const indent = "            "
	rw.w.Lead(label)
	if decoded == nil {
		rw.payload("", data, "\n")
		return
	}
	schema := fmt.Sprintf("%sschema id %d", formatName(decoded.Format), decoded.SchemaID)
	if decoded.JSON != nil {
		rw.wasCut = writeDocument(rw.w, decoded.JSON, rw.Cut) || rw.wasCut
		fmt.Fprintf(rw.w, "  (%s)\n", schema)
	} else {
		rw.payload("", data, "\n"+indent+schema)
		if text := readableRuns(data[group.SchemaIDSize:]); len(text) > 0 {
			rw.payload(", readable: ", text, "")
		}
		fmt.Fprintln(rw.w)
	}
	if decoded.Err == nil {
		return
	}
	why := Escape(decoded.Err.Error())
	if errors.Is(decoded.Err, kgroups.ErrNoDecoder) {
		why += ". Add --schema-registry URL, or schema.registry.url to the config file"
	}
	if errors.Is(decoded.Err, group.ErrUndecodable) {
		fmt.Fprintf(rw.w, "%s%s\n", indent, rw.Style.Paint(red, why))
	} else if !slices.Contains(rw.undecoded, why) {
		rw.undecoded = append(rw.undecoded, why)
	}
}

func formatName(format group.SchemaFormat) string {
	switch format {
	case group.FormatAvro:
		return "Avro "
	case group.FormatProtobuf:
		return "Protobuf "
	case group.FormatJSONSchema:
		return "JSON "
	}
	return ""
}

const abortedNote = `A read_committed consumer passes over aborted records. A read_uncommitted one
gets them, as the Java client does by default.`

func (rw *recordWriter) writeNotes() {
	if rw.wasAborted {
		rw.w.paragraph("", abortedNote)
	}
	if rw.wasCut {
		fmt.Fprintln(rw.w, "Long records are cut. --json, or a pipe, has them whole.")
	}
	for _, why := range rw.undecoded {
		fmt.Fprintf(rw.w, "Not decoded: %s.\n", why)
	}
}
