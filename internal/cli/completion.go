package cli

import (
	"context"
	_ "embed" // for the scripts
	"fmt"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/each"
)

// The scripts are not cobra's, which evaluate the typed line: that runs a
// $(command) at every Tab, and fails on a quote that is still open.
var (
	//go:embed completions/kgroups.bash
	bashScript string
	//go:embed completions/kgroups.zsh
	zshScript string
	//go:embed completions/kgroups.fish
	fishScript string
	//go:embed completions/kgroups.ps1
	powershellScript string
)

type shell struct {
	name, script string
	// escape takes the meaning from the next character.
	escape rune
}

var shells = []shell{
	{"bash", bashScript, '\\'}, {"zsh", zshScript, '\\'}, {"fish", fishScript, '\\'}, {"powershell", powershellScript, '`'},
}

func shellNames() []string { return each.Map(shells, func(s shell) string { return s.name }) }

func shellNamed(name string) (shell, error) {
	if i := slices.Index(shellNames(), name); i >= 0 {
		return shells[i], nil
	}
	return shell{}, usage("%s takes %s, not '%s'", flagCompletion, strings.Join(shellNames(), ", "), name)
}

func completionAction() *action {
	return &action{flag: flagCompletion,
		examples: []string{"--completion bash"}, prepare: func(args arguments) (job, error) {
			sh, err := shellNamed(args.value(flagCompletion))
			return job{runOffline: func(a *app) error {
				fmt.Fprint(a.stdout(), sh.script)
				return nil
			}}, firstOf(err, args.atMostOne(flagCompletion, flagJSON))
		}}
}

// isCompletionRequest reports whether one of the scripts is asking for candidates.
func isCompletionRequest(words []string) bool { return len(words) > 1 && words[0] == "__complete" }

// complete answers "__complete SHELL", with the line up to the cursor in
// $KGROUPS_LINE. It prints "files" or "words" and the start of the word that
// stays, then a candidate per line, with any description after a tab.
//
// Bash adds the end of the line that it is going to replace, and gets bare
// replacements, quoted: it is the one shell that does not quote them itself.
func (a *app) complete(ctx context.Context, request []string) error {
	sh, err := shellNamed(request[1])
	if err != nil {
		return err
	}
	text := a.Getenv("KGROUPS_LINE")
	line := splitLine(text, sh.escape, a.Getenv)
	var o offer
	if len(line.words) > 0 {
		o = a.offer(ctx, line.words[1:], line.last)
	}
	kind := "words"
	if o.files {
		kind = "files"
	}
	fmt.Fprintln(a.stdout(), kind, o.lead)

	if sh.name == "bash" {
		kept := splitLine(strings.TrimSuffix(text, strings.Join(request[2:], "")), sh.escape, a.Getenv)
		for _, c := range o.candidates {
			if rest, fits := strings.CutPrefix(o.lead+c.value, kept.last); fits {
				fmt.Fprintln(a.stdout(), quoteForReadline(rest, kept.quote))
			}
		}
		return nil
	}
	for _, c := range o.candidates {
		fmt.Fprintln(a.stdout(), strings.TrimSuffix(c.value+"\t"+c.description, "\t"))
	}
	return nil
}
