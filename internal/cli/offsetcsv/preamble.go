package offsetcsv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	separators    = ",;\t|" // the comma comes first: exports leave ; and | unquoted
	maxTitleLines = 100
)

// table is the place where the rows start.
type table struct {
	scanner scanner // at the first row, or below the header
	layout  layout
	titles  []title
}

// isEdited reports whether the table has a form that no export has.
func (t table) isEdited() bool {
	return t.layout.header != nil || len(t.titles) > 0 || t.scanner.separator != ','
}

// title is a line above the table that is not yet known to be harmless.
type title struct {
	scanner
	// prose is the line's text if it reads like a title, and starts with no name of the rows so far.
	prose string
}

func newTitle(at scanner) title {
	if line := at.peekLine(); isProse(line) {
		return title{at, pieces(line)[0]}
	}
	return title{scanner: at}
}

// findTable looks for the first line that is a header or a sound row, which
// settles the separator and the columns.
func findTable(text *source) (table, error) {
	var titles []title
	s := scanner{source: text, line: 1}
	for s.skipNoise() && len(titles) <= maxTitleLines {
		if !isPreambleNoise(s.peekLine()) {
			if t, found := tableAt(s); found {
				t.titles = titles
				return t, nil
			}
			titles = append(titles, newTitle(s))
		}
		s.skipLine()
	}
	if s.err != nil {
		return table{}, s.err
	}
	if len(titles) == 0 {
		return table{}, errNoRows
	}
	// Report the line that comes closest to being a row or a header.
	i := slices.IndexFunc(titles, func(t title) bool { return len(pieces(t.peekLine())) >= 3 })
	if i < 0 {
		i = max(0, slices.IndexFunc(titles, func(t title) bool { return t.prose == "" }))
	}
	return table{}, diagnose(titles[i].scanner)
}

// isPreambleNoise recognises empty quoted cells and Excel's "sep=;" line.
func isPreambleNoise(line string) bool {
	rest := strings.Trim(line, separators+`" `)
	return (rest == "" || strings.EqualFold(rest, "sep=")) && closesQuotes(line)
}

func tableAt(start scanner) (table, bool) {
	for _, separator := range []byte(separators) {
		start.separator = separator
		below := start
		cells, err := below.record(nil)
		if err != nil {
			continue
		}
		if l, err := firstRowLayout(cells, start.line); err == nil {
			return table{scanner: start, layout: l}, true
		}
		if l, err := headerLayout(cells, start.line); err == nil {
			return table{scanner: below, layout: l}, true
		}
	}
	return table{}, false
}

func firstRowLayout(cells []string, line int) (layout, error) {
	l, err := positionalLayout(cells, line)
	if err == nil {
		_, err = l.row(cells)
	}
	return l, err
}

// checkTitles refuses a line above the table that may be a damaged row. A
// header marks where the rows start, so more is allowed above one.
func (t table) checkTitles() error {
	for _, title := range t.titles {
		line := title.peekLine()
		switch {
		case isJavaError(line), t.layout.header != nil && resemblesRow(line):
			return diagnose(title.scanner)
		case t.layout.header != nil:
		case title.prose == "":
			return t.diagnoseFirstRow(title.scanner)
		}
	}
	return nil
}

// pieces splits a line at every possible separator and drops what is empty.
func pieces(line string) []string {
	var found []string
	for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		piece = strings.Trim(piece, `" `)
		if piece != "" {
			found = append(found, piece)
		}
		if len(found) == maxColumns {
			break
		}
	}
	return found
}

func resemblesRow(line string) bool {
	p := pieces(line)
	return len(p) >= 3 && isInteger(p[len(p)-2])
}

// isProse reports whether a line is one cell of several words, and not a row
// that has spaces for separators.
func isProse(line string) bool {
	p := pieces(line)
	if len(p) != 1 {
		return false
	}
	var words int
	var previous, last string
	for word := range strings.FieldsSeq(p[0]) {
		words++
		previous, last = last, word
	}
	switch words {
	case 0, 1:
		return false
	case 2: // "orders 0"
		return !isInteger(last)
	case 3, 4: // "orders 0 1.2E+11"
		return !isInteger(previous)
	}
	return !isInteger(previous) || !isInteger(last)
}

// compareTitles marks the titles that start with a name of the row.
func (t table) compareTitles(row Row) {
	for i := range t.titles {
		if title := &t.titles[i]; startsWithName(title.prose, row.Group) || startsWithName(title.prose, row.Topic) {
			title.prose = ""
		}
	}
}

func startsWithName(text, name string) bool {
	rest, found := strings.CutPrefix(text, name)
	return name != "" && found && (rest == "" || rest[0] == ' ')
}

// diagnoseFirstRow says what is wrong with a line, given the rows below it.
func (t table) diagnoseFirstRow(at scanner) error {
	s := at
	s.separator = t.scanner.separator
	cells, err := s.record(nil)
	if err == nil {
		_, err = headerLayout(cells, at.line)
		if errors.Is(err, errNotHeader) {
			_, err = t.layout.row(cells)
		}
	}
	if err == nil {
		return diagnose(at)
	}
	if len(pieces(at.peekLine())) < 3 {
		err = fmt.Errorf("%w (if this line is a title, remove it or put a header below it)", err)
	}
	return lineError(at.line, err)
}

// diagnose says why a line is neither a row nor a header.
func diagnose(at scanner) error {
	var widest []string
	var scanErr error
	for _, separator := range []byte(separators) {
		s := at
		s.separator = separator
		cells, err := s.record(nil)
		if scanErr == nil {
			scanErr = err
		}
		if len(cells) > len(widest) {
			widest = cells
		}
	}
	err := scanErr
	if err == nil || len(widest) > 1 {
		_, err = headerLayout(widest, at.line)
		if errors.Is(err, errNotHeader) {
			_, err = firstRowLayout(widest, at.line)
		}
	}
	return lineError(at.line, explain(at.peekLine(), err))
}
