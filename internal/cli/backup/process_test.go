package backup

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const childVariable = "KGROUPS_BACKUP_TEST_CHILD"

// TestMain lets the test binary act as another process that writes backups.
func TestMain(m *testing.M) {
	role := os.Getenv(childVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := runChild(role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func largeContent() []byte { return bytes.Repeat([]byte("orders,0,123456\n"), 1<<18) }

func runChild(role, dir string) error {
	if role == "once" {
		data, err := io.ReadAll(os.Stdin)
		if err == nil {
			_, err = CreateIn(dir, "g", noon, data)
		}
		return err
	}
	data := largeContent()
	f, err := CreateIn(dir, "g", noon, data)
	for i := 0; i < 50 && err == nil; i++ {
		if role == "replace" {
			err = f.Replace(data)
		} else {
			_, err = CreateIn(dir, "g", noon, data)
		}
	}
	return err
}

func child(t *testing.T, role, dir string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, dir)
	cmd.Env = append(os.Environ(), childVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}

func TestTwentyProcessesShareAFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "backups")
	var children []*exec.Cmd
	var inputs []io.WriteCloser
	var want, got []string
	for i := range 20 {
		cmd := child(t, "once", dir)
		input, err := cmd.StdinPipe()
		must(t, err)
		must(t, cmd.Start())
		want = append(want, fmt.Sprintf("%02d", i))
		_, err = io.WriteString(input, want[i])
		must(t, err)
		children, inputs = append(children, cmd), append(inputs, input)
	}
	for _, input := range inputs { // the end of input is the start signal
		must(t, input.Close())
	}
	for _, cmd := range children {
		must(t, cmd.Wait())
	}
	for _, name := range namesIn(t, dir) {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		got = append(got, string(data))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the backups hold %q, want %q", got, want)
	}
}

func TestKillLeavesNoHalfWrittenBackup(t *testing.T) {
	want := string(largeContent())
	for _, role := range []string{"create", "replace"} {
		t.Run(role, func(t *testing.T) {
			// A temporary file left behind proves that the kill came during a write.
			for range 50 {
				dir := t.TempDir()
				killWhileWriting(t, child(t, role, dir), dir)
				names := namesIn(t, dir)
				for _, name := range names {
					if !isTemporaryName(name) {
						checkContent(t, filepath.Join(dir, name), want)
					}
				}
				must(t, os.RemoveAll(dir))
				if len(names) > 1 && slices.ContainsFunc(names, isTemporaryName) {
					return
				}
			}
			t.Error("no kill came during a write")
		})
	}
}

// killWhileWriting kills cmd once dir holds a backup and a second file.
func killWhileWriting(t *testing.T, cmd *exec.Cmd, dir string) {
	t.Helper()
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 {
		if names := namesIn(t, dir); len(names) > 1 && strings.HasSuffix(names[len(names)-1], backupSuffix) {
			_ = cmd.Process.Kill() // it may just have ended
			break
		}
	}
	t.Log("the child ended with:", <-ended)
}
