package offsetcsv

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func written(t failer, rows []Row, f Format) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, slices.Values(rows), f); err != nil {
		t.Fatalf("Write: %v", err)
	}
	return out.String()
}

func TestFormulasStayText(t *testing.T) {
	for group, want := range map[string]string{
		"=1+1": `"'=1+1"`, "+x": `"'+x"`, "-x": `"'-x"`, "@x": `"'@x"`, "＝x": `"'＝x"`,
		"\t=x": "\"'\t=x\"", "'=x": `"''=x"`, "a;=A1": `"a;=A1"`, "'x": `"'x"`, "a=b": "a=b",
	} {
		rows := []Row{{Group: group, Topic: "t"}}
		got := written(t, rows, Format{Groups: true})
		if got != want+",t,0,0\n" {
			t.Errorf("group %q is written %q, want the cell %s", group, got, want)
		}
		checkRead(t, got, content{Rows: rows, HasGroups: true})
	}
}

func TestQuotesTheCharactersThatJavaQuotes(t *testing.T) {
	const quotedByJava = " !\"#$%&'()*+,\\" // and the C0 controls
	for r := range rune(0x300) {
		got := written(t, []Row{{Group: "a" + string(r), Topic: "t"}}, Format{Groups: true, Java: true})
		if want := r < ' ' || strings.ContainsRune(quotedByJava, r); (got[0] == '"') != want {
			t.Errorf("%q: got %q, want quoted = %v", r, got, want)
		}
	}
}

func TestWriteRefusesNamesItCouldNotRead(t *testing.T) {
	for _, group := range []string{"", "\xff"} {
		var out strings.Builder
		err := Write(&out, slices.Values([]Row{{Group: "g", Topic: "t"}, {Group: group, Topic: "t"}}),
			Format{Groups: true})
		if err == nil || out.Len() > 0 {
			t.Errorf("group %q: wrote %q with error %v", group, out.String(), err)
		}
	}
}

func TestWriteReportsAFailingWriter(t *testing.T) {
	r, w := io.Pipe()
	errFull := errors.New("disk full")
	_ = r.CloseWithError(errFull)
	for _, count := range []int{1, 10000} {
		if err := Write(w, slices.Values(make([]Row, count)), Format{}); !errors.Is(err, errFull) {
			t.Errorf("%d rows: got %v, want %v", count, err, errFull)
		}
	}
}

func awkwardNames() *rapid.Generator[string] {
	fragments := rapid.SampledFrom([]string{
		" ", ",", ";", "\t", "|", `"`, "'", "\n", "\r", "\r\n", "=", "+", "-", "@", "\x00", "\x1a", "\ufeff", "\u00a0",
		"0", "12", "a", "group", "topic", "sep=", "```", "Error: ", ";t;0;1", strings.TrimSpace(javaWarning),
	})
	return rapid.Custom(func(t *rapid.T) string {
		parts := rapid.SliceOfN(rapid.OneOf(fragments, fragments, rapid.StringN(1, 8, -1)), 1, 4)
		return strings.Join(parts.Draw(t, "parts"), "")
	})
}

func TestRoundTrip(t *testing.T) {
	names := awkwardNames()
	topics := rapid.OneOf(rapid.StringMatching(`[-._a-zA-Z0-9]{1,30}`),
		rapid.SampledFrom([]string{"topic", "offset", "-1", "7"}))
	rapid.Check(t, func(t *rapid.T) {
		format := Format{Groups: rapid.IntRange(0, 4).Draw(t, "groups") > 0, Java: rapid.Bool().Draw(t, "java")}
		groups := names
		if format.Java {
			// The two documented cases that Java's form cannot tell apart.
			groups = names.Filter(func(g string) bool {
				return unguard(g) == g && !strings.HasPrefix(g, byteOrderMark)
			})
		}
		rows := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) Row {
			row := Row{
				Topic:     topics.Draw(t, "topic"),
				Partition: rapid.Int32Range(0, math.MaxInt32).Draw(t, "partition"),
				Offset:    rapid.Int64().Draw(t, "offset"),
			}
			if format.Groups {
				row.Group = groups.Draw(t, "group")
			}
			return row
		}), 1, 5, func(r Row) Row { r.Offset = 0; return r }).Draw(t, "rows")
		// Each row gets a turn as the first, from which the format is detected.
		for i := range rows {
			checkRead(t, written(t, rows[i:], format), content{Rows: rows[i:], HasGroups: format.Groups})
		}
	})
}

func TestNamesThatLookLikeOtherLines(t *testing.T) {
	for _, group := range []string{"sep=\nx", strings.TrimSpace(javaWarning) + "\nx", "Error: x", "\ufeff", "\x00",
		"\u00a0", "g;t;0;1", "\"\"\n"} {
		rows := []Row{{Group: group, Topic: "topic"}, {Group: group, Topic: "offset"}}
		checkRead(t, written(t, rows, Format{Groups: true}), content{Rows: rows, HasGroups: true})
	}
}
