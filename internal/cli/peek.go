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
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/nearest"
)

var (
	flagPeek = &args.Flag{Name: "peek",
		Help: "Show the next records that a group would read, and the reset that skips a bad one. " +
			"Joins no group and commits nothing."}
	flagRecords = &args.Flag{Name: "records", Arity: args.OneValue, Value: "N",
		Help: "How many records to show of each partition, at most 1000. Default: 5."}
)

var peekAction = &action{
	Action:   args.Action{Word: "peek", Flag: flagPeek, Operand: flagGroup},
	operands: "GROUP",
	summary:  "Show the next records that a group would read",
	flags:    []*args.Flag{flagGroup, flagUnnamedGroup, flagGroupType, flagTopic, flagRecords},
	ownHelp: map[*args.Flag]string{
		flagGroup: "The group, in place of a plain word.",
		flagTopic: "A topic, or some of its partitions. May be repeated. Default: " +
			"all that the group is assigned or has a commit on.",
	},
	examples: []string{"peek billing", "peek billing -t orders:3 --records 50"},
	parse:    parsePeek,
}

type peekOptions struct {
	selection
	peek kgroups.PeekOptions
}

func parsePeek(line args.Line) (options, error) {
	group, groupErr := parseOneGroup(line, flagPeek)
	topics, topicsErr := line.Topics(flagTopic)
	records, recordsErr := parseRecords(line)
	o := &peekOptions{group, kgroups.PeekOptions{Topics: topics, Records: records}}
	return o, cmp.Or(groupErr, topicsErr, recordsErr)
}

// parseRecords returns zero if the flag is not given.
func parseRecords(line args.Line) (int, error) {
	if !line.Has(flagRecords) {
		return 0, nil
	}
	n, err := line.Integer(flagRecords)
	if err != nil || n < 1 || n > kgroups.MaxPeekRecords {
		return 0, args.Usage("%s takes a number from 1 to %d, not '%s'", flagRecords, kgroups.MaxPeekRecords,
			line.Value(flagRecords))
	}
	return int(n), nil
}

func (*peekOptions) needs() needs { return needs{} }

func (o *peekOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	peeks, err := cl.Client.Peek(ctx, o.groups, o.peek)
	skip := func(g kgroups.GroupPeek, partition string) string { return skipCommand(cl, g, partition) }
	if out.text() {
		view := render.PeekView{Style: out.Style(), Cut: console.IsTerminal(out.Out), Skip: skip}
		for _, g := range peeks {
			render.Peek(out.Stdout(), g, view)
		}
	} else {
		out.document = render.PeekJSON(peeks, skip)
	}
	if out.report(ctx, cl, err) != nil && len(o.peek.Topics) > 0 {
		suggestTopics(ctx, out, cl, o.groups, peeks)
	}
	return err
}

// skipCommand returns a reset that does not run until the user has chosen an offset, and then is a dry run.
func skipCommand(cl *connect.Cluster, g kgroups.GroupPeek, partition string) string {
	words := append(flagTopic.With(partition), flagToOffset.String(), flagToOffset.Value)
	return groupCommand(cl, resetAction, g.Group, previewWords(g.Type.Kind(), words)...)
}

// suggestTopics offers the group's own topics for those that do not exist. If it cannot read them, it prints nothing.
func suggestTopics(
	ctx context.Context, out *output, cl *connect.Cluster, groups kgroups.GroupSelection, peeks []kgroups.GroupPeek,
) {
	var missing, known []string
	for _, g := range peeks {
		for _, p := range g.Partitions {
			if errors.Is(p.Err, kerr.UnknownTopicOrPartition) {
				missing = append(missing, p.Topic)
			}
		}
	}
	if len(missing) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s, _ := cl.Client.Describe(ctx, groups, kgroups.DescribeOptions{Detail: kgroups.DetailCommits})
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			known = append(known, p.Topic)
		}
	}
	known = slices.Compact(known)
	for _, topic := range slices.Compact(missing) {
		if likely := nearest.Likely(topic, known, 3); len(likely) > 0 && !slices.Contains(known, topic) {
			out.Notef("Instead of '%s', did you mean %s?", topic, render.Quoted(likely))
		}
	}
}
