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
	errLongRow    = errors.New("the row is longer than 1 MiB")
	errLongQuote  = fmt.Errorf("%w, or %w", errOpenQuote, errLongRow)
)

// scanner splits text into records. A copy of it keeps a position, from which
// one record can be read. Only skipNoise takes more text from the source.
//
// encoding/csv would change group names: it turns CRLF inside quotes into LF,
// and does not tell quoted spaces from padding.
type scanner struct {
	rest      string
	line      int
	separator byte
	source    *source
	// err is why skipNoise stopped before the end.
	err error
}

// peekLine returns the next line without its line end.
func (s *scanner) peekLine() string {
	for i := range len(s.rest) {
		if c := s.rest[i]; c == '\n' || c == '\r' {
			return s.rest[:i]
		}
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
	for {
		s.rest = s.source.extend(s.rest)
		if s.rest == "" {
			return false
		}
		line := s.peekLine()
		if len(line) > maxRecordSize {
			s.err = lineError(s.line, errLongRow)
			return false
		}
		// Files that were joined have a mark at the start of each part.
		for strings.HasPrefix(line, byteOrderMark) {
			line, s.rest = line[len(byteOrderMark):], s.rest[len(byteOrderMark):]
		}
		s.rest = s.source.extend(s.rest)
		if !isNoise(strings.TrimSpace(line)) {
			return s.rest != ""
		}
		s.skipLine()
	}
}

func isNoise(line string) bool {
	return strings.TrimLeft(line, ",;\t ") == "" || isJavaWarning(line) || isCodeFence(line)
}

func isJavaWarning(line string) bool {
	if !strings.Contains(line, "Warn: ") { // far cheaper than trimming every row
		return false
	}
	text := strings.Trim(line, "\",;\t ")
	return strings.HasPrefix(text, "Warn: Partition ") && strings.HasSuffix(text, " latest known offset.") &&
		closesQuotes(line)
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
	window := len(s.rest)
	for len(cells) < maxColumns {
		cell, err := s.cell()
		switch {
		case errors.Is(err, errOpenQuote) && window > maxRecordSize:
			return nil, errLongQuote
		case err != nil:
			return nil, err
		case window-len(s.rest) > maxRecordSize:
			return nil, errLongRow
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
	cell := s.rest[:end]
	s.rest = s.rest[end:]
	for strings.HasSuffix(cell, " ") || strings.HasSuffix(cell, "\t") {
		cell = cell[:len(cell)-1]
	}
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
