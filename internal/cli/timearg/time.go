// Package timearg parses the times and durations that flags take.
package timearg

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const timeExamples = "write it like 2026-03-04, 2026-03-04T15:30 or 2026-03-04T15:30:00.000+01:00"

var timePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)` +
		`(?:(?:[Tt] *| +)(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d{1,9}))?)?` +
		` *((?i:Z|UTC|GMT)|[+-]\d\d(?::?\d\d)?)?)?$`)
})

// ParseTime returns the instant that s names, in UTC and cut to milliseconds.
//
// It takes a date, year first (2026-03-04), optionally followed by T or a space
// and a time (15:30, 15:30:00, 15:30:00.000, 15:30:00,000, up to nine decimals),
// optionally followed by a zone (Z, UTC, GMT, +01, +0100, +01:00). No zone means
// UTC. Month, day, hour, minute and second may have one digit.
//
// What both it and the Java tool accept means the same to both. It refuses what
// Java reads otherwise than it is written:
//   - decimals that Java takes for a count of milliseconds: .5 (5 ms to Java),
//     .50 and .000198;
//   - a zone such as +0530, whose minutes Java drops (+05:30 is fine);
//   - text after the zone, which Java ignores;
//   - a year that has not four digits, and fields padded with spaces or extra zeros;
//   - an instant before 1970, since brokers give negative times other meanings.
func ParseTime(s string) (time.Time, error) {
	t, err := parseTime(strings.TrimSpace(s))
	if err != nil {
		return time.Time{}, fmt.Errorf("invalid time %q: %w", s, err)
	}
	return t, nil
}

func parseTime(s string) (time.Time, error) {
	m := timePattern().FindStringSubmatch(s)
	if m == nil {
		if startsWithDayOrMonth(s) {
			return time.Time{}, errors.New("the order of day, month and year is ambiguous; " + timeExamples)
		}
		return time.Time{}, errors.New(timeExamples)
	}
	// time.Date would carry 30 February over into March.
	wall, err := time.Parse("2006-1-2 15:4:5",
		fmt.Sprintf("%s-%s-%s %d:%d:%d", m[1], m[2], m[3], number(m[4]), number(m[5]), number(m[6])))
	if err != nil {
		return time.Time{}, errors.New("there is no such date or time of day; " + timeExamples)
	}
	fraction, err := parseMilliseconds(m[7])
	if err != nil {
		return time.Time{}, err
	}
	zone, err := parseZone(m[8])
	if err != nil {
		return time.Time{}, err
	}
	t := wall.Add(fraction - zone)
	if t.Unix() < 0 {
		return time.Time{}, errors.New("it is before 1970-01-01T00:00Z, where Kafka's clock starts")
	}
	return t, nil
}

func startsWithDayOrMonth(s string) bool {
	i := strings.IndexAny(s, "/.-")
	return (i == 1 || i == 2) && strings.Trim(s[:i], "0123456789") == ""
}

func parseMilliseconds(decimals string) (time.Duration, error) {
	asFraction := number((decimals + "000")[:3])
	if asCount := number(decimals); asCount < 1000 && asCount != asFraction {
		return 0, fmt.Errorf("the Java tool reads .%s as %d ms; write three decimals, .%03d or .%03d",
			decimals, asCount, asFraction, asCount)
	}
	return time.Duration(asFraction) * time.Millisecond, nil
}

// parseZone returns how far a zone is ahead of UTC.
func parseZone(zone string) (time.Duration, error) {
	if zone == "" || zone[0] != '+' && zone[0] != '-' {
		return 0, nil
	}
	minuteDigits, hasColon := strings.CutPrefix(zone[3:], ":")
	hours, minutes := number(zone[1:3]), number(minuteDigits)
	offset := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	switch {
	case minutes > 59 || offset > 18*time.Hour:
		return 0, fmt.Errorf("there is no zone %s", zone)
	case minutes != 0 && !hasColon:
		return 0, fmt.Errorf("the Java tool drops the minutes of the zone %s; write %s:%s", zone, zone[:3],
			minuteDigits)
	case zone[0] == '-':
		return -offset, nil
	}
	return offset, nil
}

// number converts up to nine digits that a pattern has matched; none are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
