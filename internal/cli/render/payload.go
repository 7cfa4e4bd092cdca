package render

import (
	"encoding/hex"
	"fmt"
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

// payload writes a key or a value on one line: null, "text" or hex 00ff. Whatever is invisible is escaped, as it may be the fault.
func payload(data []byte, mayCut bool) (line string, cut bool) {
	if data == nil {
		return "null", false
	}
	text, end := isText(data), len(data)
	switch {
	case mayCut && !text:
		end = min(end, binaryOnScreen)
	case mayCut && end > textOnScreen:
		for end = textOnScreen; !utf8.RuneStart(data[end]); {
			end--
		}
	}
	if text {
		line = plainQuotes.Replace(strconv.Quote(string(data[:end])))
	} else {
		line = "hex " + hex.EncodeToString(data[:end])
	}
	if cut = end < len(data); cut {
		line += fmt.Sprintf("... (%d bytes in all)", len(data))
	}
	return line, cut
}
