package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// PeekDocument is the JSON of --peek. It is encoded with empty strings for the records' bytes, and WriteJSON
// fills those in as it writes. The encoder would hold them many times over.
type PeekDocument struct {
	Envelope
	Groups []groupPeekJSON `json:"groups"`

	// payloads holds each key and value that is not null, in the document's order.
	payloads []payload
}

// payload is a key or a value, and the JSON that it decodes to, if any.
type payload struct{ data, decoded []byte }

type groupPeekJSON struct {
	Group      string              `json:"group"`
	Partitions []partitionPeekJSON `json:"partitions"`
	Error      *errorJSON          `json:"error"`
}

type partitionPeekJSON struct {
	scopeJSON
	Standing       *kgroups.PeekStanding `json:"standing"`
	Offset         *int64                `json:"offset"`
	NegativeOffset *int64                `json:"negativeOffset"`
	LogStartOffset *int64                `json:"logStartOffset"`
	LogEndOffset   *int64                `json:"logEndOffset"`
	MemberID       *string               `json:"memberId"`
	MemberIDs      []string              `json:"memberIds"`
	Before         []recordJSON          `json:"before"`
	Records        []recordJSON          `json:"records"`
	MoreAborted    int                   `json:"moreAborted"`
	Suspects       []suspectJSON         `json:"suspects"`
	Searched       *int                  `json:"searched"`
	SkipCommand    *string               `json:"skipCommand"`
	Error          *errorJSON            `json:"error"`
}

type suspectJSON struct {
	Offset     int64               `json:"offset"`
	LastOffset int64               `json:"lastOffset"`
	Reason     group.SuspectReason `json:"reason"`
	Detail     string              `json:"detail"`
	GoodBefore int                 `json:"goodBefore"`
	MoreAlike  int                 `json:"moreAlike"`
	Skippable  bool                `json:"skippable"`
	// Record is null if it is among the partition's records.
	Record *recordJSON `json:"record"`
}

type recordJSON struct {
	Offset int64 `json:"offset"`
	// A producer may write any time, and RFC 3339 ends with the year 9999.
	TimestampMs *int64       `json:"timestampMs"`
	Size        int          `json:"size"`
	Compression string       `json:"compression"`
	Aborted     bool         `json:"aborted"`
	Unsettled   bool         `json:"unsettled"`
	Key         *bytesJSON   `json:"key"`
	Headers     []headerJSON `json:"headers"`
	Value       *bytesJSON   `json:"value"`
}

type headerJSON struct {
	Key   *bytesJSON `json:"key"`
	Value *bytesJSON `json:"value"`
}

type bytesJSON struct {
	Text    *string         `json:"text"`
	Base64  string          `json:"base64"`
	Decoded json.RawMessage `json:"decoded"`
	Schema  *schemaJSON     `json:"schema"`
}

type schemaJSON struct {
	ID     int32               `json:"id"`
	Format *group.SchemaFormat `json:"format"`
	// Problem says why nothing was decoded, and Undecodable whether that is the record's fault.
	Problem     *string `json:"problem"`
	Undecodable bool    `json:"undecodable"`
}

// PeekJSON returns the document of --peek.
func PeekJSON(peeks []kgroups.GroupPeek, skip SkipCommand) *PeekDocument {
	d := &PeekDocument{}
	d.Groups = each.Map(peeks, func(g kgroups.GroupPeek) groupPeekJSON {
		return groupPeekJSON{g.Group, each.Map(g.Partitions, func(p kgroups.PartitionPeek) partitionPeekJSON {
			doc := partitionPeekJSON{scopeJSON: scopeOf(p.TopicPartition), Standing: nullIfEmpty(p.Standing),
				Offset: offsetJSON(p.Commit), NegativeOffset: nullUnless(p.Commit.At, p.Commit.At < 0),
				LogStartOffset: offsetJSON(p.Log.Start), LogEndOffset: offsetJSON(p.Log.End),
				Before: each.Map(p.Before, d.recordOf), Records: each.Map(p.Records, d.recordOf),
				Suspects: d.suspectsOf(p), Searched: nullUnless(p.Search.Searched, p.Search.Err == nil),
				MoreAborted: p.MoreAborted, Error: errorOf(p.Err)}
			doc.MemberIDs = ownerIDs(allOwners(p.Owner, p.OtherOwners), p.Share)
			if p.Owner != nil {
				doc.MemberID = &p.Owner.ID
			}
			if s := p.Search.ToSkip(); s != nil || len(p.Records) > 0 && len(p.Search.Suspects) == 0 {
				doc.SkipCommand = new(skip(g, p.Name(), s))
			}
			return doc
		}), errorOf(g.Err)}
	})
	return d
}

func (d *PeekDocument) suspectsOf(p kgroups.PartitionPeek) []suspectJSON {
	return each.Map(p.Search.Suspects, func(s kgroups.Suspect) suspectJSON {
		doc := suspectJSON{Offset: s.Offset, LastOffset: s.Last, Reason: s.Reason, Detail: s.Detail,
			GoodBefore: s.GoodBefore, MoreAlike: s.MoreAlike, Skippable: s.Skippable}
		for _, r := range p.Suspected {
			if r.Offset == s.Offset {
				doc.Record = new(d.recordOf(r))
			}
		}
		return doc
	})
}

func (d *PeekDocument) recordOf(r kgroups.Record) recordJSON {
	headerOf := func(h kgroups.RecordHeader) headerJSON {
		return headerJSON{d.blankFor(h.Key, nil), d.blankFor(h.Value, nil)}
	}
	return recordJSON{r.Offset, nullUnless(r.Time.UnixMilli(), !r.Time.IsZero()), r.Size, r.Compression, r.Aborted,
		r.Unsettled, d.blankFor(r.Key, r.DecodedKey), each.Map(r.Headers, headerOf),
		d.blankFor(r.Value, r.DecodedValue)}
}

func (d *PeekDocument) blankFor(data []byte, decoded *kgroups.Decoded) *bytesJSON {
	if data == nil {
		return nil
	}
	doc := &bytesJSON{Text: nullUnless("", utf8.Valid(data) && !bytes.ContainsFunc(data, isOddControl))}
	filling := payload{data: data}
	if decoded != nil {
		filling.decoded = decoded.JSON
		doc.Schema = &schemaJSON{ID: decoded.SchemaID, Format: nullIfEmpty(decoded.Format),
			Undecodable: errors.Is(decoded.Err, group.ErrUndecodable)}
		if decoded.Err != nil {
			doc.Schema.Problem = new(decoded.Err.Error())
		}
	}
	d.payloads = append(d.payloads, filling)
	return doc
}

// blank matches a bytesJSON, with a group inside each of its strings and one around the null of decoded.
// No name can look like one, since its quotes are escaped.
var blank = regexp.MustCompile(`"text": ?(?:null|"()"),\s*"base64": ?"()",\s*"decoded": ?(null)`)

// fillIn copies the encoded document to w, with the payloads in their blanks. Only w can fail, and it keeps its error.
func (d *PeekDocument) fillIn(w io.Writer, outline *bytes.Buffer, _ string) {
	for _, p := range d.payloads {
		at := blank.FindSubmatchIndex(outline.Bytes())
		textAt, base64At, decodedAt := at[2], at[4], at[6]
		if textAt >= 0 {
			_, _ = w.Write(outline.Next(textAt))
			writeEscaped(w, p.data)
		}
		_, _ = w.Write(outline.Next(base64At - max(textAt, 0)))
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, _ = encoder.Write(p.data)
		_ = encoder.Close()
		if p.decoded != nil {
			_, _ = w.Write(outline.Next(decodedAt - base64At))
			outline.Next(len("null"))
			writeDocument(w, p.decoded, false)
		}
	}
	_, _ = outline.WriteTo(w)
}

// writeEscaped writes valid UTF-8 as the inside of a JSON string.
func writeEscaped(w io.Writer, text []byte) {
	var quoted bytes.Buffer
	encoder := newEncoder(&quoted)
	for piece := range pieces(text) {
		quoted.Reset()
		_ = encoder.Encode(string(piece))
		_, _ = w.Write(quoted.Bytes()[len(`"`) : quoted.Len()-len("\"\n")])
	}
}

// isOddControl finds what JSON would either swell sixfold or pass to a terminal as it is.
func isOddControl(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }
