// Gendocs writes the man page and the flag reference from the command's help,
// and the manual's list of findings from the table of rules.
// `make docs` runs it, from the root of the repository.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/cli/help"
)

const (
	generatedNote = "Generated from internal/cli by `make docs`. Do not edit."
	intro         = "Give an action's word, its groups, and its flags. Flags may stand before or after the words. " +
		"An action that changes something takes only one group as a plain word: for several, repeat --group. " +
		"After a lone double dash, no word is read as a flag. " +
		"Each action is also a flag, as in the Java tool, and groups then need --group. " +
		"A value is the next word or follows =. One dash serves as well as two, and no flag is abbreviated. " +
		"Results go to stdout; errors, warnings and hints go to stderr."
)

var environment = []help.Entry{
	{Term: "KGROUPS_BOOTSTRAP_SERVER", Meaning: "The default for --bootstrap-server. " +
		"If the config file has bootstrap.servers, it may name only those."},
	{Term: "KGROUPS_COMMAND_CONFIG", Meaning: "The default for --command-config."},
	{Term: "KGROUPS_CLUSTER", Meaning: "The default for --cluster. Not together with those two. " +
		"Its guards also hold when flags lead to that cluster."},
	{Term: "XDG_CONFIG_HOME", Meaning: "Named clusters are in kgroups/clusters under it. Default: " +
		"~/.config, or %AppData% on Windows."},
	{Term: "XDG_STATE_HOME", Meaning: "Records of changes go into kgroups/changes under it. " +
		"Default: ~/.local/state, or %LocalAppData% on Windows."},
	{Term: "NO_COLOR", Meaning: "Turns colour off."},
}

func main() {
	all, err := pages(os.DirFS("."))
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range all {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// pages returns the text of each generated file, by its path in the repository.
func pages(repository fs.FS) (map[string]string, error) {
	const diagnosing = "docs/diagnosing.md"
	page, err := fs.ReadFile(repository, diagnosing)
	if err != nil {
		return nil, err
	}
	withList, err := withFindings(string(page))
	manual := cli.Manual()
	return map[string]string{
		"docs/kgroups.1": manPage(manual), "docs/flags.md": flagReference(manual), diagnosing: withList,
	}, err
}

// withFindings replaces the list of findings in a page.
func withFindings(page string) (string, error) {
	const begin, end = "<!-- findings -->\n", "<!-- /findings -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", errors.New("the page has no place marked for the findings")
	}
	table := "| Kind | Severity | Meaning |\n| --- | --- | --- |\n"
	for _, rule := range diagnose.Rules() {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", rule.Kind, rule.Severity, rule.Meaning)
	}
	return before + begin + table + end + after, nil
}

func meaningOf(a help.Action) string { return a.Meaning + " As a flag: " + a.Flag + "." }

// literalInProse matches the flags and variables that a sentence mentions.
var literalInProse = regexp.MustCompile(`--[a-z]+(-[a-z]+)*|\$[A-Z_]+(/\w+)?|~/[\w./]*\w`)

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`)

func roffProse(text string) string {
	marked := literalInProse.ReplaceAllString(text, "\x01$0\x02")
	return strings.NewReplacer("\x01", `\fB`, "\x02", `\fR`, ". ", ".\n").Replace(roffEscapes.Replace(marked))
}

func manPage(manual help.Manual) string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	entry := func(e help.Entry) {
		short, term, hasShort := strings.Cut(roffEscapes.Replace(e.Term), ", ")
		if !hasShort {
			term = short
		}
		name, value, hasValue := strings.Cut(term, " ")
		if hasShort {
			name = short + ", " + name
		}
		if hasValue {
			value = ` \fI` + value + `\fR`
		}
		line(".TP\n\\fB%s\\fR%s\n%s", name, value, roffProse(e.Meaning))
	}
	line(`.\" %s`, generatedNote)
	line(".TH KGROUPS 1 \"\" kgroups \"User Commands\"\n.nh\n.ad l")
	line(".SH NAME\nkgroups \\- %s", manual.Tagline)
	line(".SH SYNOPSIS\n%s", roffProse(manual.Synopsis))
	line(".SH DESCRIPTION\n%s", roffProse(intro))
	line(".SH ACTIONS")
	for _, a := range manual.Actions {
		line(".SS %s\n%s", roffEscapes.Replace(a.Term), roffProse(meaningOf(a)))
		for _, f := range a.Flags {
			entry(f)
		}
		for _, example := range a.Examples {
			line(".PP\n$ kgroups %s", roffEscapes.Replace(example))
		}
	}
	line(".SH OPTIONS\nThese go with every action.")
	for _, f := range manual.SharedFlags {
		entry(f)
	}
	line(".SH ENVIRONMENT")
	for _, variable := range environment {
		entry(variable)
	}
	line(".SH EXIT STATUS")
	for _, exit := range manual.ExitCodes {
		entry(exit)
	}
	return page.String()
}

func flagReference(manual help.Manual) string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	prose := func(text string) string { return literalInProse.ReplaceAllString(text, "`$0`") }
	table := func(subject string) { line("\n| %s | Meaning |\n| --- | --- |", subject) }
	row := func(e help.Entry) { line("| `%s` | %s |", e.Term, strings.ReplaceAll(prose(e.Meaning), "|", `\|`)) }

	line("<!-- %s -->\n\n# Flags\n\n```text\n%s\n```\n\n%s", generatedNote, manual.Synopsis, prose(intro))
	line("\n## With every action")
	table("Flag")
	for _, f := range manual.SharedFlags {
		row(f)
	}
	for _, a := range manual.Actions {
		line("\n## `%s`\n\n%s", a.Term, prose(meaningOf(a)))
		if len(a.Flags) > 0 {
			table("Flag")
		}
		for _, f := range a.Flags {
			row(f)
		}
		if len(a.Examples) > 0 {
			line("\n```text\nkgroups %s\n```", strings.Join(a.Examples, "\nkgroups "))
		}
	}
	line("\n## Environment")
	table("Variable")
	for _, variable := range environment {
		row(variable)
	}
	line("\n## Exit codes")
	table("Code")
	for _, exit := range manual.ExitCodes {
		row(exit)
	}
	return page.String()
}
