package kgroups

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
)

// Diagnosis is what a series of snapshots shows.
type Diagnosis struct {
	// Window is the time from the first snapshot to the last.
	Window  time.Duration
	Samples int
	// Groups are as last seen. One that could not be checked in full has Err set.
	Groups []Group
	// Findings are sorted worst first. Those of abandoned groups come after the other problems, or notes.
	Findings []Finding
	// LogErr says why the coordinator's log could not be read, so that some groups were judged by samples alone.
	LogErr error
}

// Finding is one thing that is wrong with a group, or worth knowing about it.
// From outside, a dead member and a slow one look alike: it is evidence, not a verdict.
type Finding struct {
	Kind  FindingKind
	Group string
	// Type is that of the group.
	Type GroupType
	// Members are those that the evidence points at. It is empty where it points at nobody.
	Members []Member
	// Partitions are as last seen.
	Partitions []Partition
	// Evidence is a sentence for people. Its wording may change.
	Evidence string
	// Alive is set for a member that has outlasted its session timeout, and so still
	// heartbeats. It is stuck, and needs a restart rather than a removal.
	Alive bool
	// Abandoned is set if the group has no members, and nothing shows that it had any in the last hour.
	Abandoned bool
	// Window is what DiagnoseOptions.Window would decide a FindingUndecided.
	Window time.Duration
}

func (f Finding) namesSickMember() bool {
	return f.Kind == FindingMemberStalled || f.Kind == FindingMemberSilent || f.Kind == FindingMemberAway
}

// rank puts problems before notes, and among either the groups in use before those abandoned.
func (f Finding) rank() int {
	kinds := slices.Concat(problemKinds, noteKinds)
	return slices.Index(kinds, f.Kind) + len(kinds)*(countTrue(f.Abandoned)+2*countTrue(!f.Kind.Problem()))
}

// FindingKind says what was found.
type FindingKind string

// Problems, worst first.
const (
	// FindingRecordsLost is a commit below the start of its log.
	FindingRecordsLost FindingKind = "records-lost"
	// FindingGroupStalled is a backlog in a group none of whose commits moved.
	FindingGroupStalled FindingKind = "group-stalled"
	// FindingCrashLoop is a process that keeps joining and going again.
	FindingCrashLoop FindingKind = "crash-loop"
	// FindingMemberSilent is a member that used to commit by the clock, and has missed several beats while others go on.
	// With a backlog, it is a FindingMemberStalled too.
	FindingMemberSilent FindingKind = "member-silent"
	// FindingMemberAway is a static KIP-848 member that has shut down, and whose partitions are held for it.
	FindingMemberAway FindingKind = "member-away"
	// FindingMemberStalled is a member with a backlog that has gone far longer than usual without a commit, while others go on.
	FindingMemberStalled FindingKind = "member-stalled"
	// FindingEndlessRebalance is a group that was rebalancing in every sample.
	FindingEndlessRebalance FindingKind = "endless-rebalance"
	// FindingChurn is a group whose members keep changing.
	FindingChurn FindingKind = "members-changing"
	// FindingPartitionStuck is one partition standing still on a member that has time for it, and goes on committing.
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
	// FindingUndecided is a doubt that there was no time to settle. See Finding.Window.
	FindingUndecided FindingKind = "undecided"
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
	problemKinds = []FindingKind{FindingRecordsLost, FindingGroupStalled, FindingCrashLoop, FindingMemberSilent, FindingMemberAway,
		FindingMemberStalled, FindingEndlessRebalance, FindingChurn,
		FindingPartitionStuck, FindingUnownedBacklog, FindingCommitBeyondEnd, FindingNeverCommits}
	noteKinds = []FindingKind{FindingUndecided, FindingLagGrowing, FindingOpenTransaction, FindingUncommitted, FindingOnlyMarkers, FindingIdleMembers}
)

// Problem reports whether the kind is a problem rather than a note.
func (k FindingKind) Problem() bool { return slices.Contains(problemKinds, k) }

// DiagnoseOptions shape a diagnosis.
type DiagnoseOptions struct {
	// Window, if set, is how long the groups are watched, and up to twice that to settle a doubt. It must be
	// longer than the time between two commits of a healthy member. Without it, Diagnose answers as soon as
	// the coordinator's log settles the matter. Failing that it watches for 15 seconds, and on a doubt for
	// most of the context's time, or 40 seconds if it has no deadline.
	Window time.Duration
}

// Diagnose changes nothing, and judges each member against the rhythm of its own commits.
// Findings are no error; the error says what could not be checked. The context needs time for
// the window, or for 15 seconds, on top of the requests.
//
// It needs READ on __consumer_offsets to answer at once, and READ on the topics to tell records from transaction markers.
func (c *Client) Diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions) (Diagnosis, error) {
	d, err := c.diagnose(ctx, groups, opts, nil)
	f := failure.List{err}
	for _, g := range d.Groups {
		f.Group(g.Name, g.Err)
	}
	return d, f.Err()
}

// secondLook is how soon a second sample follows the first if the log may settle the matter.
const secondLook = 200 * time.Millisecond

// diagnose returns only the errors that are about no single group. keep, if set, gets the evidence of each pass.
func (c *Client) diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions, keep func(*evidence)) (Diagnosis, error) {
	watch := WatchOptions{Window: opts.Window}
	if err := watch.validate(groups); err != nil {
		return Diagnosis{}, err
	}
	window, patience := cmp.Or(opts.Window, defaultWindow), cmp.Or(2*opts.Window, 40*time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		// A third each for the first sample, the last, and what the caller does next.
		if watch.Timeout = (time.Until(deadline) - window) / 3; watch.Timeout <= 0 {
			return Diagnosis{}, invalid("the context ends before the window of %s does", window)
		}
		patience = min(time.Until(deadline)-min(watch.Timeout/2, 5*time.Second), cmp.Or(2*opts.Window, math.MaxInt64))
	}
	watch.Interval = window / samplesPerWindow
	w := c.newWatcher(groups, watch)
	w.log, w.memory, w.keep = &logReader{}, patience, keep

	var settled, open []verdict
	var first, last time.Time
	var listErr error
	start, samples := time.Now(), 0
	result := func() (Diagnosis, error) {
		d := diagnosisOf(slices.Concat(settled, open), last.Sub(first), samples)
		d.LogErr = w.log.err
		return d, listErr
	}
	for r := range w.readings(ctx) {
		samples, first, last = samples+1, cmp.Or(first, r.Time), r.Time
		if samples == 1 && each.All(r.Groups, func(g Group) bool { return g.Err != nil }) {
			return Judge([]Snapshot{r.Snapshot}), r.listErr
		}
		if samples == 1 || r.full || len(w.log.pasts) > 0 && opts.Window == 0 {
			listErr = cmp.Or(listErr, r.listErr)
		}
		if samples == 1 {
			continue
		}
		// A group keeps the first verdict that leaves no doubt, and only the others are watched on.
		open = nil
		for _, v := range r.verdicts {
			switch {
			case groups.listed && errors.Is(v.group.Err, ErrGroupNotFound):
			case v.open:
				open = append(open, v)
			default:
				settled = append(settled, v)
			}
		}
		if len(open) == 0 || r.full && time.Since(start)+watch.Interval > patience {
			return result()
		}
		if len(settled) > 0 {
			w.groups = GroupSelection{names: each.Map(open, func(v verdict) string { return v.group.Name }), kinds: groups.kinds}
		}
	}
	if last.Sub(first) >= window && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return result()
	}
	return Diagnosis{}, failure.Reword("interrupted before the window was over", ctx.Err())
}
