package render

import (
	"io"
	"strings"

	"github.com/kgroups/kgroups/internal/each"
)

// table gathers rows, to lay them out under titles.
type table struct {
	layout
	cells []string
}

func javaTable(columns ...column) *table { return &table{layout: layout{columns: columns, java: true}} }

// ownTable fits every column to its content.
func ownTable(titles ...string) *table {
	t := &table{layout: layout{columns: each.Map(titles, func(title string) column {
		return fitted(title, len(title))
	})}}
	t.columns[len(titles)-1] = fixed(titles[len(titles)-1], 0)
	return t
}

// add appends cells to the table; rows wrap by the number of columns.
func (t *table) add(cells ...string) {
	t.widen(len(t.cells), cells...)
	t.cells = append(t.cells, cells...)
}

func (t *table) write(w io.Writer) {
	t.start(w)
	t.put(t.cells...)
}

func (t *table) writeSpaced(w io.Writer) {
	t.startSpaced(w)
	t.put(t.cells...)
}

func (t *table) lines() []string {
	var b strings.Builder
	t.write(&b)
	return strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
}
