// Package backup stores the files that make a change of offsets undoable.
//
// A backup is written under a temporary name, synced, and only then given its
// name, so a process that is killed leaves a whole backup or none. Its owner
// alone may read it (mode 0600; on Windows the folder's permissions apply).
package backup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

var errNotOurs = errors.New("something else has changed the file")

// File is a backup that this process wrote. It is not safe for concurrent use.
type File struct {
	path string
	size int
	sum  [sha256.Size]byte
}

// CreateIn writes an automatic backup into dir, creating folders with mode 0700
// as needed. The name is made of now, label and a random part, as in
// 20260304T153000.000Z_reset-billing_9f3a61c2.csv, and needs no shell quoting.
// Many processes may use one folder at once.
//
// It then prunes dir. A backup is deleted only when it is more than 30 days old
// and not among the newest 100, so no number of commands pushes out a recent
// one. Temporary files more than a day old are deleted too. Files with other
// names are left alone, and a failure to prune is ignored.
func CreateIn(dir, label string, now time.Time, data []byte) (*File, error) {
	if dir == "" {
		return nil, errors.New("no folder for backups was given")
	}
	absolute, err := filepath.Abs(dir)
	if err == nil {
		err = makeDirs(absolute)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the backup folder %s: %w", dir, err)
	}
	const tries = 5
	for range tries {
		var f *File
		f, err = Create(filepath.Join(absolute, automaticName(label, now)), data)
		if err == nil {
			prune(absolute, now)
			return f, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return nil, err
}

// Create writes a backup at path, whose folder must exist. It never overwrites:
// if anything has that name, the error matches fs.ErrExist.
func Create(path string, data []byte) (*File, error) {
	absolute, err := resolve(path)
	if err == nil {
		err = writeNew(absolute, data)
	}
	if err != nil {
		return nil, fmt.Errorf("writing the backup %s: %w", path, err)
	}
	return &File{path: absolute, size: len(data), sum: sha256.Sum256(data)}, nil
}

func resolve(path string) (string, error) {
	if _, name := filepath.Split(path); name == "" {
		return "", errors.New("the path has no file name")
	}
	return filepath.Abs(path)
}

// Path returns the backup's absolute path.
func (f *File) Path() string { return f.path }

// Replace swaps the backup's content atomically. It writes the file anew if it
// has vanished, and fails if something else has changed it.
func (f *File) Replace(data []byte) error {
	err := f.checkUnchanged()
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = writeAtomically(f.path, data, err == nil)
	}
	if err == nil {
		f.size, f.sum = len(data), sha256.Sum256(data)
		err = syncDir(filepath.Dir(f.path))
	}
	if err != nil {
		return fmt.Errorf("updating the backup %s: %w", f.path, err)
	}
	return nil
}

// Remove deletes the backup. It succeeds if the file has vanished, and fails if
// something else has changed it.
func (f *File) Remove() error {
	err := f.checkUnchanged()
	if err == nil {
		err = os.Remove(f.path)
	}
	if err == nil {
		err = syncDir(filepath.Dir(f.path))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("removing the backup %s: %w", f.path, err)
	}
	return nil
}

// checkUnchanged compares the content. Inode numbers would not do: they are
// reused, and on some file systems not stable.
func (f *File) checkUnchanged() error {
	info, err := os.Lstat(f.path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() != int64(f.size) {
		return errNotOurs
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	if sha256.Sum256(data) != f.sum {
		return errNotOurs
	}
	return nil
}
