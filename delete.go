package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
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
	// Members stood in the way, if Err is ErrGroupActive.
	Members []Member
	// Removed holds the members that Force removed, or would remove.
	Removed []MemberResult
	Outcome Outcome
	Err     error
}

// DeleteGroups deletes groups with their offsets. It needs DELETE on them. A
// share or streams group fails with ErrNotConsumerGroup, and one with members
// with ErrGroupActive.
func (c *Client) DeleteGroups(ctx context.Context, groups GroupSelection, opts DeleteOptions) ([]Deletion, error) {
	if err := groups.validate(); err != nil {
		return nil, err
	}
	if groups.all && opts.Force {
		return nil, invalid("Force takes named groups, not AllGroups")
	}
	r := c.route(ctx)
	defer r.close()
	backingUp := opts.Backup != nil && !opts.DryRun
	s, err := r.snapshot(ctx, groups, reading{commits: true, logsFollow: backingUp, permissions: true, removal: opts.Force})
	if err != nil {
		return nil, err
	}
	deletions := each.Map(s.Groups, func(g Group) Deletion { return planDeletion(&g, opts.Force) })
	if backingUp {
		r.glanceAtLogs(ctx, s.Groups)
	}

	var f failures
	if !opts.DryRun {
		f = append(f, opts.Backup.around(
			func() (b Backup) {
				for i, d := range deletions {
					if d.Outcome != OutcomeFailed {
						b.add(d.Group, committedOnly(s.Groups[i].Partitions))
					}
				}
				return b
			},
			func() { r.applyDeletions(ctx, s, deletions, opts.Force) },
			func(err error) {
				for i, d := range deletions {
					deletions[i].Outcome, deletions[i].Err, deletions[i].Removed = OutcomeFailed, cmp.Or(d.Err, err), nil
				}
			}))
	}
	for _, d := range deletions {
		f.group(d.Group, d.Err)
		f.group(d.Group, doubtAbout(d.Removed))
	}
	return deletions, f.err()
}

func committedOnly(partitions []Partition) []Partition {
	return slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool { return !p.Commit.Valid && !p.Commit.negative() })
}

// glanceAtLogs serves only Backup.OutOfRange, so it waits for no broker for long.
func (r *router) glanceAtLogs(ctx context.Context, groups []Group) {
	ctx, cancel := share(ctx, time.Second)
	defer cancel()
	r.attachLogs(ctx, groups, logStart, logEnd)
}

func planDeletion(g *Group, force bool) Deletion {
	// The Java tool deletes any classic group, and scripts clean up Connect's that way.
	if g.Type != TypeClassic || force {
		g.requireConsumers()
	}
	d := Deletion{Group: g.Name, Type: g.Type, State: g.State, Outcome: OutcomeFailed, Err: g.Err}
	for _, p := range g.Partitions {
		d.Err = cmp.Or(d.Err, p.Commit.Err)
	}
	if d.Err == nil && g.allowed.forbid(kmsg.ACLOperationDelete) {
		d.Err = toDelete.check(kerr.GroupAuthorizationFailed.Code)
	}
	if d.Err == nil {
		d.Err = checkTakeover(g, force)
	}
	if d.Err == nil {
		d.Outcome, d.Removed = OutcomePlanned, plannedRemovals(g.Members)
	} else if errors.Is(d.Err, ErrGroupActive) {
		d.Members = g.Members
	}
	return d
}

func (r *router) applyDeletions(ctx context.Context, s Snapshot, deletions []Deletion, force bool) {
	erasures := map[string]*erasure{}
	work := map[string]func(context.Context, int32) error{}
	for i, d := range deletions {
		if d.Outcome == OutcomePlanned {
			e := &erasure{takeover: r.newTakeover(&s.Groups[i], force, "group deleted by kgroups"), described: &s.Groups[i]}
			erasures[d.Group] = e
			work[d.Group] = func(ctx context.Context, node int32) error {
				return e.run(ctx, node, func() error { return e.delete(ctx, node) })
			}
		}
	}
	errs := r.atEachCoordinator(ctx, work)
	for i := range deletions {
		d := &deletions[i]
		e := erasures[d.Group]
		if e == nil {
			continue
		}
		d.Outcome, d.Removed = OutcomeDone, e.removed
		if err := errs[d.Group]; err != nil {
			d.Outcome, d.Err = giveUp(e.unsure, err)
			if errors.Is(err, ErrGroupActive) {
				d.Members = e.members
			}
		}
	}
}

// erasure carries one group's deletion through, across retries.
type erasure struct {
	*takeover
	// described is kept up to date with the commits that are about to go.
	described *Group
	// unsure is set once a request may have taken effect.
	unsure bool
}

func (e *erasure) delete(ctx context.Context, node int32) error {
	answers, leaveErr := e.send(ctx, node, nil, commitsRequest(e.group), &kmsg.DeleteGroupsRequest{Groups: []string{e.group}})
	if last := commitsOfOne(answers[0]); last.err == nil && !e.unsure {
		e.described.refreshCommits(last)
	}
	err := cmp.Or(answers[1].err, error(errUnanswered))
	if resp, ok := answers[1].resp.(*kmsg.DeleteGroupsResponse); ok && len(resp.Groups) == 1 {
		err = toDelete.check(resp.Groups[0].ErrorCode)
	}
	switch {
	case err == nil || e.unsure && errors.Is(err, ErrGroupNotFound):
		e.confirmEmptied()
		return nil
	case errors.Is(err, kerr.NonEmptyGroup):
		return cmp.Or(leaveErr, errOccupied)
	}
	e.unsure = e.unsure || answers[1].lost() || mayHaveActed(err)
	return err
}

// refreshCommits takes over the commits of a later reading, where it has them.
func (g *Group) refreshCommits(later commits) {
	var added []Partition
	for _, p := range committedOnly(later.partitions) {
		if known := g.partition(p.TopicPartition); known != nil {
			known.Commit, known.Metadata = p.Commit, p.Metadata
		} else {
			added = append(added, p)
		}
	}
	g.Partitions = append(g.Partitions, added...)
	slices.SortFunc(g.Partitions, comparePartitions)
}
