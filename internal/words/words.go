// Package words puts numbers and lists into the library's sentences.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kgroups/kgroups/group"
)

// Some joins the first few names, and counts the rest.
func Some(names []string) string { return group.Some(names, group.Few) }

// Plural returns a count with its noun, as in "2 records".
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Rough is a duration that prints without the units that are zero, as in 12h or 1m5s.
type Rough time.Duration

func (r Rough) String() string {
	text := time.Duration(r).String()
	for _, zero := range [][2]string{{"m0s", "m"}, {"h0m", "h"}} {
		if head, found := strings.CutSuffix(text, zero[0]); found {
			text = head + zero[1]
		}
	}
	return text
}

// Roughly rounds a duration for people.
func Roughly(d time.Duration) Rough {
	switch {
	case d < 10*time.Second:
		return Rough(d.Round(100 * time.Millisecond))
	case d < time.Hour:
		return Rough(d.Round(time.Second))
	}
	return Rough(d.Round(time.Minute))
}

// Thousands writes a count with commas, as in 12,345.
func Thousands(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Rate writes a number of records per second, with decimals only if it is small.
func Rate(perSecond float64) string {
	if perSecond < 10 {
		// Two significant digits, without an exponent.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(perSecond, 'g', 2, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return Thousands(int64(math.Round(perSecond)))
}
