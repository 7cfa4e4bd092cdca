package keeplist

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = "app-0\napp-1\n10.0.0.1\nfd00::1\n"

func TestListsAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"clean":      clean,
		"kubectl":    "pod/app-0\npods/app-1\n10.0.0.1\n<none>\nfd00::1\n",
		"Notepad":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell": utf16(unicode.LittleEndian),
		"big-endian": utf16(unicode.BigEndian),
		"CR":         strings.ReplaceAll(clean, "\n", "\r"),
		"joined":     "\ufeffapp-0\n\ufeffapp-1\n10.0.0.1\nfd00::1\n\x1a",
		"by hand":    "# live\n\n  app-0\u00a0\napp-1\t# new\n \n#app-2\n10.0.0.1\nfd00::1\n",
		"a sheet":    "app-0,\n\"app-1\";;\n,\n10.0.0.1,\nfd00::1,\n",
		"jq":         "\"app-0\"\n\"app-1\"\n\"10.0.0.1\"\n\"fd00::1\"\n",
		"Kafka":      "app-0\napp-1\n/10.0.0.1\n/[fd00:0:0:0:0:0:0:1]\n",
		"endpoints":  "app-0\napp-1\n10.0.0.1:8080\n[fd00::1]:8080\n",
	} {
		list, whole, err := Read(strings.NewReader(text))
		if have := fmt.Sprint(list.Names, list.Addresses); err != nil || !whole ||
			have != "[app-0 app-1] [10.0.0.1 fd00::1]" {
			t.Errorf("%s: %s, whole %t, %v", name, have, whole, err)
		}
	}
}

func TestWhatIsNoListIsRefusedByName(t *testing.T) {
	for line, want := range map[string]string{
		"No resources found in default namespace.":           "no pod matches",
		"Error from server (Forbidden): pods is forbidden":   "a message from the command",
		"error: You must be logged in to the server":         "a message from the command",
		"E0304 10:30:00.000000 7 memcache.go:265] no answer": "a message from the command",
		"NAME    READY   STATUS    RESTARTS   AGE":           "table",
		"app-1   1/1   Running   0   3d   10.0.0.1   node-a": "table",
		"{":                           "JSON",
		`["app-1","app-2"]`:           "JSON",
		"apiVersion: v1":              "YAML",
		"app-1 app-2":                 "more than one word",
		"10.0.0.1,10.0.0.2":           "more than one word",
		"fe80::1%eth0 fe80::2%eth0":   "more than one word",
		"10.0.0.0/24":                 "a range",
		"statefulset.apps/app":        "not a pod",
		"pod/":                        "neither",
		"10.0.0":                      "neither",
		"10.0.0.256":                  "neither",
		"app\u20131":                  `"app\u20131" is neither`,
		"\x1b[32mapp-1":               `"\x1b[32mapp-1" is neither`,
		"ssl.key.password=secret":     `"ssl.key.password=..." is`,
		strings.Repeat("app-1 ", 100): `..." is more`,
	} {
		list, _, err := Read(strings.NewReader("app-0\n" + line + "\n"))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) ||
			list.Names != nil {
			t.Errorf("%q: want %q, have %v, %v", line, want, list.Names, err)
		}
	}
	if _, _, err := Read(strings.NewReader("a\x00\n\x00")); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("UTF-16 without a mark: %v", err)
	}
	if _, _, err := Read(rand.Reader); err == nil || !strings.Contains(err.Error(), "larger than 16 MiB") {
		t.Errorf("an endless list: %v", err)
	}
}

func TestALastLineWithoutABreak(t *testing.T) {
	for text, want := range map[string]string{"app-0\npod/ap": "ap", "app-0\n/10.0.0.1": "10.0.0.1",
		"app-0\n# end": ""} {
		if list, whole, err := Read(strings.NewReader(text)); err != nil || whole || list.Unfinished != want {
			t.Errorf("%q: unfinished %q, whole %t, %v", text, list.Unfinished, whole, err)
		}
	}
}

func TestRepeatedLinesAreKeptOnce(t *testing.T) {
	list, whole, err := Read(strings.NewReader(strings.Repeat(clean, 1000) + "app-0 # again\napp-1"))
	if have := fmt.Sprint(list.Names, list.Addresses); err != nil || whole || list.Unfinished != "app-1" ||
		have != "[app-0 app-1] [10.0.0.1 fd00::1]" {
		t.Errorf("%.80s, unfinished %q, whole %t, %v", have, list.Unfinished, whole, err)
	}
}
