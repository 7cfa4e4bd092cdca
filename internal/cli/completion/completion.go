// Package completion holds the scripts for each shell, and speaks to them. The command says what to offer.
package completion

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/each"
)

// The scripts are not cobra's, which evaluate the typed line: that runs a
// $(command) at every Tab, and fails on a quote that is still open.
var (
	//go:embed scripts/kgroups.bash
	bashScript string
	//go:embed scripts/kgroups.zsh
	zshScript string
	//go:embed scripts/kgroups.fish
	fishScript string
	//go:embed scripts/kgroups.ps1
	powershellScript string
)

// Shell is a shell that has a script.
type Shell struct {
	Name, Script string
	// escape takes the meaning from the next character.
	escape rune
}

var shells = []Shell{
	{"bash", bashScript, '\\'},
	{"zsh", zshScript, '\\'},
	{"fish", fishScript, '\\'},
	{"powershell", powershellScript, '`'},
}

// ShellNames returns the names that ShellNamed knows.
func ShellNames() []string { return each.Map(shells, func(s Shell) string { return s.Name }) }

// ShellNamed returns a shell, or a usage error.
func ShellNamed(name string) (Shell, error) {
	if i := slices.Index(ShellNames(), name); i >= 0 {
		return shells[i], nil
	}
	return Shell{}, args.Usage("completion takes %s, not '%s'", strings.Join(ShellNames(), ", "), name)
}

// Offer is what the word under the cursor can become.
type Offer struct {
	// Files leaves the word to the shell's completion of file names.
	Files bool
	// Lead is the start of the word that the candidates follow: "--flag=", or a list's earlier items.
	Lead       string
	Candidates []Candidate
}

// Candidate is one way to finish a word.
type Candidate struct{ Value, Description string }

// IsRequest reports whether one of the scripts is asking for candidates.
func IsRequest(words []string) bool { return len(words) > 1 && words[0] == "__complete" }

// Answer answers "__complete SHELL", with the line up to the cursor in
// $KGROUPS_LINE. It prints "files" or "words" and the start of the word that
// stays, then a candidate per line, with any description after a tab.
//
// Bash adds the end of the line that it is going to replace, and gets bare
// replacements, quoted: it is the one shell that does not quote them itself.
func Answer(con *console.Console, request []string, offer func(typed []string, word string) Offer) error {
	sh, err := ShellNamed(request[1])
	if err != nil {
		return err
	}
	text := con.Getenv("KGROUPS_LINE")
	line := splitLine(text, sh.escape, con.Getenv)
	var o Offer
	if len(line.words) > 0 {
		o = offer(line.words[1:], line.last)
	}
	kind := "words"
	if o.Files {
		kind = "files"
	}
	fmt.Fprintln(con.Stdout(), kind, o.Lead)

	if sh.Name == "bash" {
		kept := splitLine(strings.TrimSuffix(text, strings.Join(request[2:], "")), sh.escape, con.Getenv)
		for _, c := range o.Candidates {
			if rest, fits := strings.CutPrefix(o.Lead+c.Value, kept.last); fits {
				fmt.Fprintln(con.Stdout(), quoteForReadline(rest, kept.quote))
			}
		}
		return nil
	}
	for _, c := range o.Candidates {
		fmt.Fprintln(con.Stdout(), strings.TrimSuffix(c.Value+"\t"+c.Description, "\t"))
	}
	return nil
}
