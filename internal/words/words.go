// Package words puts numbers and lists into the library's sentences.
package words

import (
	"fmt"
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

// Roughly rounds a duration for people.
func Roughly(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
