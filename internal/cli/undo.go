package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var flagUndo = &flag{"undo", optionalValue, "ID|FILE", false,
	"Take back a change of offsets, by default this cluster's last: offsets, metadata and deleted groups. " +
		"Only a preview unless --execute is given. A running group is taken over, as by --force. An undo can be undone."}

func undoAction() *action {
	return &action{flag: flagUndo, summary: "Take a change back; a preview without --execute", changes: true, prepare: prepareUndo,
		flags: slices.Concat([]*flag{flagGroup, flagDryRun, flagExecute, flagGrace, flagWait, flagWaitTimeout}, offsetChangeFlags),
		ownHelp: map[*flag]string{
			flagGroup:   "Only this group's part of the change; without an ID, of the last change that it had. May be repeated.",
			flagExecute: "Commit the old offsets.",
			flagGrace:   "How long to watch for the removed members of a running group to come back. Default: 10s.",
			flagWait:    "Wait for a running group to have no members, and do not take it over.",
		},
		examples: []string{"--undo", "--undo 9f3a61c2 --execute"}}
}

func prepareUndo(args arguments) (job, error) {
	opts := kgroups.UndoOptions{DryRun: !args.has(flagExecute)}
	var waitErr, graceErr, acceptErr error
	opts.Wait, waitErr = args.wait()
	opts.Grace, graceErr = args.duration(flagGrace, kgroups.DefaultResetGrace)
	opts.Accept, acceptErr = args.accepted()
	extra := opts.Wait
	if opts.Wait == 0 && !opts.DryRun {
		extra = opts.Grace
	}
	return job{extraTime: extra, run: func(ctx context.Context, a *app, cl *cluster) error { return a.undo(ctx, cl, opts) }},
		firstOf(waitErr, graceErr, acceptErr, args.atMostOne(flagDryRun, flagExecute), args.atMostOne(flagGrace, flagWait),
			args.atMostOne(flagBackup, flagNoBackup))
}

func (a *app) undo(ctx context.Context, cl *cluster, opts kgroups.UndoOptions) error {
	record, err := a.recordToUndo(ctx, cl)
	if err != nil {
		_ = a.report(ctx, cl, err)
		if errors.Is(err, changes.ErrNotARecord) {
			a.notef("A CSV of offsets is restored with %s %s FILE.", flagResetOffsets, flagFromFile)
		}
		return err
	}
	a.notef("Change %s, of %s by %s@%s: %s", record.ID, record.Time.UTC().Format(time.RFC3339), record.User, record.Host, record.Command)
	a.progress("Waiting for the cluster")

	recording := a.newRecording(cl)
	recording.header.Undoes, recording.undone = record.ID, record.Path
	opts.Record, opts.Backup = recording.recorder(), recording.csv.hook()
	resets, err := cl.client.Undo(ctx, kgroups.Change{ClusterID: record.Cluster.ID, Groups: record.Groups}, opts)
	recording.close(err)

	for _, g := range resets {
		a.commentOnReset(g)
	}
	_ = a.report(ctx, cl, err)
	hasPartitions := slices.ContainsFunc(resets, func(g kgroups.GroupReset) bool { return len(g.Partitions) > 0 })
	if a.text() && hasPartitions && !isHazard(err) && !errors.Is(err, errNoRecord) {
		render.ResetPreview(a.stdout(), resets)
	}
	if !hasPartitions && err == nil {
		a.notef("There is nothing to undo: every commit is as it was before that change.")
	}
	change, err := a.concludeResets(recording, resets, hasPartitions && opts.DryRun, err)
	if !a.text() {
		a.document = render.UndoJSON(resets, change, record)
	}
	return err
}

// recordToUndo returns the part of a record that the flags ask for, if that has offsets.
func (a *app) recordToUndo(ctx context.Context, cl *cluster) (record *changes.Record, err error) {
	if named := a.args.value(flagUndo); named != "" {
		record, err = interruptibly(ctx, func() (*changes.Record, error) { return a.openRecord(named) })
	} else {
		record, err = a.lastRecord(ctx, cl)
	}
	if err == nil && !record.Tally().TouchedOffsets {
		err = fmt.Errorf("change %s touched no offset, so there is nothing to undo: a removed member can only rejoin by itself; %s lists earlier changes",
			record.ID, flagChanges)
	}
	return record, err
}

// lastRecord passes over the changes that did nothing. It stops at a record that it cannot read, which may be the one.
func (a *app) lastRecord(ctx context.Context, cl *cluster) (*changes.Record, error) {
	entries, err := a.listRecords()
	if err != nil {
		return nil, err
	}
	identity, err := cl.client.Identify(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		record, err := interruptibly(ctx, func() (*changes.Record, error) { return changes.Open(entry.Path) })
		if err != nil {
			return nil, err
		}
		here := record.Cluster.ID == identity.ID && (identity.ID != "" || slices.Equal(record.Cluster.Servers, cl.servers))
		if here && record.Narrow(a.args.values[flagGroup]) && record.Tally().Outcome() != kgroups.OutcomeFailed {
			return record, nil
		}
	}
	return nil, fmt.Errorf("this machine has no record of such a change on the cluster %s; %s lists those that it has", cl.whereabouts(), flagChanges)
}
