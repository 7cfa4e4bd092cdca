package offsetcsv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	maxFileSize = 256 << 20
	firstChunk  = 4 << 10
	largeChunk  = 4 << 20
)

var (
	errTooLarge = errors.New("the file is larger than 256 MiB; split it")
	errWorkbook = errors.New("the file is a workbook or an archive, not text; save the sheet as CSV")
)

// readText returns all of r as UTF-8. Nothing is parsed until the size is
// known to be within the limit, since rows take more memory than their text.
func readText(r io.Reader, limit int64) (string, error) {
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return "", errTooLarge
		}
	}
	raw, err := readAtMost(r, limit)
	if err != nil {
		return "", err
	}
	for _, magic := range []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"} {
		if strings.HasPrefix(raw, magic) {
			return "", errWorkbook
		}
	}
	if enc := wideEncoding(raw); enc != nil {
		if raw, err = enc.NewDecoder().String(raw); err != nil {
			return "", fmt.Errorf("decoding the file: %w", err)
		}
	}
	return strings.TrimSuffix(raw, "\x1a"), nil // Windows' copy command appends Ctrl-Z
}

// readAtMost keeps chunks apart until the end, so that refusing an endless
// pipe costs no more memory than the limit.
func readAtMost(r io.Reader, limit int64) (string, error) {
	var chunks [][]byte
	var total int
	chunk := make([]byte, 0, firstChunk)
	for {
		n, err := r.Read(chunk[len(chunk):cap(chunk)])
		chunk = chunk[:len(chunk)+n]
		total += n
		if int64(total) > limit {
			return "", errTooLarge
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", fmt.Errorf("reading the file: %w", err)
		}
		if len(chunk) == cap(chunk) {
			chunks = append(chunks, chunk)
			chunk = make([]byte, 0, min(2*cap(chunk), largeChunk))
		}
	}
	var text strings.Builder
	text.Grow(total)
	for _, c := range append(chunks, chunk) {
		text.Write(c)
	}
	return text.String(), nil
}

// wideEncoding recognises UTF-16 and UTF-32, and returns nil for other text.
// Without a byte-order mark it goes by the last character, a digit or a line
// end: the first may belong to a group name, which can hold NUL.
func wideEncoding(raw string) encoding.Encoding {
	n := len(raw)
	even := n >= 2 && n%2 == 0
	switch {
	case strings.HasPrefix(raw, "\xff\xfe\x00\x00"), strings.HasPrefix(raw, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case strings.HasPrefix(raw, "\xff\xfe"), strings.HasPrefix(raw, "\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case even && raw[n-2] != 0 && raw[n-1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case even && raw[n-2] == 0 && raw[n-1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
