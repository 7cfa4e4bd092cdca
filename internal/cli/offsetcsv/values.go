package offsetcsv

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxTopicLength   = 249
	maxExcerptLength = 120
)

func parseRow(values [fieldCount]string) (Row, error) {
	group := unguard(values[groupField])
	if !utf8.ValidString(group) {
		return Row{}, fmt.Errorf("group %s is not UTF-8; save the file as \"CSV UTF-8\"", excerpt(group))
	}
	topic := plainValue(values[topicField])
	if err := checkTopic(topic); err != nil {
		return Row{}, err
	}
	partition, err := parseNumber(partitionField, values[partitionField])
	if err != nil {
		return Row{}, err
	}
	if partition < 0 || partition > math.MaxInt32 {
		return Row{}, fmt.Errorf("partition %d is not between 0 and %d", partition, math.MaxInt32)
	}
	offset, err := parseNumber(offsetField, values[offsetField])
	if err != nil {
		return Row{}, err
	}
	return Row{Group: group, Topic: topic, Partition: int32(partition), Offset: offset}, nil
}

// plainValue drops padding and a spreadsheet's text mark, which cannot be part
// of a topic or a number.
func plainValue(cell string) string {
	return strings.TrimPrefix(strings.TrimSpace(cell), "'")
}

func checkTopic(topic string) error {
	illegal := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
	}
	if topic == "" || len(topic) > maxTopicLength || strings.ContainsFunc(topic, illegal) {
		return fmt.Errorf("%s is not a topic name, which has 1 to %d ASCII letters, digits, '.', '_' or '-'",
			excerpt(topic), maxTopicLength)
	}
	return nil
}

func parseNumber(f field, cell string) (int64, error) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, nil
	}
	text := plainValue(cell)
	digits := text
	// Three zeros are left alone: 1.000 may be a thousand.
	if i := strings.IndexAny(text, ".,"); i >= 0 && (text[i+1:] == "0" || text[i+1:] == "00") {
		digits = text[:i]
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err == nil {
		return n, nil
	}
	problem := "is not a whole number"
	switch {
	case isInteger(digits):
		problem = "is out of range"
	case consistsOf(text, "0123456789+-.,eE") && strings.IndexAny(text, "eE") > 0:
		problem = "is in scientific notation, in which a spreadsheet drops digits; " +
			"export again and open the column as text"
	case consistsOf(text, "0123456789+-.,' \u00a0\u202f\u2019"):
		problem = "is not a plain whole number; write it without decimals or thousands separators"
	}
	return 0, fmt.Errorf("%s %s %s", f, excerpt(text), problem)
}

func isInteger(text string) bool {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		text = text[1:]
	}
	return consistsOf(text, "0123456789")
}

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// excerpt quotes text for a message: short, and with control characters escaped.
func excerpt(text string) string {
	if len(text) > maxExcerptLength {
		return strconv.Quote(strings.ToValidUTF8(text[:maxExcerptLength], "")) + "..."
	}
	return strconv.Quote(text)
}
