// Package offsetcsv reads and writes the offsets CSV of kafka-consumer-groups.sh,
// also after a spreadsheet has saved it. docs/scripting.md describes the format.
package offsetcsv

import (
	"errors"
	"fmt"
	"io"
	"iter"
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
	Index         Index
	offsets       []int64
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

var errNoRows = errors.New("the file has no rows; expected topic,partition,offset or group,topic,partition,offset")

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
	wanted := map[string]bool{}
	for _, group := range groups {
		wanted[group] = true
	}
	kept, hasRows := newRowSet(), false
	err = readRows(t.scanner, t.layout, func(row Row) error {
		hasRows = true
		t.compareTitles(row)
		if row.Offset < 0 && file.FirstNegative == nil {
			file.FirstNegative = new(row)
		}
		if file.HasGroups && len(wanted) > 0 && !wanted[row.Group] {
			return nil
		}
		return kept.add(row)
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
	return file, nil
}

func readRows(s scanner, l layout, take func(Row) error) error {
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
		if err := take(row); err != nil {
			return lineError(at.line, err)
		}
	}
	return s.err
}

func lineError(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}

// explain replaces err if the line is no row at all but a complaint, which the
// Java tool prints into its export.
func explain(line string, err error) error {
	if isJavaError(line) {
		return fmt.Errorf("the export that made this file failed, so rows may be missing: %s", excerpt(line))
	}
	return err
}

// ErrNegativeOffset ends the sentence with which a caller refuses File.FirstNegative.
var ErrNegativeOffset = errors.New(
	"is negative, which is no position in a log; remove the row, or write 0 for the log's start")
