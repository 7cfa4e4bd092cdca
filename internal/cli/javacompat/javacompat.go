// Package javacompat holds what differs when the command is called by the Java tool's name:
// which mistakes on a command line pass, the exit codes, and the wording of errors.
package javacompat

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
)

// HasItsName reports whether the program was called as kafka-consumer-groups.
func HasItsName(program string) bool {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(program), ".exe"), ".sh") == "kafka-consumer-groups"
}

// KnowsAll reports whether the line has only flags of the Java tool, so that a script for that tool may be calling.
func KnowsAll(line args.Line) bool {
	return !slices.ContainsFunc(line.Flags(), func(f *args.Flag) bool { return !f.Java })
}

// Ignores reports whether the Java tool lets a flag pass with an action that has no use for it.
func Ignores(action, f *args.Flag) bool {
	switch f.Name {
	case "members", "offsets", "verbose", "state", "type":
		return false
	case "group", "topic":
		return action.Name == "validate-regex"
	}
	return action.Java && f.Java
}

// CheckStrays passes over stray words as the Java tool does, but for one that may have been meant to stop a change.
func CheckStrays(g args.Grammar, line args.Line, changing bool) (warnings []string, err error) {
	for _, s := range line.Strays {
		saysNo := slices.Contains([]string{"false", "no", "0"}, strings.ToLower(s.Word))
		denies := saysNo && s.After != nil && s.After.Name == "execute"
		if changing && (denies || g.ResemblesFlag(s.Word)) {
			return nil, g.StrayError(line, s)
		}
		warnings = append(warnings, fmt.Sprintf("the word '%s' belongs to no flag, and is ignored", s.Word))
	}
	return warnings, nil
}

// Fails reports whether the command exits 1. The Java tool exits 0 after any error that it does not call wrong usage.
// A guard that refused is a failure too: that tool has none, and a script must not go on as if all were well.
func Fails(err error) bool {
	_, wrongUsage := errors.AsType[*args.UsageError](err)
	return wrongUsage || callsItUsage(err) || connect.WasGuarded(err)
}

// callsItUsage is true for the failures that the Java tool answers with its usage, and exit code 1.
func callsItUsage(err error) bool {
	return errors.Is(err, kgroups.ErrNoCommit) || errors.Is(err, offsetcsv.ErrNegativeOffset)
}
