package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/skipped"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

type savedHeader struct{ Key, Value []byte }

type savedRecord struct {
	Offset, TimestampMs int64
	Key, Value          []byte
	Headers             []savedHeader
	Aborted, Unsettled  bool
}

func savedIn(t *testing.T, path string) (records []savedRecord) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	for line := range bytes.Lines(data) {
		var r savedRecord
		must(t, json.Unmarshal(line, &r))
		records = append(records, r)
	}
	return records
}

func wantSaved(t *testing.T, path string, offsets ...int64) {
	t.Helper()
	have := each.Map(savedIn(t, path), func(r savedRecord) int64 { return r.Offset })
	if diff := cmp.Diff(offsets, have); diff != "" {
		t.Error(diff)
	}
}

func wantNoFile(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("want no file, have %v", err)
	}
}

func TestSaveSkippedKeepsExactlyWhatIsPassedOver(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.produce(t, 1)
	var want []savedRecord
	for i, v := range [][]byte{nil, {}, {0xff, 0, '\n'}} {
		at := time.Now().Add(-time.Hour)
		must(t, s.Client.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: s.topic, Key: v, Value: v, Timestamp: at,
			Headers: []kgo.RecordHeader{{Key: "\xff", Value: v}, {Key: "\xff", Value: v}}}).FirstErr())
		header := savedHeader{[]byte{0xff}, v}
		want = append(want, savedRecord{Offset: int64(i + 1), TimestampMs: at.UnixMilli(), Key: v, Value: v,
			Headers: []savedHeader{header, header}})
	}
	s.abortedRun(t, 1, 6)
	s.openTransaction(t)
	s.produce(t, 2)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	path := filepath.Join(t.TempDir(), "skipped.jsonl")
	reset := func(offset string, more ...string) result {
		return s.kgroups(t, append([]string{"--reset-offsets", "--topic", s.topic, "--to-offset", offset,
			"--save-skipped", path}, more...)...)
	}

	reset("8", "--dry-run").Expect(t, 0, clitest.Stderr("Executing first saves"))
	wantNoFile(t, path)
	r := reset("8", "--execute", "--json")
	r.Expect(t, 0, clitest.Field("savedSkipped.records", 6))
	wantSaved(t, path, 1, 2, 3, 4, 6, 7)
	have := savedIn(t, path)
	if diff := cmp.Diff(want, have[:3]); diff != "" || !have[3].Aborted || !have[4].Unsettled {
		t.Errorf("%s\n%+v", diff, have[3:])
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	record, err := os.ReadFile(clitest.Decode[struct{ Record struct{ Path string } }](t, r).Record.Path)
	if !bytes.Contains(record, []byte(`"savedSkipped":"`+path+`"`)) {
		t.Errorf("the change's record does not name the file: %s, %v", record, err)
	}

	reset("9", "--execute").Expect(t, 1, clitest.Stderr("already exists"))
	s.standsAt(t, map[int32]int64{0: 8})
	wantSaved(t, path, 1, 2, 3, 4, 6, 7)
}

type skippedRecords = iter.Seq2[kgroups.SkippedRecord, error]

// skipWhile resets the group, and lets something happen once the records are saved.
func (s scene) skipWhile(t *testing.T, opts kgroups.ResetOptions, meanwhile func()) (path string, err error) {
	file, err := skipped.Prepare(filepath.Join(t.TempDir(), "skipped.jsonl"))
	must(t, err)
	opts.Topics = []kgroups.TopicSelection{{Topic: s.topic}}
	opts.SaveSkipped = func(records skippedRecords) error {
		defer meanwhile()
		return file.Save(records)
	}
	resets, err := kgroups.New(s.Client).ResetOffsets(kafkatest.Context(t), kgroups.Groups(s.group), opts)
	must(t, file.Trim(resets))
	return file.Path, err
}

func TestSaveSkippedWhileTheCommitMoves(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	s.produce(t, 10)
	commit := func(offset int64) func() {
		return func() { s.Commit(t, s.group, s.topic, map[int32]int64{0: offset}) }
	}
	toEight := kgroups.ResetOptions{To: kgroups.ToOffset(8), Accept: []kgroups.HazardKind{kgroups.HazardOverwritten}}

	commit(4)()
	path, err := s.skipWhile(t, toEight, commit(6))
	must(t, err)
	wantSaved(t, path, 6, 7)

	commit(4)()
	if _, err := s.skipWhile(t, toEight, commit(2)); err == nil || !strings.Contains(err.Error(), "2 to 3") {
		t.Errorf("want word of the offsets that were not saved, have %v", err)
	}
}

func TestAForcedShiftNeverEndsBeyondWhatWasSaved(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	s.produce(t, 10)
	member := s.NewClient(t, kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.topic), kgo.DisableAutoCommit())
	first := member.PollRecords(kafkatest.Context(t), 1).Records()
	path, err := s.skipWhile(t, kgroups.ResetOptions{To: kgroups.ShiftBy(2), Force: true}, func() {
		must(t, member.CommitRecords(kafkatest.Context(t), first...))
	})
	if !errors.Is(err, kgroups.ErrRefused) {
		t.Errorf("want a refusal, have %v", err)
	}
	s.standsAt(t, map[int32]int64{0: 1})
	wantNoFile(t, path)
}

func TestAForcedShiftToTheEndSkipsNothingThatCameLater(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	s.produce(t, 4)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	member := s.NewClient(t, kgo.ConsumerGroup(s.group), kgo.ConsumeTopics(s.topic), kgo.DisableAutoCommit())
	handled := *member.PollRecords(kafkatest.Context(t), 1).Records()[0]
	handled.Offset--
	opts := kgroups.ResetOptions{To: kgroups.ShiftBy(1000), Force: true, Grace: time.Millisecond}
	path, _ := s.skipWhile(t, opts, func() {
		s.produce(t, 3)
		must(t, member.CommitRecords(kafkatest.Context(t), &handled)) // the same offset, now with an epoch
	})
	s.standsAt(t, map[int32]int64{0: 4})
	wantSaved(t, path, 1, 2, 3)
}

func TestNothingChangesUnlessAllIsSaved(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Fake(t))
	s.produce(t, 10)
	for name, save := range map[string]kgroups.SaveFunc{
		"a full disk": func(skippedRecords) error { return errors.New("no space left") },
		"stopping early": func(records skippedRecords) error {
			for range records {
				break
			}
			return nil
		},
	} {
		_, err := kgroups.New(s.Client).ResetOffsets(kafkatest.Context(t), kgroups.Groups(s.group),
			kgroups.ResetOptions{To: kgroups.ToLatest(), AllTopics: true, SaveSkipped: save})
		if err == nil {
			t.Errorf("%s is no failure", name)
		}
		s.standsAt(t, map[int32]int64{0: 0})
	}

	// Retention overtakes the plan.
	_, err := kgroups.New(s.Client).ResetOffsets(kafkatest.Context(t), kgroups.Groups(s.group), kgroups.ResetOptions{
		To: kgroups.ToLatest(), AllTopics: true,
		Backup: func(kgroups.Backup) error {
			var upTo kadm.Offsets
			upTo.AddOffset(s.topic, 0, 3, -1)
			_, err := s.Admin.DeleteRecords(kafkatest.Context(t), upTo)
			return err
		},
		SaveSkipped: func(records skippedRecords) error {
			for range records {
			}
			return nil
		},
	})
	if err == nil || !strings.Contains(err.Error(), "deleted while they were being saved") {
		t.Errorf("want word of the deleted records, have %v", err)
	}
	s.standsAt(t, map[int32]int64{0: 0})
}
