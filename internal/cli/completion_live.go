package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/each"
)

// completionTimeout leaves room for starting and printing within a second.
const completionTimeout = 800 * time.Millisecond

// liveNames asks the cluster that the flags typed so far lead to, and gives up in silence.
func (c completer) liveNames(ctx context.Context, line args.Line, f *args.Flag) []string {
	// An empty value comes from an unset variable. Ask nobody, since the default may be another cluster.
	choosing := line.Among(connect.FlagBootstrapServer, connect.FlagCommandConfig, connect.FlagCluster,
		connect.FlagClusterID, flagFromCluster)
	connection, err := connect.Parse(line)
	if err != nil || slices.ContainsFunc(choosing, func(f *args.Flag) bool { return line.Value(f) == "" }) {
		return nil
	}
	// Return in time even if a login hangs, which also blocks closing the client.
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	// Stop asking a little earlier, so that the healthy brokers' answers are still returned.
	askCtx, cancelAsking := context.WithTimeout(ctx, completionTimeout*7/8)
	defer cancelAsking()
	quiet := console.New(Streams{Out: io.Discard, Err: io.Discard, Getenv: c.getenv})
	connector := connect.Connector{Console: quiet, Options: connection}
	names, _ := console.Interruptibly(ctx, func() ([]string, error) { return fetchNames(askCtx, connector, line, f) })
	return names
}

func fetchNames(
	ctx context.Context, connector connect.Connector, line args.Line, f *args.Flag,
) (names []string, err error) {
	// The topics to choose from are the source's too.
	ofSource := f == flagFromGroup || f == flagTopic && line.Has(flagFromGroup)
	ofOtherCluster := ofSource && line.Has(flagFromCluster)
	var cl *connect.Cluster
	if ofOtherCluster {
		cl, err = connector.OpenSource(ctx, line.Value(flagFromCluster))
	} else {
		cl, err = connector.Open(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer cl.Close()
	if !ofOtherCluster {
		err = connector.CheckGuards(ctx, cl)
	}
	if err != nil {
		return nil, err
	}
	kinds, _ := parseKinds(line)
	if kinds == nil {
		kinds = groupKinds
	}
	if f == flagGroup || f == flagFromGroup {
		listings, err := cl.Client.List(ctx, kgroups.ListOptions{Kinds: kinds})
		return each.Map(listings, func(l kgroups.Listing) string { return l.Name }), err
	}
	groups, opts := kgroups.AllGroups().OfKinds(kinds...), kgroups.DescribeOptions{}
	if ofSource {
		groups = kgroups.Groups(line.Value(flagFromGroup))
	} else if len(line.Among(flagGroup, flagUnnamedGroup)) > 0 {
		named, _ := parseOptionalSelection(line)
		groups = named.groups
	}
	if f == flagTopic || f == flagGroupTopic {
		opts.Detail = kgroups.DetailCommits
	}
	s, err := cl.Client.Describe(ctx, groups, opts)
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			names = append(names, p.Topic)
		}
		for _, m := range g.Members {
			names = append(names, memberValues(m, f)...)
		}
	}
	return names, err
}

// memberValues returns the values of f that lead to the member.
func memberValues(m kgroups.Member, f *args.Flag) []string {
	switch f {
	case flagMember:
		return []string{m.Name()}
	case flagClientID:
		return []string{m.ClientID}
	case flagClientHost:
		return []string{strings.TrimPrefix(m.Host, "/")}
	}
	return each.Map(m.Assignment, func(tp kgroups.TopicPartition) string { return tp.Topic })
}
