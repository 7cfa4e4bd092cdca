package cluster

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const offsetsTopic = "__consumer_offsets"

// A coordinator that takes over just after a group's first commit denies the group, usually for a moment.
func TestAGroupThatMovesAfterItWasListedIsNotLeftOut(t *testing.T) {
	c := threeBrokers(t)
	topic := filledTopic(t, c)
	for at := range int64(5) {
		group := kafkatest.Name("young")
		proxy := c.Proxy(t, 0)
		var once sync.Once
		proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.DescribeGroups &&
				slices.Contains(call.Request().(*kmsg.DescribeGroupsRequest).Groups, group) {
				once.Do(func() {
					if err := kafkatest.Poll(func() error { return moveGroupsOff(t, c, call.Node) }); err != nil {
						t.Error(err)
					}
				})
			}
		})
		c.Commit(t, group, topic, everywhere(at))

		r := run(t.Context(), t, proxy.Addrs, io.Discard, "--describe", "--all-groups", "--json")
		d, err := checkDescription([]byte(r.Stdout), map[string]int64{group: at})
		if err != nil || (r.Exit == 0) != (len(d.Errors) == 0) ||
			r.Exit != 0 && !strings.Contains(r.Stderr, "does not show it") {
			t.Errorf("exit %d: %v\n%s", r.Exit, err, r.Stderr)
		}
	}
}

// moveGroupsOff elects other leaders for the offsets topic, and fails until the broker knows of it.
func moveGroupsOff(t *testing.T, c *kafkatest.Cluster, node int32) error {
	ctx := kafkatest.Context(t)
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(offsetsTopic)}}}).
		RequestWith(ctx, c.Client.Broker(int(node)))
	if err != nil {
		return err
	}
	var order kadm.AlterPartitionAssignmentsReq
	for _, p := range metadata.Topics[0].Partitions {
		if p.Leader == node {
			order.Assign(offsetsTopic, p.Partition, []int32{(node + 1) % brokers, (node + 2) % brokers, node})
		}
	}
	if len(order) == 0 {
		return nil
	}
	_, alterErr := c.Admin.AlterPartitionAssignments(ctx, order)
	_, electErr := c.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, nil)
	return errors.Join(errors.New("the broker still coordinates groups"), alterErr, electErr)
}
