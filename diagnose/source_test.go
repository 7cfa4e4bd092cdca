package diagnose

import (
	"go/build"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"
)

// inSource returns the matches of a pattern in the package's own files, with their submatches.
func inSource(t *testing.T, pattern string) (matches [][]string) {
	pkg, err := build.ImportDir(".", 0)
	must(t, err)
	for _, name := range pkg.GoFiles {
		text, err := os.ReadFile(name)
		must(t, err)
		matches = append(matches, regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)...)
	}
	return matches
}

func TestEveryKindHasARow(t *testing.T) {
	kinds := inSource(t, `(\w+) +FindingKind = "(.*)"`)
	for _, match := range kinds {
		if FindingKind(match[2]).rank() < 0 {
			t.Errorf("%s has no row in rules.go, so its rule never runs", match[1])
		}
	}
	if len(kinds) < len(rules) {
		t.Errorf("there are %d rows, and constants for only %d kinds", len(rules), len(kinds))
	}
}

func TestThePackageIsPure(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	must(t, err)
	impure := []string{"context", "os", "net", "sync", "kgo", "kmsg", "wire", "kind", "logs", "grouplog"}
	for _, imported := range pkg.Imports {
		if slices.Contains(impure, path.Base(imported)) {
			t.Errorf("it imports %s", imported)
		}
	}
	for _, match := range inSource(t, `\btime\.(Now|Since|Until)\b`) {
		t.Errorf("it reads the clock with %s", match[0])
	}
}
