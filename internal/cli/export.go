package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

var (
	flagExportOffsets = &args.Flag{Name: "export-offsets",
		Help: "Print committed offsets as CSV for --from-file: three columns for one --group, else four."}
)

var exportAction = &action{
	Action:   args.Action{Word: "export", Flag: flagExportOffsets, Operand: flagGroup},
	operands: "GROUP...",
	summary:  "Print committed offsets as CSV",
	flags:    withSelection(),
	examples: []string{"export billing"},
	parse:    parseExport,
}

type exportOptions struct{ selection }

func parseExport(line args.Line) (options, error) {
	groups, err := parseSelection(line, flagExportOffsets)
	return &exportOptions{groups}, err
}

func (*exportOptions) needs() needs { return needs{} }

func (o *exportOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	offsets, err := cl.Client.ExportOffsets(ctx, o.groups)
	o.noMatch(out, len(offsets), err)
	if out.text() {
		return o.exportCSV(ctx, out, cl, offsets, err)
	}
	warnOfNegativeCommits(out, offsets)
	out.document = render.ExportJSON(offsets)
	return out.report(ctx, cl, err)
}

// exportCSV prints the groups of one kind. A row does not tell its group's kind, so a
// file of several would bring a deleted share group back as a consumer group.
func (o *exportOptions) exportCSV(
	ctx context.Context, out *output, cl *connect.Cluster, offsets []kgroups.GroupOffsets, readErr error,
) error {
	kind := o.kindOfCSV(offsets)
	var held []kgroups.GroupOffsets
	others, isLeftOut := map[kgroups.GroupKind][]string{}, map[string]bool{}
	for _, g := range offsets {
		if g.Type.Kind() == kind {
			held = append(held, g)
		} else if len(g.Commits) > 0 || g.Err != nil && o.listed() {
			others[g.Type.Kind()] = append(others[g.Type.Kind()], g.Group)
			isLeftOut[g.Group] = true
		}
	}
	warnOfNegativeCommits(out, held)
	warnOfMetadata(out, held)
	if kind != kgroups.KindConsumer && len(held) > 0 {
		names := each.Map(held, func(g kgroups.GroupOffsets) string { return g.Group })
		out.Notef("A CSV does not hold a group's kind: restore %s with %s %s.", render.SomeQuoted(names), flagGroupType,
			kind)
	}
	// The file is no worse for a fault in a group that it would not have held.
	errs := slices.DeleteFunc(causes.Leaves(readErr), func(err error) bool {
		e, ofGroup := errors.AsType[*kgroups.GroupError](err)
		return ofGroup && isLeftOut[e.Group]
	})
	for _, other := range groupKinds {
		if others[other] == nil {
			continue
		}
		leftOut := fmt.Errorf("a CSV holds one kind of group, so it leaves out %s (%s); export that kind with %s %s",
			words.Plural(len(others[other]), string(other)+" group"), render.SomeQuoted(others[other]), flagGroupType,
			other)
		if o.listed() && !o.kindsGiven {
			out.Warnf("%v", leftOut)
		} else {
			errs = append(errs, leftOut) // these were asked for, by name or by kind
		}
	}
	printErr := printCSV(out, held, offsetcsv.Format{Groups: !o.namesOne()},
		func(group string) string { return groupCommand(cl, exportAction, group) })
	return errors.Join(out.report(ctx, cl, errors.Join(errs...)), printErr)
}

// kindOfCSV returns the first of the kinds that were asked for. For a listing
// it goes by the flags alone, so that a script gets the same kind each time.
func (o *exportOptions) kindOfCSV(offsets []kgroups.GroupOffsets) kgroups.GroupKind {
	asked := o.kinds
	if !o.listed() {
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

func warnOfNegativeCommits(out *output, offsets []kgroups.GroupOffsets) {
	count, groups := countCommits(offsets, func(g kgroups.GroupOffsets) int { return len(g.Negative) })
	if count > 0 {
		out.Warnf("the export leaves out %s of %s: a negative number is no position in a log",
			words.Plural(count, "negative commit"), render.SomeQuoted(groups))
	}
}

func warnOfMetadata(out *output, offsets []kgroups.GroupOffsets) {
	count, groups := countCommits(offsets, func(g kgroups.GroupOffsets) (count int) {
		for _, c := range g.Commits {
			if c.Metadata != "" {
				count++
			}
		}
		return count
	})
	if count > 0 {
		out.Warnf("a CSV has no place for the metadata of %s of %s; %s shows it",
			words.Plural(count, "commit"), render.SomeQuoted(groups), flagJSON)
	}
}

// countCommits adds up what in counts for each group, and names the groups that have any.
func countCommits(offsets []kgroups.GroupOffsets, in func(kgroups.GroupOffsets) int) (total int, groups []string) {
	for _, g := range offsets {
		count := in(g)
		if count > 0 {
			total += count
			groups = append(groups, g.Group)
		}
	}
	return total, groups
}
