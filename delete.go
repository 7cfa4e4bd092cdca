package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// DeleteOptions shape the deletion of groups.
type DeleteOptions struct {
	// Force first removes the members, for groups that only dead members hold
	// open. A live member creates the group anew, without its offsets. It does not
	// go with AllGroups.
	Force bool
	// Backup, if set, gets the offsets that are deleted. A dry run does not call it.
	Backup BackupFunc
	// DryRun plans the deletion and changes nothing.
	DryRun bool
}

// Deletion is the result of deleting one group.
type Deletion struct {
	Group string
	// Type and State are as before, and empty if the group could not be described.
	Type  GroupType
	State GroupState
	// InternalTopics are those of a streams group. A deletion leaves them, and the local state.
	InternalTopics []string
	// Members stood in the way, if Err is ErrGroupActive.
	Members []Member
	// Removed holds the members that Force removed, or would remove.
	Removed []MemberResult
	Outcome Outcome
	Err     error
}

// DeleteGroups deletes groups with their offsets. It needs DELETE on them. A share or streams group
// fails with ErrNotConsumerGroup unless the selection is OfKinds it, and one with members with ErrGroupActive.
func (c *Client) DeleteGroups(ctx context.Context, groups GroupSelection, opts DeleteOptions) ([]Deletion, error) {
	if err := groups.validate(); err != nil {
		return nil, err
	}
	if groups.listed && opts.Force {
		return nil, invalid("Force takes named groups, not AllGroups")
	}
	r := c.route(ctx)
	defer r.Close()
	backingUp := opts.Backup != nil && !opts.DryRun
	s, err := readSnapshot(ctx, r, groups, reading{commits: true, logsFollow: backingUp, permissions: true, removal: opts.Force})
	if err != nil {
		return nil, err
	}
	deletions, tasks := make([]Deletion, len(s.Groups)), make([]*deleteTask, len(s.Groups))
	for i := range s.Groups {
		g := &s.Groups[i]
		deletions[i] = planDeletion(*g, groups, opts.Force)
		tasks[i] = &deleteTask{takeover: newTakeover(r, g, opts.Force, "group deleted by kgroups"), result: &deletions[i], described: g}
	}
	if backingUp {
		glanceAtLogs(ctx, r, s.Groups)
	}
	return deletions, carryOut(ctx, r, tasks, opts.DryRun, opts.Backup)
}

func (p Partition) hasCommit() bool { return p.Commit.Valid || p.Commit.negative() }

// glanceAtLogs serves only Backup.OutOfRange, so it waits for no broker for long.
func glanceAtLogs(ctx context.Context, r *wire.Router, groups []Group) {
	ctx, cancel := wire.OptionalStep(ctx, time.Second)
	defer cancel()
	attachLogs(ctx, r, groups, logs.Start, logs.End)
}

func planDeletion(g Group, groups GroupSelection, force bool) Deletion {
	// The Java tool deletes any classic group, and scripts clean up Connect's that way.
	if !g.traits().Deletable || force || !slices.Contains(groups.changeable(), KindConsumer) {
		g.require(groups.changeable())
	}
	d := Deletion{Group: g.Name, Type: g.Type, State: g.State, InternalTopics: g.InternalTopics, Outcome: OutcomeFailed, Err: g.Err}
	for _, p := range g.Partitions {
		d.Err = cmp.Or(d.Err, p.Commit.Err)
	}
	d.Err = cmp.Or(d.Err, wire.ToDelete.CheckGroup(g.hints.Allowed), checkTakeover(&g, force))
	if d.Err == nil {
		d.Outcome, d.Removed = OutcomePlanned, plannedRemovals(g.Members)
	} else if errors.Is(d.Err, ErrGroupActive) {
		d.Members = g.Members
	}
	return d
}

// deleteTask carries one group's deletion through.
type deleteTask struct {
	takeover
	result *Deletion
	// described is kept up to date with the commits that are about to go.
	described *Group
	// unsure is set once a request may have taken effect.
	unsure bool
}

func (t *deleteTask) pending() bool { return t.result.Outcome == OutcomePlanned }

func (t *deleteTask) backUp(b *Backup) {
	if t.result.Outcome != OutcomeFailed {
		partitions := t.described.Partitions
		b.add(t.Group, t.result.Type, len(partitions), func(i int) (Partition, bool) { return partitions[i], partitions[i].hasCommit() })
	}
}

func (t *deleteTask) try(ctx context.Context, node int32) error { return t.run(ctx, node, t.delete) }

// delete is one try with members to remove. It reads the commits once they are gone.
func (t *deleteTask) delete(ctx context.Context, node int32) error {
	var leaveErr error
	err := changeBetweenReads([]quietTask{t}, func(first wire.Call, then ...wire.Call) {
		leaveErr = t.send(ctx, node, wire.Call{}, first, wire.Join(then...))
	})[0]
	if errors.Is(err, kind.ErrOccupied) {
		return cmp.Or(leaveErr, err)
	}
	return err
}

func (t *deleteTask) resume(ctx context.Context, node int32, err error) error {
	return t.resumeAfterBatch(ctx, node, err, t.delete)
}

func (t *deleteTask) partitions() int     { return len(t.described.Partitions) }
func (t *deleteTask) readsBack() bool     { return false }
func (t *deleteTask) doubts(commits) bool { return false }

func (t *deleteTask) prepare() (wire.Call, func(before, after commits) error) {
	var v kind.Verdict
	return kind.DeleteGroup(t.Group, &v), func(last, _ commits) error {
		if last.err == nil && !t.unsure {
			t.described.refreshCommits(last)
		}
		switch {
		case v.Err == nil || t.unsure && errors.Is(v.Err, ErrGroupNotFound):
			t.confirmEmptied()
			return nil
		case v.Occupied():
			return kind.ErrOccupied
		}
		t.unsure = t.unsure || v.Unsure()
		return v.Err
	}
}

func (t *deleteTask) conclude(_ context.Context, err error) {
	d := t.result
	if d.Outcome, d.Removed = OutcomeDone, t.removed; err != nil {
		d.Outcome, d.Err = giveUp(t.unsure, err)
	}
	if errors.Is(err, ErrGroupActive) {
		d.Members = t.members
	}
}

func (t *deleteTask) report(f *failures) {
	f.group(t.Group, t.result.Err)
	f.group(t.Group, doubtAbout(t.result.Removed))
}

// refreshCommits takes over the commits of a later reading, where it has them.
func (g *Group) refreshCommits(later commits) {
	var added []Partition
	for _, p := range later.partitions() {
		if !p.hasCommit() {
			continue
		}
		if known := g.partition(p.TopicPartition); known != nil {
			if known.Log != nil && moved(known.Commit, p.Commit) {
				known.Log = new(*known.Log)
				known.Log.growTo(p.Commit)
			}
			known.Commit, known.Metadata = p.Commit, p.Metadata
		} else {
			added = append(added, p)
		}
	}
	g.addPartitions(added)
}
