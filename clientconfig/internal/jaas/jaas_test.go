package jaas

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseInlineValues(t *testing.T) {
	for source, want := range map[string]string{
		`a.B required p="x y";`:                        "x y",
		`a.B REQUIRED p = 'say "x"' ;`:                 `say "x"`,
		`a.B required p="a\"b\\c\101\7\t\q\477";`:      "a\"b\\cA\a\tq'7",
		`a.B optional p="a;b//c/*d*/${e}";`:            "a;b//c/*d*/${e}",
		`a.B required p=$bare-word_1.é;`:               "$bare-word_1.é",
		"a.B /* c */ required // c\n p=\"x\"; // tail": "x",
		`a.B required p="old" p="";`:                   "",
	} {
		got, err := ParseInline(source)
		if diff := cmp.Diff(Module{"a.B", map[string]string{"p": want}}, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", source, err, diff)
		}
	}
}

func TestSyntaxErrorsGiveThePosition(t *testing.T) {
	for source, want := range map[string]string{
		`a.B p="hunter2";`:               `character 5: expected "required"`,
		`a.B required p="hunter2"`:       `character 25 (the end): expected an option or the closing ";"`,
		`a.B required p="hunter2;`:       "character 25 (the end)",
		`a.B required p=hunter2!;`:       "character 23",
		`a.B required p=/hunter2;`:       "expected a value in double quotes",
		`a.B required p=“hunter2”;`:      "character 16: expected a straight quote",
		"a.B required\n p hunter2;":      `line 2, character 4: expected "="`,
		`a.B required; hunter2 required`: "one login module",
	} {
		if _, err := ParseInline(source); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestParseFile(t *testing.T) {
	got, err := ParseFile(
		"Client { z.K required; };\r\n// note\r\nKafkaClient {\r\n a.B required\r\n p=\"x\";\r\n c.D optional;\r\n};")
	none := map[string]string{}
	want := map[string][]Module{
		"Client":      {{"z.K", none}},
		"KafkaClient": {{"a.B", map[string]string{"p": "x"}}, {"c.D", none}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Fatal(err, diff)
	}
	for _, source := range []string{"A { a.B required; }", "A { a.B required;", "a.B required;", "A {}; A {};"} {
		if _, err := ParseFile(source); err == nil {
			t.Errorf("%s was accepted", source)
		}
	}
}

// FuzzParse checks that an error never depends on the text, and that a module
// can be written out and read back.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`a.B required p="x\101" q='y';`, "K { a.B required /* c */ p=x; }; // c", `a required p="\`, "/*/",
	} {
		f.Add(seed)
	}
	message := regexp.MustCompile(
		`^syntax error at (line \d+, )?character \d+( \(the end\))?: expected [a-zA-Z "=;{}(),:]{10,70}$`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace
	f.Fuzz(func(t *testing.T, source string) {
		_, fileErr := ParseFile(source)
		module, inlineErr := ParseInline(source)
		for _, err := range []error{fileErr, inlineErr} {
			if err != nil && !message.MatchString(err.Error()) {
				t.Fatalf("unexpected message: %v", err)
			}
		}
		if inlineErr != nil {
			return
		}
		written := fmt.Sprintf(`"%s" required`, quote(module.Class))
		for name, value := range module.Options {
			written += fmt.Sprintf(` "%s"="%s"`, quote(name), quote(value))
		}
		if again, err := ParseInline(written + ";"); err != nil || !cmp.Equal(module, again) {
			t.Fatalf("%+v came back as %+v, %v", module, again, err)
		}
	})
}
