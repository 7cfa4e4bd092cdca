package cli

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/backup"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
)

// csvBackup writes the old offsets to the file of --backup.
type csvBackup struct {
	// path is empty without --backup.
	path        string
	groupColumn bool
	// files holds one for each kind of group, since a CSV has no place for it. The first is the one that was named.
	files []*backupFile
}

// backupFile has no File until one is written.
type backupFile struct {
	*backup.File
	kind kgroups.GroupKind
	// alone is the group that has this file to itself, since its name does not fit a group column.
	alone *string
}

func (b *csvBackup) hook() kgroups.BackupFunc {
	if b.path == "" {
		return nil
	}
	return b.save
}

func (b *csvBackup) save(offsets kgroups.Backup) error {
	together, apart := splitByCSV(offsets.Groups, b.groupColumn)
	content := map[*backupFile][]kgroups.GroupOffsets{}
	if len(together) == 0 && len(b.files) == 0 {
		b.fileFor(kgroups.KindConsumer, nil) // it is written even if it stays empty
	}
	for _, g := range together {
		f := b.fileFor(g.Type.Kind(), nil)
		content[f] = append(content[f], g)
	}
	for _, g := range apart {
		content[b.fileFor(g.Type.Kind(), &g.Group)] = []kgroups.GroupOffsets{g}
	}
	for i, f := range b.files {
		path := b.path
		if i > 0 {
			path = strings.TrimSuffix(path, ".csv") + "." + f.tag() + ".csv"
		}
		csv, err := encodeCSV(content[f], offsetcsv.Format{Groups: f.alone == nil && b.groupColumn})
		if err == nil && f.File != nil {
			err = f.Replace(csv)
		} else if err == nil {
			f.File, err = backup.Create(path, csv)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *csvBackup) fileFor(kind kgroups.GroupKind, alone *string) *backupFile {
	wanted := &backupFile{kind: kind, alone: alone}
	if i := slices.IndexFunc(b.files, func(f *backupFile) bool { return f.tag() == wanted.tag() }); i >= 0 {
		return b.files[i]
	}
	b.files = append(b.files, wanted)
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

// keep returns the main file's path, and names any others.
// If nothing has changed it frees their names, and returns none.
func (b *csvBackup) keep(out *output, changed bool) (main string) {
	for _, f := range b.files {
		switch {
		case f.File == nil:
		case !changed:
			_ = f.Remove() // a backup too many does no harm
		case main == "":
			main = f.Path()
		default:
			out.Notef("Part of the backup is in %s.", f.Path())
		}
	}
	return main
}
