package cli

import (
	"context"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	listableStates = []kgroups.GroupState{kgroups.StateStable, kgroups.StateEmpty, kgroups.StatePreparingRebalance,
		kgroups.StateCompletingRebalance, kgroups.StateAssigning, kgroups.StateReconciling, kgroups.StateDead}
	listableTypes = []kgroups.GroupType{kgroups.TypeClassic, kgroups.TypeConsumer}
)

func listAction() *action {
	return &action{flag: flagList, summary: "List groups",
		flags: []*flag{flagState, flagType}, prepare: prepareList,
		examples: []string{"--list", "--list --state Stable,Empty --type", "--list --group-type all --group-topic orders"}}
}

func prepareList(args arguments) (job, error) {
	states, statesErr := choices(args, flagState, listableStates)
	types, typesErr := choices(args, flagType, listableTypes)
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
