// Package render turns the library's results into tables, JSON and terminal
// views. It knows no broker.
package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// missing stands in a cell whose value does not exist or could not be read.
const missing = "-"

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells out the characters of a name that could break a line or steer a terminal.
func Escape(s string) string {
	if isPlainASCII(s) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if isUnsafe(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Command joins words into a line that a POSIX shell splits into the same words.
func Command(words ...string) string {
	return strings.Join(each.Map(words, shellQuote), " ")
}

func shellQuote(word string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%="
	switch {
	case word != "" && word[0] != '=' && strings.Trim(word, harmless) == "":
		return word
	case Escape(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if strings.IndexByte(harmless, c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	return "$'" + b.String() + "'"
}

// Partitions writes sorted partitions as Kafka does: a:0,1;b:2.
func Partitions(partitions []kgroups.TopicPartition) string {
	var b []byte
	for i, tp := range partitions {
		switch {
		case i > 0 && tp.Topic == partitions[i-1].Topic:
			b = append(b, ',')
		case i > 0:
			b = append(b, ';')
			fallthrough
		default:
			b = append(append(b, tp.Topic...), ':')
		}
		b = strconv.AppendInt(b, int64(tp.Partition), 10)
	}
	return orMissing(string(b))
}

func orMissing(s string) string {
	if s == "" {
		return missing
	}
	return s
}

func number[N int | int32 | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func numberIf[N int | int32 | int64](n N, known bool) string {
	if !known {
		return missing
	}
	return number(n)
}

func offset(o kgroups.Offset) string { return numberIf(o.At, o.Valid) }

// Span writes a duration in its two largest units.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0).Round(time.Second)
	switch {
	case d >= day:
		return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	case d >= time.Minute:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// Style suits text to a terminal, or with the zero value leaves it alone.
type Style struct {
	Colour bool
	Size
	// JavaTables keeps the Java tool's tables as they are, however narrow the terminal is.
	JavaTables bool
}

// fitsJavaTables reports whether tables of our own take the place of the Java tool's.
func (s Style) fitsJavaTables() bool { return s.Width > 0 && !s.JavaTables }

// Paint gives text the look of an SGR code, if colour is wanted.
func (s Style) Paint(code, text string) string {
	if !s.Colour || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

const (
	bold   = "1"
	red    = "31"
	yellow = "33"
)

// Quoted puts each name in single quotes, with commas between them.
func Quoted(names []string) string { return strings.Join(each.Map(names, quote), ", ") }

// SomeQuoted is Quoted for the first few names, and says how many more there are.
func SomeQuoted(names []string) string { return group.Some(each.Map(names, quote), 5) }

func quote(name string) string { return "'" + name + "'" }
