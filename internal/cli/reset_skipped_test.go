package cli

import (
	"os"
	"testing"

	"github.com/kgroups/kgroups"
)

func TestASecondSkipGetsAFileOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, want := range []string{"skipped-a-b-t-0.jsonl", "skipped-a-b-t-0.2.jsonl", "skipped-a-b-t-0.3.jsonl"} {
		name := skippedFileName(kgroups.GroupPeek{Group: "a/b"}, "t:0")
		if err := os.WriteFile(name, nil, 0o600); err != nil || name != want {
			t.Errorf("want %s, have %s, %v", want, name, err)
		}
	}
}
