// Package durable writes files that are whole or not there, whenever the process is killed. Each is
// written under a temporary name, synced, and only then given its own. Its owner alone may read it
// (mode 0600; on Windows the folder's permissions apply).
package durable

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// Content writes a file's bytes. It may leave write errors to the writer, which keeps the first.
type Content func(io.Writer) error

// Bytes returns the Content that is data.
func Bytes(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Create never overwrites: if anything has the name, the error matches fs.ErrExist. A failure leaves nothing behind.
func Create(path string, content Content) error {
	// Look first, so that a taken name is reported as such even in a read-only folder.
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	if err := write(path, content, false); err != nil {
		return err
	}
	if err := SyncDir(filepath.Dir(path)); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}

// Replace swaps a file's content.
func Replace(path string, content Content) error {
	if err := write(path, content, true); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// write derives the temporary name from path, so it is also a lock: of two processes, one finds the name taken.
func write(path string, content Content, replace bool) (err error) {
	sum := sha256.Sum256([]byte(filepath.Base(path)))
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".kgroups-%x.tmp", sum[:8]))
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: another command is writing it, or was killed and left %s", fs.ErrExist, temporary)
	}
	if err != nil {
		return withoutPath(err)
	}
	defer func() {
		if err != nil {
			_ = f.Close()
			_ = os.Remove(temporary)
		}
	}()

	if _, err := os.Lstat(path); err == nil && !replace {
		return fs.ErrExist
	}
	buffered := bufio.NewWriterSize(f, 64<<10)
	for _, step := range []func() error{func() error { return content(buffered) }, buffered.Flush, f.Sync, f.Close} {
		if err := step(); err != nil {
			return withoutPath(err)
		}
	}
	return withoutPath(os.Rename(temporary, path))
}

// IsTemporary reports whether a file's name is one that this package writes under.
func IsTemporary(name string) bool {
	temporary, _ := regexp.MatchString(`^\.kgroups-[0-9a-f]{16}\.tmp$`, name)
	return temporary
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
