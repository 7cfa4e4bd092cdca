package render

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/kgroups/kgroups"
)

func TestJSONEscapesWhatTextEscapes(t *testing.T) {
	var all strings.Builder
	for r := range rune(unicode.MaxRune + 1) {
		all.WriteRune(r)
	}
	var out bytes.Buffer
	WriteJSON(&out, "export-offsets", nil, ExportJSON([]kgroups.GroupOffsets{{Group: all.String()}}), nil, true)
	line := strings.TrimSuffix(out.String(), "\n")
	if i := strings.IndexFunc(line, isUnsafe); i >= 0 {
		t.Errorf("%+.1q is written as it is", line[i:])
	}
	for _, want := range []string{`\u009b`, `\u202e`, "é"} {
		if !strings.Contains(line, want) {
			t.Errorf("%s is missing", want)
		}
	}
	var parsed ExportDocument
	if err := json.Unmarshal(out.Bytes(), &parsed); err != nil || parsed.Groups[0].Group != all.String() {
		t.Errorf("the name has changed: %v", err)
	}
}

func TestRecordsAreEscapedInJSON(t *testing.T) {
	var out strings.Builder
	writeEscaped(&out, []byte("a\u202eb"))
	if want := `a\u202eb`; out.String() != want {
		t.Errorf("got %+q, want %s", out.String(), want)
	}
}

func BenchmarkEscapingJSON(b *testing.B) {
	for name, group := range map[string]string{"ascii": "billing", "other": "日本語 — café «счёт»"} {
		item := kgroups.GroupOffsets{Group: group, Commits: make([]kgroups.Commit, 20)}
		plain := json.NewEncoder(io.Discard)
		for kind, encoder := range map[string]*json.Encoder{"plain": plain, "escaping": newEncoder(io.Discard)} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				for b.Loop() {
					_ = encoder.Encode(item)
				}
			})
		}
	}
}
