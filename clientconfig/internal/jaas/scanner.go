package jaas

import (
	"strings"
	"unicode/utf8"
)

type kind int

const (
	end kind = iota
	text
	symbol
)

type token struct {
	kind   kind
	value  string
	offset int
}

func (t token) is(sym string) bool { return t.kind == symbol && t.value == sym }

// scanner follows java.io.StreamTokenizer as Kafka sets it up, except that a
// bare word may start with a digit, which Java refuses.
type scanner struct {
	source string
	offset int
}

func (s *scanner) next() token {
	s.skipBlanksAndComments()
	start := s.offset
	if start == len(s.source) {
		return token{kind: end, offset: start}
	}
	first := s.source[start]
	s.offset++
	switch {
	case first == '"' || first == '\'':
		return token{text, s.quoted(first), start}
	case isWordByte(first):
		for s.offset < len(s.source) && isWordByte(s.source[s.offset]) {
			s.offset++
		}
		return token{text, s.source[start:s.offset], start}
	}
	return token{symbol, s.source[start:s.offset], start}
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' ||
		b >= utf8.RuneSelf || strings.IndexByte("-_$.*", b) >= 0
}

func (s *scanner) skipBlanksAndComments() {
	for s.offset < len(s.source) {
		rest := s.source[s.offset:]
		switch {
		case rest[0] <= ' ':
			s.offset++
		case strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			s.offset = len(s.source) - len(after)
		case rest[0] == '/': // in Java one slash is enough
			length := strings.IndexAny(rest, "\r\n")
			if length < 0 {
				length = len(rest)
			}
			s.offset += length
		default:
			return
		}
	}
}

// quoted reads up to the closing quote or, as Java does, the end of the line.
func (s *scanner) quoted(quote byte) string {
	var value strings.Builder
	for s.offset < len(s.source) {
		b := s.source[s.offset]
		s.offset++
		switch {
		case b == quote || b == '\n' || b == '\r':
			return value.String()
		case b == '\\' && s.offset < len(s.source):
			value.WriteRune(s.escape())
		default:
			value.WriteByte(b)
		}
	}
	return value.String()
}

func (s *scanner) escape() rune {
	r, size := utf8.DecodeRuneInString(s.source[s.offset:])
	s.offset += size
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	if r < '0' || r > '7' {
		return r
	}
	code, moreDigits := r-'0', 1
	if r <= '3' {
		moreDigits = 2
	}
	for ; moreDigits > 0 && s.offset < len(s.source); moreDigits-- {
		digit := s.source[s.offset]
		if digit < '0' || digit > '7' {
			break
		}
		code = code*8 + rune(digit-'0')
		s.offset++
	}
	return code
}
