package render

import (
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A screen shows so many bytes of a key or a value.
const textOnScreen, binaryOnScreen = 240, 64

// isText tells text from binary. Small numbers and Protobuf are often valid UTF-8, but full of control characters.
func isText(data []byte) bool {
	controls := 0
	for _, b := range data {
		if b == 0 {
			return false
		}
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			controls++
		}
	}
	return 4*controls <= len(data) && utf8.Valid(data)
}

// plainQuotes keeps JSON readable. It pairs up backslashes, so that one before a quote is not taken for its escape.
var plainQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `"`)

// writePayload writes a key or a value on one line: null, "text" or hex 00ff.
// Whatever is invisible is escaped, as it may be the fault.
func writePayload(w io.Writer, data []byte, mayCut bool) (cut bool) {
	if data == nil {
		fmt.Fprint(w, "null")
		return false
	}
	text, end := isText(data), len(data)
	switch {
	case mayCut && !text:
		end = min(end, binaryOnScreen)
	case mayCut:
		end = endOfRunes(data, textOnScreen)
	}
	if text {
		writeQuoted(w, data[:end])
	} else {
		fmt.Fprint(w, "hex ")
		_, _ = hex.NewEncoder(w).Write(data[:end])
	}
	cut = end < len(data)
	if cut {
		fmt.Fprintf(w, "... (%d bytes in all)", len(data))
	}
	return cut
}

func writeQuoted(w io.Writer, text []byte) {
	fmt.Fprint(w, `"`)
	for piece := range pieces(text) {
		quoted := strconv.Quote(string(piece))
		_, _ = plainQuotes.WriteString(w, quoted[1:len(quoted)-1])
	}
	fmt.Fprint(w, `"`)
}

// pieces yields valid UTF-8 in parts, since escaping a large record whole would take many times its size.
func pieces(text []byte) iter.Seq[[]byte] {
	const pieceSize = 32 << 10
	return func(yield func([]byte) bool) {
		for rest := text; len(rest) > 0; {
			end := endOfRunes(rest, pieceSize)
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// endOfRunes returns how many bytes of valid UTF-8 fit into most without splitting a character.
func endOfRunes(text []byte, most int) int {
	end := min(most, len(text))
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
