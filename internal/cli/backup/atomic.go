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
	// Look first, so that a taken name is reported as such even in a read-only folder.
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	if err := writeAtomically(path, data, false); err != nil {
		return err
	}
	if err := syncDir(filepath.Dir(path)); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}

// writeAtomically syncs data to a temporary file beside path, and renames it. The temporary
// name follows from path, so it is also a lock: of two processes, one finds the name taken.
func writeAtomically(path string, data []byte, replace bool) (err error) {
	temporary := filepath.Join(filepath.Dir(path), temporaryName(filepath.Base(path)))
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: another command is writing it, or was killed and left %s", fs.ErrExist, temporary)
	}
	if err != nil {
		return withoutPath(err)
	}
	defer func() {
		if err != nil {
			_ = os.Remove(temporary)
		}
	}()

	if _, statErr := os.Lstat(path); statErr == nil && !replace {
		err = fs.ErrExist
	} else if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	return withoutPath(err)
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
