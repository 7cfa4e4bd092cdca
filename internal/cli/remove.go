package cli

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/words"
)

var (
	flagRemoveMembers = &args.Flag{Name: "remove-members",
		Help: "Evict members, so that their partitions move now and not when their sessions time out. " +
			"Acts at once and never touches offsets. Removal is no ban: a live process rejoins."}
	flagMember = &args.Flag{Name: "member", Arity: args.ManyValues, Value: "ID",
		Help: "A group.instance.id, or a member id as describe --members shows it. May be repeated."}
	flagAllMembers = &args.Flag{Name: "all-members",
		Help: "Every member of the group."}
	flagMaxRemovals = &args.Flag{Name: "max-removals", Arity: args.OneValue, Value: "N",
		Help: "Remove nobody, and exit 1, if more than N members would go in all groups together."}
	flagIfExists = &args.Flag{Name: "if-exists",
		Help: "Succeed if the member or the group is not there."}
)

var removeAction = &action{
	Action:   args.Action{Word: "remove", Flag: flagRemoveMembers, Operand: flagGroup, Changes: true},
	operands: "GROUP",
	summary:  "Evict members now, so that their partitions move",
	// It takes no --unnamed-group, since that group can have no members.
	flags: slices.Concat([]*args.Flag{flagGroup, flagAllGroups, flagMember, flagAllMembers}, selectorFlags,
		[]*args.Flag{flagWindow, flagGrace, flagMaxRemovals, flagIfExists, flagWait, flagWaitTimeout, flagDryRun,
			flagExecute, flagAccept, flagReason, flagNoBackup, flagForce, flagGroupType}, filterFlags),
	ownHelp: map[*args.Flag]string{
		flagAllGroups: "Every consumer group. Takes selectors only.",
		flagWait: "Watch until the group has settled, then show who owns the freed partitions. " +
			"Exits 3 if a removed member is back or the group does not settle.",
		flagGrace: "With --not-in: a member stays if it joined after the list was made, " +
			"or up to this long before. Default: 30s.",
		flagReason:   "Why, for the broker's log and the record that 'kgroups changes' shows.",
		flagNoBackup: "Keep no record of the removal.",
		flagForce:    "Accepted, and makes no difference: a removal always acts on a running group.",
	},
	examples: []string{
		"remove billing --member billing-2 --wait",
		"remove --all-groups --client-host 10.0.3.17 --dry-run",
		"remove billing --not-in pods.txt --max-removals 2 --if-exists",
	},
	parse: parseRemove,
}

type removeOptions struct {
	selection
	changeOptions
	remove kgroups.RemoveMembersOptions
	// keepList has no path without --not-in.
	keepList keepListOptions
	wait     time.Duration
}

func parseRemove(line args.Line) (options, error) {
	groups, groupsErr := parseSelection(line, flagRemoveMembers)
	// Nobody has seen which groups a filter takes, so that needs --execute.
	change, changeErr := parseChange(line, groups.filtered)
	change.recordOptional = true // a removal loses nothing
	selector, selectorErr := parseSelector(line)
	wait, waitErr := parseWait(line)
	most, mostErr := args.Limit[int](line, flagMaxRemovals)
	grace, graceErr := line.Duration(flagGrace, kgroups.DefaultRosterGrace)
	o := &removeOptions{
		selection:     groups,
		changeOptions: change,
		remove: kgroups.RemoveMembersOptions{
			Members: line.Values(flagMember), All: line.Has(flagAllMembers), Selector: selector,
			IfExists: line.Has(flagIfExists), MaxRemovals: most,
			Reason: change.reason, Accept: change.accept, DryRun: change.dryRun,
		},
		keepList: keepListOptions{path: line.Value(flagNotIn), grace: grace, began: time.Now()},
		wait:     wait,
	}
	return o, cmp.Or(groupsErr, checkWhomToRemove(line, groups), selectorErr, changeErr, waitErr, mostErr,
		line.OnlyWith(flagGrace, flagNotIn), graceErr)
}

func (o *removeOptions) needs() needs {
	return needs{changing: !o.dryRun, extraTime: o.timeToChoose() + o.wait}
}

// timeToChoose is how long the selectors may watch the groups.
func (o *removeOptions) timeToChoose() time.Duration {
	if o.keepList.path != "" {
		return timeToDiagnose(o.remove.Selector) + kgroups.RosterWatch
	}
	return timeToDiagnose(o.remove.Selector)
}

func (o *removeOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	opts := o.remove
	if o.keepList.path != "" {
		list, err := o.keepList.read(ctx, out, cl.Timeout)
		if err != nil {
			return out.report(ctx, cl, err)
		}
		opts.Selector.NotIn = list
	}
	watching := o.timeToChoose()
	if watching > 0 {
		out.Progress("Watching")
	}
	removeCtx, cancel := context.WithTimeout(ctx, cl.Timeout+watching)
	defer cancel()
	recording := newRecording(out, cl, o.changeOptions, o.selection)
	opts.Record = recording.recorder()
	removals, err := cl.Client.RemoveMembersFromGroups(removeCtx, o.groups, opts)
	recording.close(err)
	if errors.Is(err, kgroups.ErrInvalidOptions) {
		return err
	}
	for _, c := range causes.Group(slices.DeleteFunc(causes.Leaves(err), isHazard)) {
		cause := cl.Explain(c.Err)
		if subject := c.Subject(); subject != "" {
			cause += " [" + subject + "]"
		}
		out.Errorf("Deletion of requested member(s) of consumer group failed due to %s", cause)
	}
	if out.text() {
		printRemovals(out, removals, opts, err == nil)
	}
	var missing []string
	var logErr error
	var hazards hazardList
	for _, removal := range removals {
		logErr = cmp.Or(logErr, removal.LogErr)
		for _, f := range removal.Spared {
			advice := advise(cl, f)
			out.Notef("Left alone in group '%s': %s.", f.Group, f.Evidence)
			out.Suggest(advice.When, advice.Command)
		}
		hazards.add(removal.Group, removal.Hazards)
		warnOfExpiry(out, removal.Group, removal.ExpiryErr)
		isMissing := removal.State == "" || removal.State == kgroups.StateDead // as Kafka calls it before 4.0
		if opts.IfExists && isMissing && removal.Err == nil && !slices.ContainsFunc(removal.Members, wasThere) {
			out.Warnf("group '%s' does not exist, which %s lets pass", removal.Group, flagIfExists)
			missing = append(missing, removal.Group)
		}
	}
	noteUnreadLog(out, logErr)
	if opts.Selector.NotIn != nil {
		noteUnlisted(out, removals, opts.DryRun)
	}
	o.warnOfOtherKinds(removeCtx, out, cl, opts.Selector)
	if !errors.Is(err, kgroups.ErrTooManyRemovals) {
		o.notePreview(out, len(removals))
	}
	suggestGroups(removeCtx, out, cl, missing)
	hint(removeCtx, out, cl, causes.Leaves(err))
	printHazards(out, hazards, err)
	change, err := recording.finish(err)

	var recoveries map[string]kgroups.Recovery
	if o.wait > 0 && !opts.DryRun && ctx.Err() == nil {
		var waitErr error
		recoveries, waitErr = awaitRecoveries(ctx, out, cl, removals, o.wait)
		err = errors.Join(err, out.report(ctx, cl, waitErr))
	}
	out.document = render.RemovalJSON(removals, recoveries, change, adviser(cl))
	return err
}

func printRemovals(out *output, removals []kgroups.Removal, opts kgroups.RemoveMembersOptions, succeeded bool) {
	switch nobody := !slices.ContainsFunc(removals, func(r kgroups.Removal) bool { return len(r.Members) > 0 }); {
	case !succeeded:
	case opts.DryRun:
		out.Printf("Dry run: no member was removed.")
	case nobody && opts.Selector.NotIn != nil:
		out.Printf("No member had to be removed.")
	default:
		out.Printf("Deletion of requested member(s) of consumer group was successful.")
	}
	if opts.DryRun && opts.Selector.NotIn != nil {
		render.KeepListVerdicts(out.Text(), removals)
	} else {
		render.Removals(out.Text(), removals)
	}
}

// warnOfOtherKinds names the share and streams groups in which a removal across consumer groups would have matched too.
func (o *removeOptions) warnOfOtherKinds(
	ctx context.Context, out *output, cl *connect.Cluster, selector kgroups.Selector,
) {
	if !o.listed() || o.kindsGiven {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, cl.Timeout/4)
	defer cancel()
	// A second diagnosis would take as long as the first, so those selectors count every member.
	does := "match"
	if timeToDiagnose(selector) > 0 {
		selector.Stalled, selector.Silent = false, false
		does = "were not judged"
		if len(selector.Patterns) == 0 {
			selector.Patterns = []*regexp.Regexp{regexp.MustCompile("(?s).*")}
		}
	}
	passedOver, _ := cl.Client.RemoveMembersFromGroups(ctx, o.groups.OfKinds(groupKinds[1:]...),
		kgroups.RemoveMembersOptions{Selector: selector, IfExists: true, DryRun: true})
	var names []string
	members := 0
	for _, r := range passedOver {
		if len(r.Members) > 0 {
			names = append(names, r.Group)
			members += len(r.Members)
		}
	}
	if members > 0 {
		out.Warnf("passed over share and streams groups, where %s %s (%s); add %s %s to take them in",
			words.Plural(members, "member"), does, render.SomeQuoted(names), flagGroupType, anyKind)
	}
}

// wasThere reports whether the member may have existed. A group without a state is
// missing only if none did: one that the user may not describe has no state either.
func wasThere(m kgroups.MemberResult) bool { return m.Outcome != kgroups.OutcomeAbsent }

// awaitRecoveries watches the groups side by side, and prints how each ends.
func awaitRecoveries(ctx context.Context, out *output, cl *connect.Cluster, removals []kgroups.Removal,
	timeout time.Duration,
) (map[string]kgroups.Recovery, error) {
	out.Progress("Waiting for the group to settle")
	watched := slices.DeleteFunc(slices.Clone(removals), func(r kgroups.Removal) bool {
		memberFailed := slices.ContainsFunc(r.Members, func(m kgroups.MemberResult) bool { return m.Err != nil })
		allWell := r.State != "" && r.Err == nil && !memberFailed
		return !allWell && countRemoved(r.Members) == 0
	})
	results, errs := make([]kgroups.Recovery, len(watched)), make([]error, len(watched))
	var watchers sync.WaitGroup
	for i, removal := range watched {
		watchers.Go(func() {
			results[i], errs[i] = cl.Client.WaitForRemoval(ctx, removal, kgroups.WaitOptions{Timeout: timeout})
		})
	}
	watchers.Wait()

	recoveries := map[string]kgroups.Recovery{}
	for _, recovery := range results {
		recoveries[recovery.Group] = recovery
		if out.text() {
			render.Recovery(out.Text(), recovery)
		}
	}
	return recoveries, errors.Join(errs...)
}
