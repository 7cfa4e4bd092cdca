package changes

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/durable"
)

const (
	// A record is named by its time and its id, as in
	// 20260304T153000.000000Z_9f3a61c2.jsonl, so that names sort by time.
	stampLayout, suffix = "20060102T150405.000000Z", ".jsonl"

	keepFor, keepNewest = 30 * 24 * time.Hour, 100
	keepTemporaryFor    = 24 * time.Hour
)

// Folder is the absolute path of a folder of records. Many processes may use it at once.
type Folder string

// DefaultFolder returns kgroups/changes under $XDG_STATE_HOME, else under ~/.local/state, or under %LocalAppData%
// on Windows. A variable that holds a relative path is ignored, as the XDG specification asks.
func DefaultFolder(getenv func(string) string) (Folder, error) { return folderOn(runtime.GOOS, getenv) }

func folderOn(goos string, getenv func(string) string) (Folder, error) {
	variable, below := "HOME", ".local/state"
	if goos == "windows" {
		variable, below = "LocalAppData", ""
	}
	state := getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join(getenv(variable), below)
	}
	if !filepath.IsAbs(state) {
		return "", fmt.Errorf("no folder for records: neither XDG_STATE_HOME nor %s is set to an absolute path",
			variable)
	}
	return Folder(filepath.Join(state, "kgroups", "changes")), nil
}

// NewID returns an id for a Header.
func NewID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return fmt.Sprintf("%x", id)
}

// IsID tells an id from a path.
func IsID(word string) bool {
	is, _ := regexp.MatchString(`^[0-9a-fA-F]{8}$`, word)
	return is
}

// Create begins a record, and creates the folder if need be.
func (f Folder) Create(h Header, plan iter.Seq[kgroups.GroupChange]) (*Writer, error) {
	if err := durable.MakeDirs(string(f)); err != nil {
		return nil, fmt.Errorf("creating the folder %s: %w", f, err)
	}
	return Create(filepath.Join(string(f), h.Time.UTC().Format(stampLayout)+"_"+h.ID+suffix), h, plan)
}

// Entry is a record in a folder, as its name tells it.
type Entry struct {
	ID, Path string
	Time     time.Time
}

// List returns the records, newest first. Files with other names are passed over.
func (f Folder) List() (entries []Entry, err error) {
	files, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range slices.Backward(files) {
		name, ours := strings.CutSuffix(file.Name(), suffix)
		stamp, id, _ := strings.Cut(name, "_")
		if at, err := time.Parse(stampLayout, stamp); ours && err == nil && IsID(id) && file.Type().IsRegular() {
			entries = append(entries, Entry{id, filepath.Join(string(f), file.Name()), at})
		}
	}
	return entries, err
}

// Prune deletes a record only when it is more than 30 days old and not among the newest 100, so no number of commands
// pushes out a recent one. Temporary files go after a day. Errors are ignored:
// another process may be at the same files.
func (f Folder) Prune(now time.Time) {
	entries, _ := f.List()
	for _, entry := range entries[min(keepNewest, len(entries)):] {
		if now.Sub(entry.Time) > keepFor {
			_ = os.Remove(entry.Path)
		}
	}
	temporaries, _ := fs.Glob(os.DirFS(string(f)), ".*")
	for _, name := range temporaries {
		path := filepath.Join(string(f), name)
		if info, err := os.Lstat(path); err == nil && durable.IsTemporary(name) &&
			now.Sub(info.ModTime()) > keepTemporaryFor {
			_ = os.Remove(path)
		}
	}
}
