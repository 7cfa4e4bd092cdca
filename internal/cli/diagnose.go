package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// errProblemFound only picks the exit code. The findings are the result.
var errProblemFound = errors.New("a problem was found")

func diagnoseAction() *action {
	return &action{flag: flagDiagnose, summary: "Find stalled members and stuck partitions",
		flags: []*flag{flagGroup, flagAllGroups, flagWindow}, prepare: prepareDiagnose,
		examples: []string{"--diagnose --group billing", "--diagnose --all-groups --window 1m"}}
}

func prepareDiagnose(args arguments) (job, error) {
	groups, groupsErr := args.groups(flagDiagnose)
	window, windowErr := args.window()
	return job{extraTime: timeToWatch(window), run: func(ctx context.Context, a *app, cl *cluster) error {
		a.progress("Watching")
		d, err := cl.client.Diagnose(ctx, groups, kgroups.DiagnoseOptions{Window: window})
		if none := a.noMatch(len(d.Groups), err); !a.text() {
			a.document = render.DiagnosisJSON(d, cl.advise)
		} else if err == nil && !none || d.Samples > 1 {
			render.Diagnosis(a.stdout(), d, cl.advise, a.style())
		}
		a.noteUnreadLog(d.LogErr)
		if err = a.report(ctx, cl, err); slices.ContainsFunc(d.Findings, func(f kgroups.Finding) bool { return f.Kind.Problem() }) {
			return errors.Join(err, errProblemFound)
		}
		return err
	}}, firstOf(groupsErr, windowErr)
}

// timeToWatch comes on top of --timeout. A doubt may use up some of that too.
func timeToWatch(window time.Duration) time.Duration { return cmp.Or(window, 15*time.Second) }

// noteUnreadLog says what would have done better than samples alone.
func (a *app) noteUnreadLog(err error) {
	switch {
	case err == nil || errors.Is(err, kerr.UnknownTopicOrPartition):
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		a.notef("With READ on the topic __consumer_offsets, kgroups would see when each member last committed, and answer at once.")
	default:
		a.warnf("the coordinator's log could not be read: %v", err)
	}
}

// advise returns a command for a finding. Those that would move offsets are previews.
func (cl *cluster) advise(f kgroups.Finding) render.Advice {
	describe := func(when string, flags ...*flag) render.Advice {
		return render.Advice{When: when, Command: cl.groupCommand(flagDescribe, f.Group, each.Map(flags, (*flag).String)...)}
	}
	var topics []string
	partitions := each.Map(f.Partitions, func(p kgroups.Partition) kgroups.TopicPartition { return p.TopicPartition })
	for topic := range strings.SplitSeq(render.Partitions(partitions), ";") {
		topics = append(topics, withValue(flagTopic, topic)...)
	}
	preview := func(when string, target *flag) render.Advice {
		words := previewWords(f.Type.Kind(), append(topics, target.String()))
		return render.Advice{When: when + " (a preview; --execute does it)", Command: cl.groupCommand(flagResetOffsets, f.Group, words...)}
	}

	switch f.Kind {
	case kgroups.FindingMemberStalled, kgroups.FindingMemberSilent, kgroups.FindingMemberAway, kgroups.FindingEndlessRebalance:
		if len(f.Members) == 0 {
			return describe("To compare the members with the processes that are alive", flagMembers)
		}
		if f.Alive {
			return render.Advice{When: "Restart it: a removal would not mend it. To see the records that it may be stuck on",
				Command: cl.groupCommand(flagPeek, f.Group, topics...)}
		}
		var words []string
		for _, m := range f.Members {
			words = append(words, withValue(flagMember, m.Name())...)
		}
		when := "If the process is dead or hung"
		if f.Kind == kgroups.FindingMemberAway {
			when = "If it is not coming back"
		}
		return render.Advice{When: when, Command: cl.groupCommand(flagRemoveMembers, f.Group, words...)}
	case kgroups.FindingPartitionStuck, kgroups.FindingCrashLoop:
		if len(f.Partitions) == 0 {
			return describe("Its own log will say why. To follow it", flagWatch)
		}
		return render.Advice{When: "To see the records that come next", Command: cl.groupCommand(flagPeek, f.Group, topics...)}
	case kgroups.FindingUndecided:
		return render.Advice{When: "To decide it", Command: cl.groupCommand(flagDiagnose, f.Group, flagWindow.String(), f.Window.String())}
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
