package properties

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a text file's bytes into a string. A byte order mark selects
// UTF-8 or UTF-16. Without one the bytes are returned as they are and marked is
// false: which encoding that means depends on who reads the file.
func Decode(data []byte) (text string, marked bool, err error) {
	text, _, err = transform.String(unicode.BOMOverride(transform.Nop), string(data))
	marked = text != string(data)
	if marked {
		text = strings.TrimLeft(text, "\ufeff") // some editors add a second mark
	}
	switch {
	case err != nil || strings.ContainsRune(text, 0):
		return "", false, errors.New("is not a text file, or is UTF-32, or UTF-16 without a byte order mark; " +
			"save it as UTF-8")
	// The decoder turns half a UTF-16 character at the end into U+FFFD.
	case marked && (!utf8.ValidString(text) || strings.HasSuffix(text, "\ufffd")):
		return "", false, errors.New("is not in the encoding that its byte order mark names; save it as UTF-8")
	}
	return text, marked, nil
}

// FromLatin1 reads each byte of raw as one character.
func FromLatin1(raw string) string {
	runes := make([]rune, len(raw))
	for i := range len(raw) {
		runes[i] = rune(raw[i])
	}
	return string(runes)
}

// ToLatin1 undoes FromLatin1. It reports false if text has other characters.
func ToLatin1(text string) (string, bool) {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		if r > 0xff {
			return "", false
		}
		raw = append(raw, byte(r))
	}
	return string(raw), true
}
