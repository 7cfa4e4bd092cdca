package faults

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func speaking(t *testing.T, release string) kfake.Opt {
	versions := kversion.FromString(release)
	if versions == nil {
		t.Fatalf("franz-go does not know Kafka %s", release)
	}
	return kfake.MaxVersions(versions)
}

func TestEveryActionOnEveryProtocol(t *testing.T) {
	for n, release := range strings.Fields("2.4 2.5 2.6 2.7 2.8 3.0 3.1 3.2 3.3 3.4 3.5 3.6 3.7 3.8 3.9 4.0 4.1 4.2") {
		for _, g := range slices.Concat(readers, writers, guarded[:1]) {
			t.Run(release+"/"+g.name, func(t *testing.T) {
				t.Parallel()
				rng := rand.New(rand.NewPCG(uint64(n), 0))
				w := newWorld(t, rng, speaking(t, release))
				w.populate(rng, features{static: true, kip848: release >= "4.0"})
				w.addRunning("running")
				c := g.command(w, rng)
				for len(c.shows) == 0 && (len(c.goals) == 0 || c.dryRun || c.refused) {
					c = g.command(w, rng)
				}
				if w.past == nil {
					w.writeOldCommits()
				}
				tr := w.play(c, schedule{}, kafkatest.Patience)
				tr.judge()
				tr.conclude()
			})
		}
	}
}

func TestRemovalIsRefusedBefore24(t *testing.T) {
	w := plainWorld(t, speaking(t, "2.3"))
	w.addRunning("billing")
	before := w.state()
	for _, line := range []string{
		"--remove-members --group billing --member pod-1",
		"--remove-members --group billing --all-members --dry-run",
		"--reset-offsets --group billing --all-topics --to-earliest --force --execute",
		"--delete --group billing --force",
	} {
		w.runLine(line).Expect(t, 1, clitest.Stderr("removing members needs Kafka 2.4 or later"))
	}
	w.runLine("--delete-offsets --group billing --topic audit --json").
		Expect(t, 1, clitest.ErrorCodes("broker-too-old"))
	if sent := w.proxy.Requests()[kmsg.LeaveGroup]; sent > 0 || !maps.Equal(before, w.state()) {
		t.Errorf("%d removals were sent, and the state went from %v to %v", sent, before, w.state())
	}
	w.runLine("--describe --group billing --members").Expect(t, 0, clitest.Stdout("pod-1"))
}

func TestOtherKindsAreRefusedByAnOlderBroker(t *testing.T) {
	w := plainWorld(t, speaking(t, "4.0"))
	w.addIdle("billing")
	before := w.state()
	for kind, since := range map[string]string{"share": "4.1", "streams": "4.2"} {
		for _, line := range []string{"--list", "--describe --all-groups", "--export-offsets --group billing",
			"--delete --group billing",
			"--delete-offsets --group billing --topic audit",
			"--reset-offsets --group new --create --topic audit --to-earliest --execute"} {
			w.runLine(line+" --group-type "+kind).
				Expect(t, 1, clitest.Stderr(kind+" groups need Kafka "+since+" or later"))
		}
	}
	w.runLine("--list --group-type all").Expect(t, 0, clitest.Stdout("billing"))
	if !maps.Equal(before, w.state()) || w.read("new") != nil {
		t.Errorf("the state went from %v to %v", before, w.state())
	}
}
