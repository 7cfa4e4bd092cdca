// Package tunnel_test reaches brokers whose names resolve nowhere but in a SOCKS server that it starts.
package tunnel_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

var onKafka = flag.Bool("real", false, "use three brokers of Apache Kafka, not embedded ones")

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

// secret is part of every password here, right or wrong.
const secret = "hunter2"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is three brokers that listen on loopback, and advertise inner names.
type site struct {
	*kafkatest.Cluster
	inner []string
}

func onLoopback(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return "127.0.0.1:" + port
}

func innerName(broker int32) string { return fmt.Sprintf("kafka-%d.invalid", broker) }

func startSite(t *testing.T) (s site) {
	if *onKafka {
		s.Cluster = kafkatest.StartReal(t,
			kafkatest.RealOptions{Brokers: 3, Listeners: map[string]string{"INNER": "PLAINTEXT"},
				AdvertisedHosts: map[string]func(int32) string{"INNER": innerName}})
		for _, b := range s.Brokers {
			s.inner = append(s.inner, strings.Replace(b.Listeners["INNER"], "127.0.0.1", innerName(b.ID), 1))
		}
		return s
	}
	fake, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.ListenFn(func(network, _ string) (net.Listener, error) {
		l, err := net.Listen(network, "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		name := strings.Replace(l.Addr().String(), "127.0.0.1", innerName(int32(len(s.inner))), 1)
		s.inner = append(s.inner, name)
		return misadvertised{l, name}, nil
	}))
	must(t, err)
	t.Cleanup(fake.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.inner...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, onLoopback(address))
		}))
	must(t, err)
	t.Cleanup(client.Close)
	s.Cluster = &kafkatest.Cluster{Fake: fake, Client: client, Admin: kadm.NewClient(client)}
	return s
}

// misadvertised is a listener that gives out another address than its own.
type misadvertised struct {
	net.Listener
	address string
}

func (l misadvertised) Addr() net.Addr { return &net.UnixAddr{Net: "tcp", Name: l.address} }

func startSOCKS(t *testing.T, args ...string) (address string) {
	return kafkatest.StartSOCKS(t, []string{innerName(0), innerName(1), innerName(2)}, args...)
}

// operator has folders of its own for named clusters and backups.
type operator struct{ home string }

func (o operator) name(t *testing.T, name, properties string) {
	dir := filepath.Join(o.home, "kgroups", "clusters")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name+".properties"), []byte(properties), 0o600))
}

// run runs a line that must exit so, meet all the wants and keep the secret.
func (o operator) run(t *testing.T, line string, exit int, wants ...clitest.Want) clitest.Result {
	t.Helper()
	env := map[string]string{"XDG_CONFIG_HOME": o.home, "XDG_STATE_HOME": o.home}
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), strings.Fields("kgroups "+line),
		cli.Streams{Out: &stdout, Err: &stderr, Getenv: func(key string) string { return env[key] }})
	r := clitest.Result{Exit: code, Stdout: stdout.String(), Stderr: stderr.String()}
	if strings.Contains(r.Stdout+r.Stderr, secret) {
		t.Fatalf("%s printed the secret: %s", line, r)
	}
	r.Expect(t, exit, wants...)
	return r
}

// after returns the rest of the line of output that starts with lead.
func after(output, lead string) string {
	_, rest, _ := strings.Cut(output, lead)
	line, _, _ := strings.Cut(rest, "\n")
	return line
}
