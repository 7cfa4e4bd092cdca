package kafkatest

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Proxy stands in front of every broker of a cluster and rewrites the
// advertised addresses, so a client that starts at the proxy stays on it while
// other clients reach the cluster undisturbed.
type Proxy struct {
	// Addrs holds the proxy's address for each broker, in the order of the brokers' ids.
	Addrs []string

	delay time.Duration
	ports map[int32]int32
	wg    sync.WaitGroup

	mu        sync.Mutex
	intercept func(*Call)
	requests  map[kmsg.Key]int
	conns     map[net.Conn]struct{}
	closed    chan struct{}
}

// Proxy starts a proxy that holds all traffic for delay in each direction, and
// a new connection for a round trip.
func (c *Cluster) Proxy(t testing.TB, delay time.Duration) *Proxy {
	t.Helper()
	brokers, err := c.Admin.ListBrokers(Context(t))
	must(t, err)
	p := &Proxy{delay: delay, ports: map[int32]int32{}, requests: map[kmsg.Key]int{},
		conns: map[net.Conn]struct{}{}, closed: make(chan struct{})}
	var listeners []net.Listener
	for _, b := range brokers {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		listeners = append(listeners, l)
		p.Addrs = append(p.Addrs, l.Addr().String())
		p.ports[b.NodeID] = int32(l.Addr().(*net.TCPAddr).Port)
	}
	for i, b := range brokers {
		p.wg.Go(func() { p.accept(listeners[i], b.NodeID, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))) })
	}
	t.Cleanup(func() {
		for _, l := range listeners {
			l.Close()
		}
		p.mu.Lock()
		close(p.closed)
		for conn := range p.conns {
			conn.Close()
		}
		p.mu.Unlock()
		p.wg.Wait()
	})
	return p
}

// Addr returns the proxy's address for a broker.
func (p *Proxy) Addr(node int32) string { return fmt.Sprintf("127.0.0.1:%d", p.ports[node]) }

// Intercept has f see every request before the broker does. Calls of different
// connections run concurrently. A call that f leaves alone is forwarded.
func (p *Proxy) Intercept(f func(*Call)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = f
}

// Requests returns how many requests of each kind have arrived.
func (p *Proxy) Requests() map[kmsg.Key]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.requests)
}

// Connections returns how many connections are open, to clients and to brokers.
// At zero, no request is still on its way.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.conns)
}

// Refuse gives a broker an address that refuses connections. Call it before any client connects.
func (p *Proxy) Refuse(t testing.TB, node int32) {
	t.Helper()
	// Nothing can listen on the near end of an open connection, whereas the port
	// of a closed listener may go to another test.
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	holder, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	t.Cleanup(func() { holder.Close() })

	p.mu.Lock()
	defer p.mu.Unlock()
	p.Addrs[slices.Index(p.Addrs, p.Addr(node))] = holder.LocalAddr().String()
	p.ports[node] = int32(holder.LocalAddr().(*net.TCPAddr).Port)
}

func (p *Proxy) accept(l net.Listener, node int32, target string) {
	for {
		client, err := l.Accept()
		if err != nil {
			return
		}
		p.wg.Go(func() { p.serve(client, node, target) })
	}
}

// track has conn closed with the proxy, or by the returned function.
func (p *Proxy) track(conn net.Conn) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[conn] = struct{}{}
	select {
	case <-p.closed:
		conn.Close()
	default:
	}
	return func() {
		conn.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.conns, conn)
	}
}

type delayed struct {
	frame []byte
	due   time.Time
}

// serve takes a connection's requests one at a time, as Kafka does. The queues
// on either side keep the delay from adding up over pipelined requests.
func (p *Proxy) serve(client net.Conn, node int32, target string) {
	defer p.track(client)()
	connected := time.Now().Add(2 * p.delay)
	broker, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer p.track(broker)()

	const depth = 4096
	requests, answers := make(chan delayed, depth), make(chan delayed, depth)
	clientIsThere, clientLeft := context.WithCancel(context.Background())
	defer clientLeft()
	p.wg.Go(func() {
		defer close(requests)
		defer clientLeft()
		time.Sleep(time.Until(connected))
		for {
			frame, err := readFrame(client)
			if err != nil {
				return
			}
			requests <- delayed{frame, time.Now().Add(p.delay)}
		}
	})
	var writer sync.WaitGroup
	writer.Go(func() {
		for answer := range answers {
			time.Sleep(time.Until(answer.due))
			_, _ = client.Write(answer.frame)
		}
	})
	defer writer.Wait()
	defer close(answers)

	for request := range requests {
		time.Sleep(time.Until(request.due))
		call := newCall(clientIsThere, p, node, broker, request.frame)
		p.mu.Lock()
		p.requests[call.Key]++
		intercept := p.intercept
		p.mu.Unlock()
		if intercept != nil {
			intercept(call)
		}
		if call.silent {
			for range requests { // until the client gives up
			}
			return
		}
		if frame := call.answer(); frame != nil {
			answers <- delayed{frame, time.Now().Add(p.delay)}
		}
		if call.cut {
			return
		}
	}
}

// advertise points the brokers' addresses in an answer at the proxy.
func (p *Proxy) advertise(resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for i, b := range resp.Brokers {
			resp.Brokers[i].Host, resp.Brokers[i].Port = "127.0.0.1", p.ports[b.NodeID]
		}
	case *kmsg.FindCoordinatorResponse:
		resp.Host, resp.Port = "127.0.0.1", p.ports[resp.NodeID]
		for i, c := range resp.Coordinators {
			resp.Coordinators[i].Host, resp.Coordinators[i].Port = "127.0.0.1", p.ports[c.NodeID]
		}
	}
}
