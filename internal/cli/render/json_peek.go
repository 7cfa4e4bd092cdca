package render

import (
	"bytes"
	"encoding/base64"
	"unicode"
	"unicode/utf8"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
)

// PeekDocument is the JSON of --peek.
type PeekDocument struct {
	Envelope
	Groups []groupPeekJSON `json:"groups"`
}

type groupPeekJSON struct {
	Group      string              `json:"group"`
	Partitions []partitionPeekJSON `json:"partitions"`
	Error      *errorJSON          `json:"error"`
}

type partitionPeekJSON struct {
	scopeJSON
	Standing       *kgroups.Standing `json:"standing"`
	Offset         *int64            `json:"offset"`
	NegativeOffset *int64            `json:"negativeOffset"`
	LogStartOffset *int64            `json:"logStartOffset"`
	LogEndOffset   *int64            `json:"logEndOffset"`
	MemberID       *string           `json:"memberId"`
	Records        []recordJSON      `json:"records"`
	SkipCommand    *string           `json:"skipCommand"`
	Error          *errorJSON        `json:"error"`
}

type recordJSON struct {
	Offset int64 `json:"offset"`
	// A producer may write any time, and RFC 3339 ends with the year 9999.
	TimestampMs *int64       `json:"timestampMs"`
	Size        int          `json:"size"`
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
	return &PeekDocument{Groups: each.Map(peeks, func(g kgroups.GroupPeek) groupPeekJSON {
		return groupPeekJSON{g.Group, each.Map(g.Partitions, func(p kgroups.PartitionPeek) partitionPeekJSON {
			doc := partitionPeekJSON{scopeJSON: scopeOf(p.TopicPartition), Standing: nullIfEmpty(p.Standing),
				Offset: offsetJSON(p.Commit), NegativeOffset: nullUnless(p.Commit.At, p.Commit.At < 0),
				LogStartOffset: offsetJSON(p.Log.Start), LogEndOffset: offsetJSON(p.Log.End),
				Records: each.Map(p.Records, recordOf), Error: errorOf(p.Err)}
			if p.Owner != nil {
				doc.MemberID = &p.Owner.ID
			}
			if len(p.Records) > 0 {
				doc.SkipCommand = new(skip(g, p.Name()))
			}
			return doc
		}), errorOf(g.Err)}
	})}
}

func recordOf(r kgroups.Record) recordJSON {
	headers := each.Map(r.Headers, func(h kgroups.Header) headerJSON { return headerJSON{bytesOf(h.Key), bytesOf(h.Value)} })
	return recordJSON{r.Offset, nullUnless(r.Time.UnixMilli(), !r.Time.IsZero()), r.Size, r.Unsettled,
		bytesOf(r.Key), headers, bytesOf(r.Value)}
}

func bytesOf(data []byte) *bytesJSON {
	if data == nil {
		return nil
	}
	doc := &bytesJSON{Base64: base64.StdEncoding.EncodeToString(data)}
	if utf8.Valid(data) && !bytes.ContainsFunc(data, isOddControl) {
		doc.Text = new(string(data))
	}
	return doc
}

// isOddControl finds what JSON would either swell sixfold or pass to a terminal as it is.
func isOddControl(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }
