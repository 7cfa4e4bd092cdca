package kgroups

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// Kafka Streams backs each state store with the topic APPLICATION-STORE-changelog.
const changelogSuffix = "-changelog"

// findStateStores returns the evidence for each group that is a Kafka Streams application with state.
func findStateStores(ctx context.Context, r *wire.Router, resets []*GroupReset) map[string]string {
	ctx, cancel := wire.OptionalStep(ctx, observe.OptionalTimeout)
	defer cancel()
	evidence, unsettled := map[string]string{}, map[string]*GroupReset{}
	for _, g := range resets {
		traits := group.TraitsOf(g.Type, "")
		changelog := slices.IndexFunc(g.InternalTopics, func(t string) bool {
			return strings.HasSuffix(t, changelogSuffix)
		})
		switch {
		case changelog >= 0:
			evidence[g.Group] = "it has the topic " + g.InternalTopics[changelog]
		case traits.StateStores || traits.Epochs:
		case g.Streams || g.State.Inactive(): // any reset drops the metadata that marks a stopped application
			unsettled[g.Group] = g
		}
	}
	if len(unsettled) == 0 {
		return evidence
	}
	topics, listErr := r.AllTopics(ctx)
	for topic, application := range applicationsOf(ctx, r, topics, unsettled) {
		if unsettled[application] != nil {
			evidence[application] = "it has the topic " + topic
		}
	}
	for name, g := range unsettled {
		if g.Streams && evidence[name] == "" && (listErr != nil || hidesChangelogs(ctx, r, name)) {
			evidence[name] = "if it has any: its changelog topics cannot be listed"
		}
	}
	return evidence
}

// applicationsOf returns whose changelog each topic is, for those that may be of one of the groups.
// The longest name that fits wins, since app-v2-counts-changelog is not app's if there is a group app-v2.
func applicationsOf(ctx context.Context, r *wire.Router, topics []string,
	groups map[string]*GroupReset) map[string]string {
	candidates, longerNames := map[string][]string{}, map[string]bool{}
	for _, topic := range topics {
		stem, isChangelog := strings.CutSuffix(topic, changelogSuffix)
		for i := 0; isChangelog && i < len(stem); i++ {
			if name := stem[:i]; stem[i] == '-' && (groups[name] != nil || candidates[topic] != nil) {
				longerNames[name] = candidates[topic] != nil
				candidates[topic] = append(candidates[topic], name)
			}
		}
	}
	maps.DeleteFunc(longerNames, func(_ string, longer bool) bool { return !longer })
	others, _ := observe.Snapshot(ctx, r, observe.Named(slices.Collect(maps.Keys(longerNames))...), observe.Reading{})
	owners := map[string]string{}
	for topic, names := range candidates {
		for _, name := range names {
			if other := others.Group(name); groups[name] != nil || other != nil && other.Err == nil {
				owners[topic] = name
			}
		}
	}
	return owners
}

// hidesChangelogs asks for a made-up one. Kafka leaves the topics that the user may not describe out of a list.
func hidesChangelogs(ctx context.Context, r *wire.Router, application string) bool {
	probe := application + "-kgroups-probe" + changelogSuffix
	topics, err := r.AwaitTopics(ctx, []string{probe}, false)
	return err != nil || !errors.Is(topics[probe].Err, wire.ErrNoSuchPartition)
}
