package offsetcsv

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The files in testdata/v1 stand for backups that people keep. Never change
// them: every release must read them. topics.csv and java-groups.csv were
// written by the CSV classes of Kafka 4.4.0.

func topicRows() []Row {
	return []Row{
		{Topic: "orders", Partition: 0, Offset: 1200},
		{Topic: "-dash", Partition: 1, Offset: 0},
		{Topic: "2026", Partition: 2, Offset: -1},
		{Topic: "payments.settled.europe-west", Partition: math.MaxInt32, Offset: math.MaxInt64},
	}
}

func groupRows() []Row {
	var rows []Row
	for i, group := range []string{
		"billing", "group", "007", strings.Repeat("a", 24), strings.Repeat("a", 25), strings.Repeat("é", 24),
		strings.Repeat("😀", 12), strings.Repeat("😀", 12) + "a", " padded ", "a,b", "a;b", "a\tb", "a|b", `a\b`,
		`say "hi"`, "a\nb", "a\r\nb", "#1", "=A1", "+1", "-x", "@x", "'quoted",
	} {
		rows = append(rows, Row{Group: group, Topic: "orders", Partition: int32(i), Offset: int64(100 + i)})
	}
	return rows
}

func golden(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestGoldenFilesStillOpen(t *testing.T) {
	for name, want := range map[string]content{
		"topics.csv":            {Rows: topicRows()},
		"java-warnings.csv":     {Rows: topicRows()},
		"spreadsheet-utf16.csv": {Rows: topicRows()},
		"groups.csv":            {Rows: groupRows(), HasGroups: true},
		"java-groups.csv":       {Rows: groupRows(), HasGroups: true},
	} {
		t.Run(name, func(t *testing.T) { checkRead(t, golden(t, name), want) })
	}
}

func TestWriteMatchesGoldenFiles(t *testing.T) {
	for _, c := range []struct {
		name   string
		rows   []Row
		format Format
	}{
		{"topics.csv", topicRows(), Format{}},
		{"topics.csv", topicRows(), Format{Java: true}},
		{"groups.csv", groupRows(), Format{Groups: true}},
		{"java-groups.csv", groupRows(), Format{Groups: true, Java: true}},
	} {
		if diff := cmp.Diff(golden(t, c.name), written(t, c.rows, c.format)); diff != "" {
			t.Errorf("%s in %+v (-want +got):\n%s", c.name, c.format, diff)
		}
	}
}
