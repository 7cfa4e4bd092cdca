package faults

import (
	"bufio"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

const rewind = "--reset-offsets --group billing --all-topics --to-offset 3 --execute"

func onEachSignal(t *testing.T, test func(*testing.T, *world, os.Signal)) {
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) { test(t, plainWorld(t), sig) })
	}
}

// signalAt sends a signal while the process waits for the answer to its nth request of a kind.
func (w *world) signalAt(p *process, key kmsg.Key, nth int32, sig os.Signal) result {
	var seen atomic.Int32
	waiting := make(chan struct{})
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == key && seen.Add(1) == nth {
			call.Hang()
			close(waiting)
		}
	})
	must(w.t, p.Start())
	select {
	case <-waiting:
	case <-kafkatest.Context(w.t).Done():
		w.t.Fatalf("request %d of %s never came: %s", nth, key.Name(), p.finish())
	}
	must(w.t, p.Process.Signal(sig))
	return p.finish()
}

func TestSignalReportsWhatWasDone(t *testing.T) {
	onEachSignal(t, func(t *testing.T, w *world, sig os.Signal) {
		w.addIdle("billing")
		late := partitions[0]
		w.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Topic: late.topic,
			Partitions: []int32{late.number}, Err: kerr.CoordinatorLoadInProgress})
		r := w.signalAt(w.process(rewind), kmsg.OffsetCommit, 2, sig)
		r.Expect(t, 1, clitest.Stderr("interrupted", "To undo: ", "To check: "))

		printed, err := parseReport(&command{name: "reset-offsets"}, r.Stdout, r.Stderr)
		must(t, err)
		for _, p := range partitions {
			i, want := partitionItem(commit, "billing", p), claim{done, 3}
			if p == late {
				want = claim{unknown, gone}
			}
			if printed.claims[i] != want || p != late && w.state()[i] != want.value {
				t.Errorf("the %s is %d and reported as %v, want %v", i, w.state()[i], printed.claims[i], want)
			}
		}
	})
}

func TestSignalWhileWaitingKeepsTheRemoval(t *testing.T) {
	onEachSignal(t, func(t *testing.T, w *world, sig os.Signal) {
		w.addRunning("billing")
		p := w.process("--remove-members --group billing --member pod-1 --wait --wait-timeout 1h")
		w.signalAt(p, kmsg.DescribeGroups, 2, sig).
			Expect(t, 1, clitest.Stdout("was successful", "  removed"), clitest.Stderr("interrupted"))
	})
}

func TestSignalWhileConnecting(t *testing.T) {
	onEachSignal(t, func(t *testing.T, w *world, sig os.Signal) {
		p := w.process("--list --bootstrap-server " + w.proxy.Addrs[0])
		w.signalAt(p, kmsg.ApiVersions, 1, sig).Expect(t, 1, clitest.Stderr("interrupted"))
	})
}

func TestSignalEndsAWatch(t *testing.T) {
	onEachSignal(t, func(t *testing.T, w *world, sig os.Signal) {
		w.addIdle("billing")
		p := w.process("--describe --group billing --watch --interval 10ms")
		w.signalAt(p, kmsg.OffsetFetch, 2, sig).Expect(t, 0, clitest.Stdout("billing"))
	})
}

func TestSignalWhileReadingInput(t *testing.T) {
	onEachSignal(t, func(t *testing.T, w *world, sig os.Signal) {
		w.addIdle("billing")
		p := w.process("--reset-offsets --group billing --from-file - --execute")
		stdin, err := p.StdinPipe()
		must(t, err)
		must(t, p.Start())
		// More than a pipe holds, so the command is reading when this returns.
		_, err = stdin.Write([]byte("orders,0,3\n" + strings.Repeat("\n", 1<<21)))
		must(t, err)
		must(t, p.Process.Signal(sig))
		p.finish().Expect(t, 1, clitest.Stderr("gave up waiting for input"))
		if !w.standsAt("billing", startingCommit) {
			t.Errorf("half a file was applied: %v", w.state())
		}
	})
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	w := plainWorld(t)
	w.addRunning("billing")
	for line, note := range map[string]string{
		"--describe --group billing":                     "",
		"--list --json":                                  "",
		"--export-offsets --all-groups":                  "",
		"--describe --group billing --watch":             "",
		"--delete-offsets --group billing --topic audit": "To undo: ",
	} {
		reader, writer, err := os.Pipe()
		must(t, err)
		must(t, reader.Close())
		p := w.process(line)
		p.Stdout = writer
		r := p.finish()
		must(t, writer.Close())
		notes := lineWith(r.Stderr, "Cluster: ") + lineWith(r.Stderr, "Recorded as ") + lineWith(r.Stderr, "To undo: ")
		r.Expect(t, 0, clitest.Stderr(note))
		if r.Stderr != notes {
			t.Errorf("%s is not quiet: %s", line, r.Stderr)
		}
	}
}

func TestWatchEndsWhenItsReaderLeaves(t *testing.T) {
	w := plainWorld(t)
	w.addIdle("billing")
	p := w.process("--describe --group billing --watch --interval 10ms --json")
	p.Stdout = nil
	stdout, err := p.StdoutPipe()
	must(t, err)
	must(t, p.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	must(t, stdout.Close())
	if r := p.finish(); r.Exit != 0 || r.Stderr != "" {
		t.Error(r)
	}
}

func TestFullDiskIsAnError(t *testing.T) {
	w := plainWorld(t)
	w.addIdle("billing")
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer func() { _ = full.Close() }()
	for _, line := range []string{
		"--reset-offsets --group billing --all-topics --to-earliest --export --dry-run",
		"--export-offsets --group billing",
		"--describe --group billing --watch",
	} {
		p := w.process(line)
		p.Stdout = full
		p.finish().Expect(t, 1, clitest.Stderr("Error: writing the output", "no space left on device"))
	}
}
