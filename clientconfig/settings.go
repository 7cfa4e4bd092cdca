package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

// settings is a properties file while it is being interpreted.
type settings struct {
	// tokenRetry is set if the login gets its tokens from an endpoint.
	tokenRetry *tokenRetry

	entries map[string]properties.Entry
	// latin1 is set if the file was read as Latin-1.
	latin1 bool
	// kcat is set if the file was read by kcat's rules, not Java's.
	kcat   bool
	getenv func(string) string
	files  fileCache
	// providerFiles holds the files that the file config provider has parsed.
	providerFiles map[string]map[string]properties.Entry

	warnings []string
	// err is the first value that could not be resolved. Values are resolved
	// on use, so that keys meant for other programs cannot fail.
	err error
}

func readSettings(path string, getenv func(string) string) (*settings, error) {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	s := &settings{getenv: getenv, files: fileCache{}, providerFiles: map[string]map[string]properties.Entry{}}
	text, marked, err := s.files.readText(path)
	if err != nil {
		return nil, err
	}
	var entries []properties.Entry
	entries, s.kcat = kcatEntries(text)
	s.latin1 = !s.kcat && !marked
	if s.latin1 {
		text = properties.FromLatin1(text)
	}
	if !s.kcat {
		entries, err = parseProperties(text)
	}
	if err == nil {
		err = checkOwnKeysCount(s.files[path], text, entries)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.entries = byKey(entries)
	return s, nil
}

func parseProperties(text string) ([]properties.Entry, error) {
	list, err := properties.Parse(text)
	escape, ok := errors.AsType[*properties.EscapeError](err)
	if ok && isName(escape.Key) && strings.Contains(escape.Key, ".") {
		return nil, fmt.Errorf("%s: %w", escape.Key, err)
	}
	return list, err
}

// byKey keeps the last entry of each key, as Java does.
func byKey(list []properties.Entry) map[string]properties.Entry {
	entries := make(map[string]properties.Entry, len(list))
	for _, entry := range list {
		entries[entry.Key] = entry
	}
	return entries
}

func splitLines(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// lookup returns a key's value with its variables resolved, trimmed as Kafka
// trims every value, passwords included.
func (s *settings) lookup(key string) (string, bool) {
	entry, ok := s.entries[key]
	value, err := s.resolveVariables(entry)
	if err != nil {
		s.fail(key, err)
	}
	return trim(value), ok
}

// first returns the first of several spellings of a key that has a value.
func (s *settings) first(spellings ...string) setting {
	for _, key := range spellings {
		if value, _ := s.lookup(key); value != "" {
			return setting{key, value}
		}
	}
	return setting{key: spellings[0]}
}

// setting is a value and the key that it came from, which errors name.
type setting struct{ key, value string }

func (s *settings) get(spellings ...string) string {
	return s.first(spellings...).value
}

func (s *settings) millis(spellings ...string) time.Duration {
	found := s.first(spellings...)
	if found.value == "" {
		return 0
	}
	n, err := strconv.ParseUint(found.value, 10, 31)
	if err != nil {
		s.fail(found.key, errors.New("must be a whole number of milliseconds, from 0 to 2147483647"))
		return 0
	}
	return time.Duration(n) * time.Millisecond
}

func (s *settings) fail(key string, err error) {
	s.err = cmp.Or(s.err, fmt.Errorf("%s (line %d): %w", key, s.entries[key].Line, err))
}

func (s *settings) warn(warning string) {
	s.warnings = append(s.warnings, warning)
}

// encodingHint names the likely cause if a secret under one of keys is refused.
func (s *settings) encodingHint(keys ...string) string {
	for _, key := range keys {
		value := s.entries[key].Value
		if s.kcat && strings.Contains(value, `\`) {
			return ". The likely cause: " + key +
				" has a backslash, which in a file for kcat stands for itself and starts no escape"
		}
		if s.latin1 && utf8.RuneCountInString(value) != len(value) {
			return ". The likely cause: " + key + ` has non-ASCII characters, ` +
				`and a file without a byte order mark is read as Latin-1, as in Java; write them as \uXXXX`
		}
	}
	return ""
}

func trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		item = trim(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// consistsOf reports whether text has only ASCII letters, digits and punctuation.
func consistsOf(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune(punctuation, r)
	})
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// isName reports whether text can be shown as a key, class or mechanism. Other
// text may have swallowed the next line, and a secret with it.
func isName(text string) bool {
	return text != "" && len(text) <= 200 && consistsOf(text, "._-$")
}

func describeName(text string) string {
	if isName(text) {
		return text
	}
	return "not a plain name (look for quotes, a trailing comment, a stray backslash or a non-ASCII character)"
}
