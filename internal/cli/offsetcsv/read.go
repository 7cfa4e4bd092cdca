// Package offsetcsv reads and writes the offsets CSV of kafka-consumer-groups.sh,
// also after a spreadsheet has saved it. docs/scripting.md describes the format.
package offsetcsv

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// Row is the offset of one partition. Group is empty in a three-column file.
type Row struct {
	Group, Topic string
	Partition    int32
	Offset       int64
	Line         int // 1-based line on which the row starts; Write ignores it
}

// File is the content of an offsets CSV.
type File struct {
	HasGroups bool
	// FirstNegative is the first row with a negative offset, of any group, or nil.
	FirstNegative *Row
	// LookAlikes are groups that may be misspelt.
	LookAlikes []LookAlike
	Index      Index
	offsets    []int64
}

// Rows yields the rows that were kept, in the file's order. Identical rows count once.
func (f File) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		i := 0
		for row := range f.Index.Rows() {
			row.Offset = f.offsets[i]
			if !yield(row) {
				return
			}
			i++
		}
	}
}

var (
	errNoRows = errors.New("the file has no rows; expected topic,partition,offset or group,topic,partition,offset")

	errCommentedRow = errors.New("the row starts with #, but a CSV has no comments; " +
		"remove the line, or if the # belongs to the first cell, put that in double quotes")
)

// Read reads and checks a whole file, and keeps the rows of the given groups. With no groups,
// or no group column, it keeps all. Other rows cost no memory, so they are not compared with each other.
// An error starts with "line N: " when a line is at fault. A file without rows is an error.
func Read(r io.Reader, groups ...string) (File, error) {
	text, err := newSource(r)
	if err != nil {
		return File{}, err
	}
	file, err := parse(text, groups)
	switch {
	case text.err != nil:
		return File{}, text.err
	// NUL alone is no reason to refuse a file, since a group's name may hold it.
	case err != nil && text.hasNUL && !errors.Is(err, ErrTooMuch):
		err = fmt.Errorf("%w; the file looks like UTF-32, or UTF-16 without a byte-order mark: save it as UTF-8", err)
	}
	return file, err
}

func parse(text *source, groups []string) (File, error) {
	t, err := findTable(text)
	if err != nil {
		return File{}, err
	}
	file := File{HasGroups: t.layout.hasGroups()}
	named, others := newNamedGroups(groups), otherColumnsOf(t.layout)
	keepsAll := !file.HasGroups || len(groups) == 0
	kept, aside, hasRows := newRowSet(), newRowSet(), false
	err = readRows(t.scanner, t.layout, func(r record) error {
		hasRows = true
		t.compareTitles(r.Row)
		if r.Offset < 0 && file.FirstNegative == nil {
			file.FirstNegative = new(r.Row)
		}
		if !keepsAll && !named.exactly[r.Group] {
			if _, alike := named.byLook[look(r.Group)]; alike {
				r.Offset = 0 // rows that are left out cannot contradict each other
				return aside.add(r.Row)
			}
			return nil
		}
		// An export quotes a name with #. A spreadsheet may not, so naming the group settles it too.
		if r.afterHash && (keepsAll || !strings.HasPrefix(r.Group, "#")) {
			return errCommentedRow
		}
		if err := others.check(r.cells, r.Row, named); err != nil {
			return err
		}
		return kept.add(r.Row)
	})
	if err != nil {
		return File{}, err
	}
	if err := t.checkTitles(); err != nil {
		return File{}, err
	}
	if !hasRows {
		return File{}, errNoRows
	}
	file.Index, file.offsets = kept.index(), kept.offsets
	if file.HasGroups {
		file.LookAlikes = lookAlikes(named, t.isEdited(), file.Index, aside.index())
	}
	return file, nil
}

// record is a row, with the cells that it was read from.
type record struct {
	Row
	cells []string
	// afterHash is set if the line starts with a # outside quotes.
	afterHash bool
}

func readRows(s scanner, l layout, take func(record) error) error {
	var cells []string
	for s.skipNoise() {
		at := s
		var err error
		cells, err = s.record(cells)
		if err != nil {
			return lineError(at.line, err)
		}
		row, err := l.row(cells)
		if err != nil {
			if isBlank(cells) || l.repeatsHeader(cells) {
				continue
			}
			return lineError(at.line, explain(at.peekLine(), err))
		}
		row.Line = at.line
		at.skipPadding()
		if err := take(record{row, cells, strings.HasPrefix(at.rest, "#")}); err != nil {
			return lineError(at.line, err)
		}
	}
	return s.err
}

func lineError(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}

// explain adds to err if the line is no row at all but a comment, and replaces
// it for a complaint, which the Java tool prints into its export.
func explain(line string, err error) error {
	if isJavaError(line) {
		return fmt.Errorf("the export that made this file failed, so rows may be missing: %s", excerpt(line))
	}
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return fmt.Errorf("%w (a CSV has no comments: if this line is one, remove it)", err)
	}
	return err
}

// ErrNegativeOffset ends the sentence with which a caller refuses File.FirstNegative.
var ErrNegativeOffset = errors.New(
	"is negative, which is no position in a log; remove the row, or write 0 for the log's start")
