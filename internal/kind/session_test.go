package kind

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/wire"
)

func TestSessionTimeoutIsTheGroupsOrElseTheBrokers(t *testing.T) {
	if !kafkatest.Jars(t).AtLeast(4, 2) {
		t.Skip("not every kind has settings before 4.2")
	}
	c, ctx := kafkatest.StartReal(t, kafkatest.RealOptions{DefaultGroups: true, Properties: map[string]string{
		"group.consumer.session.timeout.ms": "51000",
		"group.share.session.timeout.ms":    "52000",
		"group.streams.session.timeout.ms":  "53000",
	}}), kafkatest.Context(t)
	r := wire.NewRouter(ctx, c.Client, wire.ErrorBuilders{Broker: func(_ string, err error) error { return err }})
	defer r.Close()
	if err := r.Discover(ctx); err != nil {
		t.Fatal(err)
	}
	for k, want := range map[Kind]time.Duration{classic{}: 0, consumer{}: 51, share{}: 52, streams{}: 53} {
		if got, err := SessionTimeout(ctx, r, c.Brokers[0].ID, "plain", k); err != nil || got != want*time.Second {
			t.Errorf("%s: %v, %v", k.protocol().groupType, got, err)
		}
	}
	resp, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "own",
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
			{Name: "consumer.session.timeout.ms", Value: new("59000")},
		},
	}}}).RequestWith(ctx, c.Client)
	if err != nil || resp.Resources[0].ErrorCode != 0 {
		t.Fatal(err, resp)
	}
	kafkatest.Eventually(t, func() error {
		if got, err := SessionTimeout(ctx, r, c.Brokers[0].ID, "own", consumer{}); got != 59*time.Second {
			return fmt.Errorf("got %v: %w", got, err)
		}
		return nil
	})
}
