package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// Each start-up file loads completion as docs/install.md says. Ctrl-T saves the
// line being edited, and `record` saves the words that the shell makes of it.
var promptShells = []struct{ name, command, rcFile, rc string }{
	{"bash", "bash --noprofile --rcfile rc", "rc", `
eval "$(kgroups --completion bash)"
bind -x '"\C-t": printf %s "$READLINE_LINE" >part; mv part line'
record() { printf '%s\n' "$@" >part; mv part words; }
server=$SERVER PS1='ready> '`},
	{"zsh", "zsh -d", ".zshrc", `
autoload -U compinit && compinit -u -D
eval "$(kgroups --completion zsh)"
save() { print -rn -- "$BUFFER" >part; mv part line }
zle -N save; bindkey -e; bindkey '^T' save
record() { printf '%s\n' "$@" >part; mv part words }
server=$SERVER PS1='ready> '`},
	{"fish", "fish --no-config -C 'source rc'", "rc", `
kgroups --completion fish | source
fish_default_key_bindings
bind \ct 'printf %s (commandline) >part; mv part line'
function record; printf '%s\n' $argv >part; mv part words; end
function fish_prompt; echo 'ready> '; end
set -g fish_autosuggestion_enabled 0
set -g server $SERVER`},
}

// awkward holds every character that a shell could act on. Acting on it creates the file "ran".
const awkward = `odd $(touch ran) ` + "`touch ran`" + ` ;&|<>(){a,b}[c]*?~#!x \ é:@= '"`

func TestCompletionAtThePrompt(t *testing.T) {
	t.Parallel()
	kafkatest.Need(t, "tmux")
	cluster := kafkatest.Fake(t)
	startBilling(t, cluster, "billing-0")
	for _, group := range []string{"my group", "team:payments", awkward, `x:'; touch ran; '`} {
		cluster.Commit(t, group, "orders", map[int32]int64{0: 0})
	}
	live := "--bootstrap-server " + cluster.Addrs[0] + " "

	for _, shell := range promptShells {
		t.Run(shell.name, func(t *testing.T) {
			kafkatest.Need(t, shell.name)
			p := openPrompt(t, shell.command, shell.rcFile, shell.rc, "SERVER="+cluster.Addrs[0])
			writeFile(t, filepath.Join(p.home, "client.properties"), "bootstrap.servers="+cluster.Addrs[0])
			for _, c := range []struct{ typed, want string }{
				{"--remove-m", "--remove-members"},
				{"--list --state Stable,Em", "Stable,Empty"},
				{"--list --type=Classic,Con", "--type=Classic,Consumer"},
				{"--command-config client.p", "client.properties"},
				{"--command-config=client.p", "--command-config=client.properties"},
				{live + "--group bil", "billing"},
				{live + "--group=bil", "--group=billing"},
				{live + "--group 'billing' --member ", "billing-0"},
				{live + `--group my\ group --topic `, "orders"},
				{`--bootstrap-server="$server" --group bil`, "billing"},
				{"--command-config ~/client.properties --group bil", "billing"},
				{live + "--group team:p", "team:payments"},
				{live + `--group my\ g`, "my group"},
				{live + `--group "my g`, "my group"},
				{live + `--group='my g`, "--group=my group"},
				{live + "--group od", awkward},
				{live + "--group 'od", awkward},
				{live + `--group "od`, awkward},
				{live + "--group x:'", `x:'; touch ran; '`},
			} {
				p.tab("kgroups " + c.typed)
				if words := p.enter(); words[len(words)-1] != c.want {
					t.Errorf("%s<Tab> gave %q, want %q at the end", c.typed, words, c.want)
				}
			}
			p.tab(`kgroups --reason "$(touch ran)" --remove-m`)
			if _, err := os.Stat(filepath.Join(p.home, "ran")); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("a name or a typed word was run as a command: %v", err)
			}
		})
	}
}

// prompt is an interactive shell in a tmux of its own.
type prompt struct {
	t    *testing.T
	home string
}

func openPrompt(t *testing.T, command, rcFile, rc string, env ...string) prompt {
	// The path of a socket has to be short.
	home, err := os.MkdirTemp("", "prompt")
	if err != nil {
		t.Fatal(err)
	}
	p := prompt{t, home}
	writeFile(t, filepath.Join(home, rcFile), rc+"\n")
	start := exec.Command("tmux", "-S", "socket", "-f", os.DevNull, "-u", "new-session", "-d", "-x", "250",
		"exec "+command)
	start.Dir = home
	start.Env = append(env, "HOME="+home, "LANG=C.UTF-8", "SHELL=/bin/sh",
		"PATH="+filepath.Dir(kafkatest.Binary(t))+":"+os.Getenv("PATH"))
	output(t, start)
	t.Cleanup(func() {
		p.tmux("kill-server")
		_ = os.RemoveAll(home) // the dying shell may still be saving its history
	})
	p.await(func() bool { return strings.Contains(p.tmux("capture-pane", "-p"), "ready>") })
	return p
}

func (p prompt) tmux(args ...string) string {
	return run(p.t, p.home, "tmux", slices.Concat([]string{"-S", "socket"}, args)...)
}

func (p prompt) await(done func() bool) {
	p.t.Helper()
	kafkatest.Eventually(p.t, func() error {
		if done() {
			return nil
		}
		return fmt.Errorf("the screen shows:\n%s", p.tmux("capture-pane", "-p"))
	})
}

// take waits for the shell to write a file, and removes it.
func (p prompt) take(name string) string {
	path := filepath.Join(p.home, name)
	p.await(func() bool { _, err := os.Stat(path); return err == nil })
	text := readFile(p.t, path)
	if err := os.Remove(path); err != nil {
		p.t.Fatal(err)
	}
	return text
}

// tab types a line and Tab until the line changes: on a busy machine, completion may give up.
func (p prompt) tab(line string) {
	p.await(func() bool {
		p.tmux("send-keys", "C-e", "C-u", ";", "send-keys", "-l", line, ";", "send-keys", "Tab", "C-t")
		return p.take("line") != line
	})
}

// enter returns the words that the line would run as.
func (p prompt) enter() []string {
	p.tmux("send-keys", "C-a", "record ", "Enter")
	return strings.Split(strings.TrimSuffix(p.take("words"), "\n"), "\n")
}
