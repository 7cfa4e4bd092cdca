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
)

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

func TestUnusablePlacesAreErrors(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, dir + "/new/", filepath.Join(dir, "missing", "b.csv")} {
		if _, err := Create(path, nil); err == nil || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("Create(%q): got %v", path, err)
		}
	}
	if names := namesIn(t, dir); len(names) != 0 {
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
		if replaced, removed := f.Replace(nil), f.Remove(); !errors.Is(replaced, errNotOurs) ||
			!errors.Is(removed, errNotOurs) {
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
		wg.Go(func() { _, errs[i] = Create(path, fmt.Append(nil, i)) })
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
