package kgroups_test

import (
	"errors"
	"fmt"

	"github.com/kgroups/kgroups"
)

func ExampleClient_Pin() {
	ctx, client, stop := connect()
	defer stop()

	staging := client.Pin(kgroups.PinOptions{ClusterID: "staging"})
	_, err := staging.DeleteGroups(ctx, kgroups.Groups("audit"), kgroups.DeleteOptions{})
	fmt.Println(errors.Is(err, kgroups.ErrWrongCluster))
	fmt.Println(err)
	// Output:
	// true
	// group 'audit': wrong cluster: the id staging is expected, but the cluster that answered has the id kfake
}
