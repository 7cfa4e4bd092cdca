package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"
)

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(escapingWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// escapingWriter spells out the characters that Escape does and the encoder does not.
// The encoder writes a whole value at once, so none is split between two writes.
type escapingWriter struct{ w io.Writer }

// unsafeFirstBytes begin those characters in UTF-8. Searching for a byte is far faster than decoding.
const unsafeFirstBytes = "\x7f\xc2\xd8\xe2"

func (e escapingWriter) Write(encoded []byte) (int, error) {
	escaped := encoded
	for i := range len(unsafeFirstBytes) {
		escaped = escapeUnsafe(escaped, unsafeFirstBytes[i])
	}
	if _, err := e.w.Write(escaped); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// escapeUnsafe escapes the unsafe characters that begin with a byte. It makes no copy if there are none.
func escapeUnsafe(text []byte, first byte) []byte {
	var escaped []byte
	copied := 0
	for at := 0; ; {
		skipped := bytes.IndexByte(text[at:], first)
		if skipped < 0 {
			break
		}
		at += skipped
		r, size := utf8.DecodeRune(text[at:])
		if isUnsafe(r) {
			escaped = fmt.Appendf(append(escaped, text[copied:at]...), `\u%04x`, r)
			copied = at + size
		}
		at += size
	}
	if escaped == nil {
		return text
	}
	return append(escaped, text[copied:]...)
}
