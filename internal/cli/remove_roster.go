package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/roster"
)

var (
	flagNotIn = &flag{"not-in", oneValue, "FILE", false,
		"Selector: members that are not on this list of live instances, or with - on stdin. One name or address a line, as from kubectl get pods -o name."}
	flagMaxRemovals = &flag{"max-removals", oneValue, "N", false, "Remove nobody, and exit 1, if more than N members would go in all groups together."}
)

// readRoster reads the list of --not-in, for a command that began at the given time.
func (a *app) readRoster(ctx context.Context, cl *cluster, began time.Time, grace time.Duration) (*kgroups.Roster, error) {
	path := a.args.value(flagNotIn)
	name := path
	if path == "-" {
		if stdin, ok := a.In.(*os.File); ok && isTerminal(stdin) {
			return nil, usage("%s - reads a list from a pipe, but stdin is a terminal", flagNotIn).
				withHint("For example: kubectl get pods -l app=billing -o name | kgroups ... %s -", flagNotIn)
		}
		name = "stdin"
	}
	a.progress("Waiting for the list")
	ctx, cancel := context.WithTimeout(ctx, cl.timeout)
	defer cancel()
	list, err := interruptibly(ctx, func() (kgroups.Roster, error) {
		if path == "-" {
			return datedRoster(a.In, began)
		}
		file, err := os.Open(path)
		if err != nil {
			return kgroups.Roster{}, errors.Unwrap(err)
		}
		defer func() { _ = file.Close() }()
		return datedRoster(file, began)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if age := began.Sub(list.Made); age > 10*time.Minute {
		a.warnf("%s was saved %s ago, and whoever has joined or committed since stays", name, age.Round(time.Minute))
	}
	list.Grace = grace
	return &list, nil
}

// datedRoster sets when the list was made: a file when it was saved, and a pipe as the command began.
func datedRoster(from io.Reader, began time.Time) (kgroups.Roster, error) {
	list, whole, err := roster.Read(from)
	if err != nil {
		return list, err
	}
	list.Made = began
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.ModTime().Before(began) {
				list.Made = info.ModTime()
			}
			return list, nil // editors leave out the last line break, so the library weighs that line
		}
	}
	if !whole {
		return list, fmt.Errorf("%w: the list ends without a line break, as it would if the pipeline had broken; if it is whole, add one", kgroups.ErrRefused)
	}
	return list, nil
}

// noteUnlisted names the members that stay although the list may lack them. A dry run has them in its table.
func (a *app) noteUnlisted(removals []kgroups.Removal, dryRun bool) {
	if dryRun {
		return
	}
	for _, removal := range removals {
		for _, v := range removal.Verdicts {
			switch v.Reason {
			case kgroups.RosterJustJoined, kgroups.RosterJoinUnknown, kgroups.RosterCommitted,
				kgroups.RosterAddressHidden:
				a.notef("Left alone in group '%s': '%s' (%s).", removal.Group, v.Name(), render.RosterReason(v))
			}
		}
	}
}
