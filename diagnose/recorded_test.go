package diagnose

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

var update = flag.Bool("update", false, "rewrite the golden findings, and add new fields to the recordings as zeros")

const (
	recordingsFile = "testdata/evidence.json.gz"
	goldenFile     = "testdata/findings.golden"
)

// recording is the evidence of one cell of the diagnosis trial, and what was true there.
type recording struct {
	Evidence Evidence
	// Sick holds the members that may be named. Named is set if one must be.
	Sick  []string
	Named bool
}

var errMissingField = errors.New("the recordings lack a field; if zero is right for it, run this test with -update")

// decodeRecordings refuses a field that the types lack, and one that the text lacks.
func decodeRecordings(text []byte) (recordings map[string]*recording, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&recordings); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(recordings)
	var stored, known any
	if err := errors.Join(err, json.Unmarshal(text, &stored), json.Unmarshal(encoded, &known)); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(stored, known) {
		return recordings, errMissingField
	}
	return recordings, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recordedText(t *testing.T) []byte {
	zipped, err := os.ReadFile(recordingsFile)
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	must(t, err)
	text, err := io.ReadAll(unzipped)
	must(t, err)
	return text
}

func readRecordings(t *testing.T) map[string]*recording {
	recordings, err := decodeRecordings(recordedText(t))
	if *update && errors.Is(err, errMissingField) {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression)
		must(t, errors.Join(json.NewEncoder(w).Encode(recordings), w.Close()))
		err = os.WriteFile(recordingsFile, zipped.Bytes(), 0o644)
	}
	must(t, err)
	return recordings
}

// describeVerdict writes down all that the judge says of a group.
func describeVerdict(v Verdict) string {
	var text strings.Builder
	fmt.Fprintf(&text, "needs more samples: %t, error: %v\n", v.NeedsMoreSamples, v.Group.Err)
	for _, q := range v.Questions {
		fmt.Fprintf(&text, "asks where %s ended at %s, and assumes %d\n",
			q.Name(), q.At.UTC().Format(time.RFC3339Nano), q.End)
	}
	for _, f := range Summarize([]Verdict{v}, 0, 0).Findings {
		fmt.Fprintf(&text, "%s in %s (%s): members %v, partitions %v, window %s, alive %t, abandoned %t\n  %s\n",
			f.Kind, f.Group, f.Type,
			each.Map(f.Members, group.Member.Name), each.Map(f.Partitions, group.Partition.Name),
			f.Window, f.Alive, f.Abandoned, f.Evidence)
	}
	return text.String()
}

func TestRecordedEvidenceGivesTheGoldenFindings(t *testing.T) {
	recordings := readRecordings(t)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(recordings)) {
		e := recordings[name].Evidence
		answered := strings.Join(each.Map(e.Verdicts(), describeVerdict), "")
		fmt.Fprintf(&text, "== %s\n%s", name, answered)
		e.Answers = []LogEnd{}
		if first := strings.Join(each.Map(e.Verdicts(), describeVerdict), ""); first != answered {
			fmt.Fprintf(&text, "== %s, before its questions were answered\n%s", name, first)
		}
	}
	if *update {
		must(t, os.WriteFile(goldenFile, []byte(text.String()), 0o644))
	}
	golden, err := os.ReadFile(goldenFile)
	must(t, err)
	want := strings.Split(strings.ReplaceAll(string(golden), "\r\n", "\n"), "== ")
	have := strings.Split(text.String(), "== ")
	for i := range min(len(want), len(have)) {
		if want[i] != have[i] {
			t.Errorf("want %shave %s", want[i], have[i])
		}
	}
	if len(want) != len(have) {
		t.Errorf("want %d verdicts, have %d", len(want)-1, len(have)-1)
	}
}

// This holds the golden findings to what was true in the trial, so that -update cannot bless a false alarm.
func TestRecordedEvidenceNamesTheSickAndNobodyElse(t *testing.T) {
	for name, r := range readRecordings(t) {
		healthy := func(m group.Member) bool { return !slices.Contains(r.Sick, m.ID) }
		named := false
		for _, f := range Summarize(r.Evidence.Verdicts(), 0, 0).Findings {
			if !f.Kind.Problem() {
				continue
			}
			named = named || len(f.Members) > 0
			if len(r.Sick) == 0 || slices.ContainsFunc(f.Members, healthy) {
				t.Errorf("%s: %s: %s", name, f.Kind, f.Evidence)
			}
		}
		if r.Named && !named {
			t.Errorf("%s: nobody is named", name)
		}
	}
}

func TestRecordingsAreDecodedStrictly(t *testing.T) {
	text, err := json.Marshal(map[string]*recording{"one": readRecordings(t)["killed-quiet.java.log"]})
	must(t, err)
	_, err = decodeRecordings(text)
	must(t, err)
	for name, edit := range map[string][2]string{
		"renamed": {`"Window":`, `"Span":`},
		"unknown": {`"Window":`, `"Span":1,"Window":`},
		"missing": {`"AssignmentUnreadable":false,`, ``},
	} {
		if _, err := decodeRecordings(bytes.Replace(text, []byte(edit[0]), []byte(edit[1]), 1)); err == nil {
			t.Errorf("a field that is %s passes", name)
		}
	}
}
