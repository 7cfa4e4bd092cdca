package offsetcsv

import (
	"errors"
	"fmt"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	maxColumns    = 16384 // the width of a spreadsheet
)

var (
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errAfterQuote = errors.New(`text follows a closing quote; write a quote inside a name as ""`)
)

// scanner splits text into records. A copy of it is a bookmark.
//
// encoding/csv would change group names: it turns CRLF inside quotes into LF,
// and does not tell quoted spaces from padding.
type scanner struct {
	rest      string
	line      int
	separator byte
}

// peekLine returns the next line without its line end.
func (s *scanner) peekLine() string {
	if i := strings.IndexAny(s.rest, "\r\n"); i >= 0 {
		return s.rest[:i]
	}
	return s.rest
}

func (s *scanner) skipLine() {
	s.rest = s.rest[len(s.peekLine()):]
	s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest, "\r"), "\n")
	s.line++
}

// skipNoise passes lines that cannot be rows, and reports whether any text is left.
func (s *scanner) skipNoise() bool {
	for s.rest != "" {
		// Files that were joined have a mark at the start of each part.
		s.rest = strings.TrimLeft(s.rest, byteOrderMark)
		line := strings.TrimSpace(s.peekLine())
		if strings.Trim(line, ",;\t ") != "" && !isJavaWarning(line) && !isCodeFence(line) {
			return true
		}
		s.skipLine()
	}
	return false
}

func isJavaWarning(line string) bool {
	text := strings.Trim(line, "\",;\t ")
	return strings.HasPrefix(text, "Warn: Partition ") && strings.HasSuffix(text, " latest known offset.") && closesQuotes(line)
}

// isCodeFence recognises what surrounds rows copied from a ticket or a chat.
func isCodeFence(line string) bool {
	return line == "```" || line == "```csv"
}

// closesQuotes is false for the first line of a name that spans lines.
func closesQuotes(line string) bool {
	return strings.Count(line, `"`)%2 == 0
}

func isJavaError(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, `" `), "Error: ")
}

// record reads the next record, reusing the memory of cells.
func (s *scanner) record(cells []string) ([]string, error) {
	cells = cells[:0]
	for len(cells) < maxColumns {
		cell, err := s.cell()
		if err != nil {
			return nil, err
		}
		cells = append(cells, cell)
		if s.rest == "" || s.rest[0] != s.separator {
			s.skipLine()
			return cells, nil
		}
		s.rest = s.rest[1:]
	}
	return nil, fmt.Errorf("the row has more than %d columns", maxColumns)
}

func (s *scanner) cell() (string, error) {
	s.skipPadding()
	if strings.HasPrefix(s.rest, `"`) {
		return s.quotedCell()
	}
	end := 0
	for end < len(s.rest) && !s.endsCell(s.rest[end]) {
		end++
	}
	cell := strings.TrimRight(s.rest[:end], " \t")
	s.rest = s.rest[end:]
	return cell, nil
}

func (s *scanner) quotedCell() (string, error) {
	end := 1
	for {
		i := strings.IndexByte(s.rest[end:], '"')
		if i < 0 {
			return "", errOpenQuote
		}
		end += i
		if !strings.HasPrefix(s.rest[end:], `""`) {
			break
		}
		end += 2
	}
	cell := s.rest[1:end]
	s.rest = s.rest[end+1:]
	s.line += strings.Count(cell, "\n") + strings.Count(cell, "\r") - strings.Count(cell, "\r\n")
	s.skipPadding()
	if s.rest != "" && !s.endsCell(s.rest[0]) {
		return "", errAfterQuote
	}
	return strings.ReplaceAll(cell, `""`, `"`), nil
}

func (s *scanner) endsCell(c byte) bool {
	return c == s.separator || c == '\n' || c == '\r'
}

func (s *scanner) skipPadding() {
	for s.rest != "" && s.rest[0] != s.separator && (s.rest[0] == ' ' || s.rest[0] == '\t') {
		s.rest = s.rest[1:]
	}
}

func isBlank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}
