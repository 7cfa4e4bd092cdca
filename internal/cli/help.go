package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/each"
)

const (
	tagline  = "inspect and repair Kafka consumer groups"
	synopsis = "kgroups --bootstrap-server HOST:PORT ACTION [FLAGS]"
)

// Entry is a term of the help, such as a flag, with its meaning.
type Entry struct{ Term, Meaning string }

// ActionHelp is the help of one action.
type ActionHelp struct {
	Entry
	Flags []Entry
	// Examples leave out the command's name.
	Examples []string
}

// Help is the whole help, from which the man page and docs/flags.md are generated.
type Help struct {
	Tagline, Synopsis      string
	Actions                []ActionHelp
	CommonFlags, ExitCodes []Entry
}

// FullHelp returns the help of every action.
func FullHelp() Help { return helpFor(actions()) }

func helpFor(shown []*action) Help {
	return Help{
		Tagline: tagline, Synopsis: synopsis,
		Actions: each.Map(shown, func(a *action) ActionHelp {
			flags := each.Map(a.flags, func(f *flag) Entry { return Entry{f.usage(a), a.helpOf(f)} })
			return ActionHelp{Entry{a.usage(a), a.help}, flags, a.examples}
		}),
		CommonFlags: each.Map(commonFlags, func(f *flag) Entry { return Entry{f.usage(nil), f.help} }),
		ExitCodes: []Entry{
			{fmt.Sprint(exitDone), "Everything asked for was done."},
			{fmt.Sprint(exitFailed), "Something failed, in whole or in part."},
			{fmt.Sprint(exitUsage), "Wrong usage; nothing was sent."},
			{fmt.Sprint(exitNotAsWanted), "The command ran, but a group is not as wanted: " +
				"a member came back, a wait ran out, a check failed, or a diagnosis found a problem."},
		},
	}
}

const overviewFooter = `
Examples, with KGROUPS_BOOTSTRAP_SERVER set:
  kgroups --describe --all-groups --summary
  kgroups --remove-members --group billing --member billing-2 --wait
For an action's flags and the exit codes: kgroups ACTION --help
`

const commonCommands = `kgroups: ` + tagline + `

  Which groups lag?     kgroups --describe --all-groups --summary
  Who owns what?        kgroups --describe --group GROUP
  What is stuck?        kgroups --diagnose --group GROUP
  Evict a dead member   kgroups --remove-members --group GROUP --member ID
  Preview a rewind      kgroups --reset-offsets --group GROUP --all-topics \
                            --to-commits-at 1h
  Take a change back    kgroups --undo

Each needs --bootstrap-server HOST:PORT, or --cluster NAME.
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

// writeHelp writes the help of the actions among args. Without one, it writes an overview that fits on a screen.
func writeHelp(w io.Writer, args arguments) {
	fmt.Fprintf(w, "kgroups: %s\nUsage: %s\n", tagline, synopsis)
	if shown := slices.DeleteFunc(actions(), func(a *action) bool { return !args.has(a.flag) }); len(shown) > 0 {
		writeActionHelp(w, helpFor(shown))
		return
	}
	fmt.Fprint(w, "\nActions:\n")
	var minor []string
	for _, a := range actions() {
		if a.summary == "" {
			minor = append(minor, a.usage(a))
		} else {
			writeEntry(w, Entry{a.usage(a), a.summary})
		}
	}
	writeWrapped(w, "  ", 2, strings.Join(minor, ", "))
	fmt.Fprint(w, overviewFooter)
}

func writeActionHelp(w io.Writer, help Help) {
	for _, a := range help.Actions {
		fmt.Fprintf(w, "\n%s\n", a.Term)
		writeWrapped(w, "  ", 2, a.Meaning)
		if len(a.Flags) > 0 {
			fmt.Fprintln(w)
		}
		for _, f := range a.Flags {
			writeEntry(w, f)
		}
		if len(a.Examples) > 0 {
			fmt.Fprintf(w, "\n  $ kgroups %s\n", strings.Join(a.Examples, "\n  $ kgroups "))
		}
	}
	fmt.Fprint(w, "\nWith every action\n")
	for _, f := range help.CommonFlags {
		writeEntry(w, f)
	}
	fmt.Fprint(w, "\nExit codes\n")
	for _, exit := range help.ExitCodes {
		writeWrapped(w, "  "+exit.Term+"  ", 5, exit.Meaning)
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

func writeEntry(w io.Writer, e Entry) {
	const indent = 27
	lead := fmt.Sprintf("%-*s", indent, "  "+e.Term+"  ")
	if len(lead) > indent {
		fmt.Fprintln(w, "  "+e.Term)
		lead = strings.Repeat(" ", indent)
	}
	writeWrapped(w, lead, indent, e.Meaning)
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
