package changes

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

const samplePath = "testdata/v1/change.jsonl"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns what the file of version 1 holds: every field, and a group that ends in each way.
func sample() (plan []kgroups.GroupChange, whole Record) {
	at := func(offset int64, epoch int32, metadata string) kgroups.StoredCommit {
		return kgroups.StoredCommit{Exists: true, LeaderEpoch: epoch, Offset: offset, Metadata: metadata}
	}
	groups := func(outcome kgroups.Outcome) []kgroups.GroupChange {
		on := func(topic string, partition int32, before, after kgroups.StoredCommit) kgroups.PartitionChange {
			p := kgroups.PartitionChange{Before: before, After: after, Outcome: outcome, Expired: before.Offset == 3}
			p.Topic, p.Partition = topic, partition
			if topic == "orders" {
				p.TopicID = [16]byte{1, 2, 3, 15: 255}
			}
			return p
		}
		var none kgroups.StoredCommit
		member := kgroups.Member{ID: "billing-1-7e", InstanceID: "billing-1", ClientID: "app", Host: "/10.0.3.17"}
		return []kgroups.GroupChange{
			{Group: "", Type: kgroups.TypeClassic, Deletion: outcome,
				Partitions: []kgroups.PartitionChange{on("orders", 0, at(1<<60+1, 0, "<\"\n>"), none)}},
			{Group: "billing", Type: kgroups.TypeConsumer,
				Removed: []kgroups.MemberResult{{Member: member, Requested: "billing-1", Outcome: outcome}},
				Partitions: []kgroups.PartitionChange{on("orders", 0, at(110, 4, "AgAAAZ"), at(50, -1, "")),
					on("orders", 1, none, at(0, -1, "")), on("orders", 2, at(-2, -1, ""), at(200, -1, "")),
					on("refunds", 0, at(3, -1, "\xff\x00"), at(9, -1, ""))}},
			{Group: "caf\xe9", Type: kgroups.TypeShare, Created: true,
				Partitions: []kgroups.PartitionChange{on("orders", 0, none, at(7, -1, ""))}},
		}
	}
	whole = Record{Groups: groups(kgroups.OutcomeDone), Ended: noon.Add(2 * time.Second),
		Errors: []string{"refunds:0: denied"},
		Header: Header{Version: 1, ID: "9f3a61c2", Time: noon, User: "ops", Host: "bastion", Action: "undo",
			Undoes:  "0b51d7e4",
			Command: "kgroups --cluster prod --undo --execute", Reason: "wrong group",
			Cluster: Cluster{"4L6g3nShT-eMCtK--X86sw", "prod", []string{"kafka:9092"}, []string{"--cluster", "prod"}}}}
	for i := range whole.Groups {
		whole.Groups[i].Ended = noon.Add(time.Second)
	}
	whole.Groups[1].Partitions[0].Before.Offset = 115 // the member committed once more
	whole.Groups[1].Partitions[3].Outcome = kgroups.OutcomeFailed
	return groups(kgroups.OutcomePlanned), whole
}

func writeSample(t *testing.T) []byte {
	t.Helper()
	plan, whole := sample()
	w, err := Create(filepath.Join(t.TempDir(), "record"), whole.Header, slices.Values(plan))
	must(t, err)
	for _, g := range slices.Backward(whole.Groups) {
		w.Conclude(g)
	}
	must(t, w.Close(whole.Ended, whole.Errors))
	written, err := os.ReadFile(w.Path)
	must(t, err)
	return written
}

func storedSample(t testing.TB) []byte {
	t.Helper()
	stored, err := os.ReadFile(samplePath)
	must(t, err)
	return stored
}

func TestVersion1OpensWhole(t *testing.T) {
	stored := storedSample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(stored)
	must(t, err)
	_, want := sample()
	for name, file := range map[string][]byte{
		"as stored": stored, "as written today": writeSample(t), "by PowerShell": utf16,
		"with CRLF and empty lines": bytes.ReplaceAll(stored, []byte("\n"), []byte("\r\n\r\n")),
		"without the last line end": bytes.TrimSpace(stored),
	} {
		have, err := Read(bytes.NewReader(file))
		must(t, err)
		if !cmp.Equal(&want, have) {
			t.Errorf("%s (-want +have):\n%s", name, cmp.Diff(&want, have))
		}
	}
}

// A kill or a full disk can end the file at any byte after the plan, and a bad copy at any byte at all.
func TestARecordThatIsCutAnywhereIsRefusedOrHasEveryOldCommit(t *testing.T) {
	stored := storedSample(t)
	plan, whole := sample()
	planEnd := bytes.Index(stored, []byte(`"groups":3}}`)) + len(`"groups":3}}`)
	for length := range len(stored) - 1 {
		r, err := Read(bytes.NewReader(stored[:length]))
		if (err == nil) != (length >= planEnd) {
			t.Fatalf("cut at %d, with the plan ending at %d: %v", length, planEnd, err)
		}
		for i := 0; err == nil && i < len(plan); i++ {
			if !r.Ended.IsZero() || !cmp.Equal(r.Groups[i], plan[i]) && !cmp.Equal(r.Groups[i], whole.Groups[i]) {
				t.Fatalf("cut at %d: %+v", length, r)
			}
		}
	}
}

func TestAnEditedRecordIsRefused(t *testing.T) {
	stored := storedSample(t)
	lastLine := bytes.LastIndex(stored, []byte(linePrefix))
	for i := range lastLine - 1 {
		edited := bytes.Clone(stored)
		edited[i] ^= 1
		if stored[i] != '\n' {
			if _, err := Read(bytes.NewReader(edited)); err == nil {
				t.Fatalf("byte %d was changed unnoticed", i)
			}
		}
	}
	lines := strings.SplitAfter(string(stored), "\n")
	for i := range len(lines) - 2 {
		if _, err := Read(strings.NewReader(strings.Join(slices.Delete(slices.Clone(lines), i, i+1), ""))); err == nil {
			t.Errorf("line %d was dropped unnoticed", i+1)
		}
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	later := bytes.Replace(storedSample(t), []byte(`"version":1`), []byte(`"version":2`), 1)
	for file, want := range map[string]string{"orders,0,5\n": "no record", "": "no record",
		string(later): "a later kgroups"} {
		if _, err := Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: want %q, have %v", file, want, err)
		}
	}
}

func TestASavedOrEditedRecordIsNotTakenForACSV(t *testing.T) {
	file, err := os.ReadFile(samplePath)
	must(t, err)
	record := string(file)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(record)
	must(t, err)
	for name, c := range map[string]struct {
		text string
		says string
	}{
		"BOM":        {text: "\ufeff" + record},
		"UTF-16":     {text: utf16},
		"empty line": {text: "\r\n" + record},
		"code fence": {"```\n" + record + "```\n", "edited or damaged"},
		"array":      {"[" + record + "]", "edited or damaged"},
	} {
		in := bufio.NewReader(strings.NewReader(c.text))
		begins := Begins(in)
		_, err := Read(in)
		if !begins || (err == nil) != (c.says == "") || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%s: begins %t, %v", name, begins, err)
		}
	}
	if Begins(bufio.NewReader(strings.NewReader(`"{""check"":""",orders,0,1`))) {
		t.Error("a group's name was taken for a record")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(storedSample(f))
	f.Fuzz(checkRead)
}

func TestReadOfDamagedRecords(t *testing.T) {
	for file := range kafkatest.Mutations(storedSample(t), 10_000) {
		checkRead(t, file)
	}
}

// checkRead gives each line the right check, so that what it says is reached.
func checkRead(t *testing.T, file []byte) {
	var checked []byte
	var check uint32
	for text := range bytes.Lines(file) {
		text = bytes.TrimSpace(text[min(checkedFrom, len(text)):])
		check = crc32.Update(check, crc32.IEEETable, text)
		checked = fmt.Appendf(checked, "%s%s\n", prefixFor(check), text)
	}
	r, err := Read(bytes.NewReader(checked))
	byName := func(a, b kgroups.GroupChange) int { return strings.Compare(a.Group, b.Group) }
	if err == nil && (r.Version != version || !slices.IsSortedFunc(r.Groups, byName)) {
		t.Errorf("it was read as %+v", r)
	}
}
