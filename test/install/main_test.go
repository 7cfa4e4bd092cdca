// Package install tests kgroups as it reaches a user: packaged, cloned, imported and at the prompt.
package install

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

// output returns what a command that has to succeed prints, trimmed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return output(t, cmd)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// startBilling leaves the group billing with one static member, which has crashed.
func startBilling(t *testing.T, cluster *kafkatest.Cluster, instance string) {
	t.Helper()
	cluster.CreateTopic(t, "orders", 1)
	consumer := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "billing", Topic: "orders", InstanceID: instance})
	cluster.AwaitStable(t, "billing", 1, 1)
	consumer.Kill()
}
