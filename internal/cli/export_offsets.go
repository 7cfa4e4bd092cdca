package cli

import (
	"context"
	"errors"

	"github.com/kgroups/kgroups/internal/render"
)

func exportOffsetsAction() *action {
	return &action{flag: flagExportOffsets, flags: []*flag{flagGroup, flagAllGroups}, prepare: prepareExport,
		examples: []string{"--export-offsets --group billing"}}
}

func prepareExport(args arguments) (job, error) {
	groups, err := args.groups(flagExportOffsets)
	return job{run: func(ctx context.Context, a *app) error {
		offsets, err := a.client.ExportOffsets(ctx, groups)
		if a.text() {
			err = errors.Join(err, a.printCSV(offsets))
		} else {
			a.document = render.ExportJSON(offsets)
		}
		return a.report(ctx, err)
	}}, err
}
