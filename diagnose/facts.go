package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// facts is what the evidence shows of one group. newFacts works it out once, and the rules only read it.
type facts struct {
	// group is as last seen.
	group *group.Group
	// recent holds the samples of the window, at least two. all has the earlier ones too.
	recent, all []sample
	window      time.Duration
	// windowFull is set once the window has passed. Before that, only a group with a logged past is judged.
	windowFull     bool
	windowExplicit bool
	// past comes from the coordinator's log, or else from the samples.
	past timeline
	// sessionTimeout is the group's own, or zero. sessionTimeoutAsked is set if asking again would not tell more.
	sessionTimeout      time.Duration
	sessionTimeoutAsked bool
	// answers is Evidence.Answers.
	answers []LogEnd

	streams bool
	// abandoned is set if the group has no members, and nothing shows that it had any lately.
	abandoned bool
	// partitions holds those that the group is meant to read.
	partitions []partitionState
	// unchecked says why one of them could not be checked. mayBecomeCheckable is set if more samples may do it.
	unchecked          error
	mayBecomeCheckable bool
	// hasCommits is false if the group is known to have none.
	hasCommits bool

	// owners holds the members that own partitions and have not shut down.
	owners []owner
	pace   pace
	// questions holds what the owners' pauses had to assume.
	questions []LogEnd

	crashLoops []crashLoop
	// alwaysRebalancing is set if the group was rebalancing in every sample of the window.
	alwaysRebalancing bool
	// shared holds the partitions of a share group, if judgedAsShareGroup.
	shared []sharedPartition
}

// newFacts takes the samples of the window. Each step uses only the facts above it.
func newFacts(e *Evidence, recent []sample) *facts {
	g := recent[len(recent)-1].Group
	f := &facts{
		group:          g,
		recent:         recent,
		all:            append(samplesOf(g.Name, e.Earlier), recent...),
		window:         e.Window,
		windowFull:     e.windowFull(),
		windowExplicit: e.WindowExplicit,
		answers:        e.Answers,
		streams:        g.LooksLikeStreams(),
	}
	f.sessionTimeout, f.sessionTimeoutAsked = e.SessionTimeouts[g.Name]
	f.past = newTimeline(e.Pasts[g.Name], f.all)
	f.abandoned = isAbandoned(f)
	f.alwaysRebalancing = each.All(recent, func(s sample) bool { return isRebalancing(s.Group) })

	f.partitions = partitionStates(f)
	for _, p := range f.partitions {
		f.hasCommits = f.hasCommits || p.Commit.Valid || p.Commit.Err != nil
		if p.err != nil {
			f.unchecked = cmp.Or(f.unchecked, fmt.Errorf("%s could not be checked: %w", p.Name(), p.err))
			// Without READ on the topic, only a log that keeps growing shows a backlog.
			f.mayBecomeCheckable = f.mayBecomeCheckable || !f.windowFull && p.Err() == nil
		}
	}

	f.owners = ownersOf(f)
	f.pace = paceOf(f)
	for i := range f.owners {
		o := &f.owners[i]
		o.expectedGap = expectedGap(f, o)
		o.pause = pauseOf(f, o)
		f.questions = append(f.questions, o.pause.questions...)
	}

	f.crashLoops = crashLoopsOf(f)
	if f.judgedAsShareGroup() {
		f.shared = sharedPartitionsOf(f)
	}
	if f.progressIsJudged() && f.hasCommits {
		for i := range f.owners {
			o := &f.owners[i]
			o.progress = progressOf(f, o)
			o.standstills = standstillsOf(f, o)
			for _, s := range o.standstills {
				f.questions = append(f.questions, s.pause.questions...)
			}
		}
	}
	return f
}

// crashing reports whether a process is in a crash loop. Each crash starts all evidence afresh,
// so nothing can then be said of rebalances or of progress.
func (f *facts) crashing() bool { return len(f.crashLoops) > 0 }

// judgedAsShareGroup reports whether progress goes by finished records, and not by owners and their commits.
// The others take over a dead member's records by themselves, so no member is blamed.
func (f *facts) judgedAsShareGroup() bool { return f.group.Traits().SharedPartitions && !f.crashing() }

// progressIsJudged reports whether the members had the chance to commit on partitions of their own.
func (f *facts) progressIsJudged() bool {
	traits := f.group.Traits()
	return !f.crashing() && !traits.SharedPartitions && (!f.alwaysRebalancing || traits.Epochs)
}

// lastAt is this machine's time of the last sample.
func (f *facts) lastAt() time.Time { return f.recent[len(f.recent)-1].at }

// span is the time that the recent samples cover, and observed the time that all do.
func (f *facts) span() time.Duration     { return f.lastAt().Sub(f.recent[0].at) }
func (f *facts) observed() time.Duration { return f.lastAt().Sub(f.all[0].at) }

// likelyNow may go by this machine's clock, where past.Now is certain. Never blame a member on this alone.
func (f *facts) likelyNow() time.Time { return f.past.likelyNow(f.lastAt()) }

func (f *facts) partitionsWhere(wanted func(partitionState) bool) (partitions []group.Partition) {
	for _, p := range f.partitions {
		if wanted(p) {
			partitions = append(partitions, p.Partition)
		}
	}
	return partitions
}

func isAbandoned(f *facts) bool {
	longGone := func(m group.Membership) bool { return !m.Left.IsZero() && f.likelyNow().Sub(m.Left) > abandonedAfter }
	return len(f.group.Members) == 0 && each.All(f.past.Members, longGone)
}

// isRebalancing is false where only members that are away keep a group from being Stable.
func isRebalancing(g *group.Group) bool {
	onlyAway := slices.ContainsFunc(g.Members, group.Member.Away) &&
		each.All(g.Members, func(m group.Member) bool { return m.Away() || m.Epoch >= g.Epoch })
	return g.State.Rebalancing() && !onlyAway
}

// filter returns the items that are wanted, in a new slice.
func filter[S ~[]T, T any](items S, wanted func(T) bool) (kept S) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
