package cli

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagCheck = &flag{"check", noValue, "", false,
		"A gate for scripts and probes. With no condition, each group must be Stable with every partition owned; conditions replace that. Exits 0 if all hold, 3 if one does not, and 1 if one cannot be told. Changes nothing."}
	flagMinMembers = &flag{"min-members", oneValue, "N", false,
		"Condition: at least N members. A dead one counts until its session ends; a static one that is away does not."}
	flagMaxLag = &flag{"max-lag", oneValue, "N", false,
		"Condition: a total lag of at most N, as --summary adds it up."}
	flagMaxTimeLag = &flag{"max-time-lag", oneValue, "DURATION", false, "Condition: the oldest unread record is no older. Needs READ on the topics."}
	flagCaughtUp   = &flag{"caught-up", noValue, "", false,
		"Condition: every record is read that was written when the command began. Transaction markers and aborted records do not count. Needs READ on the topics."}
)

func checkAction() *action {
	return &action{flag: flagCheck, summary: "Exit 0 only if groups are stable, or keep up", prepare: prepareCheck,
		flags:   []*flag{flagGroup, flagAllGroups, flagMinMembers, flagMaxLag, flagMaxTimeLag, flagCaughtUp, flagWait, flagWaitTimeout},
		ownHelp: map[*flag]string{flagWait: "Look again every second until all conditions hold. If the time runs out, the last look decides the exit code."},
		examples: []string{
			"--check --group billing --wait",
			"--check --group billing --min-members 3 --max-time-lag 5m",
			"--check --group billing --caught-up --wait --wait-timeout 10m",
		}}
}

func prepareCheck(args arguments) (job, error) {
	groups, groupsErr := args.groups(flagCheck)
	members, membersErr := args.limit(flagMinMembers)
	lag, lagErr := args.limit(flagMaxLag)
	age, ageErr := args.duration(flagMaxTimeLag, 0)
	wait, waitErr := args.wait()
	opts := kgroups.CheckOptions{MaxLag: lag, CaughtUp: args.has(flagCaughtUp), Wait: wait}
	if members != nil {
		opts.MinMembers = new(int(min(*members, math.MaxInt)))
	}
	if age > 0 {
		opts.MaxTimeLag = &age
	}
	return job{extraTime: wait, run: func(ctx context.Context, a *app, cl *cluster) error {
		return a.check(ctx, cl, groups, opts)
	}}, firstOf(groupsErr, membersErr, lagErr, ageErr, waitErr)
}

// limit returns nil if the flag is not given.
func (a arguments) limit(f *flag) (*int64, error) {
	if !a.has(f) {
		return nil, nil
	}
	n, err := a.integer(f)
	if err != nil || n < 0 {
		return nil, usage("%s takes a whole number from 0 up, not '%s'", f, a.value(f))
	}
	return &n, nil
}

func (a *app) check(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, opts kgroups.CheckOptions) error {
	var latest atomic.Pointer[kgroups.CheckResult]
	opts.Timeout, opts.Progress = cl.timeout, func(r kgroups.CheckResult) { latest.Store(&r) }
	a.progressOf(func() string {
		if r := latest.Load(); r != nil {
			return render.CheckProgress(*r, a.progressWidth())
		}
		return "Waiting for the cluster"
	})
	result, err := cl.client.Check(ctx, groups, opts)
	if errors.Is(err, kgroups.ErrInvalidOptions) {
		return err
	}
	if a.document = render.CheckJSON(result); a.text() {
		render.Check(a.stdout(), result)
	}
	for _, message := range cl.messages(uncounted(result)) {
		a.warnf("not counted: %s", message)
	}
	// A condition that fails is the result, and no error to print.
	failed := errors.Is(err, kgroups.ErrCheckFailed)
	err = a.report(ctx, cl, errors.Join(slices.DeleteFunc(leaves(err), func(err error) bool { return errors.Is(err, kgroups.ErrCheckFailed) })...))
	if i := slices.IndexFunc(result.Groups, func(g kgroups.GroupCheck) bool { return g.Verdict == kgroups.CheckFails }); i >= 0 {
		a.notef("To look for the cause: %s", cl.groupCommand(flagDiagnose, result.Groups[i].Group))
	}
	if failed {
		return errors.Join(err, errProblemFound)
	}
	return err
}

// uncounted returns, for each group, why a condition that fails all the same was not measured in full.
func uncounted(result kgroups.CheckResult) (errs []error) {
	for _, g := range result.Groups {
		i := slices.IndexFunc(g.Conditions, func(m kgroups.CheckMeasurement) bool { return m.Err != nil })
		if i >= 0 && g.Verdict == kgroups.CheckFails {
			errs = append(errs, &kgroups.GroupError{Group: g.Group, Err: g.Conditions[i].Err})
		}
	}
	return errs
}

// progressWidth is how long a text of progress may be. A line that wraps could not be cleared.
func (a *app) progressWidth() int {
	const forSeconds = len("... 99999s ")
	if terminal, ok := a.Err.(interface{ Fd() uintptr }); ok {
		if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > forSeconds {
			return width - forSeconds
		}
	}
	return 80 - forSeconds
}
