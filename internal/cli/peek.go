package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/nearest"
)

var (
	flagPeek = &args.Flag{Name: "peek",
		Help: "Show the next records that a group would read, any suspect among them, and the reset that skips it. " +
			"Joins no group and commits nothing."}
	flagRecords = &args.Flag{Name: "records", Arity: args.OneValue, Value: "N",
		Help: "How many records to show of each partition, at most 1000. Default: 5."}
	flagBefore = &args.Flag{Name: "before", Arity: args.OneValue, Value: "N",
		Help: "Also show so many records before each commit, at most 1000."}
)

var peekAction = &action{
	Action:   args.Action{Word: "peek", Flag: flagPeek, Operand: flagGroup},
	operands: "GROUP",
	summary:  "Show the next records that a group would read",
	flags: []*args.Flag{flagGroup, flagUnnamedGroup, flagGroupType, flagTopic, flagRecords, flagBefore,
		flagSchemaRegistry},
	ownHelp: map[*args.Flag]string{
		flagGroup: "The group, in place of a plain word.",
		flagTopic: "A topic, or some of its partitions. May be repeated. Default: " +
			"all that the group is assigned or has a commit on.",
	},
	examples: []string{"peek billing", "peek billing -t orders:3 --records 50",
		"peek billing --before 2 --schema-registry http://localhost:8081"},
	parse: parsePeek,
}

type peekOptions struct {
	selection
	peek     kgroups.PeekOptions
	registry []*url.URL
}

func parsePeek(line args.Line) (options, error) {
	chosen, groupErr := parseOneGroup(line, flagPeek)
	topics, topicsErr := line.Topics(flagTopic)
	records, recordsErr := parseRecordCount(line, flagRecords, 1)
	before, beforeErr := parseRecordCount(line, flagBefore, 0)
	registry, registryErr := parseRegistry(line)
	o := &peekOptions{chosen, kgroups.PeekOptions{Topics: topics, Records: records, Before: before}, registry}
	return o, cmp.Or(groupErr, topicsErr, recordsErr, beforeErr, registryErr)
}

// parseRecordCount returns zero if the flag is not given.
func parseRecordCount(line args.Line, flag *args.Flag, least int64) (int, error) {
	if !line.Has(flag) {
		return 0, nil
	}
	n, err := line.Integer(flag)
	if err != nil || n < least || n > kgroups.MaxPeekRecords {
		return 0, args.Usage("%s takes a number from %d to %d, not '%s'", flag, least, kgroups.MaxPeekRecords,
			line.Value(flag))
	}
	return int(n), nil
}

func (*peekOptions) needs() needs { return needs{} }

func (o *peekOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	opts := o.peek
	opts.Decoder = openDecoder(cl, o.registry)
	peeks, err := cl.Client.Peek(ctx, o.groups, opts)
	skip := func(g kgroups.GroupPeek, partition string, suspect *kgroups.Suspect) string {
		next := skipStep(g, partition, suspect)
		if suspect != nil {
			why := fmt.Sprintf("On %s, offset %d %s. %s", partition, suspect.Offset, suspect.Detail,
				render.SkipInvitation(*suspect))
			out.offers.cures = append(out.offers.cures, cure{next, why})
		}
		return next.on(cl)
	}
	if out.text() {
		view := render.PeekView{Style: out.Style(), Cut: out.OnScreen(), Skip: skip}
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

// skipStep returns the dry run of a reset. Without a suspect, it does not run until the user has chosen an offset.
func skipStep(g kgroups.GroupPeek, partition string, suspect *kgroups.Suspect) step {
	offset, file := flagToOffset.Value, skippedFileName(g)
	if suspect != nil {
		offset = strconv.FormatInt(suspect.Last+1, 10)
		file = skippedFileName(g, partition, strconv.FormatInt(suspect.Offset, 10))
	}
	words := slices.Concat(flagTopic.With(partition), flagToOffset.With(offset), flagSaveSkipped.With(file))
	return step{resetAction, g.Group, previewWords(g.Type.Kind(), words)}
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
