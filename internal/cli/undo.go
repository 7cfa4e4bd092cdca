package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/backup"
	"github.com/kgroups/kgroups/internal/render"
)

// undo keeps the old offsets of one command, and says how to get them back.
type undo struct {
	*app
	file  *backup.File
	saved kgroups.Backup
	// failed is set once an automatic backup could not be written.
	failed bool
}

func (a *app) newUndo() *undo { return &undo{app: a} }

func (u *undo) hook() kgroups.BackupFunc {
	if u.args.has(flagNoBackup) {
		return nil
	}
	return func(b kgroups.Backup) error {
		err := u.save(b)
		if err == nil || u.args.has(flagBackup) {
			return err
		}
		if !u.failed {
			u.warnf("the old offsets could not be saved, so undo may not be possible: %v", err)
			u.flush()
		}
		u.failed = true
		return nil
	}
}

func (u *undo) save(b kgroups.Backup) error {
	csv, err := u.encodeCSV(b.Groups, false)
	switch {
	case err != nil:
	case u.file != nil:
		err = u.file.Replace(csv)
	case u.args.has(flagBackup):
		u.file, err = backup.Create(u.args.value(flagBackup), csv)
	case len(b.Groups) > 0:
		var dir string
		if dir, err = backup.Dir(u.Getenv); err == nil {
			label := u.action.name
			if len(b.Groups) == 1 {
				label += "-" + b.Groups[0].Group
			}
			u.file, err = backup.CreateIn(dir, label, time.Now(), csv)
		}
	}
	if err == nil {
		u.saved = b
	}
	return err
}

// finish prints how to undo, or drops the backup if nothing has changed.
// running is set if the group will have members that the undo must remove.
func (u *undo) finish(changed, running, dryRun bool) render.Change {
	change := render.Change{DryRun: dryRun}
	if !changed {
		if u.file != nil {
			_ = u.file.Remove() // a backup too many does no harm
		}
		return change
	}
	if u.file != nil && len(u.saved.Groups) > 0 {
		words := []string{flagResetOffsets.String()}
		if u.args.namesOneGroup() {
			words = append(words, withValue(flagGroup, u.args.value(flagGroup))...)
		}
		words = append(append(words, withValue(flagFromFile, u.file.Path())...), flagExecute.String())
		if running {
			words = append(words, flagForce.String())
		}
		change.Backup, change.Undo = new(u.file.Path()), new(u.command(words...))
		u.notef("To undo: %s", *change.Undo)
	}
	if gaps := undoGaps(u.saved); len(gaps) > 0 {
		u.warnf("an undo cannot be whole: %s", strings.Join(gaps, "; "))
	}
	return change
}

// mayHaveChanged reports whether an outcome leaves something to undo.
func mayHaveChanged(o kgroups.Outcome) bool {
	return o == kgroups.OutcomeDone || o == kgroups.OutcomeUnknown
}

func undoGaps(b kgroups.Backup) (gaps []string) {
	withMetadata := 0
	for _, g := range b.Groups {
		for _, c := range g.Commits {
			if c.Metadata != "" {
				withMetadata++
			}
		}
	}
	for _, gap := range []struct {
		partitions int
		why        string
	}{
		{b.Uncommitted, "%s had no commit"},
		{b.OutOfRange, "on %s the records at the old offset have expired or never existed"},
		{b.Negative, "a backup cannot restore the negative commit of %s"},
		{withMetadata, "the CSV has no place for the commit metadata of %s"},
	} {
		if gap.partitions > 0 {
			gaps = append(gaps, fmt.Sprintf(gap.why, render.Count(gap.partitions, "partition")))
		}
	}
	return gaps
}
