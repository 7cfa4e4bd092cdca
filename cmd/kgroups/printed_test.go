package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// Each line here makes kgroups print a command of another origin. A shell then runs it, with the password filled in.
func TestEveryPrintedCommandParsesAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	const secret = "hunter2"
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	proxy := "socks5://ops:" + secret + "@" + kafkatest.StartSOCKS(t, nil, "-u", "ops", "-P", secret)
	home := t.TempDir()
	named := filepath.Join(home, ".config", "kgroups", "clusters", "prod.properties")
	must(t, os.MkdirAll(filepath.Dir(named), 0o700))
	must(t, os.WriteFile(named, []byte("bootstrap.servers="+s.Bootstrap()), 0o600))
	s.produce(t, 10)
	s.Commit(t, "-"+s.group+" it's", s.topic, map[int32]int64{0: 99})
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4})
	s.SetStartOffsets(t, s.group+"-share", s.topic, map[int32]int64{0: 2})

	shell := func(line string) (output string, exit int) {
		cmd := exec.Command("bash", "-c", line)
		cmd.Env = []string{"PATH=" + filepath.Dir(kafkatest.Binary(t)), "HOME=" + home, "G=" + s.group, "T=" + s.topic}
		out, _ := cmd.CombinedOutput()
		if strings.Contains(string(out), secret) {
			t.Errorf("%s printed the password:\n%s", line, out)
		}
		return string(out), cmd.ProcessState.ExitCode()
	}
	for _, line := range []string{
		"--reset-offsets --group $G-share --topic $T --to-earliest --execute --reason 'a b'",
		"--delete --group $G-share",
		"--reset-offsets --group $G --topic $T --to-earliest --execute",
		"--history --group $G",
		"--peek --group $G",
		"--check --group $G",
		`--diagnose --group="-$G it's" --window 1ms`,
		"--changes $(cd $HOME/.local/state/kgroups/changes; for f in *; do echo $PWD/$f; break; done)",
	} {
		out, _ := shell("kgroups --cluster prod --proxy " + proxy + " " + line)
		commands := regexp.MustCompile(`(?m)kgroups --cluster .*$`).FindAllString(out, -1)
		if len(commands) == 0 {
			t.Errorf("%s printed no command:\n%s", line, out)
		}
		for _, command := range commands {
			filled := strings.NewReplacer("PASSWORD", secret, "OFFSET", "1").Replace(command)
			if out, exit := shell(filled); exit == 2 || exit > 3 {
				t.Errorf("%s printed %s, which exits %d:\n%s", line, command, exit, out)
			}
		}
	}
	must(t, filepath.WalkDir(filepath.Join(home, ".local"), func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}
