package render

import (
	"bytes"
	"encoding/base64"
	"io"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
)

// PeekDocument is the JSON of --peek. It is encoded with empty strings for the records' bytes, and WriteJSON
// fills those in as it writes. The encoder would hold them many times over.
type PeekDocument struct {
	Envelope
	Groups []groupPeekJSON `json:"groups"`

	// payloads holds each key and value that is not null, in the document's order.
	payloads [][]byte
}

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
	Records        []recordJSON          `json:"records"`
	MoreAborted    int                   `json:"moreAborted"`
	SkipCommand    *string               `json:"skipCommand"`
	Error          *errorJSON            `json:"error"`
}

type recordJSON struct {
	Offset int64 `json:"offset"`
	// A producer may write any time, and RFC 3339 ends with the year 9999.
	TimestampMs *int64       `json:"timestampMs"`
	Size        int          `json:"size"`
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
	Text   *string `json:"text"`
	Base64 string  `json:"base64"`
}

// PeekJSON returns the document of --peek.
func PeekJSON(peeks []kgroups.GroupPeek, skip SkipCommand) *PeekDocument {
	d := &PeekDocument{}
	d.Groups = each.Map(peeks, func(g kgroups.GroupPeek) groupPeekJSON {
		return groupPeekJSON{g.Group, each.Map(g.Partitions, func(p kgroups.PartitionPeek) partitionPeekJSON {
			doc := partitionPeekJSON{scopeJSON: scopeOf(p.TopicPartition), Standing: nullIfEmpty(p.Standing),
				Offset: offsetJSON(p.Commit), NegativeOffset: nullUnless(p.Commit.At, p.Commit.At < 0),
				LogStartOffset: offsetJSON(p.Log.Start), LogEndOffset: offsetJSON(p.Log.End),
				Records: each.Map(p.Records, d.recordOf), MoreAborted: p.MoreAborted, Error: errorOf(p.Err)}
			doc.MemberIDs = ownerIDs(allOwners(p.Owner, p.OtherOwners), p.Share)
			if p.Owner != nil {
				doc.MemberID = &p.Owner.ID
			}
			if len(p.Records) > 0 {
				doc.SkipCommand = new(skip(g, p.Name()))
			}
			return doc
		}), errorOf(g.Err)}
	})
	return d
}

func (d *PeekDocument) recordOf(r kgroups.Record) recordJSON {
	headerOf := func(h kgroups.RecordHeader) headerJSON { return headerJSON{d.blankFor(h.Key), d.blankFor(h.Value)} }
	return recordJSON{r.Offset, nullUnless(r.Time.UnixMilli(), !r.Time.IsZero()), r.Size, r.Aborted, r.Unsettled,
		d.blankFor(r.Key), each.Map(r.Headers, headerOf), d.blankFor(r.Value)}
}

func (d *PeekDocument) blankFor(data []byte) *bytesJSON {
	if data == nil {
		return nil
	}
	d.payloads = append(d.payloads, data)
	return &bytesJSON{Text: nullUnless("", utf8.Valid(data) && !bytes.ContainsFunc(data, isOddControl))}
}

// blank matches a bytesJSON, with a group inside each of its strings.
// No name can look like one, since its quotes are escaped.
var blank = regexp.MustCompile(`"text": ?(?:null|"()"),\s*"base64": ?"()"`)

// fillIn copies the encoded document to w, with the payloads in their blanks. Only w can fail, and it keeps its error.
func (d *PeekDocument) fillIn(w io.Writer, outline *bytes.Buffer, _ string) {
	for _, data := range d.payloads {
		at := blank.FindSubmatchIndex(outline.Bytes())
		textAt, base64At := at[2], at[4]
		if textAt >= 0 {
			_, _ = w.Write(outline.Next(textAt))
			writeEscaped(w, data)
			base64At -= textAt
		}
		_, _ = w.Write(outline.Next(base64At))
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, _ = encoder.Write(data)
		_ = encoder.Close()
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
