package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/cli/keeplist"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagNotIn = &args.Flag{Name: "not-in", Arity: args.OneValue, Value: "FILE",
		Help: "Selector: members that are not on this list of live instances, or with - on stdin. " +
			"One name or address a line, as from kubectl get pods -o name."}
)

// keepListOptions say where the keep list of --not-in is: the live instances, whose members stay.
type keepListOptions struct {
	path  string
	grace time.Duration
	// began is when the command started, and so when a list from a pipe was made.
	began time.Time
}

func (o keepListOptions) read(ctx context.Context, out *output, timeout time.Duration) (*kgroups.Roster, error) {
	path, began := o.path, o.began
	name := path
	if path == "-" {
		if stdin, ok := out.In.(*os.File); ok && console.IsTerminal(stdin) {
			return nil, args.Usage("%s - reads a list from a pipe, but stdin is a terminal", flagNotIn).
				WithHint("For example: kubectl get pods -l app=billing -o name | kgroups ... %s -", flagNotIn)
		}
		name = "stdin"
	}
	out.Progress("Waiting for the list")
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	list, err := console.Interruptibly(ctx, func() (kgroups.Roster, error) {
		if path == "-" {
			return readDated(out.In, began)
		}
		file, err := os.Open(path)
		if err != nil {
			return kgroups.Roster{}, errors.Unwrap(err)
		}
		defer func() { _ = file.Close() }()
		return readDated(file, began)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if age := began.Sub(list.Made); age > 10*time.Minute {
		out.Warnf("%s was saved %s ago, and whoever has joined or committed since stays", name, age.Round(time.Minute))
	}
	list.Grace = o.grace
	return &list, nil
}

// readDated reads a keep list, and sets when the list was made:
// a file when it was saved, and a pipe as the command began.
func readDated(from io.Reader, began time.Time) (kgroups.Roster, error) {
	list, whole, err := keeplist.Read(from)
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
		return list, fmt.Errorf("%w: the list ends without a line break, as it would if the pipeline had broken; "+
			"if it is whole, add one", kgroups.ErrRefused)
	}
	return list, nil
}

// noteUnlisted names the members that stay although the list may lack them. A dry run has them in its table.
func noteUnlisted(out *output, removals []kgroups.Removal, dryRun bool) {
	if dryRun {
		return
	}
	for _, removal := range removals {
		for _, v := range removal.Verdicts {
			switch v.Reason {
			case kgroups.RosterJustJoined, kgroups.RosterJoinUnknown, kgroups.RosterCommitted,
				kgroups.RosterAddressHidden:
				out.Notef("Left alone in group '%s': '%s' (%s).", removal.Group, v.Name(), render.KeepListReason(v))
			}
		}
	}
}
