package completion

import (
	"slices"
	"testing"
)

func TestCompletionSplitsLines(t *testing.T) {
	getenv := func(name string) string { return "<" + name + ">" }
	for text, want := range map[string]typedLine{
		"a  b ":                      {words: []string{"a", "b"}},
		"a \\\n b":                   {words: []string{"a"}, last: "b"},
		`'' a\ b 'c "d`:              {words: []string{"", "a b"}, last: `c "d`, quote: '\''},
		`"a\"\$b\c" x="y`:            {words: []string{`a"$b\c`}, last: "x=y", quote: '"'},
		`$A:1 "${B}c" '$C' ~/d a~/\`: {words: []string{"<A>:1", "<B>c", "$C", "<HOME>/d"}, last: "a~/"},
		"$(id) `id` é":               {words: []string{"$(id)", "`id`"}, last: "é"},
	} {
		if got := splitLine(text, '\\', getenv); !slices.Equal(got.words, want.words) || got.last != want.last ||
			got.quote != want.quote {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if got := splitLine("C:\\my` files\\a", '`', getenv); got.last != `C:\my files\a` {
		t.Errorf("PowerShell: got %q", got)
	}
}
