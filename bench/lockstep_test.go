//go:build linux

package bench

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// lockstep counts a process's sequential round trips without a clock. It holds
// all traffic until every thread of the process sleeps, and then completes, as
// one trip, every connect and request that is waiting. A thread that waits for
// a CPU does not sleep, so load makes the count slower but not different.
type lockstep struct {
	addrs     []string
	listeners []*net.TCPListener
	// proxy lies between the lockstep and the brokers, to edit their addresses.
	proxy        *kafkatest.Proxy
	links        []*link
	fetchedBytes int
}

// link is one connection of the process.
type link struct {
	client, broker *net.TCPConn
	connected      bool
	waiting        [][]byte
}

// traffic is what one run cost on the network.
type traffic struct {
	trips    int
	requests map[kmsg.Key]int
	// fetchedBytes is the size of the answers to Fetch.
	fetchedBytes int
}

func (tr traffic) totalRequests() (total int) {
	for _, count := range tr.requests {
		total += count
	}
	return total
}

// newLockstep shows each request to observe, unless that is nil.
func newLockstep(t testing.TB, c *kafkatest.Cluster, observe func(*kafkatest.Call)) *lockstep {
	l := &lockstep{proxy: c.Proxy(t, 0)}
	ports := map[int32]int32{}
	for _, addr := range l.proxy.Addrs {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		l.listeners, l.addrs = append(l.listeners, listener), append(l.addrs, listener.Addr().String())
		ports[int32(netip.MustParseAddrPort(addr).Port())] = int32(listener.Addr().(*net.TCPAddr).Port)
	}
	l.proxy.Intercept(func(call *kafkatest.Call) {
		if observe != nil {
			observe(call)
		}
		if call.Key == kmsg.Metadata || call.Key == kmsg.FindCoordinator {
			replacePorts(call.Forward(), ports)
		}
	})
	return l
}

func replacePorts(resp kmsg.Response, ports map[int32]int32) {
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for i, b := range resp.Brokers {
			resp.Brokers[i].Port = ports[b.Port]
		}
	case *kmsg.FindCoordinatorResponse:
		resp.Port = ports[resp.Port]
		for i, c := range resp.Coordinators {
			resp.Coordinators[i].Port = ports[c.Port]
		}
	}
}

// serve carries the traffic of one process until it exits. A lockstep serves only one.
func (l *lockstep) serve(pid int, exited func() bool, limit time.Duration) (seen traffic, err error) {
	defer func() {
		for _, k := range l.links {
			k.close()
		}
		seen.requests, seen.fetchedBytes = l.proxy.Requests(), l.fetchedBytes
	}()
	// Threads are looked at one by one, so a single look can miss one waking another.
	const looks, pause = 4, 250 * time.Microsecond
	deadline := time.Now().Add(limit)
	for quiet := 0; !exited(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			return seen, errCapped
		}
		asleep := isAsleep(pid)
		arrived, err := l.collect(deadline)
		if err != nil {
			return seen, err
		}
		quiet++
		if arrived || !asleep {
			quiet = 0
		}
		if quiet >= looks && l.completeTrip() {
			seen.trips, quiet = seen.trips+1, 0
		}
	}
	return seen, nil
}

// collect takes in the connects and requests that have arrived, and reports whether there were any.
func (l *lockstep) collect(deadline time.Time) (arrived bool, err error) {
	for i, listener := range l.listeners {
		for isReadable(listener) {
			client, clientErr := listener.AcceptTCP()
			broker, brokerErr := net.DialTCP("tcp", nil,
				net.TCPAddrFromAddrPort(netip.MustParseAddrPort(l.proxy.Addrs[i])))
			if err := errors.Join(clientErr, brokerErr); err != nil {
				return false, err
			}
			_, _ = client.SetDeadline(deadline), broker.SetDeadline(deadline)
			l.links, arrived = append(l.links, &link{client: client, broker: broker}), true
		}
	}
	l.links = slices.DeleteFunc(l.links, func(k *link) (closed bool) {
		for isReadable(k.client) {
			request, err := readFrame(k.client)
			arrived = true
			if err != nil {
				k.close()
				return true
			}
			k.waiting = append(k.waiting, request)
		}
		return false
	})
	return arrived, nil
}

// completeTrip reports whether anything was waiting. A new connection's requests wait a trip longer.
func (l *lockstep) completeTrip() (waited bool) {
	for _, k := range l.links {
		waited = waited || !k.connected || len(k.waiting) > 0
		if k.connected && l.answer(k) != nil {
			k.close() // the process sees a hang-up, as it would from the broker
		}
		k.connected = true
	}
	return waited
}

func (l *lockstep) answer(k *link) error {
	requests := k.waiting
	k.waiting = nil
	for _, request := range requests {
		if _, err := k.broker.Write(request); err != nil {
			return err
		}
		answer, err := readFrame(k.broker)
		if err != nil {
			return err
		}
		if kmsg.Key(binary.BigEndian.Uint16(request[sizeLen:])) == kmsg.Fetch {
			l.fetchedBytes += len(answer)
		}
		if _, err := k.client.Write(answer); err != nil {
			return err
		}
	}
	return nil
}

func (k *link) close() { _, _ = k.client.Close(), k.broker.Close() }

// sizeLen is the length of the size that starts a frame.
const sizeLen = 4

func readFrame(r io.Reader) ([]byte, error) {
	frame := make([]byte, sizeLen)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(r, frame[sizeLen:])
	return frame, err
}

// isReadable asks the kernel, where a reading goroutine could be late.
func isReadable(socket syscall.Conn) (readable bool) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			readable = ready > 0
		})
	}
	return readable
}

// isAsleep reports whether no thread of the process runs, could run, or waits for the disk.
func isAsleep(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, path := range threads {
		stat, err := os.ReadFile(path)
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if err != nil || !bytes.HasPrefix(afterName, []byte(" S")) {
			return false
		}
	}
	return len(threads) > 0
}
