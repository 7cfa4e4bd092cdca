package args

import (
	"crypto/sha256"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

func TestPatternsHaveASizeLimit(t *testing.T) {
	var names []string
	for i := range 12_000 {
		names = append(names, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))[:10])
	}
	flag := &Flag{Name: "group-regex"}
	for name, c := range map[string]struct {
		values []string
		fits   bool
	}{
		"12,000 names":        {[]string{"(" + strings.Join(names, "|") + ")"}, true},
		"12,000 flags":        {names, true},
		"at the limit":        {[]string{names[0], strings.Repeat("a", maxPatternSize-10)}, true},
		"over the limit":      {[]string{strings.Repeat("a", maxPatternSize+1)}, false},
		"repeats":             {[]string{strings.Repeat("(.?){1000}", 300)}, false},
		"repeats in 300 uses": {slices.Repeat([]string{"(.?){1000}"}, 300), false},
		"captures":            {[]string{strings.Repeat("(.?)", 20_000)}, false},
	} {
		patterns, err := Line{values: map[*Flag][]string{flag: c.values}}.Patterns(flag)
		if c.fits && (err != nil || !patterns[0].MatchString(names[0])) {
			t.Errorf("%s: got %v", name, err)
		}
		if !c.fits && (err == nil || !strings.Contains(err.Error(), "limit of 200,000")) {
			t.Errorf("%s: got %v, want the limit", name, err)
		}
	}
}

func TestTheEstimateIsCloseToTheProgram(t *testing.T) {
	for _, pattern := range []string{"(.?){1000}", "(ab|cd|[x-z]+){3,200}", "(?:a{10,}b*){50}", "billing-.*|audit"} {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		program, _ := syntax.Compile(parsed.Simplify())
		const failAndMatch = 2
		if got, want := instructions(parsed), int64(len(program.Inst)-failAndMatch); got < want || got > want*3/2 {
			t.Errorf("%s: estimated %d instructions, and there are %d", pattern, got, want)
		}
	}
}
