package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	return job{extraTime: window, run: func(ctx context.Context, a *app, cl *cluster) error {
		a.progress("Watching for " + window.String())
		d, err := cl.client.Diagnose(ctx, groups, kgroups.DiagnoseOptions{Window: window})
		if !a.text() {
			a.document = render.DiagnosisJSON(d, cl.advise)
		} else if err == nil || d.Samples > 1 {
			render.Diagnosis(a.stdout(), d, cl.advise, a.style())
		}
		if err = a.report(ctx, cl, err); slices.ContainsFunc(d.Findings, func(f kgroups.Finding) bool { return f.Kind.Problem() }) {
			return errors.Join(err, errProblemFound)
		}
		return err
	}}, firstOf(groupsErr, windowErr)
}

// advise returns a command for a finding. Those that would move offsets are previews.
func (cl *cluster) advise(f kgroups.Finding) render.Advice {
	describe := func(when string, flags ...*flag) render.Advice {
		return render.Advice{When: when, Command: cl.groupCommand(flagDescribe, f.Group, each.Map(flags, (*flag).String)...)}
	}
	preview := func(when string, target ...string) render.Advice {
		var words []string
		partitions := each.Map(f.Partitions, func(p kgroups.Partition) kgroups.TopicPartition { return p.TopicPartition })
		for topic := range strings.SplitSeq(render.Partitions(partitions), ";") {
			words = append(words, withValue(flagTopic, topic)...)
		}
		words = slices.Concat(words, target, []string{flagForce.String(), flagDryRun.String()})
		return render.Advice{When: when + " (a preview; --execute does it)", Command: cl.groupCommand(flagResetOffsets, f.Group, words...)}
	}

	switch f.Kind {
	case kgroups.FindingMemberStalled, kgroups.FindingEndlessRebalance:
		if len(f.Members) == 0 {
			return describe("To compare the members with the processes that are alive", flagMembers)
		}
		var words []string
		for _, m := range f.Members {
			words = append(words, withValue(flagMember, m.Name())...)
		}
		return render.Advice{When: "Dead and slow look alike from here. If the process is dead or hung",
			Command: cl.groupCommand(flagRemoveMembers, f.Group, words...)}
	case kgroups.FindingPartitionStuck:
		next := f.Partitions[0].Commit
		if !next.Valid {
			return describe("To see its offsets")
		}
		if unread := f.Partitions[0].Unread; unread != nil && unread.Offset.Valid {
			next = unread.Offset
		}
		return preview(fmt.Sprintf("To skip the record at offset %d", next.At), flagToOffset.String(), fmt.Sprint(next.At+1))
	case kgroups.FindingRecordsLost:
		return preview("To go on from the oldest record that is left", flagToEarliest.String())
	case kgroups.FindingCommitBeyondEnd:
		return preview("To read the log from its start", flagToEarliest.String())
	case kgroups.FindingChurn, kgroups.FindingLagGrowing:
		return describe("To follow it", flagWatch)
	case kgroups.FindingIdleMembers, kgroups.FindingNeverCommits:
		return describe("To see who owns what", flagMembers, flagVerbose)
	}
	return describe("To see the partitions, and how old their backlog is", flagTimeLag)
}
