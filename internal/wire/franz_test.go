package wire

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestFranzGoStillWordsItsErrorsSo(t *testing.T) {
	old, current := kafkatest.Fake(t, kfake.MaxVersions(kversion.V2_4_0())), kafkatest.Fake(t)
	for name, client := range map[string]*kgo.Client{
		"broker": old.NewClient(t),
		"client": current.NewClient(t, kgo.MaxVersions(kversion.V2_4_0())),
	} {
		_, err := client.Broker(0).Request(t.Context(), kmsg.NewPtrConsumerGroupDescribeRequest())
		if err == nil || !saysUnsupported(err) {
			t.Errorf("an old %s: %v", name, err)
		}
	}

	// Of many requests in flight on a connection that is cut, those behind the first get franz-go's own error.
	proxy := current.Proxy(t, 0)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.ListGroups {
			call.Cut()
		}
	})
	seed := current.NewClient(t, kgo.SeedBrokers(proxy.Addrs[0])).SeedBrokers()[0]
	kafkatest.Eventually(t, func() error {
		errs := make(chan error, 8)
		for range cap(errs) {
			go func() {
				_, err := seed.Request(t.Context(), kmsg.NewPtrListGroupsRequest())
				errs <- err
			}()
		}
		var all error
		for range cap(errs) {
			all = errors.Join(all, <-errs)
		}
		if all != nil && saysConnectionDied(all) {
			return nil
		}
		return fmt.Errorf("no request was told that its connection died: %w", all)
	})
}
