package offsetcsv

import (
	"fmt"
	"slices"
	"strings"
)

// otherColumn is a column whose name Read does not know. It is ignored, unless
// it may hold the group or the offset that the file's author meant.
type otherColumn struct {
	index int
	title string
	// offsetTitle names the offset column, if numbers here may be meant in its place.
	offsetTitle string
	// mayBeGroup is set in a file without a group column, and inGroupsPlace just left of its topic.
	mayBeGroup, inGroupsPlace bool

	// first and second are the first two different values.
	first, second   string
	holdsNamedGroup bool
}

type otherColumns []otherColumn

func otherColumnsOf(l layout) otherColumns {
	var others otherColumns
	for i, title := range l.header {
		if title == "" || slices.Contains(l.columns[:], i) || isRemark(lettersOf(title)) {
			continue
		}
		c := otherColumn{index: i, title: title, mayBeGroup: !l.hasGroups()}
		c.inGroupsPlace = i == l.columns[topicField]-1
		if offset := l.header[l.columns[offsetField]]; mayReplace(lettersOf(title), lettersOf(offset)) {
			c.offsetTitle = offset
		}
		others = append(others, c)
	}
	return others
}

// isRemark knows notes, and the further columns of the tables that describe a group.
func isRemark(name string) bool {
	switch strings.TrimSuffix(name, "s") {
	case "", "note", "comment", "reason", "lag", "timelag", "leaderepoch", "consumerid", "host", "clientid",
		"logendoffset", "logstartoffset", "endoffset", "oldoffset", "previousoffset":
		return true
	}
	return false
}

// mayReplace reports whether a column of this name may be meant in place of the offset column.
func mayReplace(name, offsetName string) bool {
	if offsetName == "currentoffset" || offsetName == "committedoffset" {
		return true // these say where the group is, so any other number may say where it should go
	}
	hints := []string{"target", "reset", "rewind", "desired", "wanted", "correct"}
	if offsetName == "offset" {
		hints = append(hints, "offset", "new")
	}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(name, hint) })
}

// check refuses a row in which an ignored column casts doubt on the group or the offset.
func (others otherColumns) check(cells []string, row Row, named namedGroups) error {
	for i := range others {
		c := &others[i]
		if c.index >= len(cells) {
			break
		}
		value := strings.TrimSpace(cells[c.index])
		if c.offsetTitle != "" && isOtherNumber(value, row.Offset) {
			return fmt.Errorf(`columns %s and %s may both be the offset; name the right one "offset" `+
				"and remove the other", excerpt(c.offsetTitle), excerpt(c.title))
		}
		if c.mayBeGroup && c.mixesGroups(value, named) {
			return fmt.Errorf(`column %s has %s and %s, which may be different groups; name it "group" or remove it`,
				excerpt(c.title), excerpt(c.first), excerpt(c.second))
		}
	}
	return nil
}

// isOtherNumber also takes what a spreadsheet makes of a number, such as 1,200 or 1.2E+11.
func isOtherNumber(value string, offset int64) bool {
	if !consistsOf(value, "0123456789+-.,'eE \u00a0\u202f\u2019") || !strings.ContainsAny(value, "0123456789") {
		return false
	}
	n, err := parseNumber(offsetField, value)
	return err != nil || n != offset
}

// mixesGroups notes a value, and reports whether the column now seems to name several groups.
func (c *otherColumn) mixesGroups(value string, named namedGroups) bool {
	switch {
	case value == "" || value == c.first:
		return false
	case c.first == "":
		c.first = strings.Clone(value)
	case c.second == "":
		c.second = strings.Clone(value)
	}
	_, isNamed := named.byLook[look(value)]
	c.holdsNamedGroup = c.holdsNamedGroup || isNamed
	return c.second != "" && (c.holdsNamedGroup || c.inGroupsPlace && !isInteger(value))
}
