package timearg

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const durationExamples = "write it like 30s, 90m, 1h30m, PT1H30M or P7D"

var errTooLong = errors.New("it is longer than 292 years")

var isoPattern = sync.OnceValue(func() *regexp.Regexp {
	const count = `([+-]?\d+)`
	return regexp.MustCompile(`^([+-]?)P(?:` + count + `D)?` +
		`(?:T(?:` + count + `H)?(?:` + count + `M)?(?:` + count + `(?:[.,](\d{0,9}))?S)?)?$`)
})

// ParseDuration takes two forms, and keeps the sign of either:
//   - ISO 8601 as java.time.Duration reads it: P7D, PT1H30M, P1DT0.5S, -PT5M, in
//     either case. A day is 24 hours; years, months and weeks are refused.
//   - Go's: 500ms, 30s, 90m, 1.5h, 1h30m.
//
// A number without a unit is refused, even 0, and so is more than 292 years.
func ParseDuration(s string) (time.Duration, error) {
	d, err := parseDuration(strings.TrimSpace(s))
	if err != nil {
		return 0, fmt.Errorf("invalid duration %q: %w", s, err)
	}
	return d, nil
}

func parseDuration(s string) (time.Duration, error) {
	if upper := strings.ToUpper(s); strings.HasPrefix(strings.TrimLeft(upper, "+-"), "P") {
		return parseISO(upper)
	}
	if isNumber(s) {
		return 0, fmt.Errorf("it needs a unit, as in %[1]ss, %[1]sm or %[1]sh", s)
	}
	d, err := time.ParseDuration(s)
	switch {
	case err == nil:
		return d, nil
	case overflowsGoForm(s):
		return 0, errTooLong
	case strings.HasSuffix(s, "d") && isWhole(s[:len(s)-1]):
		return 0, fmt.Errorf("days are written P%sD", s[:len(s)-1])
	}
	return 0, errors.New(durationExamples)
}

func isNumber(s string) bool {
	_, err := strconv.ParseFloat(s, 64)
	return err == nil && strings.Trim(s, "+-.0123456789") == ""
}

func isWhole(s string) bool {
	return s != "" && strings.Trim(s, "0123456789") == ""
}

// overflowsGoForm tells overflow from bad syntax, for which time.ParseDuration
// has one error: s would be fine with zeros for digits.
func overflowsGoForm(s string) bool {
	_, err := time.ParseDuration(strings.Map(func(r rune) rune {
		if r >= '1' && r <= '9' {
			return '0'
		}
		return r
	}, s))
	return err == nil
}

func parseISO(s string) (time.Duration, error) {
	m := isoPattern().FindStringSubmatch(s)
	if m == nil || strings.HasSuffix(s, "P") || strings.HasSuffix(s, "T") {
		return 0, isoMistake(s)
	}
	sign, counts, seconds, decimals := m[1], m[2:6], m[5], m[6]

	// Each count has its own sign, so only the sum shows whether it fits.
	total := big.NewInt(int64(number((decimals + "000000000")[:9])))
	if strings.HasPrefix(seconds, "-") {
		total.Neg(total)
	}
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if counts[i] == "" {
			continue
		}
		n, err := strconv.ParseInt(counts[i], 10, 64)
		if err != nil {
			return 0, errTooLong
		}
		total.Add(total, new(big.Int).Mul(big.NewInt(n), big.NewInt(int64(unit))))
	}
	if sign == "-" {
		total.Neg(total)
	}
	if !total.IsInt64() {
		return 0, errTooLong
	}
	return time.Duration(total.Int64()), nil
}

func isoMistake(s string) error {
	datePart, _, _ := strings.Cut(s, "T")
	switch {
	case strings.ContainsAny(datePart, "HS"):
		return errors.New("hours, minutes and seconds come after a T, as in PT1H30M")
	case strings.Contains(datePart, "M"):
		return errors.New("an M before the T means months, which have no fixed length; " +
			"write PT1M for a minute or P30D for thirty days")
	case strings.ContainsAny(datePart, "YW"):
		return errors.New("years and weeks are not accepted; write days, as in P7D")
	}
	return errors.New(durationExamples)
}
