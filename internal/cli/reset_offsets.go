package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/timearg"
)

var targetFlags = []*flag{
	flagToEarliest, flagToLatest, flagToCurrent, flagToOffset, flagShiftBy, flagToDatetime, flagByDuration,
	flagToCommitsAt, flagFromFile, flagFromGroup,
}

func resetOffsetsAction() *action {
	return &action{flag: flagResetOffsets, summary: "Move committed offsets; a preview without --execute",
		changes: true, prepare: prepareReset,
		flags: slices.Concat([]*flag{flagGroup, flagAllGroups, flagTopic, flagAllTopics}, targetFlags,
			[]*flag{flagFromCluster, flagMirrorPrefix},
			[]*flag{flagCreate, flagDryRun, flagExecute, flagExport, flagForce, flagGrace, flagWait, flagWaitTimeout}, offsetChangeFlags),
		ownHelp: map[*flag]string{
			flagExecute: "Commit the new offsets.",
			flagForce:   "Reset a running consumer group: remove all members and commit before they are back. They rejoin and go on from the new offsets.",
			flagWait:    "Wait for the group to have no members, then reset it.",
		},
		examples: []string{
			"--reset-offsets --group billing --all-topics --to-commits-at 1h --dry-run",
			"--reset-offsets --group billing --topic orders:3 --shift-by 1 --force --execute",
			"--reset-offsets --group billing-v2 --from-group billing --dry-run",
		}}
}

// resetRequest holds the checked flags of --reset-offsets. The file of --from-file is read later.
type resetRequest struct {
	groups kgroups.GroupSelection
	kinds  []kgroups.GroupKind
	opts   kgroups.ResetOptions
	// instant is the time that the target stands for, if it is one.
	instant time.Time
}

func prepareReset(args arguments) (job, error) {
	r := resetRequest{opts: kgroups.ResetOptions{Force: args.has(flagForce), DryRun: !args.has(flagExecute), AllOrNothing: args.java}}
	var groupsErr, scopeErr, topicsErr, waitErr, graceErr, acceptErr error
	r.opts.PreviewRunning = !args.java
	r.opts.Accept, acceptErr = args.accepted()
	r.kinds, groupsErr = args.kinds()
	r.opts.Create = args.has(flagCreate)
	if !args.has(flagFromFile) || args.choosesGroups() {
		r.groups, groupsErr = args.groups(flagResetOffsets)
	}
	r.opts.Topics, topicsErr = args.topics(flagTopic)
	r.opts.Wait, waitErr = args.wait()
	r.opts.Grace, graceErr = args.duration(flagGrace, kgroups.DefaultResetGrace)
	switch r.opts.AllTopics = args.has(flagAllTopics); {
	case args.has(flagFromFile):
		if r.opts.Topics, r.opts.AllTopics = nil, false; !args.java {
			scopeErr = args.atMostOne(flagFromFile, flagTopic)
		}
	case args.has(flagFromGroup):
		scopeErr = args.atMostOne(flagTopic, flagAllTopics)
	case r.opts.AllTopics && args.java:
		r.opts.Topics = nil
	default:
		scopeErr = args.exactlyOne(flagResetOffsets, flagTopic, flagAllTopics)
	}
	err := firstOf(groupsErr, args.exactlyOne(flagResetOffsets, targetFlags...), scopeErr, topicsErr, waitErr, r.parseTarget(args),
		r.parseSource(args), args.onlyWith(flagGrace, flagForce), graceErr, acceptErr,
		args.atMostOne(flagDryRun, flagExecute), args.atMostOne(flagForce, flagWait),
		args.onlyWith(flagCreate, flagGroupType), args.atMostOne(flagExport, flagJSON), args.atMostOne(flagBackup, flagNoBackup))
	extra := r.opts.Wait
	if r.opts.Force && !r.opts.DryRun {
		extra += r.opts.Grace
	}
	return job{extraTime: extra, run: func(ctx context.Context, a *app, cl *cluster) error { return a.resetOffsets(ctx, cl, r) }}, err
}

func (r *resetRequest) parseTarget(args arguments) (err error) {
	var n int64
	switch {
	case args.has(flagToEarliest):
		r.opts.To = kgroups.ToEarliest()
	case args.has(flagToLatest):
		r.opts.To = kgroups.ToLatest()
	case args.has(flagToCurrent):
		r.opts.To = kgroups.ToCurrent()
	case args.has(flagToOffset):
		n, err = args.integer(flagToOffset)
		r.opts.To = kgroups.ToOffset(n)
	case args.has(flagShiftBy):
		n, err = args.integer(flagShiftBy)
		r.opts.To = kgroups.ShiftBy(n)
	case args.has(flagToDatetime):
		if r.instant, err = timearg.ParseTime(args.value(flagToDatetime)); err != nil {
			return usage("%s: %v", flagToDatetime, err)
		}
		r.opts.To = kgroups.ToTime(r.instant)
	case args.has(flagToCommitsAt):
		r.opts.To, err = args.commitsAt()
	case args.has(flagByDuration):
		ago, err := timearg.ParseDuration(args.value(flagByDuration))
		if err == nil && ago < 0 && !args.java {
			err = errors.New("it counts back from now, so a negative one would skip everything")
		}
		if err != nil {
			return usage("%s: %v", flagByDuration, err)
		}
		r.instant = time.Now().Add(-ago)
		r.opts.To = kgroups.ToTime(r.instant)
	}
	return err
}

func (a *app) resetOffsets(ctx context.Context, cl *cluster, r resetRequest) error {
	var plan *offsetsFile
	if a.args.has(flagFromFile) {
		var err error
		if plan, r.opts.To, err = a.readOffsetsFile(ctx); err != nil {
			return a.report(ctx, cl, err)
		}
		if r.opts.SavedAt = plan.savedAt; !a.args.choosesGroups() {
			r.groups = kgroups.Groups(plan.groups...).OfKinds(r.kinds...)
		}
	}
	from := cl
	if a.args.has(flagFromCluster) {
		var err error
		if from, err = a.connectToSource(ctx); err != nil {
			return a.report(ctx, nil, err)
		}
		defer from.close()
	}
	if a.args.has(flagFromGroup) {
		r.opts.To = a.fromGroup(from, r.kinds)
	}
	if !r.instant.IsZero() {
		a.notef("Looking for the first records from %s on.", render.Instant(r.instant))
	}
	doing := "Waiting for the cluster"
	if r.opts.Wait > 0 {
		doing = "Waiting for the group to stop"
	}
	a.progress(doing)

	recording := a.newRecording(cl)
	r.opts.Record, r.opts.Backup = recording.recorder(), recording.csv.hook()
	resets, err := cl.client.ResetOffsets(ctx, r.groups, r.opts)
	recording.close(err)
	r.opts.To = kgroups.Target{} // a file's offsets can go before the output is built
	if plan != nil {
		err = plan.addLineNumbers(err, resets)
		a.warnOfUnusedRows(plan, resets, err)
	}

	a.commentOnSource(from, resets)
	for _, g := range resets {
		a.commentOnReset(g)
	}
	leaderless := a.printLeaderlessAsJava(resets)
	ofTarget := a.reportSource(ctx, from, err)
	a.reportExcept(ctx, cl, ofTarget, func(err error) bool { return leaderless(err) || a.printResetRefusal(err, resets) })
	a.hintAtMirror(err)
	printErr := a.printResets(cl, resets, err)
	if a.noMatch(len(resets), err); len(resets) == 0 && err == nil {
		a.notef("There is no group to reset.")
	}
	if errors.Is(ofTarget, kgroups.ErrGroupNotFound) && a.args.has(flagGroupType) && !r.opts.AllTopics {
		a.notef("To create a missing group, give its one kind with %s, and add %s.", flagGroupType, flagCreate)
	}
	change, err := a.concludeResets(recording, resets, len(resets) > 0 && r.opts.DryRun, err)
	if !a.text() {
		doc := render.ResetJSON(resets, change)
		if a.document = doc; from != cl {
			doc.SourceCluster = from.reference()
		}
	}
	return errors.Join(err, printErr)
}
