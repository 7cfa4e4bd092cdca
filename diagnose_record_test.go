package kgroups

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/clientconfig"
)

var (
	recordBootstrap = flag.String("record.bootstrap", "", "record the evidence of a diagnosis on this cluster; the diagnosis trial does with -record")
	recordConfig    = flag.String("record.config", "", "a client.properties for it")
	recordGroup     = flag.String("record.group", "", "the group")
	recordOut       = flag.String("record.out", "", "the file to write")
)

func TestRecordEvidence(t *testing.T) {
	if *recordBootstrap == "" {
		t.Skip("the diagnosis trial runs it")
	}
	config := &clientconfig.Config{}
	if *recordConfig != "" {
		var err error
		if config, err = clientconfig.Load(*recordConfig, clientconfig.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	cl, err := kgo.NewClient(append(config.Opts(), kgo.SeedBrokers(strings.Split(*recordBootstrap, ",")...))...)
	if err != nil {
		t.Fatal(err)
	}
	defer cl.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
	defer cancel()
	var last []byte
	var encodeErr error
	_, err = New(cl).diagnose(ctx, Groups(*recordGroup), DiagnoseOptions{}, func(e *evidence) { last, encodeErr = json.Marshal(e) })
	if err := errors.Join(err, encodeErr, os.WriteFile(*recordOut, last, 0o644)); err != nil {
		t.Fatal(err)
	}
}

// recording is the evidence of one cell of the diagnosis trial, and what was true there.
type recording struct {
	Evidence evidence
	// Sick holds the members that may be named. Named is set if one must be.
	Sick  []string
	Named bool
}

func TestJudgeOnRecordedEvidence(t *testing.T) {
	f, err := os.Open(filepath.Join("testdata", "evidence.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var recordings map[string]*recording
	if err := json.NewDecoder(unzipped).Decode(&recordings); err != nil || len(recordings) == 0 {
		t.Fatalf("%d recordings: %v", len(recordings), err)
	}
	for name, r := range recordings {
		named := false
		for _, f := range diagnosisOf(r.Evidence.verdicts(), 0, 0).Findings {
			if !f.Kind.Problem() {
				continue
			}
			named = named || len(f.Members) > 0
			if len(r.Sick) == 0 || slices.ContainsFunc(f.Members, func(m Member) bool { return !slices.Contains(r.Sick, m.ID) }) {
				t.Errorf("%s: %s: %s", name, f.Kind, f.Evidence)
			}
		}
		if r.Named && !named {
			t.Errorf("%s: nobody is named", name)
		}
	}
}
