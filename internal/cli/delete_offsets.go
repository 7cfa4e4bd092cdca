package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/render"
)

func deleteOffsetsAction() *action {
	return &action{flag: flagDeleteOffsets, changes: true, prepare: prepareDeleteOffsets,
		flags:    []*flag{flagGroup, flagTopic, flagDryRun, flagExecute, flagBackup, flagNoBackup},
		wording:  map[*flag]string{flagGroup: "The group."},
		examples: []string{"--delete-offsets --group billing --topic old-orders"}}
}

func prepareDeleteOffsets(args arguments) (job, error) {
	if !args.namesOneGroup() || !args.has(flagTopic) {
		return job{}, usage("%s needs one %s and at least one %s", flagDeleteOffsets, flagGroup, flagTopic)
	}
	topics, err := args.topics(flagTopic)
	opts := kgroups.DeleteOffsetsOptions{Topics: topics, DryRun: args.has(flagDryRun)}
	return job{run: func(ctx context.Context, a *app) error { return a.deleteOffsets(ctx, args.value(flagGroup), opts) }},
		firstOf(err, args.atMostOne(flagDryRun, flagExecute), args.atMostOne(flagBackup, flagNoBackup))
}

func (a *app) deleteOffsets(ctx context.Context, group string, opts kgroups.DeleteOffsetsOptions) error {
	undo := a.newUndo()
	opts.Backup = undo.hook()
	d, err := a.client.DeleteOffsets(ctx, group, opts)

	switch {
	case err != nil && a.args.java && len(d.Partitions) > 0:
		a.javaErrorf("%s", javaOffsetDeletionError(d))
	case err != nil:
		_ = a.report(ctx, err)
	case !a.text():
	case opts.DryRun:
		a.printf("Dry run: no offset of group %s was deleted.", group)
	default:
		a.printf("Request succeeded for deleting offsets from group %s.", group)
	}
	if a.text() && len(d.Partitions) > 0 {
		render.OffsetDeletion(a.stdout(), d, func(p kgroups.PartitionDeletion) string { return javaException(p.Err) })
	}
	changed := slices.ContainsFunc(d.Partitions, func(p kgroups.PartitionDeletion) bool {
		return p.Outcome == kgroups.OutcomeDone || p.Outcome == kgroups.OutcomeUnknown
	})
	running := d.State != kgroups.StateEmpty && d.State != kgroups.StateDead
	a.document = render.OffsetDeletionJSON(d, undo.finish(changed, running, opts.DryRun))
	return err
}

func javaOffsetDeletionError(d kgroups.OffsetDeletion) string {
	if d.Err == nil {
		return "Encountered some partition-level error, see the follow-up details."
	}
	if _, known := errors.AsType[*kerr.Error](d.Err); known {
		if _, message, ok := strings.Cut(javaException(d.Err), "Exception: "); ok {
			return message
		}
	}
	return "Encountered some unknown error: " + d.Err.Error()
}
