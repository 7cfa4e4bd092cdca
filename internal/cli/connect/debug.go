package connect

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/cli/render"
)

// debugLog writes a line per connection and request. It sees no request's
// content, so it cannot leak a secret.
type debugLog struct {
	w       io.Writer
	started time.Time
}

var (
	_ kgo.HookBrokerConnect    = debugLog{}
	_ kgo.HookBrokerDisconnect = debugLog{}
	_ kgo.HookBrokerE2E        = debugLog{}
)

func newDebugLog(w io.Writer) debugLog { return debugLog{w, time.Now()} }

func (d debugLog) log(broker kgo.BrokerMetadata, event string, err error) {
	if err != nil {
		event += ": " + err.Error()
	}
	address := net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
	fmt.Fprintf(d.w, "debug: %7.3fs %s\n", time.Since(d.started).Seconds(), render.Escape(address+" "+event))
}

func (d debugLog) OnBrokerConnect(broker kgo.BrokerMetadata, took time.Duration, _ net.Conn, err error) {
	event := "connected"
	if err != nil {
		event = "not connected"
	}
	d.log(broker, fmt.Sprintf("%s after %s", event, took.Round(time.Microsecond)), err)
}

func (d debugLog) OnBrokerDisconnect(broker kgo.BrokerMetadata, _ net.Conn) {
	d.log(broker, "disconnected", nil)
}

func (d debugLog) OnBrokerE2E(broker kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	event := fmt.Sprintf("%s took %s", kmsg.NameForKey(key), e2e.DurationE2E().Round(time.Microsecond))
	// The size of a login gives away the length of the password.
	if key != kmsg.SASLAuthenticate.Int16() {
		event += fmt.Sprintf(", %d bytes out, %d in", e2e.BytesWritten, e2e.BytesRead)
	}
	d.log(broker, event, cmp.Or(e2e.WriteErr, e2e.ReadErr))
}
