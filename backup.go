package kgroups

import (
	"fmt"
	"slices"
)

// Backup is the offsets that an operation replaces or deletes, as ExportOffsets gives them.
// Unlike a Change, it cannot bring back a negative commit, or the lack of one.
type Backup struct{ Groups []GroupOffsets }

// BackupFunc saves a Backup. It is called before anything is changed, and an
// error from it stops the operation. If commits turn out to have moved since,
// it is called once more at the end, with the ones that were really replaced.
type BackupFunc func(Backup) error

// OldOffsets returns the positions that a change has replaced, may have, or will, for ToOffsets.
func (c GroupChange) OldOffsets() GroupOffsets {
	offsets := GroupOffsets{Group: c.Group, Type: c.Type, Commits: make([]Commit, 0, len(c.Partitions))}
	for _, p := range c.Partitions {
		if p.Outcome != OutcomeFailed && p.Before.offset().Valid {
			offsets.Commits = append(offsets.Commits, Commit{p.TopicPartition, p.Before.Offset, p.Before.Metadata})
		}
		if p.TopicID != [16]byte{} {
			if offsets.TopicIDs == nil {
				offsets.TopicIDs = map[string][16]byte{}
			}
			offsets.TopicIDs[p.Topic] = p.TopicID
		}
	}
	return offsets
}

func backupOf[T task](tasks []T) (b Backup) {
	for _, t := range tasks {
		if offsets := t.account().OldOffsets(); len(offsets.Commits) > 0 {
			b.Groups = append(b.Groups, offsets)
		}
	}
	return b
}

// updateBackup saves again if the commits that were replaced differ from those that were saved first.
func updateBackup[T task](save BackupFunc, first Backup, tasks []T) error {
	now := backupOf(tasks)
	same := func(a, b GroupOffsets) bool { return a.Group == b.Group && slices.Equal(a.Commits, b.Commits) }
	if slices.EqualFunc(first.Groups, now.Groups, same) {
		return nil
	}
	if err := save(now); err != nil {
		return fmt.Errorf("the backup holds the commits from just before, not the last ones: %w", err)
	}
	return nil
}
