package cli

import (
	testflag "flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateManual = testflag.Bool("update-manual", false, "rewrite docs/kgroups.1 and docs/flags.md")

const (
	generatedNote = "Generated from internal/cli by `make docs`. Do not edit."
	manualIntro   = "Give one action and its flags, in any order. A value is the next word or follows =. " +
		"One dash serves as well as two, and no flag is abbreviated. Results go to stdout; errors, warnings and hints go to stderr."
)

var manualEnvironment = []struct{ name, meaning string }{
	{"KGROUPS_BOOTSTRAP_SERVER", "The default for --bootstrap-server."},
	{"KGROUPS_COMMAND_CONFIG", "The default for --command-config."},
	{"XDG_STATE_HOME", "Backups of offsets go into kgroups/backups under it. Default: ~/.local/state, or %LocalAppData% on Windows."},
	{"NO_COLOR", "Turns colour off."},
}

func TestManualMatchesHelp(t *testing.T) {
	for name, want := range map[string]string{"kgroups.1": manPage(), "flags.md": flagReference()} {
		path := filepath.Join("..", "..", "docs", name)
		if *updateManual {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("docs/%s has drifted; run `make docs` (-file +definitions):\n%s", name, diff)
		}
	}
}

func TestManualExamplesAreValid(t *testing.T) {
	for _, action := range actions() {
		for _, example := range action.examples {
			args, err := parse(strings.Fields(example))
			if err == nil {
				_, err = (&app{args: args}).prepare()
			}
			if err != nil {
				t.Errorf("kgroups %s: %v", example, err)
			}
		}
	}
}

func TestManualExplainsEveryFlag(t *testing.T) {
	for _, a := range actions() {
		for _, f := range a.flags {
			if a.helpOf(f) == "" {
				t.Errorf("%s has no help after %s", f, a.flag)
			}
		}
	}
}

// literalInProse matches the flags and variables that a sentence mentions.
var literalInProse = regexp.MustCompile(`--[a-z]+(-[a-z]+)*|\$[A-Z_]+(/\w+)?|~/[\w./]*\w`)

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`)

func roffProse(text string) string {
	marked := literalInProse.ReplaceAllString(text, "\x01$0\x02")
	return strings.NewReplacer("\x01", `\fB`, "\x02", `\fR`, ". ", ".\n").Replace(roffEscapes.Replace(marked))
}

func manPage() string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	entry := func(term, meaning string) {
		name, value, hasValue := strings.Cut(roffEscapes.Replace(term), " ")
		if hasValue {
			value = ` \fI` + value + `\fR`
		}
		line(".TP\n\\fB%s\\fR%s\n%s", name, value, roffProse(meaning))
	}
	line(`.\" %s`, generatedNote)
	line(".TH KGROUPS 1 \"\" kgroups \"User Commands\"\n.nh\n.ad l")
	line(".SH NAME\nkgroups \\- %s", tagline)
	line(".SH SYNOPSIS\n%s", roffProse(synopsis))
	line(".SH DESCRIPTION\n%s", roffProse(manualIntro))
	line(".SH ACTIONS")
	for _, a := range actions() {
		line(".SS %s\n%s", roffEscapes.Replace(a.usage(a)), roffProse(a.help))
		for _, f := range a.flags {
			entry(f.usage(a), a.helpOf(f))
		}
		for _, example := range a.examples {
			line(".PP\n$ kgroups %s", roffEscapes.Replace(example))
		}
	}
	line(".SH OPTIONS\nThese go with every action.")
	for _, f := range commonFlags {
		entry(f.usage(nil), f.help)
	}
	line(".SH ENVIRONMENT")
	for _, variable := range manualEnvironment {
		entry(variable.name, variable.meaning)
	}
	line(".SH EXIT STATUS")
	for _, exit := range exitCodes {
		entry(fmt.Sprint(exit.code), exit.meaning)
	}
	return page.String()
}

func flagReference() string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	prose := func(text string) string { return literalInProse.ReplaceAllString(text, "`$0`") }
	table := func(subject string) { line("\n| %s | Meaning |\n| --- | --- |", subject) }
	row := func(term, meaning string) { line("| `%s` | %s |", term, strings.ReplaceAll(prose(meaning), "|", `\|`)) }

	line("<!-- %s -->\n\n# Flags\n\n```text\n%s\n```\n\n%s", generatedNote, synopsis, prose(manualIntro))
	line("\n## With every action")
	table("Flag")
	for _, f := range commonFlags {
		row(f.usage(nil), f.help)
	}
	for _, a := range actions() {
		line("\n## `%s`\n\n%s", a.usage(a), prose(a.help))
		if len(a.flags) > 0 {
			table("Flag")
		}
		for _, f := range a.flags {
			row(f.usage(a), a.helpOf(f))
		}
		if len(a.examples) > 0 {
			line("\n```text\nkgroups %s\n```", strings.Join(a.examples, "\nkgroups "))
		}
	}
	line("\n## Environment")
	table("Variable")
	for _, variable := range manualEnvironment {
		row(variable.name, variable.meaning)
	}
	line("\n## Exit codes")
	table("Code")
	for _, exit := range exitCodes {
		row(fmt.Sprint(exit.code), exit.meaning)
	}
	return page.String()
}
