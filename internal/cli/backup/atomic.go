package backup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// mover gives the file at from the name to.
type mover func(from, to string) error

// writeNew durably creates path, or leaves nothing behind.
func writeNew(path string, data []byte) error {
	// publish decides races; this gives the true reason in a read-only folder.
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	if err := writeThen(publish, path, data); err != nil {
		return err
	}
	if err := syncDir(filepath.Dir(path)); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}

// writeThen syncs data to a temporary file beside path and moves it there.
func writeThen(move mover, path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryName())
	f, err := createExclusive(temporary)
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
		err = move(temporary, path)
	}
	return withoutPath(err)
}

func createExclusive(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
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

// publish is a mover that never overwrites.
func publish(from, to string) error {
	return firstSupported(from, to, renameExclusive, os.Link, claimThenRename)
}

// firstSupported tries the next mover after any error but "exists", since file
// systems have many ways to say that they lack a feature.
func firstSupported(from, to string, movers ...mover) error {
	var err error
	for _, move := range movers {
		if err = move(from, to); err == nil || errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

func claimThenRename(from, to string) error {
	claim, err := createExclusive(to)
	if err != nil {
		return err
	}
	if err = claim.Close(); err == nil {
		err = os.Rename(from, to)
	}
	if err != nil {
		_ = os.Remove(to)
	}
	return err
}
