package durable

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const childVariable = "KGROUPS_DURABLE_TEST_CHILD"

// TestMain lets the test binary act as a process that stops halfway through a file.
func TestMain(m *testing.M) {
	write := map[string]func(string, Content) error{"create": Create, "replace": Replace}[os.Getenv(childVariable)]
	if write == nil {
		os.Exit(m.Run())
	}
	fmt.Println(write(os.Args[1], func(w io.Writer) error {
		_, _ = w.Write(bytes.Repeat([]byte("new\n"), 1<<18))
		fmt.Print("!")
		_, err := io.ReadAll(os.Stdin)
		return err
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAKillLeavesNoHalfWrittenFile(t *testing.T) {
	for role, want := range map[string]string{"create": "", "replace": "old"} {
		path := filepath.Join(t.TempDir(), "file")
		if want != "" {
			must(t, Create(path, Bytes([]byte(want))))
		}
		child := exec.Command(os.Args[0], path)
		child.Env = append(os.Environ(), childVariable+"="+role)
		_, err := child.StdinPipe()
		must(t, err)
		halfway, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, err = halfway.Read(make([]byte, 1))
		must(t, errors.Join(err, child.Process.Kill()))
		_ = child.Wait()

		if have, err := os.ReadFile(path); string(have) != want || want == "" && !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the file holds %.20q, %v", role, have, err)
		}
		if left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".*")); len(left) != 1 ||
			!IsTemporary(filepath.Base(left[0])) {
			t.Errorf("%s: want one temporary file, have %q", role, left)
		}
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	err := Create(filepath.Join(dir, "file"), func(io.Writer) error { return syscall.ENOSPC })
	if left, _ := os.ReadDir(dir); !errors.Is(err, syscall.ENOSPC) || len(left) > 0 {
		t.Errorf("have %v, and the files %v", err, left)
	}
}
