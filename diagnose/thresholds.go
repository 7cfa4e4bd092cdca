package diagnose

import (
	"cmp"
	"time"
)

// Every threshold that a finding depends on stands in this file, with its reason.

// The defaults of Kafka and its clients, for what a group does not show of its own settings.
const (
	// defaultMaxPoll is max.poll.interval.ms, after which Kafka itself calls a consumer stuck.
	defaultMaxPoll = 5 * time.Minute
	// defaultMaxPollRecords is the most that a Java consumer takes in one poll.
	defaultMaxPollRecords = 500
	// defaultSessionTimeout is that of both protocols.
	defaultSessionTimeout = 45 * time.Second
	// streamsCommitInterval is how often Kafka Streams commits, unless it uses transactions.
	streamsCommitInterval = 30 * time.Second
)

// What the commits of a member show of its rhythm.
const (
	// sameCommitWithin joins records of the log, since one commit can reach it as several requests.
	sameCommitWithin = 200 * time.Millisecond
	// enoughGaps is how many gaps between commits make a rhythm of a member's own. With fewer, its peers' count too.
	enoughGaps = 3
	// steadyGaps is how many even gaps in a row are no accident.
	steadyGaps = 5
	// steadySlowGaps will do from slowGap on, since they are a minute of flow.
	steadySlowGaps = 2
	slowGap        = streamsCommitInterval * 9 / 10
	// shortestTimer is the shortest gap that is taken for a timer's. Quicker commits follow batches, or are retries.
	shortestTimer = time.Second / 2
	// timerJitter is how far off its time a timer's commit can be. A closing client's comes at any time.
	timerJitter = 30 * time.Millisecond
	// longestOvershoot is how many commits in a row may run ahead. More are a consumer that reads a stretch again.
	longestOvershoot = 2
)

// longestSteadyGap lets a steady flow skip one commit.
func longestSteadyGap(usual time.Duration) time.Duration { return 2*usual + time.Second/2 }

// longestTimerGap allows for a timer that is only looked at between two polls.
func longestTimerGap(shortest time.Duration) time.Duration { return shortest * 5 / 4 }

// How long a member may go without a commit.
const (
	// shortestStall keeps a pause for garbage or a new coordinator from counting against a member that commits often.
	shortestStall = 10 * time.Second
	// restartTime is how long a static member may be gone before it is no longer taken for restarting.
	restartTime = 30 * time.Second
	// unknownIntervalWait is how long to watch for a commit whose interval nothing has shown.
	// It is the longest default of the common clients.
	unknownIntervalWait = 30 * time.Second
	// burstMargin allows for a member that is slower on a burst than the fastest pace seen in its group.
	burstMargin = 1.5
	// commitsIntoBacklog is how many commits with the same record waiting show that a member takes a backlog in steps.
	commitsIntoBacklog = 3
)

// overdue is from when a pause is longer than the longest that is known, with a margin for jitter.
// Such a pause raises a doubt.
func overdue(longest time.Duration) time.Duration {
	return longest + min(longest/5, 2*time.Second) + time.Second
}

// overdueWithBacklog goes by the usual gap, since long gaps among short ones may have been idle times.
// Those excuse nothing while a record waits.
func overdueWithBacklog(usual time.Duration) time.Duration { return overdue(3 * usual) }

// allowance is from when a pause counts against a member, if the longest that it is known to take is longest.
// It has then missed at least two commits.
func allowance(longest time.Duration, streams bool) time.Duration {
	if streams && longest <= streamsCommitInterval*11/10 {
		// Kafka Streams commits on a timer, on which no batch has a bearing.
		return min(3*longest, longest+10*time.Second)
	}
	return min(3*longest, 2*longest+5*time.Second)
}

// mostOf stands for a whole window, of which a pause that samples show can fall a little short.
func mostOf(window time.Duration) time.Duration { return window * 9 / 10 }

// wellInto is how far into a pause a commit must come to show that work went on. One that was under way comes sooner.
func wellInto(longestGap time.Duration) time.Duration { return longestGap / 2 }

// flowTolerance is how far from the last commit a record's timestamp may lie and still carry on a steady flow.
func flowTolerance(usual time.Duration) time.Duration { return 2*usual + time.Second }

// ordinaryBatch is the most records that are no burst for a member that takes usual between two commits.
func ordinaryBatch(usual int64) int64 { return usual * 5 / 4 }

// Whether a partition is stuck, or only waits for its turn.

// ordinaryLag is what a few commits take. An owner with more on a partition is busy there.
func ordinaryLag(usualStep int64) int64 { return 3*usualStep + 2 }

// ordinaryStep is the most that a commit moves while its owner keeps up. It moves further while catching up.
func ordinaryStep(usualStep int64) int64 { return 2*usualStep + 2 }

// caughtUpFor is how long an owner must have been through with its other partitions, to have had time for this one.
func caughtUpFor(allowed time.Duration) time.Duration { return allowed * 2 / 3 }

// stuckDecidedAfter leaves time for caughtUpFor on top of a part of the pause.
func stuckDecidedAfter(allowed time.Duration) time.Duration { return allowed * 3 / 2 }

// earlySample is the sample by which a record must have come, to have waited for most of the window.
func earlySample(samples int) int { return max(1, samples/4) }

// Members that come and go.
const (
	// crashesInLoop is how many lives in a row make a crash loop, all but the first of them short.
	// A rolling restart ends one life of each member, and another soon after ends a second.
	crashesInLoop = 3
	// shortLife is well below the time between two deployments. A process that outlives it has recovered.
	shortLife = 2 * time.Minute
	// longestRestartDelay covers the five minutes that Kubernetes waits at most, and a slow start.
	longestRestartDelay = 5*time.Minute + shortLife
	// expulsionSlack is how inexact the time of a death is that is worked out from the expulsion.
	expulsionSlack = 5 * time.Second
	// tooManyChanges is one more than a restart causes: a leave and a join.
	tooManyChanges = 3
	// rebalancesPerChange is how many rebalances one join or leave takes, if the members are cooperative.
	rebalancesPerChange = 2
	// abandonedAfter is how long a group must have been empty for nobody to be waiting on it.
	abandonedAfter = time.Hour
)

// crashLoopOverAfter is how long since the last crash ends a loop. Supervisors double their pauses.
func crashLoopOverAfter(span time.Duration, gaps int) time.Duration {
	return 2*span/time.Duration(gaps) + restartTime
}

// Share groups.

// shareJitter is how many records may seem finished that are not, if the log gained grown in the window.
// The lag is read a moment before the log's end, so what was written in between passes for finished.
func shareJitter(grown int64, startMoved bool) int64 {
	if startMoved {
		return grown / 50
	}
	return grown/50 + min(grown, 2)
}

// shareWaitOfNote is how long a record must have waited to be more than one that has just come.
func shareWaitOfNote(window time.Duration) time.Duration { return window / 2 }

// windowToDecide is the window that a doubt suggests. It is a round number, well above both the time that
// would decide the doubt and the time that has failed to.
func windowToDecide(decidedAfter, observed time.Duration) time.Duration {
	const step = 5 * time.Second
	return max(cmp.Or(decidedAfter, defaultMaxPoll)*5/4, observed*3/2).Truncate(step) + step
}
