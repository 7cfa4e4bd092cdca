package properties

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode turns a text file's bytes into a string. A byte order mark selects
// UTF-8 or UTF-16. Without one the bytes are returned as they are and marked is
// false: which encoding that means depends on who reads the file.
func Decode(data []byte) (text string, marked bool, err error) {
	marked = true
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		text = strings.TrimLeft(string(data), "\ufeff")
		if !utf8.ValidString(text) {
			err = errors.New("starts with a UTF-8 byte order mark but is not UTF-8")
		}
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		text, err = decodeUTF16(data[2:], binary.LittleEndian)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		text, err = decodeUTF16(data[2:], binary.BigEndian)
	// An ASCII first character gives away UTF-16 that was saved without a mark.
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		text, err = decodeUTF16(data, binary.LittleEndian)
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		text, err = decodeUTF16(data, binary.BigEndian)
	default:
		text, marked = string(data), false
	}
	if err == nil && strings.ContainsRune(text, 0) {
		err = errors.New("is not a text file in Latin-1, UTF-8 or UTF-16")
	}
	return text, marked, err
}

func decodeUTF16(data []byte, order binary.ByteOrder) (string, error) {
	if len(data)%2 != 0 {
		return "", errors.New("looks like UTF-16 but has an odd number of bytes")
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units)), nil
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
