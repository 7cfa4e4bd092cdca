package kafkatest

import (
	"fmt"
	"net"
	"sync"
	"testing"
)

// These ports lie below the ephemeral range, where no outgoing connection can take one.
const firstPort, lastPort, portsPerBlock = 10000, 32000, 100

var ports = struct {
	sync.Mutex
	next int
}{next: firstPort}

// FreePort returns a loopback port for a server that cannot pick its own. A test
// process claims a block of ports by listening on the first until it ends, so no
// other hands out the same port before the server has bound it.
func FreePort(t testing.TB) int {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	for ports.next < lastPort {
		port := ports.next
		ports.next++
		l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		switch startsBlock := port%portsPerBlock == 0; {
		case startsBlock && err != nil:
			ports.next = port + portsPerBlock
		case startsBlock:
			AtExit(func() { l.Close() })
		case err == nil:
			l.Close()
			return port
		}
	}
	t.Fatal("no free port on loopback")
	return 0
}
