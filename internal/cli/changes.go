package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var flagChanges = &flag{"changes", optionalValue, "ID|FILE", false,
	"List the changes that were made from this account, newest first: when, by whom, why and with what outcome. " +
		"With an ID, show each commit before and after. Needs no broker."}

func changesAction() *action {
	return &action{flag: flagChanges, summary: "List the changes that were made, or show one",
		flags: []*flag{flagGroup}, ownHelp: map[*flag]string{flagGroup: "Only what was done to this group. May be repeated."},
		examples: []string{"--changes --group billing", "--changes 9f3a61c2"},
		prepare: func(args arguments) (job, error) {
			if args.value(flagChanges) != "" {
				return job{runOffline: (*app).showChange}, nil
			}
			return job{runOffline: (*app).listChanges}, nil
		}}
}

func (a *app) listRecords() ([]changes.Entry, error) {
	folder, err := changes.DefaultFolder(a.Getenv)
	if err != nil {
		return nil, err
	}
	return folder.List()
}

// openRecord reads the record with an id or at a path, narrowed by --group.
func (a *app) openRecord(named string) (*changes.Record, error) {
	path := named
	if changes.IsID(named) {
		entries, err := a.listRecords()
		i := slices.IndexFunc(entries, func(e changes.Entry) bool { return strings.EqualFold(e.ID, named) })
		if i < 0 {
			return nil, firstOf(err, fmt.Errorf("no change has the id %s; %s lists them", named, flagChanges))
		}
		path = entries[i].Path
	}
	record, err := changes.Open(path)
	if err != nil {
		return nil, err
	}
	if groups := a.args.values[flagGroup]; len(groups) > 0 && !record.Narrow(groups) {
		return nil, fmt.Errorf("change %s did nothing to %s", record.ID, nameGroups(groups))
	}
	return record, nil
}

func (a *app) listChanges() error {
	entries, err := a.listRecords()
	errs := []error{err}
	var summaries []render.ChangeSummary
	for _, entry := range entries {
		if a.interrupted.Err() != nil {
			errs = append(errs, a.interrupted.Err())
			break
		}
		record, err := changes.Open(entry.Path)
		if errs = append(errs, err); err == nil && record.Narrow(a.args.values[flagGroup]) {
			summaries = append(summaries, render.SummarizeChange(record))
		}
	}
	err = errors.Join(errs...)
	switch a.document = render.ChangesJSON(summaries); {
	case len(summaries) == 0 && err == nil:
		a.notef("There is no record of such a change.")
	case len(summaries) > 0 && a.text():
		render.Changes(a.stdout(), summaries)
	}
	for _, failure := range leaves(err) {
		a.errorf("%v", failure)
	}
	return err
}

func (a *app) showChange() error {
	record, err := a.openRecord(a.args.value(flagChanges))
	if err != nil {
		a.errorf("%v", err)
		return err
	}
	if !a.text() {
		a.document = render.ChangeJSON(record)
		return nil
	}
	render.ChangeInFull(a.stdout(), record)
	if record.Tally().TouchedOffsets {
		a.notef("To preview the undo: %s", undoCommand(record.Cluster, record.Path, flagDryRun))
	}
	return nil
}
