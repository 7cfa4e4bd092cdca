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
	// Diagnosis is what was found in some groups.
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
	FindingCommitFallsBack  = diagnose.CommitFallsBack
	FindingRetentionRisk    = diagnose.RetentionRisk
	FindingHotPartition     = diagnose.HotPartition
	FindingFallingBehind    = diagnose.FallingBehind
	FindingReadsNothing     = diagnose.ReadsNothing
	FindingDoubleOwner      = diagnose.DoubleOwner
	FindingUnownedBacklog   = diagnose.UnownedBacklog
	FindingCommitBeyondEnd  = diagnose.CommitBeyondEnd
	FindingNeverCommits     = diagnose.NeverCommits

	FindingUndecided          = diagnose.Undecided
	FindingCatchingUp         = diagnose.CatchingUp
	FindingTopicLeft          = diagnose.TopicLeft
	FindingMixedSubscriptions = diagnose.MixedSubscriptions
	FindingOffByOne           = diagnose.OffByOne
	FindingAbandoned          = diagnose.Abandoned
	FindingOpenTransaction    = diagnose.OpenTransaction
	FindingNoCommit           = diagnose.NoCommit
	FindingOnlyMarkers        = diagnose.OnlyMarkers
	FindingIdleMembers        = diagnose.IdleMembers
)

// Judge finds what is wrong in snapshots of the same groups, oldest first, read at DetailLogs.
// It is pure, and so has no use of the coordinator's log. A backlog on a partition whose
// commit stood still counts only as far as the last snapshot's Partition.Unread confirms it,
// or the log kept growing. The time that they cover is the DiagnoseOptions.Window.
func Judge(snapshots []Snapshot) Diagnosis { return diagnose.Judge(snapshots) }

// DiagnoseOptions shape a diagnosis.
type DiagnoseOptions struct {
	// Window, if set, is how long the groups are watched, and up to twice that to settle a doubt. It is also how long
	// a commit may stand still, unless the group's own past shows longer pauses. Without it, Diagnose answers at once
	// from the coordinator's log. Failing that it watches for 15 seconds, and on a doubt for most of the context's
	// time, or 40 seconds if it has no deadline.
	Window time.Duration
	// Decoder, if set, lets a record that does not fit its schema be the suspect of a stuck partition or a crash loop.
	// No finding holds what it decodes.
	Decoder Decoder
}

// Diagnose changes nothing, and judges each partition by its own past.
// Findings are no error; the error says what could not be checked. The context needs time for
// the window, or for 15 seconds, on top of the requests.
//
// It needs READ on __consumer_offsets to answer at once,
// and READ on the topics to tell records from transaction markers.
func (c *Client) Diagnose(ctx context.Context, groups GroupSelection, opts DiagnoseOptions) (Diagnosis, error) {
	d, err := c.diagnose(ctx, groups, observe.Sampling{Window: opts.Window, Decoder: opts.Decoder})
	failures := failure.List{err}
	for _, g := range d.Groups {
		failures.Group(g.Name, g.Err)
	}
	return d, failures.Err()
}

// diagnose fills in the rest of what. It returns only the errors that are about no single group.
func (c *Client) diagnose(ctx context.Context, groups GroupSelection, what observe.Sampling) (Diagnosis, error) {
	if err := (WatchOptions{Window: what.Window}).validate(groups); err != nil {
		return Diagnosis{}, err
	}
	what.Route, what.Groups = c.route, groups.toRead()
	limit := cmp.Or(2*what.Window, 40*time.Second)
	if what.ForRemoval && what.Window == 0 {
		limit = SelectorWatch
	}
	if deadline, ok := ctx.Deadline(); ok {
		window, left := cmp.Or(what.Window, diagnose.DefaultWindow), time.Until(deadline)
		// Of the time beyond the window, a third each is for the first sample, the last, and what the caller does next.
		what.Timeout = (left - window) / 3
		if what.Timeout <= 0 {
			return Diagnosis{}, invalid("the context ends before the window of %s does", window)
		}
		if what.Window == 0 && !what.ForRemoval {
			limit = left
		}
		limit = min(limit, left-min(what.Timeout/2, 5*time.Second))
	}
	return observe.Diagnose(ctx, what, limit)
}
