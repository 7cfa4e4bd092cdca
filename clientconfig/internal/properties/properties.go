// Package properties reads the format of java.util.Properties.
package properties

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

const blanks = " \t\f"

// Entry is one key with its value and the line on which it starts.
type Entry struct {
	Key, Value string
	Line       int
}

// EscapeError reports a \u that four hexadecimal digits do not follow. Key is
// empty if the mistake is in the key itself.
type EscapeError struct {
	Key  string
	Line int
}

// Error leaves out the key, which in a damaged file may be part of a secret.
func (e *EscapeError) Error() string {
	return fmt.Sprintf(`line %d: \u must be followed by four hexadecimal digits; write a backslash as \\`, e.Line)
}

// Parse returns the entries of text in order, repeated keys included. Its only
// error is *EscapeError.
func Parse(text string) ([]Entry, error) {
	var entries []Entry
	lines := lineReader{rest: text}
	for {
		line, number := lines.nextLogical()
		if line == "" {
			return entries, nil
		}
		rawKey, rawValue := split(line)
		key, err := unescape(rawKey)
		if err != nil {
			return nil, &EscapeError{Line: number}
		}
		value, err := unescape(rawValue)
		if err != nil {
			return nil, &EscapeError{Key: key, Line: number}
		}
		entries = append(entries, Entry{Key: key, Value: value, Line: number})
	}
}

type lineReader struct {
	rest   string
	number int
}

func (r *lineReader) nextPhysical() string {
	r.number++
	line := r.rest
	end := strings.IndexAny(line, "\r\n")
	switch {
	case end < 0:
		r.rest = ""
		return line
	case strings.HasPrefix(line[end:], "\r\n"):
		r.rest = line[end+2:]
	default:
		r.rest = line[end+1:]
	}
	return line[:end]
}

// nextLogical joins continued lines and skips comments. It returns "" at the end.
func (r *lineReader) nextLogical() (line string, number int) {
	var joined strings.Builder
	for r.rest != "" {
		part := strings.TrimLeft(r.nextPhysical(), blanks)
		if joined.Len() == 0 {
			if part == "" || part[0] == '#' || part[0] == '!' {
				continue
			}
			number = r.number
		}
		backslashes := len(part) - len(strings.TrimRight(part, `\`))
		if backslashes%2 == 0 {
			joined.WriteString(part)
			break
		}
		joined.WriteString(part[:len(part)-1])
	}
	return joined.String(), number
}

func split(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '=', ':', ' ', '\t', '\f':
			value = strings.TrimLeft(line[i:], blanks)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], blanks)
			}
			return line[:i], value
		}
	}
	return line, ""
}

// unescape works in UTF-16, because a pair of \u escapes may be one character.
func unescape(raw string) (string, error) {
	if !strings.Contains(raw, `\`) {
		return raw, nil
	}
	in := []rune(raw)
	out := make([]uint16, 0, len(in))
	for i := 0; i < len(in); i++ {
		if in[i] != '\\' || i+1 == len(in) {
			out = utf16.AppendRune(out, in[i])
			continue
		}
		i++
		switch in[i] {
		case 't':
			out = append(out, '\t')
		case 'n':
			out = append(out, '\n')
		case 'r':
			out = append(out, '\r')
		case 'f':
			out = append(out, '\f')
		case 'u':
			if i+4 >= len(in) {
				return "", errors.New("short escape")
			}
			unit, err := strconv.ParseUint(string(in[i+1:i+5]), 16, 16)
			if err != nil {
				return "", err
			}
			out = append(out, uint16(unit))
			i += 4
		default:
			out = utf16.AppendRune(out, in[i])
		}
	}
	return string(utf16.Decode(out)), nil
}
