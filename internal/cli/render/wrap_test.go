package render

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBrokenLinesFitAndLoseNothing(t *testing.T) {
	style := Style{Colour: true}
	word := rapid.OneOf(rapid.StringMatching(`[a-c,/日é]{0,30}`), rapid.Just(style.Paint(red, "PROBLEM")))
	rapid.Check(t, func(t *rapid.T) {
		words, width := rapid.SliceOf(word).Draw(t, "words"), rapid.IntRange(1, 40).Draw(t, "width")
		line := strings.TrimLeft(strings.Join(words, " "), " ") // An indent is kept even if that breaks a word.
		rows := breakLine(line, width, rapid.IntRange(0, 50).Draw(t, "hang"))
		for _, row := range rows {
			if widthOf(row) > width && width > 2 {
				t.Fatalf("%q is too wide", row)
			}
		}
		if all := strings.Join(rows, ""); strings.ReplaceAll(all, " ", "") != strings.ReplaceAll(line, " ", "") {
			t.Fatalf("%q", rows)
		}
		for _, w := range words {
			if widthOf(w) <= width && !strings.Contains(w, ",") && !strings.Contains(strings.Join(rows, "\n"), w) {
				t.Fatalf("%q is broken in %q", w, rows)
			}
		}
	})
}

func TestShortenedNamesStayApart(t *testing.T) {
	var names []string
	for _, stage := range []string{"production", "staging"} {
		for _, tenant := range []string{"acme", "acne"} {
			name := fmt.Sprintf("payments-settlement-%s-reconciler-for-the-tenant-%s-orders-consumer", stage, tenant)
			names = append(names, name, name)
		}
	}
	short, distinct := shortenNames(names, 20), map[string]bool{}
	for i, name := range short {
		distinct[name] = true
		if widthOf(name) > 20 || name != short[i/2*2] {
			t.Errorf("%s became %s", names[i], name)
		}
	}
	if len(distinct) != len(names)/2 {
		t.Errorf("%q", short)
	}
}

func TestATableConcedesNoMoreThanItMust(t *testing.T) {
	for width, want := range map[int]string{
		0: "GROUP  MEMBER            HOST       WHY\na\\n    billing-worker-1  /10.0.0.1  not listed\n" +
			"b      billing-worker-2  /10.0.0.2  -\n",
		40: "Group 'a\\n'\nMEMBER            HOST       WHY\nbilling-worker-1  /10.0.0.1  not listed\n\n" +
			"Group 'b'\nMEMBER            HOST       WHY\nbilling-worker-2  /10.0.0.2  -\n",
		20: "Group 'a\\n'\nMEMBER\nbilling-worker-1\n  WHY: not listed\n\nGroup 'b'\nMEMBER\nbilling-worker-2\n",
	} {
		table := ownTable("GROUP", "MEMBER", "HOST", "WHY")
		table.add("a\n", "billing-worker-1", "/10.0.0.1", "not listed", "b", "billing-worker-2", "/10.0.0.2", missing)
		var out strings.Builder
		table.write(Style{Size: Size{Width: width}}.Text(&out), asHeading("GROUP"), below("WHY"), dropped("HOST"),
			shortened("MEMBER", shortestName))
		if out.String() != want {
			t.Errorf("at %d columns:\n%s", width, out.String())
		}
	}
}
