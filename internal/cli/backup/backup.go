// Package backup keeps the CSV of --backup up to date, without ever overwriting a file that is not its own.
package backup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kgroups/kgroups/internal/cli/durable"
)

var errNotOurs = errors.New("something else has changed the file")

// File is a backup that this process wrote. It is not safe for concurrent use.
type File struct {
	path string
	size int
	sum  [sha256.Size]byte
}

// Create writes a backup at path, whose folder must exist. It never overwrites:
// if anything has that name, the error matches fs.ErrExist.
func Create(path string, data []byte) (*File, error) {
	absolute, err := resolve(path)
	if err == nil {
		err = durable.Create(absolute, durable.Bytes(data))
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
	if err == nil {
		err = durable.Replace(f.path, durable.Bytes(data))
	} else if errors.Is(err, fs.ErrNotExist) {
		err = durable.Create(f.path, durable.Bytes(data))
	}
	if err != nil {
		return fmt.Errorf("updating the backup %s: %w", f.path, err)
	}
	f.size, f.sum = len(data), sha256.Sum256(data)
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
		err = durable.SyncDir(filepath.Dir(f.path))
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
