package secure_test

import (
	"crypto/tls"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestOldAndUnverifiedBrokersCanBeReached(t *testing.T) {
	t.Parallel()
	s := secured(t)
	for _, c := range []struct{ listener, text, warning string }{
		{"NEGATIVE", trustJKS, ""},
		{"RSAKEX", trustJKS + "ssl.cipher.suites=" + rsaSuite, ""},
		{"SHA1", "ssl.truststore.location=$DIR/sha1.crt", ""},
		{"OLDROOT", "ssl.truststore.location=$DIR/expired-ca.crt", "holds only expired certificates"},
		{"MISNAMED", "enable.ssl.certificate.verification=false", "can pose as the broker"},
	} {
		got := s.kgroups(t, s.address(c.listener), s.properties(t, ssl+c.text), "--list")
		if got.Exit != 0 || !strings.Contains(got.Stderr, c.warning) ||
			c.warning == "" && strings.Contains(got.Stderr, "Warning") {
			t.Errorf("%s: %s", c.listener, got)
		}
	}
}

// Only a program's main package can allow these, as the command's does.
func TestLibraryNamesTheRemedyForANegativeSerial(t *testing.T) {
	t.Parallel()
	s := secured(t)
	config, err := clientconfig.Load(s.properties(t, ssl+trustJKS), clientconfig.Options{})
	must(t, err)
	client, err := kgo.NewClient(append(config.Opts(), kgo.SeedBrokers(s.address("NEGATIVE")))...)
	must(t, err)
	defer client.Close()
	if err := config.Explain(client.Ping(kafkatest.Context(t))); err == nil ||
		!strings.Contains(err.Error(), "GODEBUG=x509negativeserial=1") {
		t.Errorf("got %v", err)
	}
}

type namedAddr string

func (namedAddr) Network() string  { return "tcp" }
func (a namedAddr) String() string { return string(a) }

func TestBootstrapServerGoesByItsCanonicalName(t *testing.T) {
	t.Parallel()
	kafkatest.Need(t, "openssl")
	names, err := net.LookupAddr("127.0.0.1")
	must(t, err)
	name := strings.TrimSuffix(names[0], ".")
	s := &site{dir: t.TempDir()}
	s.run(t, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker -keyout key "+
		"-out ca.crt "+
		"-addext subjectAltName=DNS:"+name)
	certificate, err := tls.LoadX509KeyPair(s.path("ca.crt"), s.path("key"))
	must(t, err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	must(t, err)
	server := listener.Addr().String()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ListenFn(func(string, string) (net.Listener, error) {
		return misadvertised{listener, namedAddr(strings.Replace(server, "127.0.0.1", name, 1))}, nil
	}))
	must(t, err)
	defer cluster.Close()

	s.wantCause(t, server, s.properties(t, ssl+trustPEM), "not for the host name 127.0.0.1")
	file := s.properties(t, ssl+trustPEM+"client.dns.lookup=resolve_canonical_bootstrap_servers_only")
	if got := s.kgroups(t, server, file, "--list"); got.Exit != 0 {
		t.Error(got)
	}
}
