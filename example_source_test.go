package kgroups_test

import (
	"fmt"

	"github.com/kgroups/kgroups"
)

func ExampleFromGroup() {
	ctx, client, stop := connect()
	defer stop()

	// With ResetSource.Cluster, the offsets would come from another cluster and be translated.
	copied := kgroups.FromGroup(kgroups.ResetSource{Group: "audit"})
	resets := check(client.ResetOffsets(ctx, kgroups.Groups("audit-v2"), kgroups.ResetOptions{To: copied}))
	for _, p := range resets[0].Partitions {
		fmt.Println(p.Name(), p.New.At, p.Source.Basis, p.Source.NewLag, p.Outcome)
	}
	// Output:
	// orders:0 4 copied 6 done
	// orders:1 4 copied 6 done
}
