package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	tagline  = "inspect and repair Kafka consumer groups"
	synopsis = "kgroups --bootstrap-server HOST:PORT ACTION [FLAGS]"
)

var exitCodes = []struct {
	code    int
	meaning string
}{
	{exitDone, "Everything asked for was done."},
	{exitFailed, "Something failed, in whole or in part."},
	{exitUsage, "Wrong usage; nothing was sent."},
	{exitNotAsWanted, "The command ran, but a group is not as wanted: a member came back, a wait ran out, or a diagnosis found a problem."},
}

const commonCommands = `kgroups: ` + tagline + `

  Which groups lag?     kgroups --describe --all-groups --summary
  Who owns what?        kgroups --describe --group GROUP
  What is stuck?        kgroups --diagnose --group GROUP
  Evict a dead member   kgroups --remove-members --group GROUP --member ID
  Preview a rewind      kgroups --reset-offsets --group GROUP --all-topics \
                            --by-duration 1h --force --dry-run

Each needs --bootstrap-server HOST:PORT, or KGROUPS_BOOTSTRAP_SERVER set.
For everything else: kgroups --help
`

// help prints the help, or for a bare command the most common commands. The
// Java tool counts both as wrong usage.
func (a *app) help(bare bool) error {
	switch {
	case bare:
		fmt.Fprint(a.stderr(), commonCommands)
	case a.args.java:
		writeHelp(a.stderr(), a.args)
	default:
		writeHelp(a.stdout(), a.args)
		return nil
	}
	return usage("no action is given")
}

// writeHelp keeps to the actions among args, if there are any.
func writeHelp(w io.Writer, args arguments) {
	shown := slices.DeleteFunc(actions(), func(a *action) bool { return !args.has(a.flag) })
	if len(shown) == 0 {
		shown = actions()
	}
	fmt.Fprintf(w, "kgroups: %s\n\nUsage: %s\n", tagline, synopsis)
	for _, a := range shown {
		fmt.Fprintf(w, "\n%s\n", a.usage(a))
		writeWrapped(w, "  ", 2, a.help)
		if len(a.flags) > 0 {
			fmt.Fprintln(w)
		}
		for _, f := range a.flags {
			writeEntry(w, f.usage(a), a.helpOf(f))
		}
		for i, example := range a.examples {
			if i == 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "  $ kgroups %s\n", example)
		}
	}
	fmt.Fprint(w, "\nWith every action\n")
	for _, f := range commonFlags {
		writeEntry(w, f.usage(nil), f.help)
	}
	fmt.Fprint(w, "\nExit codes\n")
	for _, exit := range exitCodes {
		writeWrapped(w, fmt.Sprintf("  %d  ", exit.code), 5, exit.meaning)
	}
}

// usage returns the flag as it is typed after an action.
func (f *flag) usage(a *action) string {
	switch f.arityAfter(a) {
	case noValue:
		return f.String()
	case optionalValue:
		return fmt.Sprintf("%s [%s]", f, f.value)
	}
	return fmt.Sprintf("%s %s", f, f.value)
}

func writeEntry(w io.Writer, term, meaning string) {
	const indent = 27
	lead := fmt.Sprintf("%-*s", indent, "  "+term+"  ")
	if len(lead) > indent {
		fmt.Fprintln(w, "  "+term)
		lead = strings.Repeat(" ", indent)
	}
	writeWrapped(w, lead, indent, meaning)
}

func writeWrapped(w io.Writer, lead string, indent int, text string) {
	const width = 80
	line := lead
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
		case len(line)+1+len(word) > width:
			fmt.Fprintln(w, line)
			line = strings.Repeat(" ", indent)
		default:
			line += " "
		}
		line += word
	}
	fmt.Fprintln(w, line)
}
