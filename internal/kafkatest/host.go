package kafkatest

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
)

// Host is a JVM that runs Java and Streams applications as threads, which spares a JVM for each.
type Host struct {
	cluster *Cluster
	process *Process
	orders  io.Writer

	mu   sync.Mutex
	apps map[string]hosted
}

type hosted struct {
	*Consumer
	exited chan struct{}
}

// StartHost starts a Host that is killed with the test. Its applications log to log.
func (c *Cluster) StartHost(t testing.TB, log io.Writer) *Host {
	t.Helper()
	h := c.startHost(t, log, t.TempDir())
	t.Cleanup(h.process.Kill)
	return h
}

var sharedHost struct {
	sync.Once
	host *Host
}

// RealHost returns the Host on Real that a package's tests share.
func RealHost(t testing.TB) *Host {
	t.Helper()
	SkipUnlessItRunsAllKinds(t) // the Host holds an application of each
	Need(t, "javac")
	c := Real(t)
	sharedHost.Do(func() {
		sharedHost.host = c.startHost(t, io.Discard, ready(t, buildDir))
		AtExit(sharedHost.host.process.Kill)
	})
	if sharedHost.host == nil {
		t.Fatal("the shared host did not start: see the first test that failed")
	}
	return sharedHost.host
}

func (c *Cluster) startHost(t testing.TB, log io.Writer, tempDir string) *Host {
	t.Helper()
	h := &Host{cluster: c, apps: map[string]hosted{}}
	cmd := javaAppCommand(t, hostClasspath, "Host", tempDir)
	cmd.Stdout, cmd.Stderr = &LineWriter{Line: h.read}, log
	var err error
	h.orders, err = cmd.StdinPipe()
	must(t, err)
	h.process, err = Start(cmd)
	must(t, err)
	return h
}

// StartApp is Cluster.StartApp for an application that is only ever stopped in order. It cannot be killed or frozen.
func (h *Host) StartApp(t testing.TB, opts AppOptions) *Consumer {
	t.Helper()
	if opts.Library != Java && opts.Library != Streams && opts.Library != JavaShare {
		t.Fatalf("%s does not run in a JVM", opts.Library)
	}
	args := h.cluster.appArgs(t, opts)
	name, app := Name("app"), hosted{&Consumer{}, make(chan struct{})}
	app.process = &Process{exited: app.exited}
	app.Stop = func() {
		fmt.Fprintln(h.orders, name)
		select {
		case <-app.exited:
		case <-h.process.exited:
		}
	}
	h.mu.Lock()
	h.apps[name] = app
	h.mu.Unlock()
	_, err := fmt.Fprintln(h.orders, name, strings.Join(args, " "))
	must(t, err)
	t.Cleanup(app.Stop)
	return app.Consumer
}

func (h *Host) read(line []byte) {
	name, rest, _ := bytes.Cut(line, []byte(" "))
	h.mu.Lock()
	app, known := h.apps[string(name)]
	h.mu.Unlock()
	if !known {
		return
	}
	if position, ok := parseAppLine(rest); ok {
		app.record(position)
	} else {
		close(app.exited)
	}
}
