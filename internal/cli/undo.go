package cli

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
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
	// files holds a backup for each kind of group, since a CSV has no place for it. The first is the main one.
	files []*backupFile
	saved kgroups.Backup
	// failed is set once an automatic backup could not be written.
	failed bool
}

// backupFile has no File until one is written.
type backupFile struct {
	*backup.File
	kind kgroups.GroupKind
	// alone is the group that has this file to itself, since its name does not fit a group column.
	alone   *string
	hasRows bool
}

func (a *app) newUndo(cl *cluster) *undo { return &undo{app: a, cluster: cl} }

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

func (u *undo) save(b kgroups.Backup) (err error) {
	together, apart := u.splitByCSV(b.Groups)
	content := map[*backupFile][]kgroups.GroupOffsets{}
	if len(together) == 0 && len(u.files) == 0 {
		u.fileFor(kgroups.KindConsumer, nil) // --backup is written even if it stays empty
	}
	for _, g := range together {
		f := u.fileFor(g.Type.Kind(), nil)
		content[f] = append(content[f], g)
	}
	for _, g := range apart {
		content[u.fileFor(g.Type.Kind(), &g.Group)] = []kgroups.GroupOffsets{g}
	}
	for i, f := range u.files {
		path, label := u.args.value(flagBackup), u.action.name
		if i > 0 {
			path, label = strings.TrimSuffix(path, ".csv")+"."+f.tag()+".csv", label+"-"+f.tag()
		} else if len(content[f]) == 1 {
			label += "-" + content[f][0].Group
		}
		format := offsetcsv.Format{Groups: f.alone == nil && !u.args.namesOneGroup()}
		if err = errors.Join(err, u.write(f, content[f], format, path, label)); err != nil && u.args.has(flagBackup) {
			return err
		}
	}
	if err == nil {
		u.saved = b
	}
	return err
}

func (u *undo) fileFor(kind kgroups.GroupKind, alone *string) *backupFile {
	wanted := &backupFile{kind: kind, alone: alone}
	if i := slices.IndexFunc(u.files, func(f *backupFile) bool { return f.tag() == wanted.tag() }); i >= 0 {
		return u.files[i]
	}
	u.files = append(u.files, wanted)
	return wanted
}

// tag sets a file's name apart from the main one's.
func (f *backupFile) tag() string {
	switch {
	case f.alone == nil:
		return string(f.kind)
	case *f.alone == "":
		return "unnamed-group"
	}
	return fmt.Sprintf("group-%08x", crc32.ChecksumIEEE([]byte(*f.alone)))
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
	for _, f := range u.files {
		selection := kindWords(f.kind)
		if len(selection) > 0 && u.action.flag == flagDelete {
			selection = append(selection, flagCreate.String())
		}
		if f.alone != nil {
			selection = append(selection, groupWords(*f.alone)...)
		} else if u.args.namesOneGroup() {
			selection = append(selection, groupWords(u.args.value(flagGroup))...)
		}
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
			u.notef("To undo: %s", u.cluster.pinnedCommand(words...))
			commands = append(commands, u.cluster.pinnedCommand(words...))
			change.Backup, change.Undo = cmp.Or(change.Backup, new(f.Path())), new(strings.Join(commands, " && "))
		}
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
	withMetadata, shared := 0, 0
	for _, g := range b.Groups {
		if g.Type.Kind() == kgroups.KindShare {
			shared += len(g.Commits)
		}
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
		{shared, "of a share group only the start offsets are saved, so on %s the records that were acknowledged beyond it come again, " +
			"and delivery counts and the group's settings are not restored"},
		{withMetadata, "the CSV has no place for the commit metadata of %s"},
	} {
		if gap.partitions > 0 {
			gaps = append(gaps, fmt.Sprintf(gap.why, render.Count(gap.partitions, "partition")))
		}
	}
	return gaps
}
