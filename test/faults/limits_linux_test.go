package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
		{fromFile + sparse, 192, 1, "larger than 256 MiB"},
		{fromFile + "/dev/zero", 512, 1, "larger than 256 MiB"},
		{"--list --command-config " + sparse, 192, 1, "limit of 1 MiB"},
		{"--list --command-config /dev/zero", 192, 1, "limit of 1 MiB"},
		{"--list --command-config " + endlessStore, 192, 1, "limit of 16 MiB"},
		{"--describe --group " + strings.Repeat("g", 1<<15), 192, 2, "1 to 32767 bytes"},
		// The cap is real: a stream has to be read up to the limit, which this one does not allow.
		{fromFile + "/dev/zero", 192, 2, "fatal error: "},
	} {
		w.process(test.line, capped(test.mebibytes)...).finish().expect(t, test.exit, test.phrase)
	}
	if sent := w.proxy.Requests(); len(sent) > 0 {
		t.Errorf("requests were sent: %v", sent)
	}
}
