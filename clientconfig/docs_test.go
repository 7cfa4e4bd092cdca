package clientconfig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestManualListsEveryKeyAndItsExamplesLoad(t *testing.T) {
	manual, err := os.ReadFile("../docs/connecting.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range honouredKeys {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("%s is not documented", key)
		}
	}
	examples := regexp.MustCompile("(?s)```properties\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(examples) < 6 {
		t.Errorf("found only %d examples", len(examples))
	}
	credentials := filepath.Join(t.TempDir(), "credentials")
	const profile = "[ops]\naws_access_key_id=a\naws_secret_access_key=b"
	if err := os.WriteFile(credentials, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", credentials)
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	path := filepath.Join(t.TempDir(), "client.properties")
	for _, example := range examples {
		if err := os.WriteFile(path, example[1], 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := readSettings(path, func(string) string { return "unset" })
		if err != nil {
			t.Fatal(err)
		}
		// The stores that the examples name do not exist here.
		err = new(Config).configure(s)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || s.err != nil || len(s.warnings) > 0 {
			t.Errorf("%s: %v, %v, %v", example[1], err, s.err, s.warnings)
		}
	}
}
