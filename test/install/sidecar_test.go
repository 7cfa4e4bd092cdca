package install

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestSidecarRemovesOnlyAtScaleDown(t *testing.T) {
	t.Parallel()
	kafkatest.Need(t, "timeout")
	const pod = "eu-billing-2"
	for _, c := range []struct {
		name, member string
		// answer is what kubectl says: the first ordinal and the replicas.
		answer            string
		exitCode, members int
	}{
		{"scale-down", pod, ":2", 0, 0},
		{"scale to zero", pod, ":0", 0, 0},
		{"rolling restart", pod, ":3", 0, 1},
		{"rolling restart, counting from 1", pod, "1:2", 0, 1},
		{"ordinals moved up", pod, "3:5", 0, 0},
		{"member already gone", "eu-billing-0", ":2", 0, 1},
		{"API unreachable", pod, "", 1, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			cluster := kafkatest.Fake(t)
			startBilling(t, cluster, c.member)
			stubs, err := filepath.Abs("testdata/bin")
			if err != nil {
				t.Fatal(err)
			}

			sidecar := exec.CommandContext(kafkatest.Context(t), "../../packaging/kubernetes/leave-on-scale-down.sh")
			sidecar.Env = []string{"POD_NAME=" + pod, "GROUP=billing",
				"KGROUPS_BOOTSTRAP_SERVER=" + cluster.Bootstrap(),
				"ANSWER=" + c.answer,
				"PATH=" + stubs + ":" + filepath.Dir(kafkatest.Binary(t)) + ":" + os.Getenv("PATH")}
			pipe, err := sidecar.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			sidecar.Stderr = sidecar.Stdout
			if err := sidecar.Start(); err != nil {
				t.Fatal(err)
			}
			log := bufio.NewReader(pipe)
			if line, err := log.ReadString('\n'); line != "Waiting for "+pod+" to stop.\n" {
				t.Fatalf("the sidecar began with %q: %v", line, err)
			}
			if err := sidecar.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			said, _ := io.ReadAll(log)
			_ = sidecar.Wait() // the exit code is checked below
			code, members := sidecar.ProcessState.ExitCode(), cluster.Describe(t, "billing").Members
			if code != c.exitCode || len(members) != c.members {
				t.Errorf("exit %d with members %v, want exit %d with %d members\n%s", code, members, c.exitCode,
					c.members, said)
			}
		})
	}
}
