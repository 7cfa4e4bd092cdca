package offsetcsv

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// content is a File in a form that can be compared.
type content struct {
	Rows      []Row
	HasGroups bool
}

func readContent(r io.Reader, groups ...string) (content, error) {
	file, err := Read(r, groups...)
	return content{slices.Collect(file.Rows()), file.HasGroups}, err
}

func checkRead(t failer, text string, want content) {
	t.Helper()
	got, err := readContent(strings.NewReader(text))
	if err != nil {
		t.Fatalf("Read(%q): %v", text, err)
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Row{}, "Line")); diff != "" {
		t.Fatalf("Read(%q) (-want +got):\n%s", text, diff)
	}
}

const javaWarning = "\nWarn: Partition 0 from topic t is empty. Falling back to latest known offset.\n"

func TestReadTakesWhatPeopleBring(t *testing.T) {
	want := content{Rows: []Row{{Group: "café", Topic: "t", Offset: 5},
		{Group: "b", Topic: "t", Partition: 1, Offset: 70}}, HasGroups: true}
	const clean = "café,t,0,5\nb,t,1,70\n"
	const header = "group,topic,partition,offset\n"
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"no final newline": strings.TrimSpace(clean),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":         encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"CRLF and Ctrl-Z":  strings.ReplaceAll(clean, "\n", "\r\n") + "\x1a",
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":       strings.ReplaceAll(clean, ",", ";"),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"bars":             strings.ReplaceAll(clean, ",", "|"),
		"sep line":         "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"quotes": `"","","",""` + "\n" + `"café","t","0","5"` + "\n" + `"","","",""` + "\n" +
			`"b","t","1","70"`,
		"padding":               " café ,\tt , 0 , 5 \n \"b\" ,\" t\",1,\u00a070\n",
		"blank rows":            "\n,,,\ncafé,t,0,5\n \n,,,\nb,t,1,70\n\n",
		"empty outer columns":   ",café,t,0,5,,\n,b,t,1,70\n",
		"number formats":        "café;t;0,0;+5.00\nb;'t;01;'70\n",
		"header":                header + clean,
		"header in other order": "NEW-OFFSET,Group ID, topic ,Partition,note\n5,café,t,0,why\n70,b,t,1\n",
		"titles above a header": "Plan\n\"Big\" replay, caf\xe9\nRows:,2\n,,,\n" + header + clean,
		"title alone":           "Replay plan for Monday,,,\n" + clean,
		"joined files":          "\ufeff" + header + "café,t,0,5\n\ufeff" + header + "b,t,1,70\n",
		"Java's warnings": strings.Repeat(javaWarning, 2*maxTitleLines) + "café,t,0,5\n" + javaWarning +
			"b,t,1,70\n\n",
		"code fence":     "```csv\n" + clean + "```\n",
		"identical rows": clean + clean,
	} {
		t.Run(name, func(t *testing.T) { checkRead(t, text, want) })
	}
}

func TestReadAsksForUTF8(t *testing.T) {
	for _, e := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	} {
		for _, clean := range []string{"t,0,5", "café,t,0,5\r\nb,t,1,70\r\n", "topic,partition,offset\nt,0,5\n"} {
			text, _ := e.NewEncoder().String(clean)
			if _, err := readContent(strings.NewReader(text)); err == nil ||
				!strings.HasSuffix(err.Error(), "save it as UTF-8") {
				t.Errorf("%q in %v: got %v", clean, e, err)
			}
		}
	}
}

func TestNamesThatLookLikeAnEncodingAreReadBack(t *testing.T) {
	for _, name := range []string{"\x00", "a\x00b\x00", "\x00a\x00b", "\ufeff", "\ufeffa", "\ufffe"} {
		rows := []Row{{Group: name, Topic: "t", Offset: 5}}
		var text strings.Builder
		if err := Write(&text, slices.Values(rows), Format{Groups: true}); err != nil {
			t.Fatal(err)
		}
		checkRead(t, text.String(), content{Rows: rows, HasGroups: true})
	}
}

func TestReadCountsLines(t *testing.T) {
	got, err := readContent(strings.NewReader("The plan\r\n\r\n\"a\r\nb\nc\",t,0,1\r\ng,t,0,1\rg,t,0,1\ng,t,1,1"))
	if err != nil {
		t.Fatal(err)
	}
	var lines []int
	for _, row := range got.Rows {
		lines = append(lines, row.Line)
	}
	if diff := cmp.Diff([]int{3, 6, 8}, lines); diff != "" {
		t.Error(diff)
	}
}

func TestReadKeepsTheGivenGroups(t *testing.T) {
	const text = "a,t,0,1\nb,t,0,2\nc,t,0,-3\nb,t,1,4\n"
	file, err := Read(strings.NewReader(text), "b", "absent")
	want := []Row{{"b", "t", 0, 2, 2}, {"b", "t", 1, 4, 4}}
	if got := slices.Collect(file.Rows()); err != nil || !slices.Equal(got, want) || file.FirstNegative.Line != 3 {
		t.Errorf("got %v, %v, and the negative row %v", got, err, file.FirstNegative)
	}
	for text, rows := range map[string]int{"a,t,0,1\n": 0, "t,0,1\n": 1} {
		if got, err := readContent(strings.NewReader(text), "b"); len(got.Rows) != rows || err != nil {
			t.Errorf("%q: got %v, %v; want %d rows", text, got, err, rows)
		}
	}
	for damaged, want := range map[string]string{text + "a,t,1,x\n": "line 5: offset",
		"c is damaged\n" + text: "line 1: "} {
		if _, err := Read(strings.NewReader(damaged), "b"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", damaged, err, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	const header = "topic,partition,offset\n"
	for _, c := range []struct{ text, want string }{
		{"", "the file has no rows"},
		{"\n,,\n" + javaWarning, "the file has no rows"},
		{header, "the file has no rows"},
		{"PK\x03\x04rest", "the file is a workbook"},
		{"t,0,1\nt,1,1.23457E+11\n", `line 2: offset "1.23457E+11" is in scientific notation`},
		{"Plan\nt;1;1,23457E+11\n", `line 2: offset "1,23457E+11" is in scientific notation`},
		{"t,0,1.000\n", `line 1: offset "1.000" is not a plain whole number`},
		{"t,0,1.5\n", `line 1: offset "1.5" is not a plain whole number`},
		{"t,0,0x10\n", `line 1: offset "0x10" is not a whole number`},
		{"t,0,9223372036854775808\n", `line 1: offset "9223372036854775808" is out of range`},
		{"t,-1,0\n", "line 1: partition -1 is not between"},
		{"t,2147483648,0\n", "line 1: partition 2147483648 is not between"},
		{"t,0,1\n\nt,0,2\n", "line 3: partition 0 of topic t has offset 2 here but 1 on line 1"},
		{"a,t,0,1\na,t,1,1\na,u,0,1\nb,t,1,1\na,t,1,2\n",
			"line 5: partition 1 of topic t has offset 2 here but 1 on line 2"},
		{"t,0,1\nu,0,1\nt,1,1\nu,0,2\n", "line 4: partition 0 of topic u has offset 2 here but 1 on line 2"},
		{"t,0,1\nt,1\n", "line 2: the offset is missing"},
		{"t,0,1\nt,1,1,234\n", `line 2: "234" is in column 4, which line 1 does not have`},
		{header + "t,1,1,234\n", `line 2: "234" is in column 4`},
		{"g,t,0,1\n,t,1,1\n", "line 2: the group is missing"},
		{",t,1,1\ng,t,0,1\n", `line 2: "g" is in column 1`},
		{"t,0,1\n#NAME?,1,1\n", `line 2: "#NAME?" is not a topic name`},
		{"t,0,1\n\x1b[0m,1,1\n", `line 2: "\x1b[0m" is not a topic name`},
		{strings.Repeat("t", 250) + ",0,1", `line 1: "` + strings.Repeat("t", maxExcerptLength) +
			`"... is not a topic name`},
		{"caf\xe9,t,0,1\n", `line 1: group "caf\xe9" is not UTF-8`},
		{"t,0,1\n\"t,1,1\nt,2,1\n", "line 2: a quote is opened and never closed"},
		{"\"t,1,1\n", "line 1: a quote is opened and never closed"},
		{"t,0,1\n\"t\"x,1,1\n", "line 2: text follows a closing quote"},
		{"t,0,1\nt,1,1" + strings.Repeat(",", maxColumns), "line 2: the row has more than"},
		{"t 0 1\n", "line 1: expected 3 values"},
		{"group,topic,offset\ng,t,1\n", "line 1: the header has no partition column"},
		{"group,partition,offset\ng,0,1\n", "line 1: the header has no topic column"},
		{"topic,partition,current-offset,new-offset\nt,0,1,2\n", "line 1: the header has two offset columns"},
		{"grp,topic,partition,offset\ng,t,0,1\n", `line 1: the header has an unknown column "grp"`},
		{header + "t,0,1\ntopic,offset,partition\nt,1,2\n", `line 3: partition "offset"`},
		{"t,0,1E+11\n" + header + "t,1,1\n", "line 1: offset"},
		{"\nError: Assignments can only be reset if the group 'g' is inactive, " +
			"but the current state is Stable.\nt,0,1\n", "line 2: the export that made this file failed"},
		{"t,0,1\nError: timed out\n", "line 2: the export that made this file failed"},
		{strings.Repeat("A title\n", maxTitleLines+1) + "t,0,1\n", "line 1: expected 3 values"},
	} {
		got, err := readContent(strings.NewReader(c.text))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || got.Rows != nil {
			t.Errorf("Read(%.60q) = %v, %v; want the error %s", c.text, got, err, c.want)
		}
	}
}

func TestDamagedFirstRowIsNotATitle(t *testing.T) {
	for rest, firstRows := range map[string][]string{
		"orders,1,5\n": {
			"audit,0,1.23457E+11", "audit,0,", "audit,0", "audit,,", "audit", "audit,,7", ",0,7", "audit,x,y",
			"audit,O,7",
			"audit 0 7", "audit 0 1E+11", "audit 0", "orders zero seven", `"audit,0,7"`, `"audit,0,7`, "audit;0,7",
			"my audit,0,7",
		},
		"my group,orders,1,5\n": {
			"other,orders,0,#REF!", "other,orders,,", "my group,,,", "other,,0,7", "group,topic,0,1E+11",
			"a b c orders 0 7",
		},
	} {
		for _, first := range firstRows {
			if _, err := readContent(strings.NewReader(first + "\n" + rest)); err == nil ||
				!strings.HasPrefix(err.Error(), "line 1: ") {
				t.Errorf("first row %q: got %v, want an error on line 1", first, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"topics.csv", "groups.csv", "java-warnings.csv", "spreadsheet-utf16.csv"} {
		f.Add(golden(f, name))
	}
	f.Add("sep=;\nA title\nOffset;Group;Topic;Partition;Note\n1,0;\"a\"\"\";t;0;x\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := readContent(strings.NewReader(text))
		if err != nil {
			// "%!" is fmt's complaint, unless the message quotes it from the file.
			badVerb := strings.Contains(err.Error(), "%!") && !strings.Contains(text, "%")
			if message := err.Error(); badVerb || strings.ContainsAny(message, "\n\r\x1b") {
				t.Fatalf("malformed message %q", message)
			}
			return
		}
		checkRead(t, written(t, file.Rows, Format{Groups: file.HasGroups}), file)
	})
}
