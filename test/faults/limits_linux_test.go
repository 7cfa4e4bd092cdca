package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/test/clitest"
)

// capped launches a command that may have so many MiB of heap.
func capped(mebibytes int) []string {
	return []string{"/bin/sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, mebibytes<<10), "sh"}
}

func TestOversizedInputIsRefusedUnderAMemoryCap(t *testing.T) {
	w := plainWorld(t)
	dir := t.TempDir()
	sparse, endlessStore := filepath.Join(dir, "sparse"), filepath.Join(dir, "client.properties")
	must(t, os.WriteFile(sparse, nil, 0o600))
	must(t, os.Truncate(sparse, 8<<30))
	must(t, os.WriteFile(endlessStore, []byte("security.protocol=SSL\nssl.truststore.location=/dev/zero\n"), 0o600))

	const fromFile = "--reset-offsets --group billing --execute --from-file "
	for _, test := range []struct {
		line      string
		mebibytes int
		exit      int
		phrase    string
	}{
		{fromFile + sparse, 192, 1, "line 1: the row is longer than 1 MiB"},
		{fromFile + "/dev/zero", 192, 1, "line 1: the row is longer than 1 MiB"},
		{"--list --command-config " + sparse, 192, 1, "limit of 1 MiB"},
		{"--list --command-config /dev/zero", 192, 1, "limit of 1 MiB"},
		{"--list --command-config " + endlessStore, 192, 1, "limit of 16 MiB"},
		{"--describe --group " + strings.Repeat("g", 1<<15), 192, 2, "1 to 32767 bytes"},
	} {
		w.process(test.line, capped(test.mebibytes)...).finish().Expect(t, test.exit, clitest.Stderr(test.phrase))
	}
	if sent := w.proxy.Requests(); len(sent) > 0 {
		t.Errorf("requests were sent: %v", sent)
	}
}

// fedBy launches a command under a cap, with the output of a shell command as its input.
func fedBy(producer string, mebibytes int) []string {
	return append([]string{"/bin/sh", "-c", producer + ` | "$@"`, "sh"}, capped(mebibytes)...)
}

func TestOnlyTheRowsInUseCostMemory(t *testing.T) {
	const (
		fromStdin = "--reset-offsets --dry-run --from-file - "
		// Each row has a group of its own, which is the most that a row can cost.
		tooMany = `awk 'BEGIN { for (i = 0; i <= 2000000; i++) print i ",orders,0,1"; print "billing,orders,0,1" }'`
		// Each row has a topic of its own.
		manyTopics = `awk 'BEGIN { for (i = 0; i <= 2000000; i++) print "billing," i ",0,1" }'`
	)
	w := plainWorld(t)
	w.process(fromStdin, fedBy(tooMany, 768)...).finish().
		Expect(t, 1, clitest.Stderr("line 250001: more than 250,000 groups are too much for one run; narrow it "+
			"with --group"))
	w.process(fromStdin, fedBy(manyTopics, 768)...).finish().
		Expect(t, 1, clitest.Stderr("line 2000001: more than 2,000,000 rows are too much for one run"))
	// The cap is real: the rows do not fit under it.
	w.process(fromStdin, fedBy(manyTopics, 192)...).finish().Expect(t, 2, clitest.Stderr("fatal error: "))
	if sent := w.proxy.Requests(); len(sent) > 0 {
		t.Errorf("requests were sent: %v", sent)
	}
	w.process(fromStdin+"--group billing", fedBy(tooMany, 192)...).finish().Expect(t, 0)
}
