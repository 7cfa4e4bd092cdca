package cli

import (
	"context"
	"errors"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func exportOffsetsAction() *action {
	return &action{flag: flagExportOffsets, summary: "Print committed offsets as CSV",
		flags: []*flag{flagGroup, flagAllGroups}, prepare: prepareExport,
		examples: []string{"--export-offsets --group billing"}}
}

func prepareExport(args arguments) (job, error) {
	groups, err := args.groups(flagExportOffsets)
	return job{run: func(ctx context.Context, a *app, cl *cluster) error {
		offsets, err := cl.client.ExportOffsets(ctx, groups)
		a.noMatch(len(offsets), err)
		a.warnOfNegativeCommits(offsets)
		if a.text() {
			a.noteKindsInCSV(offsets)
			printErr := a.printCSV(cl, offsets)
			return errors.Join(a.report(ctx, cl, err), printErr)
		}
		a.document = render.ExportJSON(offsets)
		return a.report(ctx, cl, err)
	}}, err
}

func (a *app) warnOfNegativeCommits(offsets []kgroups.GroupOffsets) {
	var groups []string
	count := 0
	for _, g := range offsets {
		if len(g.Negative) > 0 {
			groups, count = append(groups, g.Group), count+len(g.Negative)
		}
	}
	if count > 0 {
		a.warnf("the export leaves out %s of %s: a negative number is no position in a log",
			render.Count(count, "negative commit"), someQuoted(groups))
	}
}
