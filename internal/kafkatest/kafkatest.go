// Package kafkatest starts what the tests talk to, all on loopback: Apache
// Kafka from its jars, the embedded broker, consumers, and a proxy that delays,
// counts and breaks requests.
package kafkatest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Patience bounds every wait for a condition. It is generous because only a
// failing test uses it up.
const Patience = 2 * time.Minute

var atExit struct {
	sync.Mutex
	funcs []func()
}

// AtExit registers a clean-up for something that outlives a single test.
func AtExit(f func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.funcs = append(atExit.funcs, f)
}

// Run runs a package's tests and then the clean-ups. Call it from TestMain.
func Run(m *testing.M) int {
	defer func() {
		atExit.Lock()
		defer atExit.Unlock()
		for i := len(atExit.funcs) - 1; i >= 0; i-- {
			atExit.funcs[i]()
		}
	}()
	return m.Run()
}

// SkipIfShort keeps a test out of the quick tier, which is go test -short. Fake, Binary and Need call it, and with
// Need everything that starts Java, so a test calls it only if it is slow for a reason of its own.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that need a broker or another program")
	}
}

// Need skips the test under -short, or if a program is not on PATH. Under CI=true a missing program fails it instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	SkipIfShort(t)
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("CI") == "true" {
			t.Fatalf("%s is not installed, and CI never skips", program)
		}
		t.Skipf("%s is not installed", program)
	}
}

// Eventually waits until check returns nil, and fails with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := Poll(check); err != nil {
		t.Fatal(err)
	}
}

// Poll is Eventually for callers that report the failure themselves.
func Poll(check func() error) error {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still after %s: %w", Patience, err)
		}
		time.Sleep(pause)
	}
}

var names atomic.Int64

// Name returns a topic or group name that no other test of this run has.
func Name(prefix string) string {
	return fmt.Sprintf("%s-%d", prefix, names.Add(1))
}

// RepoRoot returns the top of the checkout.
func RepoRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var builtBinary = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "kgroups-bin-")
	if err != nil {
		return "", err
	}
	AtExit(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "kgroups")
	build := exec.Command("go", "build", "-o", path, "./cmd/kgroups")
	build.Dir = RepoRoot()
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kgroups: %w\n%s", err, out)
	}
	return path, nil
})

// Binary builds the kgroups command, once per run, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	SkipIfShort(t)
	path, err := builtBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
