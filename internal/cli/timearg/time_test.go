package timearg

import (
	"strings"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for input, want := range map[string]string{
		// Kafka 4.4.0 gives the same instants for these.
		"2020-11-10T16:51:38.198":        "2020-11-10T16:51:38.198Z",
		"2020-11-10T16:51:38.198Z":       "2020-11-10T16:51:38.198Z",
		"2020-11-10T16:51:38.198+05":     "2020-11-10T11:51:38.198Z",
		"2020-11-10T16:51:38.198+0800":   "2020-11-10T08:51:38.198Z",
		"2020-11-10T16:51:38.198+05:30":  "2020-11-10T11:21:38.198Z",
		"2020-11-10T16:51:38.198-03:30":  "2020-11-10T20:21:38.198Z",
		"2020-11-10T16:51:38.198 +01:00": "2020-11-10T15:51:38.198Z",
		"2020-11-10T16:51:38.0":          "2020-11-10T16:51:38Z",
		"2020-11-10T16:51:38.000000":     "2020-11-10T16:51:38Z",
		"2020-1-2T3:4:5.006":             "2020-01-02T03:04:05.006Z",
		" 2020-11-10T 16:51:38.198":      "2020-11-10T16:51:38.198Z",
		"1970-01-01T00:00:00.000":        "1970-01-01T00:00:00Z",

		"2024-02-29":                     "2024-02-29T00:00:00Z",
		"2026-03-04T15:30":               "2026-03-04T15:30:00Z",
		"2026-03-04 15:30-08:00":         "2026-03-04T23:30:00Z",
		"2026-03-04t15:30:09z":           "2026-03-04T15:30:09Z",
		"2026-03-04 15:30:09 UTC":        "2026-03-04T15:30:09Z",
		"2026-03-04 15:30:09,250":        "2026-03-04T15:30:09.25Z",
		"2026-03-04T15:30:09.123999999Z": "2026-03-04T15:30:09.123Z",
	} {
		got, err := ParseTime(input)
		if err != nil || got.Format(time.RFC3339Nano) != want || got.Location() != time.UTC {
			t.Errorf("ParseTime(%q) = %v, %v; want %s", input, got, err, want)
		}
	}
}

func TestParseTimeRefuses(t *testing.T) {
	for input, want := range map[string]string{
		"":                              "write it like 2026-03-04",
		"yesterday":                     "write it like",
		"1772638200000":                 "write it like",
		"2026-03-04T15":                 "write it like",
		"2026-03-04 3:30 PM":            "write it like",
		"2026-03-04T15:30:00.000Zjunk":  "write it like",
		"2026-03-04T15:30:00.000+5":     "write it like",
		"03/04/2026":                    "ambiguous; write it like 2026-03-04",
		"3.4.2026 15:30":                "ambiguous",
		"26-03-04T15:30:00.000":         "ambiguous",
		"2026-02-29":                    "no such date",
		"2026-13-01":                    "no such date",
		"2026-03-04T24:00":              "no such date or time",
		"2026-03-04T15:30:60":           "no such date or time",
		"2026-03-04T15:30:00.5":         "as 5 ms; write three decimals, .500 or .005",
		"2026-03-04T15:30:00.50":        "as 50 ms",
		"2026-03-04T15:30:00.000198":    "as 198 ms",
		"2026-03-04T15:30:00.000+0530":  "write +05:30",
		"2026-03-04T15:30:00.000+19:00": "no zone +19:00",
		"2026-03-04T15:30:00.000+01:60": "no zone +01:60",
		"1969-12-31T23:59:59.999":       "before 1970",
		"1970-01-01T00:00:00.000+01:00": "before 1970",
	} {
		if got, err := ParseTime(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseTime(%q) = %v, %v; want an error with %q", input, got, err, want)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"2026-03-04", "2026-3-4 1:02 UTC", "2026-03-04T15:30:00.123+05:30",
		"2026-03-04T15:30:00,123456-0800", "03/04/2026"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, err := ParseTime(s)
		if err != nil {
			return
		}
		if got.UnixMilli() < 0 || !got.Equal(time.UnixMilli(got.UnixMilli())) {
			t.Fatalf("ParseTime(%q) = %v, which is no Kafka timestamp", s, got)
		}
		if want, err := time.Parse(time.RFC3339, s); err == nil && want.UnixMilli() != got.UnixMilli() {
			t.Fatalf("ParseTime(%q) = %v, but RFC 3339 says %v", s, got, want)
		}
	})
}
