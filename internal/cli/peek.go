package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/nearest"
)

func peekAction() *action {
	return &action{flag: flagPeek, summary: "Show the next records that a group would read",
		flags: []*flag{flagGroup, flagUnnamedGroup, flagGroupType, flagTopic, flagRecords}, prepare: preparePeek,
		ownHelp: map[*flag]string{
			flagGroup: "The group.",
			flagTopic: "A topic, or some of its partitions. May be repeated. Default: all that the group is assigned or has a commit on.",
		},
		examples: []string{"--peek --group billing", "--peek --group billing --topic orders:3 --records 50"}}
}

func preparePeek(args arguments) (job, error) {
	if !args.namesOneGroup() {
		return job{}, usage("%s needs one %s", flagPeek, flagGroup)
	}
	groups, groupsErr := args.groups(flagPeek)
	topics, topicsErr := args.topics(flagTopic)
	records, recordsErr := args.records()
	return job{run: func(ctx context.Context, a *app, cl *cluster) error {
		peeks, err := cl.client.Peek(ctx, groups, kgroups.PeekOptions{Topics: topics, Records: records})
		if a.text() {
			for _, g := range peeks {
				render.Peek(a.stdout(), g, render.PeekView{Style: a.style(), Cut: isTerminal(a.Out), Skip: cl.skipCommand})
			}
		} else {
			a.document = render.PeekJSON(peeks, cl.skipCommand)
		}
		if a.report(ctx, cl, err) != nil && len(topics) > 0 {
			a.suggestTopics(ctx, cl, groups, peeks)
		}
		return err
	}}, firstOf(groupsErr, topicsErr, recordsErr)
}

// records returns zero if the flag is not given.
func (a arguments) records() (int, error) {
	if !a.has(flagRecords) {
		return 0, nil
	}
	n, err := a.integer(flagRecords)
	if err != nil || n < 1 || n > kgroups.MaxPeekRecords {
		return 0, usage("%s takes a number from 1 to %d, not '%s'", flagRecords, kgroups.MaxPeekRecords, a.value(flagRecords))
	}
	return int(n), nil
}

// skipCommand returns a reset that does not run until the user has chosen an offset, and then is a dry run.
func (cl *cluster) skipCommand(g kgroups.GroupPeek, partition string) string {
	words := append(withValue(flagTopic, partition), flagToOffset.String(), flagToOffset.value)
	return cl.groupCommand(flagResetOffsets, g.Group, previewWords(g.Type.Kind(), words)...)
}

// suggestTopics offers the group's own topics for those that do not exist. If it cannot read them, it prints nothing.
func (a *app) suggestTopics(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, peeks []kgroups.GroupPeek) {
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
	s, _ := cl.client.Describe(ctx, groups, kgroups.DescribeOptions{Detail: kgroups.DetailCommits})
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			known = append(known, p.Topic)
		}
	}
	known = slices.Compact(known)
	for _, topic := range slices.Compact(missing) {
		if likely := nearest.Likely(topic, known, 3); len(likely) > 0 && !slices.Contains(known, topic) {
			a.notef("Instead of '%s', did you mean %s?", topic, quoted(likely))
		}
	}
}
