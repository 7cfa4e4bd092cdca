package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// lagAt wants the curve that ends at a time to end with a lag, or with nil in a gap.
func (s scene) lagAt(t *testing.T, until string, lag any, gap string, args ...string) {
	t.Helper()
	r := s.kgroups(t, append(args, "--lag", "--until", until, "--json")...)
	r.Expect(t, 0)
	c := clitest.Decode[struct {
		Points []struct{ Lag *int }
		Gaps   []struct{ Reason string }
	}](t, r)
	last := c.Points[len(c.Points)-1].Lag
	if last != nil && *last != lag || last == nil && (lag != nil || c.Gaps[len(c.Gaps)-1].Reason != gap) {
		t.Errorf("until %s, want the lag %v or the gap %q: %s", until, lag, gap, r)
	}
}

func TestPastLagOutlastsItsGroupButNotItsRecords(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.produce(t, 10)
	uncommitted := nextMillisecond(t)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4, 1: 10})
	behind := nextMillisecond(t)
	s.produce(t, 10)
	nextMillisecond(t)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 20, 1: 19})
	s.CommitInTransaction(t, s.group, s.topic, 1)(false)
	nearly := nextMillisecond(t)
	s.deleteGroup(t)

	s.lagAt(t, behind, 6, "")
	s.lagAt(t, behind, 0, "", "--topic", s.topic+":1")
	s.kgroups(t, "--lag", "--topic", "mistyped", "--json").Expect(t, 1, clitest.ErrorCodes("no-offsets"))
	s.lagAt(t, nearly, 1, "")
	s.lagAt(t, nextMillisecond(t), nil, "no-commit")
	s.kgroups(t, "--lag", "--until", uncommitted, "--json").Expect(t, 1, clitest.ErrorCodes("group-not-found"))

	var upTo kadm.Offsets
	upTo.AddOffset(s.topic, 0, 20, -1)
	_, err := s.Admin.DeleteRecords(kafkatest.Context(t), upTo)
	must(t, err)
	s.lagAt(t, behind, nil, "records-deleted")
	s.lagAt(t, nearly, 1, "")

	s.recreateTopic(t, 2)
	s.lagAt(t, nearly, nil, "topic-replaced")
}

func TestThePageOfLag(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	const content = "the content of a record"
	record := &kgo.Record{Topic: s.topic, Key: []byte(content), Value: []byte(content)}
	must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	folder := t.TempDir()
	page, notes := filepath.Join(folder, "lag.html"), filepath.Join(folder, "notes.txt")
	must(t, os.WriteFile(page, nil, 0o600))
	s.kgroups(t, "--lag", "--html", page).Expect(t, 0, clitest.Stdout("Lag, in offsets", "producers' clocks"))
	written, err := os.ReadFile(page)
	must(t, err)
	if text := string(written); strings.Contains(text, content) || !strings.Contains(text, "The group is Empty") {
		t.Errorf("the page is %s", text)
	}

	must(t, os.WriteFile(notes, []byte("mine"), 0o600))
	for _, path := range []string{notes, folder, filepath.Join(folder, "missing", "lag.html")} {
		s.kgroups(t, "--lag", "--html", path).Expect(t, 1, clitest.Stderr("Error: --html"))
	}
	kept, err := os.ReadFile(notes)
	must(t, err)
	same(t, "the other file", string(kept), "mine")
}

func TestLagWithoutTheLogOffersTheLiveView(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	s.kgroups(t, "--lag").Expect(t, 1, clitest.Stderr("no topic __consumer_offsets", "top "+s.group))
}

func TestLagRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	for line, phrase := range map[string]string{
		"":                                "needs one --group",
		"--group a --until 2999-01-01":    "in the past",
		"--group a --since 1h --until 2h": "must lie before",
		"--group a --html=":               "empty",
	} {
		run(t, "", append(strings.Fields(line), "--lag")...).Expect(t, 2, clitest.Stderr(phrase))
	}
}

func TestHistoryTellsOfAForcedSkip(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.crashAt(t, 10)
	s.produce(t, 3)
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-latest", "--force", "--execute").Expect(t, 0)
	reset := s.awaitHistory(t, "reset")
	same(t, "the reset", reset.moves(), "0:10>13 1:10>13")
	r := s.kgroups(t, "--history")
	r.Expect(t, 0, clitest.Stdout("by kgroups", "dead on /127.0.0.1", reset.RestoreCommand))
	if strings.Contains(r.Stdout, reset.Members[0].MemberID) {
		t.Errorf("a member id is shown: %s", r)
	}
	s.kgroups(t, "--history", "--verbose").Expect(t, 0, clitest.Stdout(reset.Members[0].MemberID))
	s.restore(t, reset, map[int32]int64{0: 10, 1: 10})
}

func TestHistoryTellsOfAFirstCommitPastABacklog(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		s.produce(t, 1000)
		nextMillisecond(t)
		late := s.member(kafkatest.Franz, "late")
		late.Franz = []kgo.Opt{
			kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()), kgo.AutoCommitInterval(100 * time.Millisecond),
		}
		consumer := s.Consume(t, late)
		s.awaitMembers(t, 1)
		stop := s.traffic(t, 1000)
		first := s.awaitHistory(t, "first-commit")
		stop()
		consumer.Stop()
		if slices.ContainsFunc(consumer.Records(), func(p kafkatest.Position) bool { return p.Offset < 1000 }) {
			t.Fatal("the consumer has skipped nothing")
		}
		same(t, "who made it", first.Members[0].InstanceID, "late")
		s.restore(t, first, map[int32]int64{0: 0})
	})
}
