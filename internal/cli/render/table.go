package render

import (
	"io"
	"slices"
	"strconv"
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
	// lastPlain is the column's last cell that needed no escaping. Most rows repeat it.
	lastPlain string
}

func fixed(title string, width int) column  { return column{title: title, width: width} }
func fitted(title string, width int) column { return column{title: title, width: width, fit: true} }

// table lays out rows under titles.
type table struct {
	columns []column
	// text holds all cells end to end, which spares a large table a string for each.
	text  []byte
	cells []cell
	// next is the column of the next cell.
	next int
	// java measures and separates cells as the Java tool does.
	java bool
}

type cell struct{ bytes, width int32 }

func javaTable(columns ...column) *table { return &table{columns: columns, java: true} }

// ownTable fits every column to its content.
func ownTable(titles ...string) *table {
	t := &table{columns: each.Map(titles, func(title string) column { return fitted(title, len(title)) })}
	t.columns[len(titles)-1] = fixed(titles[len(titles)-1], 0)
	return t
}

// add appends cells to the table; rows wrap by the number of columns.
func (t *table) add(cells ...string) {
	for _, text := range cells {
		width := len(text)
		if c := &t.columns[t.next]; text == c.lastPlain || isPlainASCII(text) {
			c.lastPlain = text
		} else {
			text = Escape(text)
			width = t.measure(text)
		}
		t.text = append(t.text, text...)
		t.endCell(len(text), width)
	}
}

func (t *table) addNumber(n int64, known bool) {
	if !known {
		t.add(missing)
		return
	}
	start := len(t.text)
	t.text = strconv.AppendInt(t.text, n, 10)
	t.endCell(len(t.text)-start, len(t.text)-start)
}

func (t *table) endCell(bytes, width int) {
	if c := &t.columns[t.next]; c.fit {
		c.width = max(c.width, width)
	}
	t.cells = append(t.cells, cell{int32(bytes), int32(width)})
	if t.next++; t.next == len(t.columns) {
		t.next = 0
	}
}

func (t *table) measure(cell string) int {
	if t.java {
		return len(utf16.Encode([]rune(cell)))
	}
	return runewidth.StringWidth(cell)
}

const spaces = "                                "

// appendPadding follows a cell of column i, up to the next cell or the end of the line.
func (t *table) appendPadding(line []byte, i, width int) []byte {
	gap := max(t.columns[i].width-width, 0)
	last := i == len(t.columns)-1
	if !last && t.java {
		gap++
	} else if !last {
		gap += 2
	}
	for ; gap > 0; gap -= len(spaces) {
		line = append(line, spaces[:min(gap, len(spaces))]...)
	}
	if last {
		line = append(line, '\n')
	}
	return line
}

func (t *table) write(w io.Writer) {
	line := make([]byte, 0, 256)
	for i, c := range t.columns {
		line = t.appendPadding(append(line, c.title...), i, len(c.title))
	}
	_, _ = w.Write(line)
	text := t.text
	for row := range slices.Chunk(t.cells, len(t.columns)) {
		line = line[:0]
		for i, c := range row {
			line, text = t.appendPadding(append(line, text[:c.bytes]...), i, int(c.width)), text[c.bytes:]
		}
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
