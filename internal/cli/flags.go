package cli

import (
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
)

// Flags of every action, besides those of package connect.
var (
	flagJSON = &args.Flag{Name: "json",
		Help: "Print one JSON document instead of tables."}
	flagHelp = &args.Flag{Name: "help", Java: true, Short: "h",
		Help: "List the actions, or print the flags and examples of one. " +
			"'help shared' has the flags that all take, and the exit codes."}
)

// sharedFlags go with every action.
var sharedFlags = slices.Concat(connect.AddressFlags,
	[]*args.Flag{connect.FlagTimeout, flagJSON, connect.FlagDebug, flagHelp})

// Flags of several actions. A flag of one action is in that action's file, and those that
// choose groups are in selection.go.
var (
	flagTopic = &args.Flag{Name: "topic", Arity: args.ManyValues, Value: "TOPIC[:0,1]", Java: true, Short: "t",
		Help: "A topic, or some of its partitions. May be repeated."}
	flagDryRun = &args.Flag{Name: "dry-run", Java: true,
		Help: "Show what would happen, and change nothing."}
	flagExecute = &args.Flag{Name: "execute", Java: true,
		Help: "Needed only if a filter chooses the groups."}
	flagForce = &args.Flag{Name: "force"}
	flagGrace = &args.Flag{Name: "grace", Arity: args.OneValue, Value: "DURATION",
		Help: "How long --force watches for the removed members to come back. Default: 10s."}
	flagWait        = &args.Flag{Name: "wait"}
	flagWaitTimeout = &args.Flag{Name: "wait-timeout", Arity: args.OneValue, Value: "DURATION",
		Help: "How long --wait may take. Default: 2m."}
	flagWindow = &args.Flag{Name: "window", Arity: args.OneValue, Value: "DURATION",
		Help: "Watch for this long, and call nothing stalled sooner. Keep it above the consumers' commit interval. " +
			"Default: no longer than it takes to be sure; under --watch, 15s."}
	flagState = &args.Flag{Name: "state", Arity: args.OptionalValue, Value: "STATE,...", Java: true, MayBeEmpty: true,
		Help: "Add the state; with a list, show only groups in those states."}
	flagVerbose = &args.Flag{Name: "verbose", Java: true,
		Help: "Add epochs and assignments; with --time-lag, the time of each last commit."}
)

// parseWait returns how long --wait may take, or zero without it.
func parseWait(line args.Line) (time.Duration, error) {
	if !line.Has(flagWait) {
		return 0, line.OnlyWith(flagWaitTimeout, flagWait)
	}
	return line.Duration(flagWaitTimeout, 2*time.Minute)
}
