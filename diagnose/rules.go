package diagnose

import (
	"slices"

	"github.com/kgroups/kgroups/internal/each"
)

// Rule is one kind of finding, and the way to find it.
type Rule struct {
	Kind     FindingKind
	Severity Severity
	// Label, if set, is the one word that marks a problem in a table.
	Label string
	// Meaning is one line for a list of the findings.
	Meaning string
	// Advice is tried in order, and the last has no condition. See [Finding.Advice].
	Advice []Advice

	// find must not change the facts. Its findings get the Kind of this row, so none can be of a kind without one.
	find func(*facts) result
}

// Severity says whether a finding means that the group is not as wanted.
type Severity string

// The severities.
const (
	Problem Severity = "problem"
	Note    Severity = "note"
)

// Undecided is a doubt that there was no time to settle. Any rule may raise one. See [Finding].Window.
const Undecided FindingKind = "undecided"

// Rules returns a rule for every kind of finding, worst first.
func Rules() []Rule {
	return each.Map(rules, func(r Rule) Rule {
		r.Advice = slices.Clone(r.Advice)
		return r
	})
}

// Label returns the label of the kind's rule, if it has one.
func (k FindingKind) Label() string {
	if i := k.rank(); i >= 0 {
		return rules[i].Label
	}
	return ""
}

// rules is the one table of findings. Its order is their rank.
var rules = []Rule{
	{
		Kind: RecordsLost, Severity: Problem, Label: "LOST", find: findRecordsLost,
		Meaning: "The commit lies below the log's start, so records were deleted unread",
		Advice:  []Advice{{When: "To go on from the oldest record that is left", Step: StepResetToEarliest}},
	},
	{
		Kind: GroupStalled, Severity: Problem, Label: "STALLED", find: findGroupStalled,
		Meaning: "Commits are overdue, and no member of the group has made any",
		Advice:  []Advice{showTimeLag},
	},
	{
		Kind: CrashLoop, Severity: Problem, Label: "CRASHING", find: findCrashLoops,
		Meaning: "A process keeps joining and going again",
		Advice:  []Advice{{If: IfNoPartitions, When: "Its own log will say why. To follow it", Step: StepWatch}, peek},
	},
	{
		Kind: MemberSilent, Severity: Problem, find: findSilentMembers,
		Meaning: "A member used to commit by the clock, and has missed several commits while others go on",
		Advice:  []Advice{showMembersIfNoneNamed, restartIfAlive, removeIfDead},
	},
	{
		Kind: MemberAway, Severity: Problem, Label: "AWAY", find: findMembersAway,
		Meaning: "A static KIP-848 member has shut down, and its partitions are held for it",
		Advice:  []Advice{{When: "If it is not coming back", Step: StepRemoveMembers}},
	},
	{
		Kind: MemberStalled, Severity: Problem, Label: "STALLED", find: findStalledMembers,
		Meaning: "A member has a backlog, and has gone too long without a commit while others go on",
		Advice:  []Advice{showMembersIfNoneNamed, restartIfAlive, removeIfDead},
	},
	{
		Kind: EndlessRebalance, Severity: Problem, find: findEndlessRebalance,
		Meaning: "The group was rebalancing throughout, for longer than its members' batches take",
		Advice:  []Advice{showMembersIfNoneNamed, removeIfDead},
	},
	{
		Kind: MembersChanging, Severity: Problem, find: findMembersChanging,
		Meaning: "Members keep changing or rebalances keep beginning, and not as in a rolling restart",
		Advice:  []Advice{watch},
	},
	{
		Kind: PartitionStuck, Severity: Problem, Label: "STUCK", find: findStuckPartitions,
		Meaning: "One partition stands still, although its owner goes on committing and keeps up with its others",
		Advice:  []Advice{peek},
	},
	{
		Kind: UnownedBacklog, Severity: Problem, Label: "UNOWNED", find: findUnownedBacklog,
		Meaning: "No member owns a partition with a backlog, and nobody committed on it",
		Advice:  []Advice{showTimeLag},
	},
	{
		Kind: CommitBeyondEnd, Severity: Problem, find: findCommitsBeyondEnd,
		Meaning: "The commit lies beyond the log's end",
		Advice:  []Advice{{When: "To read the log from its start", Step: StepResetToEarliest}},
	},
	{
		Kind: NeverCommits, Severity: Problem, find: findNeverCommits,
		Meaning: "There are members and records, and no commit at all",
		Advice:  []Advice{showAssignments},
	},
	{
		Kind: Undecided, Severity: Note, // Its findings are the doubts of the other rules.
		Meaning: "Something looks wrong, but has not lasted long enough to tell",
		Advice:  []Advice{{When: "To decide it", Step: StepDiagnoseLonger}},
	},
	{
		Kind: LagGrowing, Severity: Note, find: findGrowingLag,
		Meaning: "Commits move, but the lowest lag rose in each third of the window",
		Advice:  []Advice{watch},
	},
	{
		Kind: OpenTransaction, Severity: Note, find: findOpenTransactions,
		Meaning: "The lag lies behind an open transaction, which holds up read_committed consumers",
		Advice:  []Advice{showTimeLag},
	},
	{
		Kind: NoCommit, Severity: Note, find: findNoCommit,
		Meaning: "A partition has records but no commit, and its consumer may have begun at the log's end",
		Advice:  []Advice{showTimeLag},
	},
	{
		Kind: OnlyMarkers, Severity: Note, find: findOnlyMarkers,
		Meaning: "The lag is only transaction markers and aborted records",
		Advice:  []Advice{showTimeLag},
	},
	{
		Kind: IdleMembers, Severity: Note, find: findIdleMembers,
		Meaning: "Some members have no partitions",
		Advice:  []Advice{showAssignments},
	},
}

// Advice that several rules give.
var (
	showTimeLag     = Advice{When: "To see the partitions, and how old their backlog is", Step: StepShowTimeLag}
	showAssignments = Advice{When: "To see who owns what", Step: StepShowAssignments}
	peek            = Advice{When: "To see the records that come next", Step: StepPeek}
	watch           = Advice{When: "To follow it", Step: StepWatch}
	removeIfDead    = Advice{When: "If the process is dead or hung", Step: StepRemoveMembers}

	restartIfAlive = Advice{If: IfAlive, Step: StepPeek,
		When: "Restart it: a removal would not mend it. To see the records that it may be stuck on"}
	showMembersIfNoneNamed = Advice{If: IfNoMembers, Step: StepShowMembers,
		When: "To compare the members with the processes that are alive"}
)
