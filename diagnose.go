package kgroups

import (
	"cmp"
	"context"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/observe"
)

// What a diagnosis finds is declared in package diagnose, which has the details and the table of rules.
type (
	// Diagnosis is what a series of snapshots shows.
	Diagnosis = diagnose.Diagnosis
	// Finding is one thing that is wrong with a group, or worth knowing about it.
	Finding = diagnose.Finding
	// FindingKind says what was found.
	FindingKind = diagnose.FindingKind
)

// Kinds of finding, as in package diagnose: the problems, and then the notes. [diagnose.Rules] lists them all.
const (
	FindingRecordsLost      = diagnose.RecordsLost
	FindingGroupStalled     = diagnose.GroupStalled
	FindingCrashLoop        = diagnose.CrashLoop
	FindingMemberSilent     = diagnose.MemberSilent
	FindingMemberAway       = diagnose.MemberAway
	FindingMemberStalled    = diagnose.MemberStalled
	FindingEndlessRebalance = diagnose.EndlessRebalance
	FindingChurn            = diagnose.MembersChanging
	FindingPartitionStuck   = diagnose.PartitionStuck
	FindingUnownedBacklog   = diagnose.UnownedBacklog
	FindingCommitBeyondEnd  = diagnose.CommitBeyondEnd
	FindingNeverCommits     = diagnose.NeverCommits

	FindingUndecided       = diagnose.Undecided
	FindingLagGrowing      = diagnose.LagGrowing
	FindingOpenTransaction = diagnose.OpenTransaction
	FindingNoCommit        = diagnose.NoCommit
	FindingOnlyMarkers     = diagnose.OnlyMarkers
	FindingIdleMembers     = diagnose.IdleMembers
)

// Judge finds what is wrong in snapshots of the same groups, oldest first, read at DetailLogs.
// It is pure, and so has no use of the coordinator's log. A backlog on a partition whose
// commit stood still counts only as far as the last snapshot's Partition.Unread confirms it,
// or the log kept growing. A member is stalled only if the snapshots show how often its peers commit.
func Judge(snapshots []Snapshot) Diagnosis { return diagnose.Judge(snapshots) }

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
// It needs READ on __consumer_offsets to answer at once,
// and READ on the topics to tell records from transaction markers.
func (c *Client) Diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions) (Diagnosis, error) {
	d, err := c.diagnose(ctx, groups, opts, nil)
	failures := failure.List{err}
	for _, g := range d.Groups {
		failures.Group(g.Name, g.Err)
	}
	return d, failures.Err()
}

// diagnose returns only the errors that are about no single group. judged, if set, sees the evidence of each pass.
func (c *Client) diagnose(
	ctx context.Context, groups GroupSelection, opts DiagnoseOptions, judged func(*diagnose.Evidence),
) (Diagnosis, error) {
	if err := (WatchOptions{Window: opts.Window}).validate(groups); err != nil {
		return Diagnosis{}, err
	}
	what := observe.Sampling{Route: c.route, Groups: groups.toRead(), Window: opts.Window, Judged: judged}
	limit := cmp.Or(2*opts.Window, 40*time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		window, left := cmp.Or(opts.Window, observe.DefaultWindow), time.Until(deadline)
		// Of the time beyond the window, a third each is for the first sample, the last, and what the caller does next.
		what.Timeout = (left - window) / 3
		if what.Timeout <= 0 {
			return Diagnosis{}, invalid("the context ends before the window of %s does", window)
		}
		limit = left - min(what.Timeout/2, 5*time.Second)
		if opts.Window > 0 {
			limit = min(limit, 2*opts.Window)
		}
	}
	return observe.Diagnose(ctx, what, limit)
}
