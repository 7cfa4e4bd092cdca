package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// action is one thing that the command can do.
type action struct {
	*flag
	// summary is the action's line in the overview of --help. Those without one share a line.
	summary string
	flags   []*flag
	// ownHelp holds the help of the flags that mean something of their own here.
	ownHelp map[*flag]string
	// examples leave out the command's name and --bootstrap-server.
	examples []string
	// changes is set if the action can change a group.
	changes bool
	// prepare checks the flags. It opens no file and no connection.
	prepare func(arguments) (job, error)
}

// job is an action with its flags checked.
type job struct {
	// run does the work on the cluster that it is handed. A job that needs none sets runOffline instead.
	run        func(context.Context, *app, *cluster) error
	runOffline func(*app) error
	// extraTime is the time that the user asked to wait or watch, on top of --timeout.
	extraTime time.Duration
	// endless is set if --timeout bounds each step and not the whole.
	endless bool
}

func (a *action) helpOf(f *flag) string { return cmp.Or(a.ownHelp[f], f.help) }

// willChange is false for a dry run.
func (a *action) willChange(args arguments) bool {
	return a.changes && !args.dryRun() && (a.flag != flagResetOffsets && a.flag != flagUndo || args.has(flagExecute))
}

// mayHoldGroups reports whether the command may join a group to reset it.
func (a *app) mayHoldGroups() bool {
	return a.willChange() && (a.action.flag == flagUndo || a.action.flag == flagResetOffsets && a.args.has(flagForce))
}

func (a *action) takes(f *flag) bool {
	return f == a.flag || slices.Contains(a.flags, f) || slices.Contains(commonFlags, f)
}

// actions returns all actions, in the order of the help.
func actions() []*action {
	all := []*action{removeMembersAction(), diagnoseAction(), checkAction(), peekAction(), historyAction(), describeAction(), listAction(), resetOffsetsAction(),
		undoAction(), changesAction(),
		exportOffsetsAction(), deleteAction(), deleteOffsetsAction(), listClustersAction(), validateRegexAction(), completionAction(),
		versionAction()}
	for _, a := range all {
		// An action that takes --all-groups takes --unnamed-group too. --remove-members does not, since that group can have no members.
		if i := slices.Index(a.flags, flagAllGroups); i >= 0 && a.flag != flagRemoveMembers {
			a.flags = slices.Insert(a.flags, i+1, flagUnnamedGroup)
		}
		if i := slices.Index(a.flags, flagAllGroups); i >= 0 || a.flag == flagList {
			a.flags = slices.Concat(a.flags, []*flag{flagGroupType}, filterFlags)
		}
	}
	return all
}

// allFlags returns every flag by name.
func allFlags() map[string]*flag {
	flags := map[string]*flag{}
	for _, a := range actions() {
		for _, f := range slices.Concat([]*flag{a.flag}, a.flags, commonFlags) {
			flags[f.name] = f
		}
	}
	return flags
}

// Grammar returns a line for each action, and for each flag that it takes, with
// the flag's arity. test/api holds the command to these lines.
func Grammar() []string {
	arities := map[arity]string{
		noValue: "no value", oneValue: "one value", manyValues: "one value, repeatable", optionalValue: "optional value",
	}
	var lines []string
	for _, f := range commonFlags {
		lines = append(lines, fmt.Sprintf("any action %s: %s", f, arities[f.arity]))
	}
	for _, a := range actions() {
		lines = append(lines, fmt.Sprintf("%s: %s", a.flag, arities[a.arity]))
		for _, f := range a.flags {
			lines = append(lines, fmt.Sprintf("%s %s: %s", a.flag, f, arities[f.arityAfter(a)]))
		}
	}
	return lines
}
