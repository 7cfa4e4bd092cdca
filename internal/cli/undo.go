package cli

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/backup"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/cli/render"
)

// undo keeps the old offsets of one command, and says how to get them back.
type undo struct {
	*app
	cluster *cluster
	// shared is the main backup. A group whose name does not fit its group column gets a file of its own, in apart.
	shared backupFile
	apart  map[string]*backupFile
	saved  kgroups.Backup
	// failed is set once an automatic backup could not be written.
	failed bool
}

// backupFile has no File until one is written.
type backupFile struct {
	*backup.File
	hasRows bool
}

func (a *app) newUndo(cl *cluster) *undo {
	return &undo{app: a, cluster: cl, apart: map[string]*backupFile{}}
}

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
	together, apart := u.splitByCSV(b.Groups)
	label := u.action.name
	if len(together) == 1 {
		label += "-" + together[0].Group
	}
	err := u.write(&u.shared, together, offsetcsv.Format{Groups: !u.args.namesOneGroup()}, u.args.value(flagBackup), label)
	if err != nil && u.args.has(flagBackup) {
		return err
	}
	for _, g := range apart {
		if u.apart[g.Group] == nil {
			u.apart[g.Group] = &backupFile{}
		}
	}
	for group, f := range u.apart {
		own := slices.DeleteFunc(slices.Clone(apart), func(g kgroups.GroupOffsets) bool { return g.Group != group })
		tag := "unnamed-group"
		if group != "" {
			tag = fmt.Sprintf("group-%08x", crc32.ChecksumIEEE([]byte(group)))
		}
		path := strings.TrimSuffix(u.args.value(flagBackup), ".csv") + "." + tag + ".csv"
		err = errors.Join(err, u.write(f, own, offsetcsv.Format{}, path, u.action.name+"-"+tag))
	}
	if err == nil {
		u.saved = b
	}
	return err
}

// write creates or updates one file: at path with --backup, else under a name made of label.
func (u *undo) write(f *backupFile, groups []kgroups.GroupOffsets, format offsetcsv.Format, path, label string) error {
	csv, err := encodeCSV(groups, format)
	switch {
	case err != nil:
	case f.File != nil:
		err = f.Replace(csv)
	case u.args.has(flagBackup):
		f.File, err = backup.Create(path, csv)
	case len(groups) > 0:
		var dir string
		if dir, err = backup.Dir(u.Getenv); err == nil {
			f.File, err = backup.CreateIn(dir, label, time.Now(), csv)
		}
	}
	if err == nil {
		f.hasRows = len(groups) > 0
	}
	return err
}

// finish prints how to undo, or drops the backup if nothing has changed.
// running is set if the group will have members that the undo must remove.
func (u *undo) finish(changed, running, dryRun bool) render.Change {
	change := render.Change{DryRun: dryRun}
	var commands []string
	finishFile := func(f *backupFile, selection []string) {
		switch {
		case f.File == nil:
		case !changed:
			_ = f.Remove() // a backup too many does no harm
		case f.hasRows:
			words := slices.Concat([]string{flagResetOffsets.String()}, selection,
				withValue(flagFromFile, f.Path()), []string{flagExecute.String()})
			if running {
				words = append(words, flagForce.String())
			}
			u.notef("To undo: %s", u.cluster.command(words...))
			commands = append(commands, u.cluster.command(words...))
			change.Backup, change.Undo = cmp.Or(change.Backup, new(f.Path())), new(strings.Join(commands, " && "))
		}
	}
	var selection []string
	if u.args.namesOneGroup() {
		selection = groupWords(u.args.value(flagGroup))
	}
	finishFile(&u.shared, selection)
	for _, group := range slices.Sorted(maps.Keys(u.apart)) {
		finishFile(u.apart[group], groupWords(group))
	}
	if !changed {
		return change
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
