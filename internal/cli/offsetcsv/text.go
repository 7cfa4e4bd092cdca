package offsetcsv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRecordSize = 1 << 20
	// lookahead holds the longest record, its line end, and a byte to show that the text goes on.
	lookahead = maxRecordSize + 3
)

var errWorkbook = errors.New("the file is a workbook or an archive, not text; save the sheet as CSV")

// source hands out a file as UTF-8, a window at a time.
type source struct {
	text   io.Reader
	buffer bytes.Buffer
	ended  bool
	hasNUL bool
	// err is why the text ends before the file does.
	err error
}

func newSource(r io.Reader) (*source, error) {
	raw := bufio.NewReaderSize(r, 64<<10)
	start, err := raw.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	for _, magic := range []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, errWorkbook
		}
	}
	var text io.Reader = raw
	if err != nil {
		text = bytes.NewReader(start) // a terminal would wait for a second end
	}
	return &source{text: transform.NewReader(text, unicode.BOMOverride(transform.Nop))}, nil
}

func readError(err error) error { return fmt.Errorf("reading the file: %w", err) }

// extend returns window with enough text added to hold a whole record, unless the file ends first.
func (s *source) extend(window string) string {
	if s.ended || len(window) >= lookahead {
		return window
	}
	s.buffer.Reset()
	_, err := io.CopyN(&s.buffer, s.text, 2*lookahead)
	s.hasNUL = s.hasNUL || bytes.IndexByte(s.buffer.Bytes(), 0) >= 0
	window += string(s.buffer.Bytes()) //nolint:staticcheck // unlike String, this conversion makes no copy
	s.ended = err != nil
	if !s.ended {
		return window
	}
	if !errors.Is(err, io.EOF) {
		s.err = readError(err)
		return ""
	}
	return strings.TrimSuffix(window, "\x1a") // Windows' copy command appends Ctrl-Z
}
