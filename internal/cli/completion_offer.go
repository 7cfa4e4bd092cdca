package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// completionTimeout leaves room for starting and printing within a second.
const completionTimeout = 800 * time.Millisecond

// offer is what the word under the cursor can become.
type offer struct {
	// files leaves the word to the shell's completion of file names.
	files bool
	// lead is the start of the word that the candidates follow: "--flag=", or a list's earlier items.
	lead       string
	candidates []candidate
}

type candidate struct{ value, description string }

// offer completes word, which follows the typed words.
func (a *app) offer(ctx context.Context, typed []string, word string) offer {
	a.args, _ = parse(typed)
	var o offer
	var owner *flag
	name, value, joined := strings.Cut(word, "=")
	if joined = joined && looksLikeFlag(name); joined {
		owner, o.lead, word = flagNamed(name), name+"=", value
	} else if len(typed) > 0 && !strings.HasPrefix(word, "-") {
		owner = flagNamed(typed[len(typed)-1])
	}

	var values []string
	switch {
	case owner == nil || owner.arity == noValue || owner == flagState && a.args.has(flagDescribe):
		if !joined {
			o.candidates = flagCandidates(a.args, word)
		}
	case owner.value == "FILE":
		o.files = true
	case owner == flagCluster || owner == flagFromCluster:
		folder, _ := readClusterFolder(a.Getenv)
		values = folder.names
	case owner == flagAccept:
		values = asStrings(kgroups.HazardKinds())
	case (owner == flagUndo || owner == flagChanges) && strings.ContainsAny(word, "./~"):
		o.files = true
	case owner == flagUndo || owner == flagChanges:
		entries, _ := a.listRecords()
		values = each.Map(entries, func(e changes.Entry) string { return e.ID })
	case owner == flagCompletion:
		values = shellNames()
	case owner == flagGroupType:
		values = append(asStrings(groupKinds), anyKind)
	case owner == flagState || owner == flagType || owner == flagGroupState:
		earlier := word[:strings.LastIndexByte(word, ',')+1]
		o.lead, word = o.lead+earlier, word[len(earlier):]
		switch owner {
		case flagType:
			values = asStrings(listableTypes)
		default:
			values = asStrings(listableStates)
		}
		values = without(values, strings.Split(earlier, ","))
	case slices.Contains([]*flag{flagGroup, flagFromGroup, flagMember, flagClientID, flagClientHost, flagTopic, flagGroupTopic, flagOwnerOf}, owner):
		values = without(a.liveNames(ctx, owner), a.args.values[owner])
	}
	for _, value := range values {
		// Anyone can name a group: none may reach the terminal as a control sequence, or the parser as a flag.
		if value != "" && render.Escape(value) == value && (joined || takesNext(owner, value) && !looksLikeFlag(value)) {
			o.candidates = append(o.candidates, candidate{value: value})
		}
	}
	o.candidates = slices.DeleteFunc(o.candidates, func(c candidate) bool { return !strings.HasPrefix(c.value, word) })
	slices.SortFunc(o.candidates, func(a, b candidate) int { return strings.Compare(a.value, b.value) })
	o.candidates = slices.Compact(o.candidates)
	return o
}

func flagNamed(word string) *flag {
	if !looksLikeFlag(word) {
		return nil
	}
	return allFlags()[strings.TrimPrefix(word[1:], "-")]
}

func without(values, unwanted []string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return slices.Contains(unwanted, value) })
}

// flagCandidates offers the flags of the action that has been typed. Without
// one it offers the actions, and their flags too once a name has been begun.
func flagCandidates(args arguments, word string) (candidates []candidate) {
	offered := slices.Clone(commonFlags)
	chosen, err := chooseAction(args)
	if err == nil {
		offered = append(offered, chosen.flags...)
	} else {
		chosen = &action{}
		for _, a := range actions() {
			if offered = append(offered, a.flag); strings.TrimLeft(word, "-") != "" {
				offered = append(offered, a.flags...)
			}
		}
	}
	for _, f := range offered {
		if !args.has(f) || f.arity == manyValues {
			summary, _, _ := strings.Cut(chosen.helpOf(f), ". ")
			candidates = append(candidates, candidate{f.String(), strings.TrimSuffix(summary, ".")})
		}
	}
	return candidates
}

// liveNames asks the cluster that the flags typed so far lead to, and gives up in silence.
func (a *app) liveNames(ctx context.Context, f *flag) []string {
	// An empty value comes from an unset variable. Ask nobody, since the default may be another cluster.
	choosing := a.args.among(flagBootstrapServer, flagCommandConfig, flagCluster, flagClusterID, flagFromCluster)
	if slices.ContainsFunc(choosing, func(f *flag) bool { return a.args.value(f) == "" }) {
		return nil
	}
	// Return in time even if a login hangs, which also blocks closing the client.
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	// Stop asking a little earlier, so that the healthy brokers' answers are still returned.
	askCtx, cancelAsking := context.WithTimeout(ctx, completionTimeout*7/8)
	defer cancelAsking()
	quiet := &app{console: newConsole(Streams{Out: io.Discard, Err: io.Discard, Getenv: a.Getenv}), args: a.args}
	names, _ := interruptibly(ctx, func() ([]string, error) { return quiet.fetchNames(askCtx, f) })
	return names
}

func (a *app) fetchNames(ctx context.Context, f *flag) (names []string, err error) {
	// The topics to choose from are the source's too.
	ofSource := f == flagFromGroup || f == flagTopic && a.args.has(flagFromGroup)
	ofOtherCluster := ofSource && a.args.has(flagFromCluster)
	var cl *cluster
	if ofOtherCluster {
		cl, err = a.connectToSource(ctx)
	} else {
		cl, err = a.connect(ctx, a.clusterOptions())
	}
	if err != nil {
		return nil, err
	}
	defer cl.close()
	if !ofOtherCluster {
		err = a.checkGuards(ctx, cl)
	}
	if err != nil {
		return nil, err
	}
	kinds, _ := a.args.kinds()
	if kinds == nil {
		kinds = groupKinds
	}
	if f == flagGroup || f == flagFromGroup {
		listings, err := cl.client.List(ctx, kgroups.ListOptions{Kinds: kinds})
		return each.Map(listings, func(l kgroups.Listing) string { return l.Name }), err
	}
	groups, opts := kgroups.AllGroups().OfKinds(kinds...), kgroups.DescribeOptions{}
	if ofSource {
		groups = kgroups.Groups(a.args.value(flagFromGroup))
	} else if len(a.args.among(flagGroup, flagUnnamedGroup)) > 0 {
		groups, _ = a.args.groups(f)
	}
	if f == flagTopic || f == flagGroupTopic {
		opts.Detail = kgroups.DetailCommits
	}
	s, err := cl.client.Describe(ctx, groups, opts)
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
func memberValues(m kgroups.Member, f *flag) []string {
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
