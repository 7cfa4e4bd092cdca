package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// stopStreams also removes the member, since Kafka Streams stays in a classic group when it closes.
func (s scene) stopStreams(t *testing.T, app *kafkatest.Consumer) {
	t.Helper()
	app.Stop()
	for _, m := range s.Describe(t, s.group).Members {
		s.changes(t, "--remove-members --group G --member "+m.ID, wentThrough)
	}
	kafkatest.Eventually(t, func() error {
		if state := s.Listed(t, s.group).GroupState; state != "Empty" {
			return fmt.Errorf("the group is %s", state)
		}
		return nil
	})
}

// startStreams starts an application, and lets it read up to 10. It stands at 5 until it commits, which may take 30 s.
func (s scene) startStreams(t *testing.T, mode kafkatest.Mode, state kafkatest.State) *kafkatest.Consumer {
	t.Helper()
	s.produce(t, 10)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 5})
	app := s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Streams, Mode: mode, State: state})
	s.awaitLastRecords(t, app)
	return app
}

func TestRewindingStreamsStateIsRefused(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, mode := range map[string]kafkatest.Mode{"classic": "", "KIP-1071": kafkatest.ModeKIP1071} {
		kind := map[kafkatest.Mode]string{kafkatest.ModeKIP1071: " --group-type streams"}[mode]
		rewind, preview := resetLine(1)+kind, "--reset-offsets --group G --topic T --to-earliest --dry-run"+kind
		tests[name+" with state"] = func(t *testing.T) {
			s := hostedScene(t, 1)
			neighbour := s
			s.group += "-v2"
			app := s.startStreams(t, mode, kafkatest.StateCounts)
			s.changes(t, preview, "exit 0, planned, streams-state")
			if mode == "" { // a running streams group is never reset by force
				s.refusesFor(t, rewind+" --force", "streams-state")
			}
			s.stopStreams(t, app)
			s.refusesFor(t, rewind, "streams-state")
			s.standsAt(t, map[int32]int64{0: 10})

			s.produce(t, 5)
			s.changes(t, undoLineOf(t, s.changes(t, resetLine(12)+kind, wentThrough)), wentThrough)
			s.standsAt(t, map[int32]int64{0: 10})

			// This drops the metadata by which a stopped application is known.
			s.changes(t, resetLine(8)+kind+" --accept streams-state", wentThrough)
			s.refusesFor(t, rewind, "streams-state")

			// The application's changelog topic begins with this group's name too.
			neighbour.Commit(t, neighbour.group, s.topic, map[int32]int64{0: 5})
			neighbour.changes(t, resetLine(1), wentThrough)
		}
		tests[name+" without state"] = func(t *testing.T) {
			s := hostedScene(t, 1)
			app := s.startStreams(t, mode, kafkatest.StateNone)
			s.changes(t, preview, "exit 0, planned")
			s.stopStreams(t, app)
			s.changes(t, rewind, wentThrough)
			s.standsAt(t, map[int32]int64{0: 1})
		}
	}
	sideBySide(t, tests)
}

// windowedRun runs an application until the window before a minute has closed, and returns all minutes ever emitted.
func (s scene) windowedRun(t *testing.T, epoch time.Time, minute int) (emitted []int) {
	t.Helper()
	app := s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Streams, State: kafkatest.StateWindows,
		Output: s.topic + "-out"})
	output := s.NewClient(t, kgo.ConsumeTopics(s.topic+"-out"))
	// Kafka Streams emits only as it handles a record, and at most once a second.
	stop := repeatInBackground(t, 10_000, s.producesInMinute(epoch, minute))
	for ctx := kafkatest.Context(t); !slices.Contains(emitted, minute-1); {
		fetches := output.PollFetches(ctx)
		must(t, fetches.Err())
		for _, r := range fetches.Records() {
			start, err := strconv.ParseInt(string(r.Value), 10, 64)
			must(t, err)
			emitted = append(emitted, int(time.UnixMilli(start).Sub(epoch).Minutes()))
		}
	}
	stop()
	s.awaitLastRecords(t, app)
	s.stopStreams(t, app)
	return emitted
}

func (s scene) producesInMinute(epoch time.Time, minute int) func(context.Context) error {
	return func(ctx context.Context) error {
		at := epoch.Add(time.Duration(minute) * time.Minute)
		record := &kgo.Record{Topic: s.topic, Key: []byte("k"), Value: []byte("x"), Timestamp: at}
		return s.Client.ProduceSync(ctx, record).FirstErr()
	}
}

func TestAnUndoneDeletionEmitsNoWindowAgain(t *testing.T) {
	t.Parallel()
	emittedAfter := func(t *testing.T, restore func(s scene, deletion result, csv string)) string {
		s, epoch := hostedScene(t, 1), time.Now().Add(-time.Hour).Truncate(time.Minute)
		s.CreateTopic(t, s.topic+"-out", 1)
		must(t, s.producesInMinute(epoch, 0)(t.Context()))
		s.windowedRun(t, epoch, 1)

		before, csv := s.Committed(t, s.group, s.topic), filepath.Join(t.TempDir(), "offsets.csv")
		restore(s, s.changes(t, "--delete --group G --backup "+csv, wentThrough), csv)
		s.standsAt(t, before)
		return fmt.Sprint(s.windowedRun(t, epoch, 2))
	}
	sideBySide(t, map[string]func(*testing.T){
		"undo": func(t *testing.T) {
			same(t, "the windows", emittedAfter(t, func(s scene, deletion result, _ string) {
				s.changes(t, undoLineOf(t, deletion), wentThrough)
			}), "[0 1]")
		},
		"a CSV has no metadata": func(t *testing.T) {
			same(t, "the windows", emittedAfter(t, func(s scene, _ result, csv string) {
				s.changes(t, "--reset-offsets --group G --execute --from-file "+csv, wentThrough)
			}), "[0 0 1]")
		},
	})
}
