//go:build linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var errCapped = errors.New("capped")

// trial runs one tool on one job, any number of times, and checks every run.
type trial struct {
	t    testing.TB
	tool tool
	job  job
	// home is the tool's HOME and working folder, and takes its output.
	home string
}

// sample is one timed run. Of a capped run, it holds lower bounds.
type sample struct {
	elapsed     time.Duration
	peakKiB     int64
	outputBytes int
}

func newTrial(t testing.TB, tl tool, j job) *trial {
	return &trial{t: t, tool: tl, job: j, home: t.TempDir()}
}

func (tr *trial) path(name string) string { return filepath.Join(tr.home, name) }

// start prepares the cluster and starts the tool, behind launcher if there is one.
func (tr *trial) start(addrs []string, launcher ...string) (*exec.Cmd, *kafkatest.Process, subject) {
	s := tr.job.prepare(tr.t)
	blanks := strings.NewReplacer("{addr}", addrs[s.seed], "{group}", s.group, "{topic}", s.topic,
		"{instance}", s.instance, "{offset}", fmt.Sprint(s.offset), "{file}", s.file)
	must(tr.t, os.WriteFile(tr.path("config.yml"), []byte(blanks.Replace(tr.tool.config)), 0o600))
	must(tr.t, os.RemoveAll(tr.path("state")))
	stdout, stdoutErr := os.Create(tr.path("stdout"))
	stderr, stderrErr := os.Create(tr.path("stderr"))
	must(tr.t, errors.Join(stdoutErr, stderrErr))

	words := slices.Concat(launcher, tr.tool.program, strings.Fields(blanks.Replace(tr.tool.commands[tr.job.command])))
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = tr.home, stdout, stderr
	// No setting, plugin or login of the user's reaches the tool.
	cmd.Env = []string{"HOME=" + tr.home, "PATH=" + tr.home, "XDG_STATE_HOME=" + tr.path("state")}
	cmd.Env = append(cmd.Env, tr.tool.env...)
	runtime.GC() // or checking the last run would take CPU from this one
	process, err := kafkatest.Start(cmd)
	must(tr.t, errors.Join(err, stdout.Close(), stderr.Close()))
	return cmd, process, s
}

func (tr *trial) read(name string) string {
	content, err := os.ReadFile(tr.path(name))
	must(tr.t, err)
	return string(content)
}

func (tr *trial) check(s subject, exitCode int) (output, error) {
	out := output{tool: tr.tool, stdout: tr.read("stdout"), stderr: tr.read("stderr"), stateDir: tr.path("state")}
	// The Java tool ends its help as it ends wrong usage.
	if exitCode != tr.job.exitCode && tr.job.command != showHelp {
		said := strings.TrimSpace(out.stderr)
		return out, fmt.Errorf("exit code %d: %s", exitCode, said[max(0, len(said)-200):])
	}
	if err := tr.job.check(tr.t, s, out); err != nil {
		return out, fmt.Errorf("wrong result: %w", err)
	}
	return out, nil
}

// timed runs the tool under the stopwatch.
func (tr *trial) timed(stopwatch string, addrs []string, limit time.Duration) (sample, error) {
	cmd, process, s := tr.start(addrs, stopwatch, tr.path("reading"), limit.String())
	process.Wait()
	if !cmd.ProcessState.Success() {
		return sample{}, errors.New(tr.read("stderr"))
	}
	var got sample
	var exitCode int
	_, err := fmt.Sscan(tr.read("reading"), &got.elapsed, &got.peakKiB, &exitCode)
	must(tr.t, err)
	if got.elapsed >= limit {
		return got, errCapped
	}
	out, err := tr.check(s, exitCode)
	got.outputBytes = len(out.stdout)
	return got, err
}

// counted runs the tool in lockstep. Of a capped run, it returns the traffic so far.
func (tr *trial) counted(l *lockstep, limit time.Duration) (traffic, error) {
	cmd, process, s := tr.start(l.addrs)
	defer process.Kill()
	seen, err := l.serve(cmd.Process.Pid, process.Exited, limit)
	if err == nil {
		_, err = tr.check(s, cmd.ProcessState.ExitCode())
	}
	return seen, err
}
