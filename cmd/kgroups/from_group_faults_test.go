package main

import (
	"sync/atomic"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// An answer that is lost must not pass for a log without that record, which would change the place.
func TestAMoveSurvivesTheLossOfAnyOneAnswer(t *testing.T) {
	t.Parallel()
	old, mirror := twoClusters(t, "O", "N")
	proxies := []*kafkatest.Proxy{old.Proxy(t, 0), mirror.Proxy(t, 0)}
	d := newOperator(t, map[string]string{"old": "bootstrap.servers=" + proxies[0].Addrs[0],
		"new": "bootstrap.servers=" + proxies[1].Addrs[0]})
	for doomed, struck := int64(1), true; struck; doomed++ {
		var calls atomic.Int64
		for _, proxy := range proxies {
			proxy.Intercept(func(call *kafkatest.Call) {
				if calls.Add(1) == doomed {
					call.Cut()
				}
			})
		}
		mirror.Commit(t, "g", "old.t", map[int32]int64{0: 0, 1: 2})
		d.run(t, moveG+" --mirror-prefix old. --no-backup").Expect(t, 0, clitest.Stdout("same-record"))
		expectCommits(t, mirror, "g", "old.t", map[int32]int64{0: 1, 1: 1})
		struck = calls.Load() >= doomed
	}
}
