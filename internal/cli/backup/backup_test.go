package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || err != nil {
		t.Errorf("%s holds %.40q, %v; want %.40q", path, got, err, want)
	}
}

func checkMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Mode().Perm(); got != want && runtime.GOOS != "windows" {
		t.Errorf("%s has mode %o, want %o", path, got, want)
	}
}

func namesIn(t *testing.T, dir string) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestDir(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct {
		goos string
		env  map[string]string
		want string
	}{
		{"linux", map[string]string{"XDG_STATE_HOME": root, "HOME": root}, "kgroups/backups"},
		{"darwin", map[string]string{"HOME": root}, ".local/state/kgroups/backups"},
		{"linux", map[string]string{"XDG_STATE_HOME": "relative", "HOME": root}, ".local/state/kgroups/backups"},
		{"windows", map[string]string{"LocalAppData": root, "HOME": root}, "kgroups/backups"},
	} {
		got, err := dirOn(c.goos, func(key string) string { return c.env[key] })
		if want := filepath.Join(root, c.want); got != want || err != nil {
			t.Errorf("%s with %v: got %q, %v; want %q", c.goos, c.env, got, err, want)
		}
	}
	if got, err := Dir(func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "XDG_STATE_HOME") {
		t.Errorf("with no variables: got %q, %v", got, err)
	}
}

func TestCreateInMakesPrivateFoldersAndSafeNames(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	dir := filepath.Join(state, "backups")
	for label, want := range map[string]string{
		"reset billing":            "reset-billing",
		"../../a_b\n'$(c)'":        "a-b-c",
		"日本":                       "offsets",
		strings.Repeat("ab ", 500): strings.Repeat("ab-", 19) + "ab",
	} {
		f, err := CreateIn(dir, label, noon.In(time.FixedZone("", 3600)), []byte(label))
		must(t, err)
		if prefix := filepath.Join(dir, "20260304T120000.000Z_"+want+"_"); !strings.HasPrefix(f.Path(), prefix) {
			t.Errorf("got %s, want %s...", f.Path(), prefix)
		}
		if created, ours := createdAt(filepath.Base(f.Path())); !ours || !created.Equal(noon) {
			t.Errorf("pruning would not recognise %s", f.Path())
		}
		checkContent(t, f.Path(), label)
		checkMode(t, f.Path(), 0o600)
	}
	checkMode(t, state, 0o700)
	checkMode(t, dir, 0o700)
}

func TestUnusablePlacesAreErrors(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, folder := range []string{"", file, filepath.Join(file, "below")} {
		if _, err := CreateIn(folder, "x", noon, nil); err == nil {
			t.Errorf("CreateIn(%q) succeeded", folder)
		}
	}
	for _, path := range []string{"", dir, dir + "/new/", filepath.Join(dir, "missing", "b.csv")} {
		if _, err := Create(path, nil); err == nil || strings.Contains(err.Error(), temporaryPrefix) {
			t.Errorf("Create(%q): got %v", path, err)
		}
	}
	if names := namesIn(t, dir); len(names) != 1 {
		t.Errorf("left behind: %v", names)
	}
}

func TestLifeOfABackup(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	f, err := Create("b.csv", []byte("first"))
	must(t, err)
	if !filepath.IsAbs(f.Path()) {
		t.Errorf("path %q is relative", f.Path())
	}
	if _, err := Create("b.csv", []byte("other")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("second Create: got %v", err)
	}
	checkContent(t, f.Path(), "first")

	must(t, f.Replace([]byte("second")))
	checkContent(t, f.Path(), "second")
	checkMode(t, f.Path(), 0o600)

	must(t, os.Remove(f.Path()))
	must(t, f.Replace([]byte("third")))
	checkContent(t, f.Path(), "third")

	must(t, f.Remove())
	must(t, f.Remove())
	if names := namesIn(t, dir); len(names) != 0 {
		t.Errorf("left behind: %v", names)
	}
}

func TestAnotherFileUnderOurNameIsLeftAlone(t *testing.T) {
	for _, theirs := range []string{"your", "longer"} {
		f, err := Create(filepath.Join(t.TempDir(), "b.csv"), []byte("ours"))
		must(t, err)
		must(t, os.WriteFile(f.Path(), []byte(theirs), 0o600))
		if replaced, removed := f.Replace(nil), f.Remove(); !errors.Is(replaced, errNotOurs) || !errors.Is(removed, errNotOurs) {
			t.Errorf("Replace: %v; Remove: %v", replaced, removed)
		}
		checkContent(t, f.Path(), theirs)
	}
}

func TestCreateDoesNotFollowADanglingLink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := os.Symlink("target", link); err != nil {
		t.Skip(err)
	}
	if _, err := Create(link, nil); !errors.Is(err, fs.ErrExist) || len(namesIn(t, dir)) != 1 {
		t.Errorf("got %v and the files %v", err, namesIn(t, dir))
	}
}

func TestOneWriterWins(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "b.csv")
	errs := make([]error, 20)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = writeAtomically(path, fmt.Append(nil, i), false) })
	}
	wg.Wait()
	winners := 0
	for i, err := range errs {
		if err == nil {
			winners++
			checkContent(t, path, fmt.Sprint(i))
		} else if !errors.Is(err, fs.ErrExist) {
			t.Error(err)
		}
	}
	if names := namesIn(t, dir); winners != 1 || len(names) != 1 {
		t.Errorf("%d winners and the files %v", winners, names)
	}
}
