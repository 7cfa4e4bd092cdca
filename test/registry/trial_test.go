// Package registry_test tries peek and --save-skipped with Confluent's Python client, a real registry and real Kafka.
package registry_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var trial = flag.Bool("trial", false, "run the trial, which fetches and starts Apicurio Registry")

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a group at the start of a topic of the same name.
type scene struct {
	*kafkatest.Cluster
	name, dir string
}

func newScene(t *testing.T) scene {
	if !*trial {
		t.Skip("needs -trial")
	}
	s := scene{kafkatest.Real(t), kafkatest.Name("orders"), t.TempDir()}
	s.CreateTopic(t, s.name, 2)
	s.Commit(t, s.name, s.name, map[int32]int64{0: 0, 1: 0})
	return s
}

func (s scene) command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "PYTHONPATH="+kafkatest.SerializersPath(t), "XDG_STATE_HOME="+s.dir)
	return cmd
}

func (s scene) run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(t, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

func (s scene) kgroups(t *testing.T, args ...string) []byte {
	t.Helper()
	return s.run(t, kafkatest.Binary(t), append([]string{"--bootstrap-server", s.Bootstrap()}, args...)...)
}

func TestPeekDecodesWhatConfluentsSerializersWrite(t *testing.T) {
	s := newScene(t)
	url := kafkatest.StartApicurio(t)
	var written struct {
		Records map[string]kafkatest.SerializedRecord
	}
	script := filepath.Join(kafkatest.RepoRoot(), "registry", "testdata", "record.py")
	must(t, json.Unmarshal(s.run(t, "python3", "-B", script, url), &written))
	want := map[string]any{}
	for name, r := range written.Records {
		record := &kgo.Record{Topic: s.name, Key: []byte(name), Value: r.Data}
		must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
		var content any
		// Python writes a timestamp's fraction with three digits.
		must(t, json.Unmarshal(bytes.ReplaceAll(r.JSON, []byte(".250Z"), []byte(".25Z")), &content))
		want[name] = content
	}

	type part struct {
		Text    string
		Decoded any
	}
	var peeked struct {
		Groups []struct {
			Partitions []struct{ Records []struct{ Key, Value part } }
		}
	}
	document := s.kgroups(t, "peek", s.name, "--records", "99", "--schema-registry", url, "--json")
	must(t, json.Unmarshal(document, &peeked))
	have := map[string]any{}
	for _, r := range peeked.Groups[0].Partitions[0].Records {
		have[r.Key.Text] = r.Value.Decoded
	}
	if diff := cmp.Diff(want, have); diff != "" || len(want) == 0 {
		t.Errorf("of %d records: %s", len(want), diff)
	}
}

func TestTheManualsLineFeedsSkippedRecordsBack(t *testing.T) {
	s, back := newScene(t), newScene(t)
	for i, data := range [][]byte{nil, {}, {0xff, 0, '\n', '\t'}, []byte("Zoë")} {
		for _, record := range []*kgo.Record{
			{Key: data, Value: []byte("v"), Headers: []kgo.RecordHeader{{Key: "é", Value: data}, {Key: "é"}}},
			{Key: []byte{0xfe, 0}, Value: data, Partition: 1},
		} {
			record.Topic, record.Timestamp = s.name, time.Now().Add(time.Duration(i-9)*time.Hour)
			must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
		}
	}
	manual, err := os.ReadFile(filepath.Join(kafkatest.RepoRoot(), "docs", "resetting-offsets.md"))
	must(t, err)
	line := string(regexp.MustCompile(`(?m)^python3 -c .*`).Find(manual))
	feed := func(topic string) string {
		return strings.Replace(line, "localhost:9092 orders", s.Bootstrap()+" "+s.name+" "+topic, 1)
	}
	// saved skips all of a topic, and returns the lines without the names, sorted by partition and offset.
	saved := func(of scene) []string {
		of.kgroups(t, "reset", of.name, "-t", of.name, "--to-latest", "--save-skipped", "skipped.jsonl", "--execute")
		data, err := os.ReadFile(filepath.Join(of.dir, "skipped.jsonl"))
		must(t, err)
		return slices.Sorted(strings.Lines(strings.ReplaceAll(string(data), of.name, "")))
	}

	want := saved(s)
	s.run(t, "sh", "-c", feed(back.name))
	if diff := cmp.Diff(want, saved(back)); diff != "" || len(want) != 8 {
		t.Errorf("of %v: %s", want, diff)
	}

	narrow := kafkatest.Name("narrow")
	s.CreateTopic(t, narrow, 1)
	if out, err := s.command(t, "sh", "-c", feed(narrow)).CombinedOutput(); err == nil {
		t.Errorf("a record that cannot be delivered goes unnoticed: %s", out)
	}
}
