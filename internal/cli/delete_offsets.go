package cli

import (
	"context"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func deleteOffsetsAction() *action {
	return &action{flag: flagDeleteOffsets, summary: "Delete a group's offsets on some topics",
		changes: true, prepare: prepareDeleteOffsets,
		flags:    slices.Concat([]*flag{flagGroup, flagGroupType, flagTopic, flagDryRun, flagExecute}, offsetChangeFlags),
		ownHelp:  map[*flag]string{flagGroup: "The group.", flagExecute: "Accepted, and makes no difference."},
		examples: []string{"--delete-offsets --group billing --topic old-orders"}}
}

func prepareDeleteOffsets(args arguments) (job, error) {
	if !args.namesOneGroup() || !args.has(flagTopic) {
		return job{}, usage("%s needs one %s and at least one %s", flagDeleteOffsets, flagGroup, flagTopic)
	}
	topics, err := args.topics(flagTopic)
	kinds, kindsErr := args.kinds()
	accept, acceptErr := args.accepted()
	opts := kgroups.DeleteOffsetsOptions{Topics: topics, Kinds: kinds, Accept: accept, DryRun: args.has(flagDryRun)}
	return job{run: func(ctx context.Context, a *app, cl *cluster) error {
			return a.deleteOffsets(ctx, cl, args.value(flagGroup), opts)
		}},
		firstOf(err, kindsErr, acceptErr, args.atMostOne(flagDryRun, flagExecute), args.atMostOne(flagBackup, flagNoBackup))
}

func (a *app) deleteOffsets(ctx context.Context, cl *cluster, group string, opts kgroups.DeleteOffsetsOptions) error {
	recording := a.newRecording(cl)
	opts.Record, opts.Backup = recording.recorder(), recording.csv.hook()
	d, err := cl.client.DeleteOffsets(ctx, group, opts)
	recording.close(err)

	asJava := a.args.java && len(d.Partitions) > 0
	switch javaLine := javaOffsetDeletionError(d); {
	case asJava && javaLine != "":
		a.javaErrorf("%s", javaLine)
	case !asJava && err != nil:
		_ = a.report(ctx, cl, err)
	case !a.text():
	case opts.DryRun:
		a.printf("Dry run: no offset of group %s was deleted.", group)
	default:
		a.printf("Request succeeded for deleting offsets from group %s.", group)
	}
	if a.text() && len(d.Partitions) > 0 && !isHazard(err) {
		render.OffsetDeletion(a.stdout(), d, func(p kgroups.PartitionDeletion) string { return javaException(p.Err) })
	}
	var hazards hazardList
	hazards.add(group, d.Hazards)
	a.printHazards(hazards, err)
	change, err := recording.finish(err)
	a.document = render.OffsetDeletionJSON(d, change)
	return err
}
