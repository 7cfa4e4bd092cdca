package backup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// plant makes count empty backups, from age backwards, and lists them newest first.
func plant(t *testing.T, dir string, count int, age time.Duration) []string {
	t.Helper()
	var names []string
	for i := range count {
		name := automaticName("g", noon.Add(-age-time.Duration(i)*time.Second))
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		names = append(names, name)
	}
	return names
}

func checkSurvivors(t *testing.T, dir string, want []string) {
	t.Helper()
	f, err := CreateIn(dir, "new", noon, nil)
	must(t, err)
	want = append(want, filepath.Base(f.Path()))
	slices.Sort(want)
	if diff := cmp.Diff(want, namesIn(t, dir)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBurstPushesOutNothingRecent(t *testing.T) {
	dir := t.TempDir()
	recent := slices.Concat(plant(t, dir, 3*keepNewest, time.Second), plant(t, dir, 1, keepFor))
	plant(t, dir, 3, keepFor+time.Second)
	checkSurvivors(t, dir, recent)
}

func TestNewestSurviveAtAnyAge(t *testing.T) {
	dir := t.TempDir()
	old := plant(t, dir, keepNewest+10, 12*keepFor)
	checkSurvivors(t, dir, old[:keepNewest-1])
}

func TestPruningTouchesOnlyOurFiles(t *testing.T) {
	dir := t.TempDir()
	touch := func(name string, age time.Duration) string {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, noon, noon.Add(-age)))
		return name
	}
	kept := plant(t, dir, keepNewest, time.Second)
	for _, name := range []string{
		"notes.csv", "20200101T000000.000Z_g.csv", "20200101T000000.000Z_g_keepthis.csv", "20200101T000000.000Z_g copy_0123abcd.csv",
		"20200101T000000.000Z_g_0123abcd.csv.bak", "2020_g_0123abcd.csv", ".kgroups-mine.tmp",
	} {
		kept = append(kept, touch(name, 12*keepFor))
	}
	folder := automaticName("folder", noon.Add(-12*keepFor))
	must(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
	touch(temporaryName("any"), keepTemporaryFor+time.Hour)
	checkSurvivors(t, dir, append(kept, folder, touch(temporaryName("any"), time.Hour)))
}
