package clientconfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

const (
	maxTextSize  = 1 << 20
	maxStoreSize = 16 << 20
)

// fileCache reads each path once, so that a pipe can serve as both stores.
type fileCache map[string][]byte

func (c fileCache) read(path string, limit int) ([]byte, error) {
	if data, ok := c[path]; ok {
		return data, nil
	}
	data, err := readFile(path, limit)
	if err == nil {
		c[path] = data
	}
	return data, err
}

func (c fileCache) readText(path string) (text string, marked bool, err error) {
	data, err := c.read(path, maxTextSize)
	if err != nil {
		return "", false, err
	}
	text, marked, err = properties.Decode(data)
	if err != nil {
		return "", false, fmt.Errorf("%s %w", path, err)
	}
	return text, marked, nil
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(locate(path))
	if err != nil {
		return nil, openError(path, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, nil
}

// locate finds a file whose name was saved as UTF-8 and then read as Latin-1.
func locate(path string) string {
	if raw, ok := properties.ToLatin1(path); ok && raw != path {
		if _, err := os.Stat(path); err != nil {
			return raw
		}
	}
	return path
}

// openError hides a path that is not one: pasted key material, or a value that
// has run into the next line.
func openError(path string, err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case len(path) > 255 || strings.Contains(path, "-----") || strings.Contains(strings.ToLower(path), "password="):
		return fmt.Errorf("the value does not look like a path: %w", pathErr.Err)
	case strings.ContainsFunc(pathErr.Path, unicode.IsControl):
		return fmt.Errorf(`open %q: %w; write a backslash as \\ or /`, pathErr.Path, pathErr.Err)
	}
	return err
}
