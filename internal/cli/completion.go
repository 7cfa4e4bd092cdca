package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/render"
)

var shells = []string{"bash", "zsh", "fish", "powershell"}

func completionAction() *action {
	return &action{flag: flagCompletion, prepare: func(args arguments) (job, error) {
		shell := args.value(flagCompletion)
		if !slices.Contains(shells, shell) {
			return job{}, usage("%s takes %s, not '%s'", flagCompletion, strings.Join(shells, ", "), shell)
		}
		return job{offline: true, run: func(_ context.Context, a *app) error {
			root := &cobra.Command{Use: "kgroups"}
			return map[string]func(io.Writer) error{
				"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
				"zsh":        root.GenZshCompletion,
				"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
				"powershell": root.GenPowerShellCompletionWithDesc,
			}[shell](a.stdout())
		}}, args.atMostOne(flagCompletion, flagJSON)
	}}
}

// isCompletionRequest reports whether one of cobra's scripts is asking for candidates.
func isCompletionRequest(words []string) bool {
	return len(words) > 1 && (words[0] == cobra.ShellCompRequestCmd || words[0] == cobra.ShellCompNoDescRequestCmd)
}

// completionPatience leaves room for starting and printing within a second.
const completionPatience = 800 * time.Millisecond

// complete answers a completion script: a candidate per line, then cobra's directive.
func (a *app) complete(ctx context.Context, words []string) error {
	typed, word := words[1:len(words)-1], words[len(words)-1]
	flags := allFlags()
	var owner *flag
	if name, value, joined := strings.Cut(word, "="); joined && looksLikeFlag(word) {
		owner, word = flags[strings.TrimLeft(name, "-")], value
	} else if len(typed) > 0 && looksLikeFlag(typed[len(typed)-1]) && !strings.HasPrefix(word, "-") {
		owner = flags[strings.TrimLeft(typed[len(typed)-1], "-")]
	}
	a.args, _ = parse(typed)

	directive := cobra.ShellCompDirectiveNoFileComp
	var candidates []string
	switch {
	case owner == flagCommandConfig || owner == flagFromFile || owner == flagBackup:
		directive = cobra.ShellCompDirectiveDefault
	case owner == nil || owner.arity == noValue || owner == flagState && a.args.has(flagDescribe):
		candidates = a.flagCandidates(words[0] == cobra.ShellCompRequestCmd)
	default:
		// A name that would need escaping cannot go through the scripts' line protocol.
		candidates = slices.DeleteFunc(a.valueCandidates(ctx, owner, word), func(name string) bool { return name == "" || render.Escape(name) != name })
	}
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		if strings.HasPrefix(candidate, word) {
			_, _ = io.WriteString(a.stdout(), candidate+"\n")
		}
	}
	a.printf(":%d", directive)
	return nil
}

// flagCandidates offers the flags of the action that has been typed, or else the actions.
func (a *app) flagCandidates(described bool) (candidates []string) {
	chosen, err := chooseAction(a.args)
	offered := slices.Collect(maps.Values(allFlags()))
	if err == nil {
		offered = slices.Concat(chosen.flags, commonFlags)
	} else {
		chosen = &action{}
	}
	for _, f := range offered {
		if a.args.has(f) && f.arity != manyValues {
			continue
		}
		candidate := f.String()
		if summary, _, _ := strings.Cut(chosen.helpOf(f), ". "); described && summary != "" {
			candidate += "\t" + strings.TrimSuffix(summary, ".")
		}
		candidates = append(candidates, candidate)
	}
	return candidates
}

func (a *app) valueCandidates(ctx context.Context, f *flag, word string) []string {
	afterCommas := func(names []string) []string {
		return mapSlice(names, func(name string) string { return word[:strings.LastIndexByte(word, ',')+1] + name })
	}
	switch f {
	case flagCompletion:
		return slices.Clone(shells)
	case flagState:
		return afterCommas(asStrings(listableStates))
	case flagType:
		return afterCommas(asStrings(listableTypes))
	case flagGroup, flagMember, flagClientID, flagClientHost, flagTopic, flagOwnerOf:
		ctx, cancel := context.WithTimeout(ctx, completionPatience)
		defer cancel()
		// A login that hangs must not hold the prompt, even in closing the client.
		quiet := &app{console: newConsole(Streams{Out: io.Discard, Err: io.Discard, Getenv: a.Getenv}), args: a.args, config: a.config}
		names, _ := interruptibly(ctx, func() ([]string, error) { return quiet.liveNames(ctx, f) })
		return names
	}
	return nil
}

// liveNames asks the cluster that the flags typed so far lead to.
func (a *app) liveNames(ctx context.Context, f *flag) (names []string, err error) {
	disconnect, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer disconnect()
	// What the healthy brokers know is worth having before patience runs out.
	ctx, cancel := context.WithTimeout(ctx, completionPatience*7/8)
	defer cancel()
	if f == flagGroup {
		listings, err := a.client.List(ctx, kgroups.ListOptions{})
		return mapSlice(listings, func(l kgroups.Listing) string { return l.Name }), err
	}
	groups, opts := kgroups.AllGroups(), kgroups.DescribeOptions{}
	if a.args.has(flagGroup) {
		groups = kgroups.Groups(a.args.values[flagGroup]...)
	}
	if f == flagTopic || f == flagOwnerOf {
		opts.Detail = kgroups.DetailCommits
	}
	s, err := a.client.Describe(ctx, groups, opts)
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			names = append(names, p.Topic)
		}
		for _, m := range g.Members {
			names = append(names, map[*flag]string{flagMember: m.Name(), flagClientID: m.ClientID, flagClientHost: strings.TrimPrefix(m.Host, "/")}[f])
		}
	}
	return names, err
}
