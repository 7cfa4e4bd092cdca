package kgroups_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// The survivor has the host and client id of the dead member, so only its member id tells it from a return.
func TestARemovalMeansTheSameAfterItWasStored(t *testing.T) {
	cluster, _, client := behindProxy(t)
	cluster.CreateTopic(t, "two", 2)
	dead := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "two"})
	id := cluster.AwaitStable(t, "g", 1, 2).Members[0].ID
	cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "two"})
	cluster.AwaitStable(t, "g", 2, 2)
	dead.Kill()

	ctx, briefly := kafkatest.Context(t), kgroups.WaitOptions{Grace: time.Millisecond}
	removal, removeErr := client.RemoveMembers(ctx, "g", id)
	text, storeErr := json.Marshal(removal)
	var stored kgroups.Removal
	if err := errors.Join(removeErr, storeErr, json.Unmarshal(text, &stored)); err != nil {
		t.Fatal(err)
	}
	if recovery, err := client.WaitForRemoval(ctx, stored, briefly); err != nil {
		t.Errorf("as stored: %+v, %v", recovery, err)
	}
	stored.Before = nil
	if recovery, err := client.WaitForRemoval(ctx, stored, briefly); !errors.Is(err, kgroups.ErrOutcomeUnknown) ||
		len(recovery.Returned) > 0 {
		t.Errorf("without Before: %+v, %v", recovery, err)
	}
}
