package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	header = regexp.MustCompile(`^(GROUP|TOPIC)  `)
	spaces = regexp.MustCompile(` +`)
	// notice is a line that the Java tool prints on stdout, and kgroups on stderr.
	notice       = regexp.MustCompile(`(?m)\n(Error|Warn): .*\n|^\* Group '.*\n`)
	groupWarning = regexp.MustCompile(`(?m)^(Warning: )?Consumer group '.*$`)
	deletedNames = regexp.MustCompile(`^(Deletion of requested consumer groups \(|` +
		`These consumer groups were deleted successfully: )'(.*)'(\) was successful\.)?$`)
)

// inOrder returns the lines of text, with what the Java tool prints in hash order sorted:
// the rows of each table, the notices among themselves, and the names of deleted groups.
func inOrder(text string) []string {
	lines := strings.Split(text, "\n")
	var notices []string
	var noticesAt []int
	firstRow := 0
	for i, line := range lines {
		if m := deletedNames.FindStringSubmatch(line); m != nil {
			lines[i] = m[1] + "'" + strings.Join(slices.Sorted(strings.SplitSeq(m[2], "', '")), "', '") + "'" + m[3]
		}
		isNotice := strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "Warn: ")
		if isNotice {
			notices, noticesAt = append(notices, line), append(noticesAt, i)
		}
		if isNotice || line == "" || header.MatchString(line) {
			slices.Sort(lines[firstRow:i])
			firstRow = i + 1
		}
	}
	slices.Sort(notices)
	for n, i := range noticesAt {
		lines[i] = notices[n]
	}
	return lines
}

// assertStandsIn checks that a script could not tell kgroups from the Java tool.
func assertStandsIn(t *testing.T, java, got result) {
	t.Helper()
	assertResult(t, "under the Java name", java, got, java.stdout, java.exit)
}

// assertSameResults checks that kgroups prints the Java tool's results, and its errors on stderr.
func assertSameResults(t *testing.T, java, got result, exit int) {
	t.Helper()
	assertResult(t, "as kgroups", java, got, notice.ReplaceAllString(java.stdout, ""), exit)
	// A bad pattern is a result, not an error.
	wantsError := exit != 0 && !strings.Contains(java.stdout, "` is invalid: ")
	if hasError := strings.Contains("\n"+got.stderr, "\nError: "); hasError != wantsError {
		t.Errorf("as kgroups: an error on stderr is %t, want %t: %q", hasError, wantsError, got.stderr)
	}
}

func assertResult(t *testing.T, who string, java, got result, stdout string, exit int) {
	t.Helper()
	if !slices.Equal(inOrder(stdout), inOrder(got.stdout)) {
		t.Errorf("%s: stdout is\n%q, want\n%q", who, got.stdout, stdout)
	}
	if got.exit != exit {
		t.Errorf("%s: exit code is %d, want %d\nkgroups: %v\nJava: %v", who, got.exit, exit, got, java)
	}
	if got.changes != java.changes {
		t.Errorf("%s: changes are %q, want %q", who, got.changes, java.changes)
	}
	diff := cmp.Diff(groupWarning.FindAllString(java.stderr, -1), groupWarning.FindAllString(got.stderr, -1))
	if diff != "" {
		t.Errorf("%s: remarks on groups (-Java +kgroups):\n%s", who, diff)
	}
}

func TestOnlyRowOrderIsForgiven(t *testing.T) {
	const table = "\nGROUP  LAG\na      1\nb      2\n\nGROUP  LAG\nc      3\n"
	for other, same := range map[string]bool{
		"\nGROUP  LAG\nb      2\na      1\n\nGROUP  LAG\nc      3\n":  true,
		"\nGROUP  LAG\na      1\nc      3\n\nGROUP  LAG\nb      2\n":  false,
		"\na      1\nGROUP  LAG\nb      2\n\nGROUP  LAG\nc      3\n":  false,
		"\nGROUP  LAG\na      1 \nb      2\n\nGROUP  LAG\nc      3\n": false,
		"\nGROUP  LAG\na      2\nb      1\n\nGROUP  LAG\nc      3\n":  false,
		table[1:]:    false,
		table + "\n": false,
	} {
		if slices.Equal(inOrder(table), inOrder(other)) != same {
			t.Errorf("%q counts as the same: %t, want %t", other, !same, same)
		}
	}
}
