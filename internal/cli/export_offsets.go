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
		if a.text() {
			return a.exportCSV(ctx, cl, offsets, err)
		}
		a.warnOfNegativeCommits(offsets)
		a.document = render.ExportJSON(offsets)
		return a.report(ctx, cl, err)
	}}, err
}

// exportCSV prints the groups of one kind. A row does not tell its group's kind, so a
// file of several would bring a deleted share group back as a consumer group.
func (a *app) exportCSV(ctx context.Context, cl *cluster, offsets []kgroups.GroupOffsets, readErr error) error {
	kind := a.kindOfCSV(offsets)
	var held []kgroups.GroupOffsets
	others, isLeftOut := map[kgroups.GroupKind][]string{}, map[string]bool{}
	for _, g := range offsets {
		if g.Type.Kind() == kind {
			held = append(held, g)
		} else if len(g.Commits) > 0 || g.Err != nil && a.args.lists() {
			others[g.Type.Kind()], isLeftOut[g.Group] = append(others[g.Type.Kind()], g.Group), true
		}
	}
	a.warnOfNegativeCommits(held)
	a.warnOfMetadata(held)
	if kind != kgroups.KindConsumer && len(held) > 0 {
		names := each.Map(held, func(g kgroups.GroupOffsets) string { return g.Group })
		a.notef("A CSV does not hold a group's kind: restore %s with %s %s.", someQuoted(names), flagGroupType, kind)
	}
	// The file is no worse for a fault in a group that it would not have held.
	errs := slices.DeleteFunc(leaves(readErr), func(err error) bool {
		e, ofGroup := errors.AsType[*kgroups.GroupError](err)
		return ofGroup && isLeftOut[e.Group]
	})
	for _, other := range groupKinds {
		if others[other] == nil {
			continue
		}
		leftOut := fmt.Errorf("a CSV holds one kind of group, so it leaves out %s (%s); export that kind with %s %s",
			render.Count(len(others[other]), string(other)+" group"), someQuoted(others[other]), flagGroupType, other)
		if a.args.lists() && !a.args.has(flagGroupType) {
			a.warnf("%v", leftOut)
		} else {
			errs = append(errs, leftOut) // these were asked for, by name or by kind
		}
	}
	printErr := a.printCSV(cl, held)
	return errors.Join(a.report(ctx, cl, errors.Join(errs...)), printErr)
}

// kindOfCSV returns the first of the kinds that were asked for. For a listing
// it goes by the flags alone, so that a script gets the same kind each time.
func (a *app) kindOfCSV(offsets []kgroups.GroupOffsets) kgroups.GroupKind {
	asked, _ := a.args.kinds()
	if !a.args.lists() {
		asked = nil
		for _, g := range offsets {
			if len(g.Commits)+len(g.Negative) > 0 {
				asked = append(asked, g.Type.Kind())
			}
		}
	}
	for _, kind := range groupKinds {
		if slices.Contains(asked, kind) {
			return kind
		}
	}
	return kgroups.KindConsumer
}

func (a *app) warnOfNegativeCommits(offsets []kgroups.GroupOffsets) {
	count, groups := countCommits(offsets, func(g kgroups.GroupOffsets) int { return len(g.Negative) })
	if count > 0 {
		a.warnf("the export leaves out %s of %s: a negative number is no position in a log",
			render.Count(count, "negative commit"), someQuoted(groups))
	}
}

func (a *app) warnOfMetadata(offsets []kgroups.GroupOffsets) {
	count, groups := countCommits(offsets, func(g kgroups.GroupOffsets) (count int) {
		for _, c := range g.Commits {
			if c.Metadata != "" {
				count++
			}
		}
		return count
	})
	if count > 0 {
		a.warnf("a CSV has no place for the metadata of %s of %s; %s shows it",
			render.Count(count, "commit"), someQuoted(groups), flagJSON)
	}
}

// countCommits adds up what in counts for each group, and names the groups that have any.
func countCommits(offsets []kgroups.GroupOffsets, in func(kgroups.GroupOffsets) int) (total int, groups []string) {
	for _, g := range offsets {
		count := in(g)
		if count > 0 {
			total, groups = total+count, append(groups, g.Group)
		}
	}
	return total, groups
}
