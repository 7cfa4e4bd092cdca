package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func readPage(t *testing.T) string {
	page, err := os.ReadFile(filepath.Join(kafkatest.RepoRoot(), "docs", "design", "java-differences.md"))
	must(t, err)
	return string(page)
}

func TestPageListsExactlyTheTestedDifferences(t *testing.T) {
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z][a-z-]*)` \\|").FindAllStringSubmatch(readPage(t), -1) {
		listed = append(listed, row[1])
	}
	for _, d := range differences {
		if !slices.Contains(listed, d.id) {
			t.Errorf("the page lacks the difference %q", d.id)
		}
	}
	for _, id := range listed {
		if !slices.ContainsFunc(differences, func(d difference) bool { return d.id == id }) {
			t.Errorf("no command line shows the difference %q", id)
		}
	}
}

func TestPageCountsTheCommandLines(t *testing.T) {
	if claim := fmt.Sprintf(" %d command lines", len(commandLines())); !strings.Contains(readPage(t), claim) {
		t.Errorf("the page does not say %q", claim)
	}
}
