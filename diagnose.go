package kgroups

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/wire"
)

// Diagnosis is what a series of snapshots shows.
type Diagnosis struct {
	// Window is the time from the first snapshot to the last.
	Window  time.Duration
	Samples int
	// Groups are as last seen. One that could not be checked in full has Err set.
	Groups []Group
	// Findings are sorted worst first.
	Findings []Finding
}

// Finding is one thing that is wrong with a group, or worth knowing about it.
// From outside, a dead member and a slow one look alike: it is evidence, not a verdict.
type Finding struct {
	Kind  FindingKind
	Group string
	// Members are those that the evidence points at. It is empty where it points at nobody.
	Members []Member
	// Partitions are as last seen.
	Partitions []Partition
	// Evidence is a sentence for people. Its wording may change.
	Evidence string
}

// FindingKind says what was found.
type FindingKind string

// Problems, worst first.
const (
	// FindingRecordsLost is a commit below the start of its log.
	FindingRecordsLost FindingKind = "records-lost"
	// FindingGroupStalled is a backlog in a group none of whose commits moved.
	FindingGroupStalled FindingKind = "group-stalled"
	// FindingMemberStalled is a member with a backlog throughout, none of whose commits moved while others' did.
	FindingMemberStalled FindingKind = "member-stalled"
	// FindingEndlessRebalance is a group that was rebalancing in every sample.
	FindingEndlessRebalance FindingKind = "endless-rebalance"
	// FindingChurn is a group whose members keep changing.
	FindingChurn FindingKind = "members-changing"
	// FindingPartitionStuck is one partition standing still on a member that otherwise moves, or under changing owners.
	FindingPartitionStuck FindingKind = "partition-stuck"
	// FindingUnownedBacklog is a backlog on partitions that no member owns.
	FindingUnownedBacklog FindingKind = "unowned-backlog"
	// FindingCommitBeyondEnd is a commit beyond the end of its log.
	FindingCommitBeyondEnd FindingKind = "commit-beyond-end"
	// FindingNeverCommits is a group with members and records, and no commit at all.
	FindingNeverCommits FindingKind = "never-commits"
)

// Notes, which are no problems.
const (
	// FindingLagGrowing is lag that grew throughout although commits move.
	FindingLagGrowing FindingKind = "lag-growing"
	// FindingOpenTransaction is lag that waits behind an open transaction.
	FindingOpenTransaction FindingKind = "open-transaction"
	// FindingUncommitted is owned partitions that hold records and have no commit.
	FindingUncommitted FindingKind = "no-commit"
	// FindingOnlyMarkers is lag that consists of transaction markers and aborted records.
	FindingOnlyMarkers FindingKind = "only-markers"
	// FindingIdleMembers is members without partitions.
	FindingIdleMembers FindingKind = "idle-members"
)

var (
	problemKinds = []FindingKind{FindingRecordsLost, FindingGroupStalled, FindingMemberStalled, FindingEndlessRebalance,
		FindingChurn, FindingPartitionStuck, FindingUnownedBacklog, FindingCommitBeyondEnd, FindingNeverCommits}
	noteKinds = []FindingKind{FindingLagGrowing, FindingOpenTransaction, FindingUncommitted, FindingOnlyMarkers, FindingIdleMembers}
)

// Problem reports whether the kind is a problem rather than a note.
func (k FindingKind) Problem() bool { return slices.Contains(problemKinds, k) }

func (k FindingKind) rank() int {
	if k.Problem() {
		return slices.Index(problemKinds, k)
	}
	return len(problemKinds) + slices.Index(noteKinds, k)
}

// DiagnoseOptions shape a diagnosis.
type DiagnoseOptions struct {
	// Window is how long the groups are watched, by default 15 seconds. It must be
	// longer than the time between two commits of a healthy member.
	Window time.Duration
}

// Diagnose watches groups for the window, changes nothing, and judges what it
// saw. Findings are no error; the error says what could not be checked. The
// context needs time for the window on top of the requests.
//
// Telling records from transaction markers needs READ on the topics.
func (c *Client) Diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions) (Diagnosis, error) {
	d, err := c.diagnose(ctx, groups, opts)
	f := failures{err}
	for _, g := range d.Groups {
		f.group(g.Name, g.Err)
	}
	return d, f.err()
}

// diagnose returns only the errors that are about no single group.
func (c *Client) diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions) (Diagnosis, error) {
	watch := WatchOptions{Window: cmp.Or(opts.Window, defaultWindow)}
	watch.Interval = watch.Window / samplesPerWindow
	if deadline, ok := ctx.Deadline(); ok {
		// A third each for the first sample, the last, and what the caller does next.
		if watch.Timeout = (time.Until(deadline) - watch.Window) / 3; watch.Timeout <= 0 {
			return Diagnosis{}, invalid("the context ends before the window of %s does", watch.Window)
		}
	}
	if err := watch.validate(groups); err != nil {
		return Diagnosis{}, err
	}
	first := true
	var listErr error
	for sample, err := range c.samples(ctx, groups, watch) {
		if first || sample.Diagnosis != nil {
			listErr = cmp.Or(listErr, err)
		}
		if first && all(sample.Groups, func(g Group) bool { return g.Err != nil }) {
			return Judge([]Snapshot{sample.Snapshot}), listErr
		}
		if first = false; sample.Diagnosis != nil {
			return *sample.Diagnosis, listErr
		}
	}
	return Diagnosis{}, wire.Reword("interrupted before the window was over", ctx.Err())
}

// stalledIn returns the ids of a group's stalled members, or why none may be picked.
func (d Diagnosis) stalledIn(group string) (map[string]bool, error) {
	stalled := map[string]bool{}
	var unclear error
	for _, f := range d.Findings {
		switch {
		case f.Group != group:
		case f.Kind == FindingGroupStalled || f.Kind == FindingNeverCommits:
			return nil, fmt.Errorf("%w: the whole group is stalled, so no member stands out: %s", ErrRefused, f.Evidence)
		case f.Kind == FindingMemberStalled:
			stalled[f.Members[0].ID] = true
		case f.Kind == FindingEndlessRebalance:
			// Whoever is behind the epoch may only be working through a long batch.
			unclear = fmt.Errorf("%w: no member stands out as stalled: %s", ErrRefused, f.Evidence)
		}
	}
	if g := (Snapshot{Groups: d.Groups}).group(group); len(stalled) == 0 && g != nil {
		return nil, cmp.Or(g.Err, unclear)
	}
	return stalled, nil
}
