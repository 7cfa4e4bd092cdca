package offsetcsv

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Format selects the form in which rows are written.
type Format struct {
	Groups bool // four columns, the group first
	Java   bool // byte for byte as the Java tool writes, so with no formula guard
}

// CanName reports whether the group column can hold a name: it must be UTF-8, and not empty.
func CanName(group string) bool { return group != "" && utf8.ValidString(group) }

// Write writes rows in the given order, with no header and no blank last line.
//
// Unless f.Java is set, Read restores every name, and Write refuses a group
// name for which that cannot hold (empty, or not UTF-8) before it writes anything.
func Write(w io.Writer, rows iter.Seq[Row], f Format) error {
	if f.Groups && !f.Java {
		for row := range rows {
			if !CanName(row.Group) {
				return fmt.Errorf("group %s cannot be written as CSV: its name is empty or not UTF-8",
					excerpt(row.Group))
			}
		}
	}
	out := bufio.NewWriter(w)
	for row := range rows {
		if _, err := out.Write(f.appendRow(out.AvailableBuffer(), row)); err != nil {
			return fmt.Errorf("writing offsets: %w", err)
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing offsets: %w", err)
	}
	return nil
}

func (f Format) appendRow(line []byte, row Row) []byte {
	if f.Groups {
		line = append(f.appendGroup(line, row.Group), ',')
	}
	line = append(appendCell(line, row.Topic, javaQuotes(row.Topic)), ',')
	line = append(strconv.AppendInt(line, int64(row.Partition), 10), ',')
	return append(strconv.AppendInt(line, row.Offset, 10), '\n')
}

func (f Format) appendGroup(line []byte, name string) []byte {
	if f.Java {
		return appendCell(line, name, javaQuotes(name))
	}
	name = guard(name)
	return appendCell(line, name, javaQuotes(name) || hidesFormula(name) || strings.HasPrefix(name, byteOrderMark))
}

func appendCell(line []byte, text string, quoted bool) []byte {
	if !quoted {
		return append(line, text...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

// javaQuotes reports whether the Java tool's CSV library quotes text. It does
// so for anything long, rather than look through it.
func javaQuotes(text string) bool {
	const longestUnquoted = 24 // in UTF-16 code units
	length := 0
	for _, r := range text {
		length += utf16.RuneLen(r)
		if r <= ',' || r == '\\' || length > longestUnquoted {
			return true
		}
	}
	return false
}
