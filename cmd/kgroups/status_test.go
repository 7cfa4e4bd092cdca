package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestStatusAgreesWithTheDiagnosis(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2).asLines(t)
	s.readJSON(t, "reader")
	s.awaitMembers(t, 1)
	s.poison(t)
	const oddName = "-\"a\\b\n"
	s.Commit(t, s.group+oddName, s.topic, map[int32]int64{0: 1, 1: 1})
	// The log's clock can be a commit behind this machine's, so just at the limit two readings may differ.
	found := s.awaitFindingThat(t, func(f finding) bool {
		return f.Kind == "partition-stuck" && time.Since(f.Since) > 23*time.Second
	})

	const status = "status --group-topic T "
	got := s.do(status+"--json", 3, clitest.Field("groups.health", "problem", "open"),
		clitest.Field("groups.kind", "partition-stuck", "undecided"), clitest.Field("groups.memberCount", 1, 0))
	stuck := clitest.Decode[struct {
		Groups []struct {
			Since     time.Time
			TimeLagMs int64
		}
	}](t, got).Groups[0]
	if age := time.Duration(stuck.TimeLagMs) * time.Millisecond; !stuck.Since.Equal(found.Since) ||
		time.Now().Add(-age).Sub(found.Since).Abs() > 10*time.Second {
		t.Errorf("the diagnosis has %+v, and the status %+v", found, stuck)
	}
	// Only the JSON spells out the server of the environment.
	peek := strings.Replace(found.Command, " --bootstrap-server "+s.Bootstrap(), "", 1)
	s.do(status, 3, clitest.Stdout("G STUCK ", "PROBLEM partition-stuck", peek))
	s.do(status+"--by topic --sort name --json", 3, clitest.Field("topics.topic", "T"))

	metrics := s.do(status+"--by topic --prometheus", 0, clitest.Stdout("kgroups_reading_complete 1\n",
		`kgroups_group_findings{group="G",kind="partition-stuck",severity="problem"} 1`,
		`kgroups_group_members{group="G-\"a\\b\\n"} 0`, `kgroups_group_topic_lag_offsets{group="G",topic="T"} `)).Stdout
	if problems, err := promlint.New(strings.NewReader(metrics)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("Prometheus finds %v, %v in\n%s", problems, err, metrics)
	}
	alerts, err := os.ReadFile("../../packaging/prometheus/alerts.yml")
	must(t, err)
	for _, name := range regexp.MustCompile(`kgroups_\w+`).FindAllString(string(alerts), -1) {
		if !strings.Contains(metrics, "# TYPE "+name+" ") {
			t.Errorf("the alerts use %s, which is no metric", name)
		}
	}
}

func TestStatusNeverWaitsForWhatOnlyWatchingCanTell(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1).asLines(t)
	s.Consume(t, s.member(kafkatest.Franz, "pod"))
	s.produce(t, 1)
	s.awaitCaughtUp(t)
	s.do("status G --json", 0, clitest.Field("groups.health", "open"), clitest.Field("groups.lag", 0),
		clitest.Stderr("most verdicts take watching"))
	s.do("status G", 0, clitest.Stdout("1 of 1 group cannot be told yet"))
	s.do("status G missing --prometheus", 1,
		clitest.Stdout("kgroups_reading_complete 0\n", `kgroups_group_health{group="missing",health="unknown"} 1`))
	s.do("status G missing --by topic", 1, clitest.Stdout("(no topic known)", "missing unknown"))
	s.do("status G missing --by topic --json", 1, clitest.Field("topics.lagComplete", false))
	s.do("status --sort size", 2)
	s.do("status --json --prometheus", 2)
}

func TestABareCommandShowsTheStatusOrHowToNameACluster(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1).asLines(t)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	s.do("--json", 0, clitest.Field("action", "status"))
	run(t, "").Expect(t, 2, clitest.Stderr("export KGROUPS_BOOTSTRAP_SERVER="))
}
