package main

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestTheLastKIP848MemberOfAMixedGroupIsNotRemoved(t *testing.T) {
	t.Parallel()
	s := hostedScene(t, 3)
	var apps []*kafkatest.Consumer
	var ids []string
	join := func(mode kafkatest.Mode) (removal string) {
		apps = append(apps, s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Mode: mode}))
		members := s.awaitMembers(t, len(apps)).Members
		i := slices.IndexFunc(members, func(m kafkatest.Member) bool { return !slices.Contains(ids, m.ID) })
		ids = append(ids, members[i].ID)
		return "--remove-members --group G --member " + members[i].ID
	}
	allWork := func() {
		s.awaitMembers(t, len(apps))
		s.produce(t, 1)
		s.awaitLastRecords(t, apps...)
		if slices.ContainsFunc(apps, (*kafkatest.Consumer).Exited) {
			t.Fatal("a consumer has exited")
		}
	}
	removeUpgraded, removeClassic := join(kafkatest.ModeKIP848), join("")
	s.refusesFor(t, removeUpgraded, "mixed-group")
	s.refusesFor(t, "--delete --group G --force", "mixed-group")
	allWork()

	join(kafkatest.ModeKIP848)
	allWork()
	s.changes(t, removeUpgraded, wentThrough)
	allWork()
	s.changes(t, removeClassic, wentThrough)
	allWork()
}

func (s scene) block(t *testing.T, app *kafkatest.Consumer, d time.Duration) {
	t.Helper()
	must(t, s.Client.ProduceSync(t.Context(), &kgo.Record{Topic: s.topic, Value: kafkatest.Work(d)}).FirstErr())
	s.awaitLastRecords(t, app)
}

func TestAForcedDeletionSparesALiveConsumer(t *testing.T) {
	t.Parallel()
	spares := func(mode kafkatest.Mode, flags string, blocked time.Duration) func(*testing.T) {
		return func(t *testing.T) {
			s := hostedScene(t, 1)
			s.SetGroupConfig(t, s.group, "consumer.heartbeat.interval.ms", "5000") // Kafka's default
			s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
			app := s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Mode: mode, FromLatest: true})
			// It must be at work first: a KIP-848 consumer exits if it is removed while it fetches its offsets.
			s.produce(t, 5)
			s.awaitCaughtUp(t)
			s.block(t, app, blocked)
			stop := s.traffic(t, 10_000)

			r := s.changes(t, "--delete --group G --force"+flags, "exit 1, failed")
			same(t, "the error", clitest.Decode[changeDocument](t, r).Groups[0].Error.Code, "group-active")
			s.awaitMembers(t, 1)
			stop()
			s.produce(t, 1)
			s.awaitLastRecords(t, app)
			read := app.Records()
			for offset := range s.logEnds(t)[0] {
				if !slices.Contains(read, kafkatest.Position{Offset: offset}) {
					t.Fatalf("the consumer skipped offset %d", offset)
				}
			}
		}
	}
	sideBySide(t, map[string]func(*testing.T){
		"classic":               spares("", "", 0),
		"KIP-848":               spares(kafkatest.ModeKIP848, "", 0),
		"busy beyond the grace": spares("", " --grace 100ms", 4*time.Second),
	})
}

func TestAForcedDeletionOfDeadMembersCanBeUndone(t *testing.T) {
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		s.crashAt(t, 5)
		deletion := s.changes(t, "--delete --group G --force --grace 100ms", wentThrough)
		same(t, "the state", s.Describe(t, s.group).State, "Dead")
		s.changes(t, undoLineOf(t, deletion), wentThrough)
		s.standsAt(t, map[int32]int64{0: 5, 1: 5})
	})
}

func TestAForcedResetFearsABlockedMemberButNoDeadOne(t *testing.T) {
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T){
		"blocked aiokafka": func(t *testing.T) {
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
			s.produce(t, 5)
			app := s.StartApp(t, kafkatest.AppOptions{Library: kafkatest.AIOKafka, Group: s.group, Topic: s.topic})
			s.awaitCaughtUp(t)
			s.block(t, app, 20*time.Second)
			s.changes(t, resetLine(1)+" --force", "exit 1, unknown")
		},
		"dead static Java": func(t *testing.T) {
			s := hostedScene(t, 1)
			s.produce(t, 5)
			app := s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Java, InstanceID: "pod-0",
				Session: 30 * time.Minute})
			s.awaitLastRecords(t, app)
			app.Stop() // a static member does not leave
			s.awaitMembers(t, 1)
			s.changes(t, resetLine(1)+" --force --grace 100ms", wentThrough)
			s.standsAt(t, map[int32]int64{0: 1})
		},
	})
}
