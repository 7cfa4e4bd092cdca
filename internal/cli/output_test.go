package cli

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestOneBrokerHangingUpIsNotBlamedOnTheSettings(t *testing.T) {
	proxy := kafkatest.Fake(t).Proxy(t, 0)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Node == 1 && call.Key == kmsg.ApiVersions {
			call.Cut()
		}
	})
	var stdout, stderr strings.Builder
	exit := Run(t.Context(), []string{"kgroups", "--bootstrap-server", proxy.Addr(0), "--list", "--timeout", "3000"},
		Streams{Out: &stdout, Err: &stderr, Getenv: func(string) string { return "" }})
	if said := stderr.String(); exit != exitFailed || !strings.Contains(said, proxy.Addr(1)) ||
		strings.Contains(said, "TLS") || strings.Contains(said, "security.protocol") {
		t.Errorf("exit %d: %s", exit, said)
	}
}
