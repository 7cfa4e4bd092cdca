package cli

import (
	"context"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	// The Java tool knows the states and types of consumer groups only.
	consumerStates = []kgroups.GroupState{kgroups.StateStable, kgroups.StateEmpty, kgroups.StatePreparingRebalance,
		kgroups.StateCompletingRebalance, kgroups.StateAssigning, kgroups.StateReconciling, kgroups.StateDead}
	consumerTypes = []kgroups.GroupType{kgroups.TypeClassic, kgroups.TypeConsumer}

	listableStates = append(slices.Clone(consumerStates), kgroups.StateNotReady)
	listableTypes  = append(slices.Clone(consumerTypes), kgroups.TypeShare, kgroups.TypeStreams)
)

func listAction() *action {
	return &action{flag: flagList, summary: "List groups",
		flags: []*flag{flagState, flagType}, prepare: prepareList,
		examples: []string{"--list", "--list --state Stable,Empty --type", "--list --group-topic orders"}}
}

func prepareList(args arguments) (job, error) {
	validStates, validTypes := listableStates, listableTypes
	if args.java {
		validStates, validTypes = consumerStates, consumerTypes
	}
	states, statesErr := choices(args, flagState, validStates)
	types, typesErr := choices(args, flagType, validTypes)
	kinds, kindsErr := args.kinds()
	filter, filterErr := args.filter()
	return job{run: func(ctx context.Context, a *app, cl *cluster) error {
		listings, err := cl.client.List(ctx, kgroups.ListOptions{States: states, Types: types, Kinds: kinds, Filter: filter})
		a.noMatch(len(listings), err)
		a.document = render.ListJSON(listings)
		if a.text() && (err == nil || len(listings) > 0) {
			render.List(a.stdout(), listings, args.has(flagType), args.has(flagState))
		}
		return a.report(ctx, cl, err)
	}}, firstOf(statesErr, typesErr, kindsErr, filterErr)
}
