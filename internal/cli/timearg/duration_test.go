package timearg

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for input, want := range map[string]time.Duration{
		"PT0S": 0, "pt1h": time.Hour, "+P1D": 24 * time.Hour,
		"P2DT3H4M5S": 51*time.Hour + 4*time.Minute + 5*time.Second,
		"PT1.S":      time.Second, "PT1,5S": 1500 * time.Millisecond, "PT0.000000001S": 1, "PT010M": 10 * time.Minute,
		"-PT5M": -5 * time.Minute, "PT-0.5S": -500 * time.Millisecond, "-PT-1H+3M": 57 * time.Minute,
		"P200000DT-4800000H": 0, "PT9223372036.854775807S": math.MaxInt64,
		"90m": 90 * time.Minute, " 2h ": 2 * time.Hour, "1h30m": 90 * time.Minute, "1.5h": 90 * time.Minute,
		"500ms": 500 * time.Millisecond, "-2h": -2 * time.Hour, "0s": 0,
	} {
		if got, err := ParseDuration(input); got != want || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", input, got, err, want)
		}
	}
}

func TestParseDurationRefuses(t *testing.T) {
	for want, inputs := range map[string][]string{
		"write it like 30s": {"", "P", "PT", "P1DT", "PT.5S", "PT1.5H", "PT1S1M", "PT1.1234567891S", "--PT1S",
			"2 hours", "1M", "inf"},
		"PT1M for a minute or P30D": {"P1M", "p1y2m"},
		"write days":                {"P1W", "P1Y"},
		"come after a T":            {"P1H", "P1H30M"},
		"as in 90s, 90m or 90h":     {"90"},
		"needs a unit":              {"0", "-0", "1.5"},
		"days are written P7D":      {"7d"},
		"longer than 292 years": {"P106752D", "-P106752D", "PT9223372036.854775808S", "PT99999999999999999999S",
			"2562048h"},
	} {
		for _, input := range inputs {
			if got, err := ParseDuration(input); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("ParseDuration(%q) = %v, %v; want an error with %q", input, got, err, want)
			}
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"P1DT2H3M4.5S", "-PT-1H+3M", "1h30m", "P1M", "90", "PT9223372036.854775807S"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		d, err := ParseDuration(s)
		if err != nil {
			return
		}
		sign := ""
		if d < 0 {
			sign = "-"
		}
		iso := fmt.Sprintf("PT%s%d.%09dS", sign, (d / time.Second).Abs().Nanoseconds(),
			(d % time.Second).Abs().Nanoseconds())
		for _, form := range []string{d.String(), iso} {
			if again, err := ParseDuration(form); again != d || err != nil {
				t.Fatalf("%q is %v, but %q is %v, %v", s, d, form, again, err)
			}
		}
	})
}
