package cluster

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestKindsOfStreamsApplication(t *testing.T) {
	story := func(mode kafkatest.Mode, commits kafkatest.Commits) func(*application) {
		return func(a *application) {
			a.Library, a.Mode, a.Commits, a.Output = kafkatest.Streams, mode, commits, a.Group+"-output"
			a.State = kafkatest.StateCounts
			a.CreateTopic(a.t, a.Output, 1)
			a.checkCatchingUp()
			a.checkRewindHazard()
		}
	}
	playAll(t, map[string]func(*application){
		"classic":              story("", ""),
		"classic-exactly-once": story("", kafkatest.CommitsTransactional),
		"streams":              story(kafkatest.ModeKIP1071, ""),
		"streams-exactly-once": story(kafkatest.ModeKIP1071, kafkatest.CommitsTransactional),
	})
}

// checkCatchingUp holds each verdict against the commits, which Streams makes every 30 seconds unless it uses
// transactions.
func (a *application) checkCatchingUp() {
	wait := func(past int64) {
		a.t.Helper()
		a.expect("--check --caught-up --wait", 0, clitest.Stdout("0 to go"))
		for partition := range int32(partitions) {
			if at := a.Committed(a.t, a.Group, a.Topic)[partition]; at < past {
				a.t.Errorf("partition %d is committed up to %d of %d", partition, at, past)
			}
		}
	}
	a.produce(records)
	a.start(1)
	wait(records)

	// The logs now end in a marker, aborted records and another marker.
	a.openTransaction()(kgo.TryCommit)
	a.openTransaction()(kgo.TryAbort)
	wait(records + 5)

	a.produce(records)
	end := a.offsets(a.Admin.ListEndOffsets)[0]
	a.flow()
	wait(end)
}

func (a *application) checkRewindHazard() {
	reset := "--reset-offsets --dry-run --json --topic " + a.Topic
	if a.Mode == kafkatest.ModeKIP1071 {
		reset += " --group-type streams"
	}
	a.expect(reset+" --to-earliest", 0, clitest.Hazards("streams-state"))
	a.expect(reset+" --to-latest", 0, clitest.Hazards())
}
