package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/each"
)

// concession is a way in which a column can give up room. A table lists them, least harmful first, and makes only as
// many as its terminal needs.
type concession struct {
	how   giving
	title string
	// least is the width down to which it is shortened or wrapped.
	least int
	// flag, if set, takes a cell that goes below its row as its value.
	flag string
}

type giving int

const (
	dropping giving = iota
	heading
	goingBelow
	shortening
	wrapping
)

// Columns are dropped to give names up to longName. Longer ones are shortened instead.
const longName, shortestName = 40, 12

func dropped(title string) concession { return concession{how: dropping, title: title} }

// asHeading names a column's value once, above the rows that share it.
func asHeading(title string) concession { return concession{how: heading, title: title} }

// below gives each of a column's cells a line under its row.
func below(title string) concession { return concession{how: goingBelow, title: title} }

// belowAsFlag is below for a value that is there to be pasted.
func belowAsFlag(title, flag string) concession {
	return concession{how: goingBelow, title: title, flag: flag}
}

// shortened cuts the middle out of names.
func shortened(title string, least int) concession {
	return concession{how: shortening, title: title, least: least}
}

// wrapped breaks the sentences in the last column at words.
func wrapped(title string, least int) concession {
	return concession{how: wrapping, title: title, least: least}
}

// aside is a column that has been taken out of a table, to be shown above or below the rows.
type aside struct {
	concession
	cells []string
}

// fit makes a table no wider than width, unless that is zero. It drops the columns with the given titles, in that
// order, and then shortens the names in the first column.
func (t *table) fit(width int, dispensable ...string) {
	if width == 0 {
		return
	}
	names := t.columns[0].title
	concessions := []concession{shortened(names, longName)}
	for _, title := range dispensable {
		concessions = append(concessions, dropped(title))
	}
	t.concede(width, append(concessions, shortened(names, shortestName)))
}

// concede makes the concessions that it takes to fit a width, and returns the columns that it has set aside.
func (t *table) concede(width int, concessions []concession) (asides []aside) {
	t.measure()
	var narrowed []concession
	wanted := map[string]int{}
	for _, c := range concessions {
		at := t.indexOf(c.title)
		switch {
		case at < 0 || t.width() <= width:
		case c.how == shortening || c.how == wrapping:
			column := &t.columns[at]
			wanted[c.title] = max(wanted[c.title], column.width)
			column.width = min(column.width, max(c.least, len(c.title)))
			narrowed = append(narrowed, c)
		case c.how == dropping:
			t.take(at)
		default:
			asides = append(asides, aside{c, t.take(at)})
		}
	}
	// What is left over goes to the columns that gave way last.
	for _, c := range slices.Backward(narrowed) {
		if at := t.indexOf(c.title); at >= 0 {
			t.columns[at].width = min(wanted[c.title], t.columns[at].width+max(width-t.width(), 0))
		}
	}
	for _, c := range narrowed {
		if at := t.indexOf(c.title); at >= 0 && c.how == shortening {
			for row, name := range shortenNames(each.Map(t.cellsOf(at), Escape), t.columns[at].width) {
				t.cells[row*len(t.columns)+at] = name
			}
		}
	}
	t.columns[len(t.columns)-1].width = 0
	return asides
}

// measure makes each column as wide as its content.
func (t *table) measure() {
	t.java = false
	for i, c := range t.columns {
		t.columns[i] = fixed(c.title, len(c.title))
	}
	for i := range t.cells {
		c := &t.columns[i%len(t.columns)]
		_, width := t.shown(t.cells[i])
		c.width = max(c.width, width)
	}
}

func (t *table) width() int {
	width := len(ownGap) * (len(t.columns) - 1)
	for _, c := range t.columns {
		width += c.width
	}
	return width
}

func (t *table) indexOf(title string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.title == title })
}

func (t *table) cellsOf(column int) (cells []string) {
	for i := column; i < len(t.cells); i += len(t.columns) {
		cells = append(cells, t.cells[i])
	}
	return cells
}

// take removes a column, and returns its cells.
func (t *table) take(column int) []string {
	taken, kept := t.cellsOf(column), t.cells[:0]
	for i, cell := range t.cells {
		if i%len(t.columns) != column {
			kept = append(kept, cell)
		}
	}
	t.cells, t.columns = kept, slices.Delete(t.columns, column, column+1)
	return taken
}

// writeFitted writes the table to a terminal.
func (t *table) writeFitted(w *Text, concessions []concession) {
	whole := table{layout: layout{columns: slices.Clone(t.columns)}}
	asides := t.concede(w.Width, concessions)
	slices.SortFunc(asides, func(a, b aside) int { return whole.indexOf(a.title) - whole.indexOf(b.title) })
	lines, lastColumn := t.lines(), t.width()
	writeRow := func(line string) {
		w.hang = lastColumn
		fmt.Fprintln(w, line)
	}
	if len(lines) == 1 {
		writeRow(lines[0])
	}
	var current string
	for row, line := range lines[1:] {
		if title := headingOf(asides, row, w.Width); row == 0 || title != current {
			if row > 0 {
				fmt.Fprintln(w)
			}
			if current = title; title != "" {
				fmt.Fprintln(w, w.Paint(bold, title))
			}
			writeRow(lines[0])
		}
		writeRow(line)
		for _, a := range asides {
			switch cell := a.cells[row]; {
			case a.how != goingBelow || cell == missing:
			case a.flag != "":
				w.Unbroken("  " + Command(a.flag, cell))
			default:
				w.Lead("  " + a.title + ": ")
				fmt.Fprintln(w, Escape(cell))
			}
		}
	}
}

// headingOf returns a line such as: Group 'billing', topic 'orders'. Long names get a line each.
func headingOf(asides []aside, row, width int) string {
	var parts []string
	for _, a := range asides {
		if a.how == heading && a.cells[row] != missing {
			parts = append(parts, strings.ToLower(a.title)+" "+Escape(quote(a.cells[row])))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	title := strings.Join(parts, ", ")
	if widthOf(title) > width {
		title = strings.Join(parts, ",\n")
	}
	return strings.ToUpper(title[:1]) + title[1:]
}
