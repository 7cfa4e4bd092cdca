package offsetcsv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 256 << 20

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
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", fmt.Errorf("reading the file: %w", err)
	}
	if int64(len(raw)) > limit {
		return "", errTooLarge
	}
	for _, magic := range []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"} {
		if bytes.HasPrefix(raw, []byte(magic)) {
			return "", errWorkbook
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return "", fmt.Errorf("decoding the file: %w", err)
	}
	return strings.TrimSuffix(string(text), "\x1a"), nil // Windows' copy command appends Ctrl-Z
}
