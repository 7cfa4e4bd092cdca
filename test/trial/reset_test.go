package trial

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var otherBinary = flag.String("kgroups", "", "try the kgroups at this absolute `path`, and not the checkout's")

func binary(t *testing.T) string {
	t.Helper()
	if *otherBinary != "" {
		return *otherBinary
	}
	return kafkatest.Binary(t)
}

// outcome is how one forced reset ended.
type outcome string

const (
	held         outcome = "held"    // exit 0, and the application moved
	unknown      outcome = "unknown" // exit 1, and the report says that it may not hold
	failed       outcome = "failed"  // exit 1, and the report says that it was not done
	falseSuccess outcome = "false success"
)

// force resets the group with --force, and fails the test on a false success.
func (g *group) force(t *testing.T, to target) outcome {
	t.Helper()
	cmd := exec.CommandContext(kafkatest.Context(t), binary(t), "--bootstrap-server", g.Bootstrap(),
		"--reset-offsets", "--group", g.app.Group, "--topic", topic, "--force", "--execute", "--json")
	if int64(to) == logEnd {
		cmd.Args = append(cmd.Args, "--to-latest")
	} else {
		cmd.Args = append(cmd.Args, "--to-offset", fmt.Sprint(to))
	}
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir()), &stderr

	before, start := g.mark(), time.Now()
	stdout, err := cmd.Output()
	after, took := g.mark(), time.Since(start).Round(100*time.Millisecond)

	var report struct {
		Groups []struct{ Partitions []struct{ Outcome outcome } }
	}
	exit := cmd.ProcessState.ExitCode()
	if exit != 0 && exit != 1 || json.Unmarshal(stdout, &report) != nil || len(report.Groups) != 1 {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	if err != nil {
		result := failed
		for _, p := range report.Groups[0].Partitions {
			if p.Outcome == unknown {
				result = unknown
			}
		}
		t.Logf("to %d: %s after %s\n%s", to, result, took, &stderr)
		return result
	}
	if err := g.judge(t, to, before, after); err != nil {
		t.Errorf("to %d: exit 0 after %s, but %v; %s", to, took, err, g.history(before))
		return falseSuccess
	}
	t.Logf("to %d: held, exit 0 after %s; %s", to, took, g.history(before))
	return held
}

// Two clients that are known to commit their old position after their removal.
func TestAStaleCommitIsNoSuccess(t *testing.T) {
	c := startBroker(t, nil)
	try := func(library kafkatest.Library, from int64, to target) func(*testing.T) {
		return func(t *testing.T) {
			t.Parallel()
			if startGroup(t, c, kafkatest.AppOptions{Library: library}, from).force(t, to) == failed {
				t.Error("the reset was not carried out")
			}
		}
	}
	t.Run("aiokafka commits as an outsider", try(kafkatest.AIOKafka, high, target(low)))
	t.Run("kafka-go commits after rejoining", try(kafkatest.KafkaGo, low, target(logEnd)))
}
