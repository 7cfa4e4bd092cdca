package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/diagnose"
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

func adviser(cl *connect.Cluster) func(kgroups.Finding) render.Advice {
	return func(f kgroups.Finding) render.Advice { return advise(cl, f) }
}

// advise turns the advice of a finding's rule into a command. One that would move offsets is a preview.
func advise(cl *connect.Cluster, f kgroups.Finding) render.Advice {
	advice := f.Advice()
	command := func(a *action, words ...string) render.Advice {
		return render.Advice{When: advice.When, Command: groupCommand(cl, a, f.Group, words...)}
	}
	partitions := each.Map(f.Partitions, func(p kgroups.Partition) kgroups.TopicPartition { return p.TopicPartition })
	topics := topicWords(partitions)

	switch advice.Step {
	case diagnose.StepRemoveMembers:
		var words []string
		for _, m := range f.Members {
			words = append(words, flagMember.With(m.Name())...)
		}
		return command(removeAction, words...)
	case diagnose.StepPeek:
		return command(peekAction, topics...)
	case diagnose.StepResetToEarliest:
		advice.When += " (a preview; --execute does it)"
		return command(resetAction, previewWords(f.Type.Kind(), append(topics, flagToEarliest.String()))...)
	case diagnose.StepDiagnoseLonger:
		return command(diagnoseAction, flagWindow.String(), f.Window.String())
	case diagnose.StepWatch:
		return command(describeAction, flagWatch.String())
	case diagnose.StepShowMembers:
		return command(describeAction, flagMembers.String())
	case diagnose.StepShowAssignments:
		return command(describeAction, flagMembers.String(), flagVerbose.String())
	}
	return command(describeAction, flagTimeLag.String())
}
