// Package api holds the flags, the JSON and the library to what the docs promise.
//
// Each file in testdata has one promise per line. To add the new ones, run
//
//	go test ./test/api -update
//
// To drop a line, name what it promised in CHANGELOG.md, in backticks, and add -remove.
package api

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/cli"
)

const module = "github.com/kgroups/kgroups"

var (
	update = flag.Bool("update", false, "record additions in testdata")
	remove = flag.Bool("remove", false, "with -update, also drop the lines that CHANGELOG.md names")
)

func TestFlags(t *testing.T) { guard(t, "flags.txt", cli.Grammar()) }
func TestJSON(t *testing.T)  { guard(t, "json.txt", readShapes(t).lines) }

func guard(t *testing.T, name string, current []string) {
	t.Helper()
	var changelog string
	if *update && *remove {
		changelog = readFile(t, "../../CHANGELOG.md")
	}
	path := filepath.Join("testdata", name)
	broken, unrecorded, err := compare(path, current, *update, changelog)
	if err != nil {
		t.Fatal(err)
	}
	if len(broken) > 0 {
		t.Errorf("%s promises these. To break them, write an upgrade step in CHANGELOG.md that names each "+
			"in backticks, and run go test ./test/api -update -remove\n%s", path, strings.Join(broken, "\n"))
	}
	if len(unrecorded) > 0 {
		t.Errorf("%s lacks these; run go test ./test/api -update\n%s", path, strings.Join(unrecorded, "\n"))
	}
}

// compare returns the recorded lines that no longer hold and that changelog does not name, and the
// current ones that are not recorded. With record it writes the current lines, unless one is broken.
func compare(path string, current []string, record bool, changelog string) (broken, unrecorded []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current = slices.Compact(slices.Sorted(slices.Values(current)))
	broken, unrecorded = unannounced(without(recorded, current), changelog), without(current, recorded)
	if record && len(broken) == 0 {
		return nil, nil, os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644)
	}
	return broken, unrecorded, nil
}

// unannounced returns the lost lines that changelog does not name. A lost action or object covers its parts.
func unannounced(lost []string, changelog string) []string {
	words := regexp.MustCompile(`[\w-]+`)
	named := words.FindAllString(strings.Join(regexp.MustCompile("`[^`]+`").FindAllString(changelog, -1), " "), -1)
	left := slices.Clone(lost)
	for _, line := range lost {
		subject, _, _ := strings.Cut(line, ":")
		path := words.FindAllString(subject, -1)
		if slices.Contains(named, path[len(path)-1]) {
			covered := regexp.MustCompile(`^` + regexp.QuoteMeta(subject) + `($|[:. \[])`)
			left = slices.DeleteFunc(left, covered.MatchString)
		}
	}
	return left
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestALineIsDroppedOnlyWithAnUpgradeStep(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.txt")
	for i, step := range []struct {
		current            string
		record             bool
		changelog          string
		broken, unrecorded string
	}{
		{"a", false, "", "", "a"},
		{"a", true, "", "", ""},
		{"a b", false, "", "", "b"},
		{"b a", true, "", "", ""},
		{"a c", true, "", "b", "c"},
		{"a c", true, "`a` stays, b goes, and `bb` too", "b", "c"},
		{"a b", false, "", "", ""},
		{"a c", true, "Use `c` for `b`.", "", ""},
		{"a c", false, "", "", ""},
	} {
		broken, unrecorded, err := compare(path, strings.Fields(step.current), step.record, step.changelog)
		if err != nil || strings.Join(broken, " ") != step.broken || strings.Join(unrecorded, " ") != step.unrecorded {
			t.Fatalf("step %d, %+v: broken %q, unrecorded %q, %v", i, step, broken, unrecorded, err)
		}
	}
}

func TestWhatAnUpgradeStepCovers(t *testing.T) {
	announced := []string{
		"--peek: no value", "--peek --group: one value", "--delete --backup: one value",
		"Reset.saved: array", "Reset.saved[].path: string", "error code too-old", "value of Outcome absent",
	}
	silent := []string{"--peek-all: no value", "--delete --group: one value", "Reset.savedAt: time"}
	const changelog = "`--peek`, `--delete --backup FILE`, `.saved[]`, `too-old` and `\"absent\"` are gone."
	left := unannounced(slices.Concat(announced, silent), changelog)
	if !slices.Equal(left, silent) {
		t.Errorf("have %q, want %q", left, silent)
	}
}
