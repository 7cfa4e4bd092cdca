package properties

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestParseAgreesWithJava(t *testing.T) {
	kafkatest.Need(t, "java")
	pieces := []string{
		"a",
		"b",
		"key",
		"t",
		"n",
		"f",
		"r",
		"0",
		"=",
		"=",
		":",
		" ",
		" ",
		"\t",
		"\f",
		"#",
		"!",
		`"`,
		"${x}",
		"\xe9",
		"\xa0",
		"\x85",
		"\v",
		"\n",
		"\n",
		"\r",
		"\r\n",
		`\`,
		`\`,
		`\\`,
		"\\\n",
		"\\\r\n",
		"\\\r",
		`\u00e9`,
		`\u003D`,
		`\ud83d\ude00`,
		`\u12`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	files := make([]string, 20000)
	var input strings.Builder
	for i := range files {
		for range random.IntN(25) {
			files[i] += pieces[random.IntN(len(pieces))]
		}
		fmt.Fprintf(&input, "%x\n", files[i])
	}
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "testdata/Dump.java")
	java.Stdin = strings.NewReader(input.String())
	output, err := java.Output()
	answers := strings.Split(string(output), "\n")
	if err != nil || len(answers) != len(files)+1 {
		t.Fatalf("Java gave %d answers: %v", len(answers), err)
	}
	for i, file := range files {
		if got, want := dump(file), normalise(strings.Fields(answers[i])); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, Java has %v", file, got, want)
		}
	}
}

func dump(file string) []string {
	entries, err := Parse(FromLatin1(file))
	if err != nil {
		return []string{"malformed"}
	}
	last := map[string]string{}
	for _, entry := range entries {
		last[entry.Key] = entry.Value
	}
	var pairs []string
	for key, value := range last {
		pairs = append(pairs, hex.EncodeToString([]byte(key))+"="+hex.EncodeToString([]byte(value)))
	}
	return normalise(pairs)
}

// normalise drops the empty key, which Java makes of a lone final backslash
// under some line endings and not others.
func normalise(pairs []string) []string {
	slices.Sort(pairs)
	return slices.DeleteFunc(pairs, func(pair string) bool { return pair[0] == '=' })
}

func TestEntriesKnowTheirLine(t *testing.T) {
	got, err := Parse("# note\r\na=1 \\\r\n  2\r\n\r\nb:3")
	if diff := cmp.Diff([]Entry{{"a", "1 2", 2}, {"b", "3", 5}}, got); diff != "" || err != nil {
		t.Fatal(err, diff)
	}
}

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"\xef\xbb\xbfa=é":            "a=é",
		"\xff\xfea\x00=\x00\xe9\x00": "a=é",
		"\xfe\xff\x00a\x00=\x00\xe9": "a=é",
		"a=\xe9":                     "a=\xe9",
	} {
		if got, marked, err := Decode([]byte(data)); got != want || marked != (data != want) || err != nil {
			t.Errorf("%q: got %q, %v, %v", data, got, marked, err)
		}
	}
	for _, data := range []string{
		"a\x00=\x00\xe9\x00", "\x00a\x00=\x00\xe9", "\x00\x00\xfe\xff\x00\x00\x00a",
		"\xef\xbb\xbf\xe9", "\xff\xfea", "\xfe\xed\xfe\xed\x00\x00", "\xff\xfe\x00\x00a\x00\x00\x00",
	} {
		if _, _, err := Decode([]byte(data)); err == nil || !strings.HasSuffix(err.Error(), "save it as UTF-8") {
			t.Errorf("%q: got %v", data, err)
		}
	}
}

// FuzzParse checks that whatever parses can be written out and read back.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=b\\\r\n c\n#d\\\ne f", `\u00e9:\ud83d\ude00`, "\\", `a=\u12`, "\xff\xfea\x00"} {
		f.Add([]byte(seed))
	}
	escape := func(text string) string {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, marked, err := Decode(data)
		if err != nil {
			return
		}
		if !marked {
			text = FromLatin1(text)
		}
		entries, _ := Parse(text)
		for _, entry := range entries {
			again, err := Parse(escape(entry.Key) + "=" + escape(entry.Value))
			if err != nil || len(again) != 1 || again[0].Key != entry.Key || again[0].Value != entry.Value {
				t.Fatalf("%+v came back as %+v, %v", entry, again, err)
			}
		}
	})
}
