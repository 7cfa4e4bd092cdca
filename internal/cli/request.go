package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/timearg"
	"github.com/kgroups/kgroups/internal/each"
)

// chooseAction returns the one action of a command line.
func chooseAction(args arguments) (*action, error) {
	chosen := slices.DeleteFunc(actions(), func(a *action) bool { return !args.has(a.flag) })
	switch {
	case args.has(flagVersion):
		return versionAction(), nil
	case len(chosen) == 0:
		return nil, usage("no action is given").withHint("Add one, such as --list, --describe, --diagnose or --remove-members.")
	case len(chosen) > 1:
		return nil, usage("%s and %s are both actions: give one", chosen[0].flag, chosen[1].flag)
	}
	return chosen[0], nil
}

// checkFlagsApply refuses a flag of another action. Where the Java tool lets one
// pass and no harm can come of it, old command lines keep working, with a warning.
func checkFlagsApply(a *action, args arguments) (warnings []string, err error) {
	for _, f := range args.order {
		switch {
		case a.takes(f) || a.flag == flagVersion:
		case f == flagAllGroups && a.flag == flagList && (args.filtered() || args.has(flagGroupType)):
		case javaIgnores(a, f) && (!a.changes || args.java):
			warnings = append(warnings, fmt.Sprintf("%s has no effect with %s", f, a.flag))
		default:
			return nil, usage("%s does not go with %s", f, a.flag).withHint("%s", memberHint(f))
		}
	}
	if slices.Contains(args.values[flagGroup], "") && a.flag != flagDelete {
		return nil, errEmptyGroup()
	}
	if a.flag != flagVersion {
		// Even where one of the two would be passed over, the Java tool refuses the pair.
		err = args.atMostOne(groupFlags...)
	}
	return warnings, err
}

func javaIgnores(a *action, f *flag) bool {
	switch f {
	case flagMembers, flagOffsets, flagVerbose, flagState, flagType:
		return false
	case flagGroup, flagTopic:
		return a.flag == flagValidateRegex
	}
	return a.java && f.java
}

// atMostOne refuses flags that exclude each other.
func (a arguments) atMostOne(flags ...*flag) error {
	if given := a.among(flags...); len(given) > 1 {
		return usage("%s and %s exclude each other", given[0], given[1])
	}
	return nil
}

// exactlyOne demands one of the flags, and no more.
func (a arguments) exactlyOne(of *flag, flags ...*flag) error {
	if len(a.among(flags...)) > 0 {
		return a.atMostOne(flags...)
	}
	names := each.Map(flags, (*flag).String)
	return usage("%s needs %s or %s", of, strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
}

// onlyWith refuses a flag that means nothing without another.
func (a arguments) onlyWith(f, needed *flag) error {
	if a.has(f) && !a.has(needed) {
		return usage("%s goes only with %s", f, needed)
	}
	return nil
}

// firstOf returns the first error that is not nil. Later mistakes often follow from the first.
func firstOf(errs ...error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// integer reads 010 as ten, as the Java tool does.
func (a arguments) integer(f *flag) (int64, error) {
	n, err := strconv.ParseInt(a.value(f), 10, 64)
	if err != nil {
		return 0, usage("%s takes a whole number, not '%s'", f, a.value(f))
	}
	return n, nil
}

func (a arguments) duration(f *flag, otherwise time.Duration) (time.Duration, error) {
	if !a.has(f) {
		return otherwise, nil
	}
	// The bound keeps sums of durations from overflowing.
	const longest = 365 * 24 * time.Hour
	d, err := timearg.ParseDuration(a.value(f))
	if err == nil && (d < time.Millisecond || d > longest) {
		err = errors.New("it must be between a millisecond and a year")
	}
	if err != nil {
		return 0, usage("%s: %v", f, err)
	}
	return d, nil
}

// wait returns how long --wait may take, or zero without it.
func (a arguments) wait() (time.Duration, error) {
	if !a.has(flagWait) {
		return 0, a.onlyWith(flagWaitTimeout, flagWait)
	}
	return a.duration(flagWaitTimeout, 2*time.Minute)
}

// window returns zero if the flag is not given.
func (a arguments) window() (time.Duration, error) { return a.duration(flagWindow, 0) }

// timeout returns zero if the flag is not given.
func (a arguments) timeout() (time.Duration, error) {
	if !a.has(flagTimeout) {
		return 0, nil
	}
	ms, err := a.integer(flagTimeout)
	if err != nil || ms <= 0 {
		return 0, usage("%s takes a positive number of milliseconds, not '%s'", flagTimeout, a.value(flagTimeout))
	}
	return time.Duration(min(ms, math.MaxInt32)) * time.Millisecond, nil
}

// topics reads values of the form topic or topic:0,1.
func (a arguments) topics(f *flag) ([]kgroups.TopicSelection, error) {
	var selections []kgroups.TopicSelection
	for _, value := range a.values[f] {
		topic, list, hasList := strings.Cut(value, ":")
		selection := kgroups.TopicSelection{Topic: topic}
		wrong := usage("%s takes a topic, or partitions as in orders:0,1, not '%s'", f, value)
		if topic == "" {
			return nil, wrong
		}
		if hasList {
			for item := range strings.SplitSeq(strings.TrimRight(list, ","), ",") {
				partition, err := strconv.ParseInt(item, 10, 32)
				if err != nil || partition < 0 {
					return nil, wrong
				}
				selection.Partitions = append(selection.Partitions, int32(partition))
			}
		}
		selections = append(selections, selection)
	}
	return selections, nil
}

// choices reads a list of names, in any case, from among the valid ones.
func choices[T ~string](a arguments, f *flag, valid []T) ([]T, error) {
	list := strings.TrimRight(strings.Join(a.values[f], ","), ",")
	if list == "" {
		return nil, nil
	}
	var chosen []T
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(valid, func(v T) bool { return strings.EqualFold(string(v), strings.TrimSpace(name)) })
		if i < 0 {
			return nil, usage("%s does not know '%s'", f, name).withHint("It takes %s.", strings.Join(asStrings(valid), ", "))
		}
		chosen = append(chosen, valid[i])
	}
	return chosen, nil
}

func asStrings[T ~string](values []T) []string {
	return each.Map(values, func(v T) string { return string(v) })
}
