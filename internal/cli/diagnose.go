package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

var (
	flagDiagnose = &args.Flag{Name: "diagnose",
		Help: "Report silent and stalled members, stuck partitions, crash loops, " +
			"endless rebalances and lost records, each with a command to try. Changes nothing. Exits 3 on a problem."}
)

var diagnoseAction = &action{
	Action:   args.Action{Word: "diagnose", Flag: flagDiagnose, Operand: flagGroup},
	operands: "GROUP...",
	summary:  "Find stalled members and stuck partitions",
	flags:    withSelection(flagWindow),
	examples: []string{"diagnose billing", "diagnose --all-groups --window 1m"},
	parse:    parseDiagnose,
}

type diagnoseOptions struct {
	selection
	// window is zero if the flag is not given.
	window time.Duration
}

func parseDiagnose(line args.Line) (options, error) {
	groups, groupsErr := parseSelection(line, flagDiagnose)
	window, windowErr := line.Duration(flagWindow, 0)
	return &diagnoseOptions{groups, window}, cmp.Or(groupsErr, windowErr)
}

func (o *diagnoseOptions) needs() needs { return needs{extraTime: timeToWatch(o.window)} }

func (o *diagnoseOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	out.Progress("Watching")
	d, err := cl.Client.Diagnose(ctx, o.groups, kgroups.DiagnoseOptions{Window: o.window})
	if none := o.noMatch(out, len(d.Groups), err); !out.text() {
		out.document = render.DiagnosisJSON(d, adviser(cl))
	} else if err == nil && !none || d.Samples > 1 {
		render.Diagnosis(out.Stdout(), d, adviser(cl), out.Style())
	}
	noteUnreadLog(out, d.LogErr)
	err = out.report(ctx, cl, err)
	if slices.ContainsFunc(d.Findings, func(f kgroups.Finding) bool { return f.Kind.Problem() }) {
		return errors.Join(err, errProblemFound)
	}
	return err
}

// timeToWatch comes on top of --timeout. An undecided finding may use up some of that too.
func timeToWatch(window time.Duration) time.Duration { return cmp.Or(window, 15*time.Second) }

// noteUnreadLog says what would have done better than samples alone.
func noteUnreadLog(out *output, err error) {
	switch {
	case err == nil || errors.Is(err, kerr.UnknownTopicOrPartition):
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		out.Notef("With READ on the topic __consumer_offsets, kgroups would see when each member last committed, " +
			"and answer at once.")
	default:
		out.Warnf("the coordinator's log could not be read: %v", err)
	}
}

func adviser(cl *connect.Cluster) func(kgroups.Finding) render.Advice {
	return func(f kgroups.Finding) render.Advice { return advise(cl, f) }
}

// advise returns a command for a finding. Those that would move offsets are previews.
func advise(cl *connect.Cluster, f kgroups.Finding) render.Advice {
	describe := func(when string, flags ...*args.Flag) render.Advice {
		return render.Advice{When: when, Command: groupCommand(cl, describeAction, f.Group,
			each.Map(flags, (*args.Flag).String)...)}
	}
	partitions := each.Map(f.Partitions, func(p kgroups.Partition) kgroups.TopicPartition { return p.TopicPartition })
	topics := topicWords(partitions)
	preview := func(when string, target *args.Flag) render.Advice {
		words := previewWords(f.Type.Kind(), append(topics, target.String()))
		return render.Advice{When: when + " (a preview; --execute does it)",
			Command: groupCommand(cl, resetAction, f.Group, words...)}
	}

	switch f.Kind {
	case kgroups.FindingMemberStalled, kgroups.FindingMemberSilent, kgroups.FindingMemberAway,
		kgroups.FindingEndlessRebalance:
		if len(f.Members) == 0 {
			return describe("To compare the members with the processes that are alive", flagMembers)
		}
		if f.Alive {
			return render.Advice{When: "Restart it: a removal would not mend it. " +
				"To see the records that it may be stuck on",
				Command: groupCommand(cl, peekAction, f.Group, topics...)}
		}
		var words []string
		for _, m := range f.Members {
			words = append(words, flagMember.With(m.Name())...)
		}
		when := "If the process is dead or hung"
		if f.Kind == kgroups.FindingMemberAway {
			when = "If it is not coming back"
		}
		return render.Advice{When: when, Command: groupCommand(cl, removeAction, f.Group, words...)}
	case kgroups.FindingPartitionStuck, kgroups.FindingCrashLoop:
		if len(f.Partitions) == 0 {
			return describe("Its own log will say why. To follow it", flagWatch)
		}
		return render.Advice{When: "To see the records that come next",
			Command: groupCommand(cl, peekAction, f.Group, topics...)}
	case kgroups.FindingUndecided:
		return render.Advice{When: "To decide it",
			Command: groupCommand(cl, diagnoseAction, f.Group, flagWindow.String(), f.Window.String())}
	case kgroups.FindingRecordsLost:
		return preview("To go on from the oldest record that is left", flagToEarliest)
	case kgroups.FindingCommitBeyondEnd:
		return preview("To read the log from its start", flagToEarliest)
	case kgroups.FindingChurn, kgroups.FindingLagGrowing:
		return describe("To follow it", flagWatch)
	case kgroups.FindingIdleMembers, kgroups.FindingNeverCommits:
		return describe("To see who owns what", flagMembers, flagVerbose)
	}
	return describe("To see the partitions, and how old their backlog is", flagTimeLag)
}
