package offsetcsv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type field int

const (
	groupField field = iota
	topicField
	partitionField
	offsetField
	fieldCount
)

func (f field) String() string {
	return [...]string{"group", "topic", "partition", "offset"}[f]
}

const absent = -1

// layout says which column holds what.
type layout struct {
	columns [fieldCount]int // absent for the group of a three-column file
	header  []string        // nil if the file has none
	line    int             // where the header or the first row is
}

func (l layout) hasGroups() bool { return l.columns[groupField] != absent }

// positionalLayout takes the columns from a row in the Java tool's order,
// ignoring empty columns on either side.
func positionalLayout(cells []string, line int) (layout, error) {
	first, end := 0, len(cells)
	for end > 0 && cells[end-1] == "" {
		end--
	}
	for first < end && cells[first] == "" {
		first++
	}
	l := layout{columns: [fieldCount]int{absent, end - 3, end - 2, end - 1}, line: line}
	switch end - first {
	case 3:
	case 4:
		l.columns[groupField] = first
	default:
		return layout{}, fmt.Errorf("expected 3 values (topic,partition,offset) or 4 "+
			"(group,topic,partition,offset), found %d", end-first)
	}
	return l, nil
}

var errNotHeader = errors.New("not a header")

// headerLayout takes the columns from their names. It returns errNotHeader
// unless the record is evidently meant as a header.
func headerLayout(cells []string, line int) (layout, error) {
	l := layout{columns: [fieldCount]int{absent, absent, absent, absent}, header: cells, line: line}
	var problem error
	var known int
	var likeGroup string
	for i, cell := range cells {
		name := lettersOf(cell)
		f, ok := fieldNamed(name)
		switch {
		case isInteger(strings.TrimSpace(cell)):
			return layout{}, errNotHeader
		case !ok:
			if strings.Contains(name, "group") || strings.Contains(name, "grp") || name == "consumer" {
				likeGroup = cell
			}
		case l.columns[f] != absent:
			problem = fmt.Errorf("the header has two %s columns, %s and %s; remove one", f,
				excerpt(cells[l.columns[f]]), excerpt(cell))
		default:
			l.columns[f] = i
			known++
		}
	}
	if known < 2 {
		return layout{}, errNotHeader
	}
	for f := topicField; f < fieldCount; f++ {
		if l.columns[f] == absent {
			return layout{}, fmt.Errorf("the header has no %s column", f)
		}
	}
	// Ignoring this column could give one group the offsets of another.
	if likeGroup != "" && !l.hasGroups() {
		return layout{}, fmt.Errorf("the header has an unknown column %s; name it \"group\" or remove it",
			excerpt(likeGroup))
	}
	return l, problem
}

func lettersOf(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

func fieldNamed(name string) (field, bool) {
	switch name {
	case "group", "groupid", "groupname", "consumergroup":
		return groupField, true
	case "topic", "topicname":
		return topicField, true
	case "partition", "partitionid":
		return partitionField, true
	case "offset", "newoffset", "currentoffset", "committedoffset":
		return offsetField, true
	}
	return 0, false
}

// repeatsHeader reports whether cells name the same columns again, as in files
// that were joined.
func (l layout) repeatsHeader(cells []string) bool {
	again, err := headerLayout(cells, 0)
	return err == nil && again.columns == l.columns
}

func (l layout) row(cells []string) (Row, error) {
	for i, cell := range cells {
		named := i < len(l.header) && l.header[i] != ""
		if cell != "" && !named && !slices.Contains(l.columns[:], i) {
			return Row{}, fmt.Errorf("%s is in column %d, which line %d does not have", excerpt(cell), i+1, l.line)
		}
	}
	var values [fieldCount]string
	for f := range fieldCount {
		column := l.columns[f]
		if column == absent {
			continue
		}
		if column >= len(cells) || cells[column] == "" {
			return Row{}, fmt.Errorf("the %s is missing from column %d; expected the columns of line %d", f, column+1,
				l.line)
		}
		values[f] = cells[column]
	}
	return parseRow(values)
}
