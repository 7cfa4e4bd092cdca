//go:build linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"testing"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// With envCommand set, the test binary is the kgroups command. That spares the
// plain tests a build, and lets envProfile name the prefix of its profiles.
const (
	envCommand = "BENCH_AS_KGROUPS"
	envProfile = "BENCH_PROFILE"
)

func TestMain(m *testing.M) {
	if os.Getenv(envCommand) == "" {
		os.Exit(kafkatest.Run(m))
	}
	prefix := os.Getenv(envProfile)
	if prefix == "" {
		os.Exit(cli.Main())
	}
	if err := runProfiled(prefix); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runProfiled(prefix string) error {
	cpu, cpuErr := os.Create(prefix + ".cpu.prof")
	heap, heapErr := os.Create(prefix + ".heap.prof")
	if err := errors.Join(cpuErr, heapErr); err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return err
	}
	code := cli.Run(context.Background(), os.Args,
		cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv})
	pprof.StopCPUProfile()
	if code != 0 {
		return fmt.Errorf("exit code %d", code)
	}
	return errors.Join(pprof.WriteHeapProfile(heap), cpu.Close(), heap.Close())
}

// selfAsKgroups returns this binary as the kgroups tool.
func selfAsKgroups(t testing.TB, env ...string) tool {
	self, err := os.Executable()
	must(t, err)
	kgroups := kgroupsTool(self)
	kgroups.env = append(env, envCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return kgroups
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
