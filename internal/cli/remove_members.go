package cli

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var selectorFlags = []*flag{flagClientHost, flagClientID, flagMemberRegex, flagOwnerOf, flagStalled, flagSilent, flagNotIn}

func removeMembersAction() *action {
	return &action{flag: flagRemoveMembers, summary: "Evict members, so that their partitions move now",
		changes: true, prepare: prepareRemoval,
		flags: slices.Concat([]*flag{flagGroup, flagAllGroups, flagMember, flagAllMembers}, selectorFlags,
			[]*flag{flagWindow, flagGrace, flagMaxRemovals, flagIfExists, flagWait, flagWaitTimeout, flagDryRun, flagExecute,
				flagAccept, flagReason, flagNoBackup, flagForce}),
		ownHelp: map[*flag]string{
			flagAllGroups: "Every consumer group. Takes selectors only.",
			flagWait:      "Watch until the group has settled, then show who owns the freed partitions. Exits 3 if a removed member is back or the group does not settle.",
			flagGrace:     "With --not-in: a member stays if it joined after the list was made, or up to this long before. Default: 30s.",
			flagReason:    "Why, for the broker's log and the record that --changes shows.",
			flagNoBackup:  "Keep no record of the removal.",
			flagForce:     "Accepted, and makes no difference: a removal always acts on a running group.",
		},
		examples: []string{
			"--remove-members --group billing --member billing-2 --wait",
			"--remove-members --all-groups --client-host 10.0.3.17 --dry-run",
			"--remove-members --group billing --not-in pods.txt --max-removals 2 --if-exists",
		}}
}

func prepareRemoval(args arguments) (job, error) {
	groups, groupsErr := args.groups(flagRemoveMembers)
	selector, selectorErr := parseSelector(args)
	wait, waitErr := args.wait()
	most, mostErr := parseMaxRemovals(args)
	grace, graceErr := args.duration(flagGrace, kgroups.DefaultRosterGrace)
	accept, acceptErr := args.accepted()
	if err := firstOf(groupsErr, checkWhomToRemove(args), selectorErr, acceptErr, waitErr, mostErr,
		args.onlyWith(flagGrace, flagNotIn), graceErr, args.atMostOne(flagDryRun, flagExecute)); err != nil {
		return job{}, err
	}
	opts := kgroups.RemoveMembersOptions{Members: args.values[flagMember], All: args.has(flagAllMembers), Selector: selector,
		Reason: args.value(flagReason), IfExists: args.has(flagIfExists), Accept: accept, MaxRemovals: most, DryRun: args.dryRun()}
	began := time.Now()
	extra := timeToChoose(args, selector) + wait
	return job{extraTime: extra, run: func(ctx context.Context, a *app, cl *cluster) (err error) {
		if args.has(flagNotIn) {
			if opts.Selector.NotIn, err = a.readRoster(ctx, cl, began, grace); err != nil {
				return a.report(ctx, cl, err)
			}
		}
		return a.removeMembers(ctx, cl, groups, opts, wait)
	}}, nil
}

// parseMaxRemovals returns nil if the flag is not given.
func parseMaxRemovals(args arguments) (*int, error) {
	if !args.has(flagMaxRemovals) {
		return nil, nil
	}
	most, err := strconv.Atoi(args.value(flagMaxRemovals))
	if err != nil || most < 0 {
		return nil, usage("%s takes a number of members, from 0 up, not '%s'", flagMaxRemovals, args.value(flagMaxRemovals))
	}
	return &most, nil
}

func checkWhomToRemove(args arguments) error {
	ways := []*flag{flagMember, flagAllMembers}
	if selectors := args.among(selectorFlags...); len(selectors) > 0 {
		ways = append(ways, selectors[0])
	}
	switch given := args.among(ways...); {
	case len(given) == 0:
		return usage("%s needs --member ID, --all-members, or a selector such as --stalled", flagRemoveMembers).
			withHint("To find the ids: kgroups --describe --group GROUP --members")
	case len(given) == 1 && args.lists() && (given[0] == flagMember || given[0] == flagAllMembers):
		return usage("%s does not go with %s", given[0], args.among(append([]*flag{flagAllGroups}, filterFlags...)...)[0]).
			withHint("Name the groups, or use a selector such as --member-regex or --client-host.")
	}
	if args.has(flagWindow) && len(args.among(flagStalled, flagSilent)) == 0 {
		return firstOf(args.atMostOne(ways...), usage("%s goes only with %s or %s", flagWindow, flagStalled, flagSilent))
	}
	return args.atMostOne(ways...)
}

// timeToChoose is how long the selectors may watch the groups.
func timeToChoose(args arguments, s kgroups.Selector) time.Duration {
	if args.has(flagNotIn) {
		return timeToDiagnose(s) + kgroups.RosterWatch
	}
	return timeToDiagnose(s)
}

func timeToDiagnose(s kgroups.Selector) time.Duration {
	window := max(s.Stalled, s.Silent)
	if window == kgroups.UntilSettled {
		return timeToWatch(0)
	}
	return window
}

func parseSelector(args arguments) (s kgroups.Selector, err error) {
	s.ClientIDs = args.values[flagClientID]
	for _, value := range args.values[flagClientHost] {
		hosts, err := parseHosts(value)
		if err != nil {
			return s, usage("%s takes an IP address or a CIDR range, not '%s'", flagClientHost, value).
				withHint("Kafka knows members by address only: see the HOST column of --describe --members.")
		}
		s.Hosts = append(s.Hosts, hosts)
	}
	if s.Patterns, err = args.patterns(flagMemberRegex); err != nil {
		return s, err
	}
	window, err := args.window()
	if err != nil {
		return s, err
	}
	if args.has(flagStalled) {
		s.Stalled = cmp.Or(window, kgroups.UntilSettled)
	}
	if args.has(flagSilent) {
		s.Silent = cmp.Or(window, kgroups.UntilSettled)
	}
	s.OwnersOf, err = args.topics(flagOwnerOf)
	return s, err
}

func parseHosts(value string) (netip.Prefix, error) {
	value = strings.TrimPrefix(value, "/")
	if strings.Contains(value, "/") {
		return netip.ParsePrefix(value)
	}
	addr, err := netip.ParseAddr(strings.Trim(value, "[]"))
	addr = addr.Unmap()
	return netip.PrefixFrom(addr, addr.BitLen()), err
}

func (a *app) removeMembers(ctx context.Context, cl *cluster, groups kgroups.GroupSelection,
	opts kgroups.RemoveMembersOptions, wait time.Duration,
) error {
	watching := timeToChoose(a.args, opts.Selector)
	if watching > 0 {
		a.progress("Watching")
	}
	removeCtx, cancel := context.WithTimeout(ctx, cl.timeout+watching)
	defer cancel()
	recording := a.newRecording(cl)
	opts.Record = recording.recorder()
	removals, err := cl.client.RemoveMembersFromGroups(removeCtx, groups, opts)
	recording.close(err)
	if errors.Is(err, kgroups.ErrInvalidOptions) {
		return err
	}
	for _, c := range groupByCause(slices.DeleteFunc(leaves(err), isHazard)) {
		cause := cl.explain(c.cause)
		if subject := c.subject(); subject != "" {
			cause += " [" + subject + "]"
		}
		a.errorf("Deletion of requested member(s) of consumer group failed due to %s", cause)
	}
	if a.text() {
		a.printRemovals(removals, opts, err == nil)
	}
	var missing []string
	var logErr error
	var hazards hazardList
	for _, removal := range removals {
		logErr = cmp.Or(logErr, removal.LogErr)
		for _, f := range removal.Spared {
			advice := cl.advise(f)
			a.notef("Left alone in group '%s': %s.", f.Group, f.Evidence)
			a.notef("%s: %s", advice.When, advice.Command)
		}
		hazards.add(removal.Group, removal.Hazards)
		isMissing := removal.State == "" || removal.State == kgroups.StateDead // as Kafka calls it before 4.0
		if opts.IfExists && isMissing && removal.Err == nil && !slices.ContainsFunc(removal.Members, wasThere) {
			a.warnf("group '%s' does not exist, which %s lets pass", removal.Group, flagIfExists)
			missing = append(missing, removal.Group)
		}
	}
	if opts.Selector.NotIn == nil {
		a.noteUnreadLog(logErr)
	} else {
		a.noteUnlisted(removals, opts.DryRun)
	}
	a.warnOfOtherKinds(removeCtx, cl, groups, opts.Selector)
	if !errors.Is(err, kgroups.ErrTooManyRemovals) {
		a.notePreview(len(removals))
	}
	a.suggestGroups(removeCtx, cl, missing)
	a.hint(removeCtx, cl, leaves(err))
	a.printHazards(hazards, err)
	change, err := recording.finish(err)

	var recoveries map[string]kgroups.Recovery
	if wait > 0 && !opts.DryRun && ctx.Err() == nil {
		var waitErr error
		recoveries, waitErr = a.awaitRecoveries(ctx, cl, removals, wait)
		err = errors.Join(err, a.report(ctx, cl, waitErr))
	}
	a.document = render.RemovalJSON(removals, recoveries, change, cl.advise)
	return err
}

func (a *app) printRemovals(removals []kgroups.Removal, opts kgroups.RemoveMembersOptions, succeeded bool) {
	switch nobody := !slices.ContainsFunc(removals, func(r kgroups.Removal) bool { return len(r.Members) > 0 }); {
	case !succeeded:
	case opts.DryRun:
		a.printf("Dry run: no member was removed.")
	case nobody && opts.Selector.NotIn != nil:
		a.printf("No member had to be removed.")
	default:
		a.printf("Deletion of requested member(s) of consumer group was successful.")
	}
	if opts.DryRun && opts.Selector.NotIn != nil {
		render.RosterVerdicts(a.stdout(), removals)
	} else {
		render.Removals(a.stdout(), removals)
	}
}

// warnOfOtherKinds names the share and streams groups in which a removal across consumer groups would have matched too.
func (a *app) warnOfOtherKinds(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, selector kgroups.Selector) {
	if !a.args.lists() || a.args.has(flagGroupType) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, cl.timeout/4)
	defer cancel()
	// A second diagnosis would take as long as the first, so those selectors count every member.
	does := "match"
	if timeToDiagnose(selector) > 0 {
		selector.Stalled, selector.Silent, does = 0, 0, "were not judged"
		if len(selector.Patterns) == 0 {
			selector.Patterns = []*regexp.Regexp{regexp.MustCompile("(?s).*")}
		}
	}
	passedOver, _ := cl.client.RemoveMembersFromGroups(ctx, groups.OfKinds(groupKinds[1:]...),
		kgroups.RemoveMembersOptions{Selector: selector, IfExists: true, DryRun: true})
	var names []string
	members := 0
	for _, r := range passedOver {
		if len(r.Members) > 0 {
			names, members = append(names, r.Group), members+len(r.Members)
		}
	}
	if members > 0 {
		a.warnf("passed over share and streams groups, where %s %s (%s); add %s %s to take them in",
			render.Count(members, "member"), does, someQuoted(names), flagGroupType, anyKind)
	}
}

// wasThere reports whether the member may have existed. A group without a state is
// missing only if none did: one that the user may not describe has no state either.
func wasThere(m kgroups.MemberResult) bool { return m.Outcome != kgroups.OutcomeAbsent }

// awaitRecoveries watches the groups side by side, and prints how each ends.
func (a *app) awaitRecoveries(ctx context.Context, cl *cluster, removals []kgroups.Removal,
	timeout time.Duration,
) (map[string]kgroups.Recovery, error) {
	a.progress("Waiting for the group to settle")
	watched := slices.DeleteFunc(slices.Clone(removals), func(r kgroups.Removal) bool {
		memberFailed := slices.ContainsFunc(r.Members, func(m kgroups.MemberResult) bool { return m.Err != nil })
		allWell := r.State != "" && r.Err == nil && !memberFailed
		return !allWell && countRemoved(r.Members) == 0
	})
	results, errs := make([]kgroups.Recovery, len(watched)), make([]error, len(watched))
	var watchers sync.WaitGroup
	for i, removal := range watched {
		watchers.Go(func() {
			results[i], errs[i] = cl.client.WaitForRemoval(ctx, removal, kgroups.WaitOptions{Timeout: timeout})
		})
	}
	watchers.Wait()

	recoveries := map[string]kgroups.Recovery{}
	for _, recovery := range results {
		if recoveries[recovery.Group] = recovery; a.text() {
			render.Recovery(a.stdout(), recovery)
		}
	}
	return recoveries, errors.Join(errs...)
}
