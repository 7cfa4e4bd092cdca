// Package api holds the library, the flags and the JSON to what has been promised.
//
// Each file in testdata has one promise per line. A line may be added, with
//
//	go test ./test/api -update
//
// but never removed or changed.
package api

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/cli"
)

var update = flag.Bool("update", false, "record additions in testdata")

func TestLibrary(t *testing.T) { guard(t, "kgroups.txt", exportedAPI(load(t, module))) }
func TestClientConfig(t *testing.T) {
	guard(t, "clientconfig.txt", exportedAPI(load(t, module+"/clientconfig")))
}
func TestFlags(t *testing.T) { guard(t, "flags.txt", cli.Grammar()) }
func TestJSON(t *testing.T)  { guard(t, "json.txt", readShapes(t).lines) }

func guard(t *testing.T, name string, current []string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	broken, unrecorded, err := compare(path, current, *update)
	if err != nil {
		t.Fatal(err)
	}
	if len(broken) > 0 {
		t.Errorf("incompatible change: %s promises\n%s", path, strings.Join(broken, "\n"))
	}
	if len(unrecorded) > 0 {
		t.Errorf("%s lacks these; to keep them for good, run go test ./test/api -update\n%s", path, strings.Join(unrecorded, "\n"))
	}
}

// compare returns the recorded lines that no longer hold, and the current ones
// that are not recorded. With record it adds those, unless a line is broken.
func compare(path string, current []string, record bool) (broken, unrecorded []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current = slices.Compact(slices.Sorted(slices.Values(current)))
	broken, unrecorded = without(recorded, current), without(current, recorded)
	if record && len(broken) == 0 {
		return nil, nil, os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644)
	}
	return broken, unrecorded, nil
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestOnlyAdditionsAreRecorded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.txt")
	for i, step := range []struct {
		current            string
		record             bool
		broken, unrecorded string
	}{
		{"a", false, "", "a"},
		{"a", true, "", ""},
		{"a b", false, "", "b"},
		{"b a", true, "", ""},
		{"a c", true, "b", "c"},
		{"a", false, "b", ""},
		{"a b", false, "", ""},
	} {
		broken, unrecorded, err := compare(path, strings.Fields(step.current), step.record)
		if err != nil || strings.Join(broken, " ") != step.broken || strings.Join(unrecorded, " ") != step.unrecorded {
			t.Fatalf("step %d, %+v: broken %q, unrecorded %q, %v", i, step, broken, unrecorded, err)
		}
	}
}
