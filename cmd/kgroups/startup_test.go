package main

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// A collection costs more than half as much again as the rest of the start.
func TestASmallJobCollectsNoGarbage(t *testing.T) {
	t.Parallel()
	c := kafkatest.Fake(t)
	// The delay gives a collection the time to end, which is when it is traced.
	cmd := exec.Command(kafkatest.Binary(t), "--bootstrap-server", c.Proxy(t, 20*time.Millisecond).Addr(0), "--list")
	cmd.Env = []string{"GODEBUG=gctrace=1"}
	if output, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(output), "gc 1 @") {
		t.Errorf("want a listing without a collection, have %v:\n%s", err, output)
	}
}
