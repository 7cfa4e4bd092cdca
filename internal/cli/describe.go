package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func describeAction() *action {
	return &action{flag: flagDescribe, summary: "Show offsets and lag, members or state",
		prepare: prepareDescribe,
		flags: []*flag{flagGroup, flagAllGroups, flagOffsets, flagMembers, flagState, flagVerbose,
			flagSummary, flagTimeLag, flagWatch, flagInterval, flagWindow},
		ownHelp: map[*flag]string{flagState: "A row per group, with its coordinator, assignor and state. Takes no value here."},
		examples: []string{
			"--describe --group billing",
			"--describe --group billing --members --verbose",
			"--describe --all-groups --summary",
		}}
}

func prepareDescribe(args arguments) (job, error) {
	groups, err := args.groups(flagDescribe)
	err = firstOf(err,
		args.atMostOne(flagOffsets, flagMembers, flagState, flagSummary),
		args.atMostOne(flagMembers, flagState, flagTimeLag),
		args.atMostOne(flagMembers, flagState, flagWatch),
		args.atMostOne(flagVerbose, flagSummary), args.atMostOne(flagVerbose, flagWatch),
		args.onlyWith(flagInterval, flagWatch), args.onlyWith(flagWindow, flagWatch))
	switch {
	case err != nil:
		return job{}, err
	case len(args.values[flagState]) > 0:
		return job{}, usage("%s takes no value with %s", flagState, flagDescribe)
	case args.has(flagWatch):
		return prepareWatch(args, groups)
	}
	opts := kgroups.DescribeOptions{Detail: kgroups.DetailLag, TimeLag: args.has(flagTimeLag), LogStart: args.has(flagJSON)}
	opts.CommitTimes = opts.TimeLag && (args.has(flagVerbose) || args.has(flagJSON))
	switch {
	case args.has(flagMembers) || args.has(flagState):
		opts.Detail = kgroups.DetailMembers
	case args.has(flagSummary):
		opts.LogStart = true
	case !args.has(flagJSON):
		opts.OnlyInUse = true // the Java tool's table, which has no total
	}
	return job{run: func(ctx context.Context, a *app, cl *cluster) error { return a.describe(ctx, cl, groups, opts) }}, nil
}

func (a *app) describe(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, opts kgroups.DescribeOptions) error {
	s, err := cl.client.Describe(ctx, groups, opts)
	a.noMatch(len(s.Groups), err)
	switch {
	case !a.text():
		a.document = render.DescribeJSON(s, opts)
	case !a.args.has(flagSummary):
		a.printJavaTables(s)
	case len(s.Groups) > 0 || err == nil:
		marks := render.Summary(a.stdout(), s, opts.TimeLag)
		if marks.Incomplete {
			a.notef(render.IncompleteLegend)
		}
		if marks.Expired {
			a.notef(render.ExpiredLegend)
		}
	}
	for _, g := range s.Groups {
		for _, m := range g.Members {
			if m.AssignmentUnreadable && opts.Detail == kgroups.DetailMembers {
				a.warnf("group '%s': the assignment of member %s cannot be read, so its partitions are not shown", g.Name, m.ID)
			}
		}
	}
	if s.LogErr != nil {
		a.warnf("no commit times, which take READ on the topic __consumer_offsets: %v", s.LogErr)
	}
	if opts.TimeLag {
		forbidden := slices.DeleteFunc(unreadErrors(s), func(err error) bool { return !errors.Is(err, kerr.TopicAuthorizationFailed) })
		for _, message := range cl.messages(forbidden) {
			a.warnf("no time lag for %s", message)
		}
	}
	a.reportExcept(ctx, cl, err, a.printOtherKindsAsJava(s))
	return err
}

var kindTitles = map[kgroups.GroupKind]string{kgroups.KindConsumer: "Consumer", kgroups.KindShare: "Share", kgroups.KindStreams: "Streams"}

func (a *app) printJavaTables(s kgroups.Snapshot) {
	verbose := a.args.has(flagVerbose)
	offsets := render.OffsetsView{Verbose: verbose}
	if a.args.has(flagTimeLag) {
		offsets.TimeLagAt = s.Time
	}
	for i := range s.Groups {
		g := &s.Groups[i]
		if g.Err != nil && len(g.Partitions) == 0 {
			continue
		}
		if len(g.Members) == 0 && !g.State.Rebalancing() {
			fmt.Fprintf(a.stderr(), "\n%s group '%s' has no active members.\n", kindTitles[g.Type.Kind()], render.Escape(g.Name))
		} else if g.State.Rebalancing() {
			fmt.Fprintf(a.stderr(), "\nWarning: %s group '%s' is rebalancing.\n", kindTitles[g.Type.Kind()], render.Escape(g.Name))
		}
		switch {
		case a.args.has(flagMembers):
			render.Members(a.stdout(), g, verbose)
		case a.args.has(flagState):
			render.State(a.stdout(), g, verbose)
		default:
			offsets.Write(a.stdout(), g)
		}
	}
}

// unreadErrors returns why time lag is missing, once for each group and topic.
func unreadErrors(s kgroups.Snapshot) (errs []error) {
	for _, g := range s.Groups {
		reported := ""
		for _, p := range g.Partitions {
			if p.Unread != nil && p.Unread.Offset.Err != nil && p.Topic != reported {
				reported = p.Topic
				errs = append(errs, &kgroups.GroupError{Group: g.Name, Err: fmt.Errorf("topic '%s': %w", p.Topic, p.Unread.Offset.Err)})
			}
		}
	}
	return errs
}
