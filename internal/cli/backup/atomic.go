package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// writeNew durably creates path, or leaves nothing behind.
func writeNew(path string, data []byte) error {
	// Look first, so that a taken name is reported as such even in a read-only folder. Races are decided by link.
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	if err := writeAtomically(link, path, data); err != nil {
		return err
	}
	if err := syncDir(filepath.Dir(path)); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}

// writeAtomically syncs data to a temporary file beside path, and then gives it
// that name: with link, which never overwrites, or with os.Rename, which does.
func writeAtomically(name func(from, to string) error, path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryName())
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return withoutPath(err)
	}
	defer func() { _ = os.Remove(temporary) }()

	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = name(temporary, path)
	}
	return withoutPath(err)
}

func link(from, to string) error {
	err := withoutPath(os.Link(from, to))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; a backup needs a file system with hard links", err)
	}
	return err
}

// withoutPath drops the temporary name, which means nothing to the user.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
