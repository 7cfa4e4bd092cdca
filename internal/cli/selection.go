package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
)

var (
	flagGroupType = &flag{"group-type", oneValue, "KIND", false,
		"consumer, share, streams or all: the kinds of group to cover. Default: all for reading, and consumer for " +
			"a change. A named group of any kind can have its members removed without it."}
	flagGroupRegex = &flag{"group-regex", manyValues, "REGEX", false,
		"Filter: groups whose whole name matches. Repeats of a filter widen the choice; different filters narrow it. A change is then a preview without --execute."}
	flagExcludeGroupRegex = &flag{"exclude-group-regex", manyValues, "REGEX", false, "Filter: all groups but those whose whole name matches."}
	flagGroupState        = &flag{"group-state", manyValues, "STATE,...", false, "Filter: groups in one of these states."}
	flagGroupTopic        = &flag{"group-topic", manyValues, "TOPIC", false, "Filter: groups with a commit or an assignment on this topic."}
	flagCreate            = &flag{"create", noValue, "", false,
		"With --group-type share or streams: create the group if it does not exist. A consumer group needs no such flag."}

	filterFlags = []*flag{flagGroupRegex, flagExcludeGroupRegex, flagGroupState, flagGroupTopic}
	groupFlags  = []*flag{flagGroup, flagAllGroups, flagUnnamedGroup}
	groupKinds  = []kgroups.GroupKind{kgroups.KindConsumer, kgroups.KindShare, kgroups.KindStreams}
)

const anyKind = "all"

func (a arguments) filtered() bool { return len(a.among(filterFlags...)) > 0 }

// lists reports whether the groups come from a listing.
func (a arguments) lists() bool { return a.has(flagAllGroups) || a.filtered() }

func (a arguments) notWithFilters(f *flag) error {
	if a.filtered() {
		return a.atMostOne(a.among(filterFlags...)[0], f)
	}
	return nil
}

// choosesGroups is false if only a file can say which groups are meant.
func (a arguments) choosesGroups() bool { return a.lists() || len(a.among(groupFlags...)) > 0 }

// dryRun is for the actions that act at once. Nobody has seen which groups a filter takes, so those wait for --execute.
func (a arguments) dryRun() bool { return a.has(flagDryRun) || a.filtered() && !a.has(flagExecute) }

// namesOneGroup reports whether exactly one group is named. The CSV then has no group column, as in the Java tool.
func (a arguments) namesOneGroup() bool {
	return len(a.values[flagGroup]) == 1 || a.has(flagUnnamedGroup)
}

func (a arguments) groups(of *flag) (kgroups.GroupSelection, error) {
	kinds, kindsErr := a.kinds()
	groups, err := a.groupsOfAnyKind(of)
	return groups.OfKinds(kinds...), firstOf(err, kindsErr)
}

func (a arguments) groupsOfAnyKind(of *flag) (kgroups.GroupSelection, error) {
	names := a.values[flagGroup]
	switch {
	case a.filtered():
		filter, err := a.filter()
		return kgroups.MatchingGroups(filter), firstOf(a.atMostOne(flagGroup, flagUnnamedGroup, a.among(filterFlags...)[0]), err)
	case a.has(flagAllGroups):
		return kgroups.AllGroups(), nil
	case a.has(flagUnnamedGroup):
		return kgroups.UnnamedGroup(), nil
	case a.java && slices.Contains(names, ""):
		return kgroups.Groups(without(slices.Clone(names), []string{""})...).AndUnnamed(), nil
	}
	return kgroups.Groups(names...), a.exactlyOne(of, flagGroup, flagAllGroups)
}

// kinds is nil for the library's default. The Java tool knows consumer groups only.
func (a arguments) kinds() ([]kgroups.GroupKind, error) {
	if a.java {
		return groupKinds[:1], nil
	}
	kinds, err := choices(a, flagGroupType, append(slices.Clone(groupKinds), anyKind))
	if slices.Contains(kinds, anyKind) {
		return groupKinds, err
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds))), err
}

func (a arguments) filter() (f kgroups.GroupFilter, err error) {
	var namesErr, excludeErr, statesErr error
	f.Names, namesErr = a.patterns(flagGroupRegex)
	f.Exclude, excludeErr = a.patterns(flagExcludeGroupRegex)
	f.States, statesErr = choices(a, flagGroupState, listableStates)
	if a.has(flagGroupState) && len(f.States) == 0 {
		statesErr = firstOf(statesErr, usage("%s names no state", flagGroupState))
	}
	if f.Topics = a.values[flagGroupTopic]; slices.ContainsFunc(f.Topics, func(t string) bool { return strings.ContainsAny(t, ":,") }) {
		err = usage("%s takes one whole topic", flagGroupTopic).withHint("Repeat the flag for each topic.")
	}
	return f, firstOf(namesErr, excludeErr, statesErr, err)
}

func (a arguments) patterns(f *flag) (patterns []*regexp.Regexp, err error) {
	for _, value := range a.values[f] {
		pattern, err := regexp.Compile(value)
		if err != nil {
			return nil, usage("%s: %v", f, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// noMatch says so, and reports true, if the filters took no group.
func (a *app) noMatch(groups int, err error) bool {
	none := groups == 0 && err == nil && a.args.filtered()
	if none {
		a.notef("No group matches the filters.")
	}
	return none
}

// notePreview says how to go on from a preview that was not asked for.
func (a *app) notePreview(groups int) {
	if groups > 0 && a.args.dryRun() && !a.args.has(flagDryRun) {
		a.notef("Nothing was changed: with a filter, this is a preview. Add %s to apply it.", flagExecute)
	}
}

// suggestKinds prints this command for the groups that it refused for their kind, as a dry run.
func (a *app) suggestKinds(cl *cluster, errs []error) {
	groups := map[kgroups.GroupKind][]string{}
	for _, err := range errs {
		e, ofGroup := errors.AsType[*kgroups.GroupError](err)
		if other, ok := errors.AsType[*kgroups.GroupKindError](err); ok && ofGroup && a.action.changes && a.action.takes(flagGroupType) {
			groups[other.Kind] = append(groups[other.Kind], groupWords(e.Group)...)
		}
	}
	replaced := slices.Concat(groupFlags, filterFlags, []*flag{flagGroupType, flagExecute, flagDryRun})
	for _, kind := range groupKinds {
		if groups[kind] == nil {
			continue
		}
		words := slices.Concat(a.args.words(replaced...), groups[kind], withValue(flagGroupType, string(kind)), []string{flagDryRun.String()})
		a.notef("For a %s group (a preview; %s does it): %s", kind, flagExecute, cl.command(words...))
	}
}

// noteLeftBehind names what Kafka keeps of a share or streams group apart from its offsets.
func (a *app) noteLeftBehind(group string, groupType kgroups.GroupType, internalTopics []string) {
	if groupType.Kind() == kgroups.KindShare {
		a.notef("Group '%s' is a share group. Kafka tells only its start offsets, so records that were acknowledged beyond them "+
			"come again after an undo.", group)
	}
	if groupType.Kind() != kgroups.KindStreams {
		return
	}
	left := "The application's local state is"
	if len(internalTopics) > 0 {
		left = "Its internal topics (" + strings.Join(internalTopics, ", ") + ") and the application's local state are"
	}
	a.notef("Group '%s' is a streams group. %s left untouched.", group, left)
}

// kindWords returns what a printed change needs to take a group of the kind.
func kindWords(kind kgroups.GroupKind) []string {
	if kind == kgroups.KindConsumer {
		return nil
	}
	return []string{flagGroupType.String(), string(kind)}
}

// previewWords makes a suggested reset a dry run, and a forced one where the kind allows that.
func previewWords(kind kgroups.GroupKind, words []string) []string {
	if kind == kgroups.KindConsumer {
		words = append(words, flagForce.String())
	}
	return slices.Concat(kindWords(kind), words, []string{flagDryRun.String()})
}
