package cli

// arity says how a flag takes values.
type arity int

const (
	noValue arity = iota
	oneValue
	manyValues
	optionalValue
)

// flag defines one flag, for the parser, the help, the man page and completion alike.
type flag struct {
	name  string
	arity arity
	// value names the flag's value in the help.
	value string
	// java is set for the flags of kafka-consumer-groups.sh.
	java bool
	help string
}

func (f *flag) String() string { return "--" + f.name }

// arityAfter returns the flag's arity with an action. Only --state differs: it takes no value with --describe.
func (f *flag) arityAfter(a *action) arity {
	if f == flagState && a != nil && a.flag == flagDescribe {
		return noValue
	}
	return f.arity
}

// Flags of every action.
var (
	flagBootstrapServer = &flag{"bootstrap-server", oneValue, "HOST:PORT", true,
		"Brokers to start from, separated by commas. Default: bootstrap.servers of the config file, or $KGROUPS_BOOTSTRAP_SERVER, which must not name others."}
	flagCommandConfig = &flag{"command-config", oneValue, "FILE", true,
		"A Java client.properties file, for TLS and logins. Default: $KGROUPS_COMMAND_CONFIG."}
	flagTimeout = &flag{"timeout", oneValue, "MS", true,
		"One deadline for the whole command, retries included. Time that you ask to wait or watch comes on top. Default: 30000."}
	flagJSON  = &flag{"json", noValue, "", false, "Print one JSON document instead of tables."}
	flagDebug = &flag{"debug", noValue, "", false, "Log connections and requests to stderr."}
	flagHelp  = &flag{"help", noValue, "", true, "List the actions; with an action, print its flags and the exit codes."}

	commonFlags = []*flag{flagBootstrapServer, flagCommandConfig, flagCluster, flagClusterID, flagConnectTo, flagProxy,
		flagTimeout, flagJSON, flagDebug, flagHelp}
)

// Flags that choose an action.
var (
	flagRemoveMembers = &flag{"remove-members", noValue, "", false,
		"Evict members, so that their partitions move now and not when their sessions time out. Acts at once and never touches offsets. Removal is no ban: a live process rejoins."}
	flagDiagnose = &flag{"diagnose", noValue, "", false,
		"Report silent and stalled members, stuck partitions, crash loops, endless rebalances and lost records, each with a command to try. Changes nothing. Exits 3 on a problem."}
	flagPeek = &flag{"peek", noValue, "", false,
		"Show the next records that a group would read, and the reset that skips a bad one. Joins no group and commits nothing."}
	flagList         = &flag{"list", noValue, "", true, "List groups of every kind, or those of --group-type."}
	flagDescribe     = &flag{"describe", noValue, "", true, "Show the offsets and lag of groups, their members, or their state."}
	flagResetOffsets = &flag{"reset-offsets", noValue, "", true,
		"Move committed offsets, within the range of each log. Only a preview unless --execute is given. Kafka allows it only while a group has no members: see --force and --wait."}
	flagExportOffsets = &flag{"export-offsets", noValue, "", false,
		"Print committed offsets as CSV for --from-file: three columns for one --group, else four."}
	flagDelete        = &flag{"delete", noValue, "", true, "Delete groups that have no members, with their offsets. Acts at once."}
	flagDeleteOffsets = &flag{"delete-offsets", noValue, "", true,
		"Delete one group's offsets on topics that it is not subscribed to. Acts at once."}
	flagValidateRegex = &flag{"validate-regex", oneValue, "REGEX", true,
		"Check a pattern for a KIP-848 subscription, in RE2 syntax. Needs no broker."}
	flagCompletion = &flag{"completion", oneValue, "SHELL", false, "Print the completion script for bash, zsh, fish or powershell."}
	flagVersion    = &flag{"version", noValue, "", true, "Print the version and commit."}
)

// Flags of several actions.
var (
	flagGroup     = &flag{"group", manyValues, "GROUP", true, "A group to work on. May be repeated."}
	flagAllGroups = &flag{"all-groups", noValue, "", true,
		"Every group. A change takes consumer groups, or those of --group-type."}
	flagUnnamedGroup = &flag{"unnamed-group", noValue, "", false, "The group whose name is empty, alone."}
	flagTopic        = &flag{"topic", manyValues, "TOPIC[:0,1]", true, "A topic, or some of its partitions. May be repeated."}
	flagDryRun       = &flag{"dry-run", noValue, "", true, "Show what would happen, and change nothing."}
	flagExecute      = &flag{"execute", noValue, "", true, "Needed only if a filter chooses the groups."}
	flagForce        = &flag{"force", noValue, "", false, ""}
	flagWait         = &flag{"wait", noValue, "", false, ""}
	flagWaitTimeout  = &flag{"wait-timeout", oneValue, "DURATION", false, "How long --wait may take. Default: 2m."}
	flagWindow       = &flag{"window", oneValue, "DURATION", false,
		"Watch for this long, and call nothing stalled sooner. Keep it above the consumers' commit interval. Default: no longer than it takes to be sure; under --watch, 15s."}
	flagState = &flag{"state", optionalValue, "STATE,...", true, "Add the state; with a list, show only groups in those states."}
)

// Flags of --remove-members.
var (
	flagMember = &flag{"member", manyValues, "ID", false,
		"A group.instance.id, or a member id from the CONSUMER-ID column. May be repeated."}
	flagAllMembers = &flag{"all-members", noValue, "", false, "Every member of the group."}
	flagClientHost = &flag{"client-host", manyValues, "ADDRESS", false,
		"Selector: members at this address or in this CIDR range. Repeats of a selector widen the choice; different selectors narrow it."}
	flagClientID    = &flag{"client-id", manyValues, "ID", false, "Selector: members with this client id."}
	flagMemberRegex = &flag{"member-regex", manyValues, "REGEX", false, "Selector: members whose whole instance id or member id matches."}
	flagOwnerOf     = &flag{"owner-of", manyValues, "TOPIC[:0,1]", false, "Selector: members that own one of these partitions."}
	flagStalled     = &flag{"stalled", noValue, "", false, "Selector: members that --diagnose would call stalled. One that it is undecided about stays."}
	flagSilent      = &flag{"silent", noValue, "", false, "Selector: members that --diagnose would call silent or away, but for those known to be alive."}
	flagIfExists    = &flag{"if-exists", noValue, "", false, "Succeed if the member or the group is not there."}
)

// Flags of --list and --describe.
var (
	flagType = &flag{"type", optionalValue, "TYPE,...", true,
		"Add the type: Classic, Consumer, Share or Streams; with a list, show only groups of those types."}
	flagOffsets = &flag{"offsets", noValue, "", true, "A row per partition, with its commit, lag and owner. This is the default."}
	flagMembers = &flag{"members", noValue, "", true, "A row per member."}
	flagVerbose = &flag{"verbose", noValue, "", true, "Add epochs and assignments; with --time-lag, the time of each last commit."}
	flagSummary = &flag{"summary", noValue, "", false, "A line per group, worst first. A total that ends in + is incomplete."}
	flagTimeLag = &flag{"time-lag", noValue, "", false, "Add the age of the oldest unread record. Needs READ on the topics."}
	flagWatch   = &flag{"watch", noValue, "", false,
		"Keep sampling until Ctrl-C: lag, rates, time to catch up, stalled members, joins and leaves."}
	flagInterval = &flag{"interval", oneValue, "DURATION", false, "Time between the samples of --watch. Default: 2s."}
)

// Flags of --peek.
var flagRecords = &flag{"records", oneValue, "N", false, "How many records to show of each partition, at most 1000. Default: 5."}

// Flags of --reset-offsets.
var (
	flagAllTopics = &flag{"all-topics", noValue, "", true,
		"Every partition that the group has a commit on; with --force and a fixed target, also those that it owns."}
	flagToEarliest = &flag{"to-earliest", noValue, "", true, "To the start of each log."}
	flagToLatest   = &flag{"to-latest", noValue, "", true, "To the end of each log."}
	flagToCurrent  = &flag{"to-current", noValue, "", true, "To where the group stands, or the log's end if it has no commit."}
	flagToOffset   = &flag{"to-offset", oneValue, "OFFSET", true, "To this offset."}
	flagShiftBy    = &flag{"shift-by", oneValue, "N", true, "Forward by N, or back if N is negative."}
	flagToDatetime = &flag{"to-datetime", oneValue, "TIME", true,
		"To the first record from then on, such as 2026-03-04T10:30 or 2026-03-04T10:30:00+01:00. Without a zone it is UTC."}
	flagByDuration = &flag{"by-duration", oneValue, "DURATION", true, "To the first record from that long ago, such as 90m or PT1H30M. To replay what the group has read, use --to-commits-at."}
	flagFromFile   = &flag{"from-file", oneValue, "FILE", true,
		"To the offsets in a CSV file, or with - on stdin. Without --group or --all-groups, for the groups that the file names."}
	flagGrace = &flag{"grace", oneValue, "DURATION", false,
		"How long --force watches for the removed members to come back. Default: 10s."}
	flagExport = &flag{"export", noValue, "", true, "Print the new offsets as CSV."}
)
