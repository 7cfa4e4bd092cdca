package changes

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kgroups/kgroups"
)

func TestDefaultFolder(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct {
		goos string
		env  map[string]string
		want string
	}{
		{"linux", map[string]string{"XDG_STATE_HOME": root, "HOME": root}, "kgroups/changes"},
		{"darwin", map[string]string{"HOME": root}, ".local/state/kgroups/changes"},
		{"linux", map[string]string{"XDG_STATE_HOME": "relative", "HOME": root}, ".local/state/kgroups/changes"},
		{"windows", map[string]string{"LocalAppData": root, "HOME": root}, "kgroups/changes"},
	} {
		got, err := folderOn(c.goos, func(key string) string { return c.env[key] })
		if want := filepath.Join(root, c.want); string(got) != want || err != nil {
			t.Errorf("%s with %v: got %q, %v; want %q", c.goos, c.env, got, err, want)
		}
	}
	got, err := DefaultFolder(func(string) string { return "" })
	if err == nil || !strings.Contains(err.Error(), "XDG_STATE_HOME") {
		t.Errorf("with no variables: got %q, %v", got, err)
	}
}

func TestWritersShareAPrivateFolder(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	folder := Folder(filepath.Join(state, "changes"))
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			g := kgroups.GroupChange{Group: fmt.Sprint(i)}
			w, err := folder.Create(Header{ID: NewID(), Time: noon}, slices.Values([]kgroups.GroupChange{g}))
			if err == nil {
				w.Conclude(g)
				err = w.Close(noon, nil)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	entries, err := folder.List()
	must(t, err)
	groups := map[string]bool{}
	for _, entry := range entries {
		r, err := Open(entry.Path)
		must(t, err)
		groups[r.Groups[0].Group] = true
	}
	if len(groups) != 20 {
		t.Fatalf("the records are of %v", groups)
	}
	for path, want := range map[string]fs.FileMode{state: 0o700, string(folder): 0o700, entries[0].Path: 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
	}
}

// plant makes count empty records, from age backwards, and lists them newest first.
func plant(t *testing.T, dir string, count int, age time.Duration) (names []string) {
	t.Helper()
	for i := range count {
		at := noon.Add(-age - time.Duration(i)*time.Second)
		names = append(names, touch(t, dir, at.Format(stampLayout)+"_"+NewID()+suffix, 0))
	}
	return names
}

func touch(t *testing.T, dir, name string, age time.Duration) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Chtimes(path, noon, noon.Add(-age)))
	return name
}

func checkSurvivors(t *testing.T, dir string, want []string) {
	t.Helper()
	Folder(dir).Prune(noon)
	have, err := fs.Glob(os.DirFS(dir), "*")
	must(t, err)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), have); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestABurstPushesOutNothingRecent(t *testing.T) {
	dir := t.TempDir()
	recent := slices.Concat(plant(t, dir, 3*keepNewest, time.Second), plant(t, dir, 1, keepFor))
	plant(t, dir, 3, keepFor+time.Second)
	checkSurvivors(t, dir, recent)
}

func TestTheNewestSurviveAtAnyAge(t *testing.T) {
	dir := t.TempDir()
	checkSurvivors(t, dir, plant(t, dir, keepNewest+10, 12*keepFor)[:keepNewest])
}

func TestPruningTouchesOnlyOurFiles(t *testing.T) {
	dir := t.TempDir()
	kept := plant(t, dir, keepNewest, time.Second)
	for _, name := range []string{"notes.jsonl", "20200101T000000.000000Z_keepthis.jsonl",
		"20200101T000000.000000Z_0123abcd.jsonl.bak", "2020_0123abcd.jsonl", ".kgroups-mine.tmp"} {
		kept = append(kept, touch(t, dir, name, 12*keepFor))
	}
	touch(t, dir, ".kgroups-0123456789abcdef.tmp", keepTemporaryFor+time.Hour)
	checkSurvivors(t, dir, append(kept, touch(t, dir, ".kgroups-fedcba9876543210.tmp", time.Hour)))
}
