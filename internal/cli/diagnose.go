package cli

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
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
		Help: "Say what is wrong, since when, and what to do: stalled members, stuck partitions, crash loops, " +
			"why a group lags, and records at risk. Changes nothing. Exits 3 on a problem."}
)

var diagnoseAction = &action{
	Action:   args.Action{Word: "diagnose", Flag: flagDiagnose, Operand: flagGroup},
	operands: "GROUP...",
	summary:  "Say what is wrong, since when, and what to do",
	flags:    withSelection(flagWindow, flagVerbose, flagSchemaRegistry),
	ownHelp:  map[*args.Flag]string{flagVerbose: "Show the commonest key of a hot partition."},
	examples: []string{"diagnose billing", "diagnose --all-groups --window 1m"},
	parse:    parseDiagnose,
}

type diagnoseOptions struct {
	selection
	// window is zero if the flag is not given.
	window   time.Duration
	verbose  bool
	registry []*url.URL
}

func parseDiagnose(line args.Line) (options, error) {
	groups, groupsErr := parseSelection(line, flagDiagnose)
	window, windowErr := line.Duration(flagWindow, 0)
	registry, registryErr := parseRegistry(line)
	return &diagnoseOptions{groups, window, line.Has(flagVerbose), registry}, cmp.Or(groupsErr, windowErr, registryErr)
}

func (o *diagnoseOptions) needs() needs { return needs{extraTime: timeToWatch(o.window)} }

func (o *diagnoseOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	opts, watched := kgroups.DiagnoseOptions{Window: o.window}, &watchedDecoder{Decoder: openDecoder(cl, o.registry)}
	if watched.Decoder != nil {
		opts.Decoder = watched
	}
	out.Progress("Watching")
	d, err := cl.Client.Diagnose(ctx, o.groups, opts)
	if failure := watched.failure.Load(); failure != nil {
		d.Unchecked = append(d.Unchecked, diagnose.Unchecked{What: "whether records fit their schemas", Err: *failure})
	}
	advise := func(f kgroups.Finding) render.Advice {
		advice := advise(cl, f, registryWords(o.registry)...)
		if o.verbose && f.Key != nil {
			advice.Key = strconv.QuoteToASCII(string(f.Key))
		}
		return advice
	}
	if none := o.noMatch(out, len(d.Groups), err); !out.text() {
		out.document = render.DiagnosisJSON(d, advise)
	} else if err == nil && !none || slices.ContainsFunc(d.Groups, wasDescribed) {
		render.Diagnosis(out.Stdout(), d, advise, out.Style())
	}
	noteUnreadLog(out, d.LogErr)
	noteUnchecked(out, d)
	err = out.report(ctx, cl, err)
	if slices.ContainsFunc(d.Findings, func(f kgroups.Finding) bool { return f.Problem() }) {
		return errors.Join(err, errProblemFound)
	}
	return err
}

func noteUnchecked(out *output, d kgroups.Diagnosis) {
	for _, u := range d.Unchecked {
		out.Notef("Not checked: %s: %v", u.What, u.Err)
	}
}

func wasDescribed(g kgroups.Group) bool { return g.State != "" && g.State != kgroups.StateDead }

// timeToWatch comes on top of --timeout. An undecided finding may use up some of that too.
func timeToWatch(window time.Duration) time.Duration { return cmp.Or(window, diagnose.DefaultWindow) }

func adviser(cl *connect.Cluster) func(kgroups.Finding) render.Advice {
	return func(f kgroups.Finding) render.Advice { return advise(cl, f) }
}

// advise turns the advice of a finding's rule into commands.
func advise(cl *connect.Cluster, f kgroups.Finding, registry ...string) render.Advice {
	line := func(s step) string {
		if slices.Contains(s.action.flags, flagSchemaRegistry) {
			s.flags = slices.Concat(s.flags, registry)
		}
		return s.on(cl)
	}
	advice := render.Advice{When: f.Advice().When, Command: line(advisedStep(f))}
	if f.Advice().Step == diagnose.StepResetToEarliest {
		advice.When += " (a preview; --execute does it)"
	}
	if f.Advice().LookFirst {
		advice.LookFirst = line(peekStep(f.Group, f.Partitions...))
	}
	return advice
}

// advisedStep returns what to do about a finding. What would move offsets is a preview.
func advisedStep(f kgroups.Finding) step {
	command := func(a *action, flags ...string) step { return step{a, f.Group, flags} }
	switch f.Advice().Step {
	case diagnose.StepRemoveMembers:
		var words []string
		for _, m := range f.Members {
			words = append(words, flagMember.With(m.Name())...)
		}
		return command(removeAction, words...)
	case diagnose.StepPeek:
		return peekStep(f.Group, f.Partitions...)
	case diagnose.StepResetToEarliest:
		words := append(partitionWords(f.Partitions), flagToEarliest.String())
		return command(resetAction, previewWords(f.Type.Kind(), words)...)
	case diagnose.StepDeleteOffsets:
		words := kindWords(f.Type.Kind())
		for _, topic := range each.Once(each.Map(f.Partitions, func(p kgroups.Partition) string { return p.Topic })) {
			words = append(words, flagTopic.With(topic)...)
		}
		return command(deleteOffsetsAction, append(words, flagDryRun.String())...)
	case diagnose.StepDeleteGroup:
		return command(deleteAction, append(kindWords(f.Type.Kind()), flagDryRun.String())...)
	case diagnose.StepShowLag:
		return command(lagAction, flagSince.String(), "1h")
	case diagnose.StepShowHistory:
		return command(historyAction)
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

func peekStep(group string, partitions ...kgroups.Partition) step {
	return step{peekAction, group, partitionWords(partitions)}
}

func partitionWords(sorted []kgroups.Partition) []string {
	return topicWords(each.Map(sorted, func(p kgroups.Partition) kgroups.TopicPartition { return p.TopicPartition }))
}
