package kgroups_test

import (
	"fmt"
	"log"

	"github.com/kgroups/kgroups"
)

func ExampleRoster() {
	ctx, client, stop := connect()
	defer stop()

	removal, err := client.RemoveMembersFromConsumerGroup(ctx, "billing", kgroups.RemoveMembersOptions{
		Selector:    kgroups.Selector{NotIn: &kgroups.Roster{Names: []string{"billing-1"}}},
		MaxRemovals: new(1),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range removal.Verdicts {
		fmt.Println(v.Name(), v.Reason)
	}
	fmt.Println(removal.Members[0].Name(), removal.Members[0].Outcome)
	// Output:
	// billing-1 name-listed
	// billing-2 not-listed
	// billing-2 done
}
