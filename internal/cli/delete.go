package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

const someDeletionsFailed = "Deletion of some consumer groups failed:"

func deleteAction() *action {
	return &action{flag: flagDelete, summary: "Delete groups, with their offsets",
		changes: true, prepare: prepareDelete,
		flags: slices.Concat([]*flag{flagGroup, flagAllGroups, flagForce, flagGrace, flagDryRun, flagExecute}, offsetChangeFlags),
		ownHelp: map[*flag]string{
			flagForce: "Take over a group that only dead members hold open: remove them, and delete it if none comes back. Not with --all-groups or a filter.",
			flagGrace: "How long --force waits for a live member to come back. Default: 10s.",
		},
		examples: []string{"--delete --group old-billing", "--delete --group-regex 'tmp-.*' --group-state Empty"}}
}

func prepareDelete(args arguments) (job, error) {
	groups, err := args.groups(flagDelete)
	opts := kgroups.DeleteOptions{Force: args.has(flagForce), DryRun: args.dryRun()}
	var graceErr, acceptErr error
	opts.Grace, graceErr = args.duration(flagGrace, kgroups.DefaultResetGrace)
	opts.Accept, acceptErr = args.accepted()
	j := job{run: func(ctx context.Context, a *app, cl *cluster) error { return a.deleteGroups(ctx, cl, groups, opts) }}
	if opts.Force && !opts.DryRun {
		j.extraTime = opts.Grace
	}
	return j,
		firstOf(err, args.atMostOne(flagAllGroups, flagForce), args.notWithFilters(flagForce), args.onlyWith(flagGrace, flagForce), graceErr, acceptErr,
			args.atMostOne(flagDryRun, flagExecute), args.atMostOne(flagBackup, flagNoBackup))
}

func (a *app) deleteGroups(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, opts kgroups.DeleteOptions) error {
	recording := a.newRecording(cl)
	opts.Record, opts.Backup = recording.recorder(), recording.csv.hook()
	deletions, err := cl.client.DeleteGroups(ctx, groups, opts)
	recording.close(err)

	var hazards hazardList
	var deleted []string
	var failed []kgroups.Deletion
	for _, d := range deletions {
		hazards.add(d.Group, d.Hazards)
		if d.Err == nil {
			deleted = append(deleted, d.Group)
			a.noteLeftBehind(d.Group, d.Type, d.InternalTopics)
		} else {
			failed = append(failed, d)
		}
	}
	if a.args.java && len(failed) > 0 {
		a.reportDeletionsAsJava(failed)
	} else {
		if len(failed) > 0 && !isHazard(err) {
			a.errorf(someDeletionsFailed)
		}
		_ = a.report(ctx, cl, err)
	}
	for _, d := range failed {
		if errors.Is(d.Err, kgroups.ErrGroupActive) && !opts.Force && !a.args.lists() {
			a.printBlockingMembers(d.Group, d.Members)
			a.notef("Stop them; or if they are dead, use %s first, or add %s.", flagRemoveMembers, flagForce)
		}
	}

	if !a.noMatch(len(deletions), err) && a.text() {
		a.printDeleted(deleted, err == nil, opts.DryRun)
		render.Removals(a.stdout(), each.Map(deletions, func(d kgroups.Deletion) kgroups.Removal {
			return kgroups.Removal{Group: d.Group, Type: d.Type, State: d.State, Members: d.Removed}
		}))
	}
	a.printHazards(hazards, err)
	a.notePreview(len(deleted))
	change, err := recording.finish(err)
	a.document = render.DeletionJSON(deletions, change)
	return err
}

func (a *app) printDeleted(groups []string, all, dryRun bool) {
	switch {
	case !all && len(groups) == 0:
	case dryRun:
		a.printf("Dry run: these consumer groups would be deleted: %s", quoted(groups))
	case all:
		a.printf("Deletion of requested consumer groups (%s) was successful.", quoted(groups))
	default:
		fmt.Fprintln(a.stdout())
		a.printf("These consumer groups were deleted successfully: %s", quoted(groups))
	}
}
