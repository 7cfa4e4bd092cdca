package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/each"
)

// checkSpelling refuses a file in which a group seems to be misspelt, and warns where one may be.
// Two groups can have names that look alike, so the cluster is asked which of them exist.
func (f *offsetsFile) checkSpelling(ctx context.Context, out *output, client *kgroups.Client) error {
	if len(f.lookAlikes) == 0 {
		return nil
	}
	names := each.Map(f.lookAlikes, func(l offsetcsv.LookAlike) string { return l.Group })
	// If the cluster cannot be read, the reset will say so.
	snapshot, _ := client.Describe(ctx, kgroups.Groups(names...), kgroups.DescribeOptions{})
	missing := map[string]bool{}
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		missing[g.Name] = errors.Is(g.Err, kgroups.ErrGroupNotFound)
	}
	var doubts []offsetcsv.LookAlike
	for _, l := range f.lookAlikes {
		if l.Suspect && missing[l.Group] {
			return fmt.Errorf("%s: %s, and does not exist; correct its name, or if it is a group of its own, "+
				"remove its rows or name it with %s", f.name, l, flagGroup)
		}
		if l.LeftOut || missing[l.Group] {
			doubts = append(doubts, l)
		}
	}
	const shown = 10
	for _, l := range doubts[:min(len(doubts), shown)] {
		if l.LeftOut {
			out.Warnf("%s: %s; its rows are passed over", f.name, l)
		} else {
			out.Warnf("%s: %s, and does not exist", f.name, l)
		}
	}
	return nil
}
