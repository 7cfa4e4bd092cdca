package faults

import (
	"os/exec"
	"strings"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// process is a run of the built command.
type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

// process prepares a command behind the words of a launcher, if any. Its own
// timeout is so long that ending at all means ending for the reason under test.
func (w *world) process(line string, launcher ...string) *process {
	argv := append(append(launcher, kafkatest.Binary(w.t), "--timeout", "3600000"), strings.Fields(line)...)
	p := &process{Cmd: exec.CommandContext(kafkatest.Context(w.t), argv[0], argv[1:]...)}
	p.Env = []string{"XDG_STATE_HOME=" + w.stateHome, "KGROUPS_BOOTSTRAP_SERVER=" + strings.Join(w.proxy.Addrs, ",")}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

// finish starts the process if need be. Exit -1 is death by a signal.
func (p *process) finish() result {
	if p.Process == nil {
		if err := p.Start(); err != nil {
			return result{Exit: -1, Stderr: err.Error()}
		}
	}
	_ = p.Wait() // the exit code tells
	return result{Exit: p.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
}
