package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// terminal is a tmux of its own that runs one shell line.
type terminal struct {
	t      *testing.T
	socket string
}

func startTerminal(t *testing.T, dir, line string) terminal {
	short, err := os.MkdirTemp("", "tmux-") // a socket's path has little room
	must(t, err)
	term := terminal{t, filepath.Join(short, "s")}
	t.Cleanup(func() { _ = os.RemoveAll(short) })
	term.tmux("-f", os.DevNull, "new-session", "-d", "-x", "400", "-c", dir, "sh", "-c", line+`; echo "exit $?."; cat`)
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	out, err := exec.Command("tmux", append([]string{"-S", term.socket}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v: %s", args, err, out)
	}
	return string(out)
}

// awaitPause returns the screen once the command asks or has ended.
func (term terminal) awaitPause(answered bool) (screen string) {
	kafkatest.Eventually(term.t, func() error {
		screen = term.tmux("capture-pane", "-p")
		if strings.Contains(screen, "exit ") || !answered && strings.Contains(screen, "[y/N]") {
			return nil
		}
		return errors.New(screen)
	})
	return screen
}

func TestALeftOverServerIsConfirmedOnATerminal(t *testing.T) {
	t.Parallel()
	kafkatest.Need(t, "tmux")
	const (
		timeout = 5 * time.Second
		reset   = "--reset-offsets --group g --from-file - --execute <plan.csv"
	)
	for name, c := range map[string]struct {
		flags, answer string
		slow          bool
		exit          int
		commit        int64
	}{
		"no":                 {flags: "--delete --group g", answer: "n", exit: 1, commit: 5},
		"end of input":       {flags: "--delete --group g", answer: "C-d", exit: 1, commit: 5},
		"stderr in a file":   {flags: "--delete --group g 2>log", answer: "n", exit: 1, commit: 5},
		"yes, late":          {flags: "--delete --group g", answer: "y", slow: true},
		"no with offsets":    {flags: reset, answer: "n", exit: 1, commit: 5},
		"yes with offsets":   {flags: reset, answer: "yes", commit: 2},
		"dry run":            {flags: "--delete --group g --dry-run", commit: 5},
		"preview":            {flags: "--reset-offsets --group g --all-topics --to-latest", commit: 5},
		"without a terminal": {flags: "--delete --group g </dev/null 2>log; (s=$?; cat log; exit $s)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, dir := kafkatest.Fake(t), t.TempDir()
			cluster.CreateTopic(t, "orders", 1)
			cluster.Produce(t, "orders", 9, 0)
			cluster.Commit(t, "g", "orders", map[int32]int64{0: 5})
			meant := kafkatest.Fake(t).Addrs[0]
			must(t, os.WriteFile(filepath.Join(dir, "client.properties"), []byte("bootstrap.servers="+meant), 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "plan.csv"), []byte("orders,0,2\n"), 0o600))

			term := startTerminal(t, dir, fmt.Sprintf("KGROUPS_BOOTSTRAP_SERVER=%s '%s' --command-config client.properties --no-backup --timeout %d %s",
				cluster.Addrs[0], kafkatest.Binary(t), timeout.Milliseconds(), c.flags))
			screen := term.awaitPause(false)
			if strings.Contains(screen, "[y/N]") != (c.answer != "") || !strings.Contains(screen, meant) || !strings.Contains(screen, cluster.Addrs[0]) {
				t.Fatalf("want both servers, and a question only before a change:\n%s", screen)
			}
			if c.slow {
				time.Sleep(timeout) // the passing of this time is what is tested
			}
			if c.answer != "" {
				term.tmux("send-keys", c.answer, "Enter")
			}
			screen = term.awaitPause(true)
			if commit := cluster.Committed(t, "g", "orders")[0]; commit != c.commit || !strings.Contains(screen, fmt.Sprintf("exit %d.", c.exit)) {
				t.Errorf("want exit %d and commit %d, have commit %d after:\n%s", c.exit, c.commit, commit, screen)
			}
		})
	}
}
