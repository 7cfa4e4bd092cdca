// Package offsetcsv reads and writes the offsets CSV of kafka-consumer-groups.sh,
// also after a spreadsheet has saved it. docs/offsets-csv.md describes the format.
package offsetcsv

import (
	"errors"
	"fmt"
	"io"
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
	Rows      []Row // in the file's order; identical rows count once
	HasGroups bool
}

var errNoRows = errors.New("the file has no rows; expected topic,partition,offset or group,topic,partition,offset")

// Read reads and checks a whole file. It returns either every row or an error,
// which starts with "line N: " when a line is at fault. A file without rows
// and one over 256 MiB are errors. Offsets may be negative.
func Read(r io.Reader) (File, error) {
	text, err := readText(r, maxFileSize)
	if err != nil {
		return File{}, err
	}
	file, err := parse(text)
	// NUL alone is no reason to refuse a file, since a group's name may hold it.
	if err != nil && strings.ContainsRune(text, 0) {
		err = fmt.Errorf("%w; the file looks like UTF-32, or UTF-16 without a byte-order mark: save it as UTF-8", err)
	}
	return file, err
}

func parse(text string) (File, error) {
	start, err := findTable(text)
	if err != nil {
		return File{}, err
	}
	rows, err := readRows(start.scanner, start.layout)
	if err != nil {
		return File{}, err
	}
	if err := start.checkTitles(rows); err != nil {
		return File{}, err
	}
	if len(rows) == 0 {
		return File{}, errNoRows
	}
	return File{Rows: rows, HasGroups: start.layout.hasGroups()}, nil
}

func readRows(s scanner, l layout) ([]Row, error) {
	set := rowSet{topicIDs: map[groupTopic]int32{}, rowIndex: map[partitionKey]int32{}}
	var cells []string
	for s.skipNoise() {
		at := s
		var err error
		if cells, err = s.record(cells); err != nil {
			return nil, lineError(at.line, err)
		}
		row, err := l.row(cells)
		if err != nil {
			if isBlank(cells) || l.repeatsHeader(cells) {
				continue
			}
			return nil, lineError(at.line, explain(at.peekLine(), err))
		}
		row.Line = at.line
		if err := set.add(row); err != nil {
			return nil, lineError(at.line, err)
		}
	}
	return set.rows, nil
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

type groupTopic struct{ group, topic string }

type partitionKey struct{ topicID, partition int32 }

// rowSet collects rows, one for each partition of a group.
type rowSet struct {
	rows     []Row
	names    []groupTopic
	topicIDs map[groupTopic]int32
	rowIndex map[partitionKey]int32
}

func (s *rowSet) add(row Row) error {
	id, known := s.topicIDs[groupTopic{row.Group, row.Topic}]
	if !known {
		// Copies, so that the rows do not keep the whole text alive.
		names := groupTopic{strings.Clone(row.Group), strings.Clone(row.Topic)}
		id = int32(len(s.names))
		s.names = append(s.names, names)
		s.topicIDs[names] = id
	}
	row.Group, row.Topic = s.names[id].group, s.names[id].topic

	key := partitionKey{id, row.Partition}
	if i, seen := s.rowIndex[key]; seen {
		if first := s.rows[i]; first.Offset != row.Offset {
			return fmt.Errorf("partition %d of topic %s has offset %d here but %d on line %d; keep one of the rows",
				row.Partition, row.Topic, row.Offset, first.Offset, first.Line)
		}
		return nil
	}
	s.rowIndex[key] = int32(len(s.rows))
	s.rows = append(s.rows, row)
	return nil
}
