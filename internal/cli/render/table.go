package render

import (
	"io"
	"strings"
	"unicode/utf16"

	"github.com/mattn/go-runewidth"

	"github.com/kgroups/kgroups/internal/each"
)

type column struct {
	title string
	// width is the least width. A cell that is wider pushes its row to the
	// right, unless fit widens the column.
	width int
	fit   bool
}

func fixed(title string, width int) column  { return column{title, width, false} }
func fitted(title string, width int) column { return column{title, width, true} }

// table lays out rows under titles.
type table struct {
	columns []column
	cells   []string
	// java measures and separates cells as the Java tool does.
	java bool
}

func javaTable(columns ...column) *table { return &table{columns: columns, java: true} }

// ownTable fits every column to its content.
func ownTable(titles ...string) *table {
	t := &table{columns: each.Map(titles, func(title string) column { return fitted(title, len(title)) })}
	t.columns[len(titles)-1] = fixed(titles[len(titles)-1], 0)
	return t
}

// add appends cells to the table; rows wrap by the number of columns.
func (t *table) add(cells ...string) {
	for _, cell := range cells {
		cell = Escape(cell)
		if c := &t.columns[len(t.cells)%len(t.columns)]; c.fit {
			c.width = max(c.width, t.measure(cell))
		}
		t.cells = append(t.cells, cell)
	}
}

func (t *table) measure(cell string) int {
	switch {
	case isPlainASCII(cell):
		return len(cell)
	case t.java:
		return len(utf16.Encode([]rune(cell)))
	}
	return runewidth.StringWidth(cell)
}

func (t *table) appendRow(line []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ' ')
		}
		if i > 0 && !t.java {
			line = append(line, ' ')
		}
		line = append(line, cell...)
		for range t.columns[i].width - t.measure(cell) {
			line = append(line, ' ')
		}
	}
	return append(line, '\n')
}

func (t *table) write(w io.Writer) {
	line := t.appendRow(make([]byte, 0, 256), each.Map(t.columns, func(c column) string { return c.title }))
	_, _ = w.Write(line)
	for row := t.cells; len(row) > 0; row = row[len(t.columns):] {
		line = t.appendRow(line[:0], row[:len(t.columns)])
		_, _ = w.Write(line)
	}
}

// writeSpaced puts an empty line first, as the Java tool does.
func (t *table) writeSpaced(w io.Writer) {
	_, _ = io.WriteString(w, "\n")
	t.write(w)
}

func (t *table) lines() []string {
	var b strings.Builder
	t.write(&b)
	return strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
}
