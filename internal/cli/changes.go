package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagChanges = &args.Flag{Name: "changes", Arity: args.OptionalValue, Value: "ID|FILE",
		Help: "List the changes that were made from this account, newest first: " +
			"when, by whom, why and with what outcome. With an ID, show each commit before and after. Needs no broker."}
)

var changesAction = &action{
	Action:   args.Action{Word: "changes", Flag: flagChanges, Operand: flagChanges},
	operands: "[ID|FILE]",
	summary:  "List the changes that were made, or show one",
	flags:    []*args.Flag{flagGroup},
	ownHelp:  map[*args.Flag]string{flagGroup: "Only what was done to this group. May be repeated."},
	examples: []string{"changes -g billing", "changes 9f3a61c2"},
	parse: func(line args.Line) (options, error) {
		return &changesOptions{record: line.Value(flagChanges), names: line.Values(flagGroup)}, nil
	},
}

type changesOptions struct {
	// record is an id or a path, or empty for a list of all. names narrows either to some groups.
	record string
	names  []string
}

func (*changesOptions) needs() needs { return needs{offline: true} }

func (o *changesOptions) run(_ context.Context, out *output, _ *connect.Cluster) error {
	if o.record != "" {
		return o.showChange(out)
	}
	return o.listChanges(out)
}

func (o *changesOptions) listChanges(out *output) error {
	entries, err := listRecords(out.Getenv)
	errs := []error{err}
	var summaries []render.ChangeSummary
	for _, entry := range entries {
		if out.interrupted.Err() != nil {
			errs = append(errs, out.interrupted.Err())
			break
		}
		record, err := changes.Open(entry.Path)
		errs = append(errs, err)
		if err == nil && record.Narrow(o.names) {
			summaries = append(summaries, render.SummarizeChange(record))
		}
	}
	err = errors.Join(errs...)
	out.document = render.ChangesJSON(summaries)
	switch {
	case len(summaries) == 0 && err == nil:
		out.Notef("There is no record of such a change.")
	case len(summaries) > 0 && out.text():
		render.Changes(out.Text(), summaries)
	}
	for _, failure := range causes.Leaves(err) {
		out.Errorf("%v", failure)
	}
	return err
}

func (o *changesOptions) showChange(out *output) error {
	record, err := openRecord(out.Getenv, o.record, o.names)
	if err != nil {
		out.Errorf("%v", err)
		return err
	}
	if !out.text() {
		out.document = render.ChangeJSON(record)
		return nil
	}
	render.ChangeInFull(out.Text(), record)
	if record.Tally().TouchedOffsets {
		out.Suggest("To preview the undo", undoCommand(record.Cluster, record.Path, flagDryRun))
	}
	return nil
}

func listRecords(getenv func(string) string) ([]changes.Entry, error) {
	folder, err := changes.DefaultFolder(getenv)
	if err != nil {
		return nil, err
	}
	return folder.List()
}

// openRecord reads the record with an id or at a path, narrowed by --group.
func openRecord(getenv func(string) string, named string, groups []string) (*changes.Record, error) {
	path := named
	if changes.IsID(named) {
		entries, err := listRecords(getenv)
		i := slices.IndexFunc(entries, func(e changes.Entry) bool { return strings.EqualFold(e.ID, named) })
		if i < 0 {
			return nil, cmp.Or(err, fmt.Errorf("no change has the id %s; 'kgroups changes' lists them", named))
		}
		path = entries[i].Path
	}
	record, err := changes.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("'%s' is neither a change's id nor a file; to name a group, use -g", named)
	} else if err != nil {
		return nil, err
	}
	if len(groups) > 0 && !record.Narrow(groups) {
		return nil, fmt.Errorf("change %s did nothing to %s", record.ID, nameGroups(groups))
	}
	return record, nil
}
