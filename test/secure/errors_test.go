package secure_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// wantCause runs the command with a timeout longer than the tests' patience, so
// that an error which comes only at the timeout fails.
func (s *site) wantCause(t *testing.T, server, file string, cause string) {
	t.Helper()
	quiet := start(t, s.kgroupsCommand(t, server, file, "--list", "--timeout", "3600000"))
	verbose := start(t, s.kgroupsCommand(t, server, file, "--remove-members", "--group", "g", "--member", "m",
		"--timeout", "3600000", "--debug", "--json"))
	for _, got := range []result{quiet.finish(t), verbose.finish(t)} {
		_, message, _ := strings.Cut(got.Stderr, "Error: ")
		if got.Exit <= 0 || !strings.Contains(message, cause) {
			t.Fatalf("want an error that says %q, got %s", cause, got)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	s := secured(t)
	const wrong = secret + "-wrong"
	plain := passwordLogin("PLAIN", loginPassword)
	const keyPEM = "ssl.keystore.location=$DIR/"
	for _, c := range []struct{ name, listener, text, cause string }{
		{"plaintext to TLS", "SSL", "", "security.protocol to SSL or SASL_SSL"},
		{"plaintext to SASL", "SASL_PLAINTEXT", "", "security.protocol to SASL_PLAINTEXT"},
		{"SASL to SASL over TLS", "SASL_SSL", saslPlaintext + plain, "security.protocol to SASL_SSL"},
		{"TLS to SASL over TLS", "SASL_SSL", ssl + trustJKS, "security.protocol to SASL_SSL"},
		{"TLS to plaintext", "PLAINTEXT", ssl + trustJKS, "security.protocol to PLAINTEXT"},
		{"SASL to plaintext", "PLAINTEXT", saslPlaintext + plain, "security.protocol to PLAINTEXT"},
		{"SASL over TLS to SASL", "SASL_PLAINTEXT", saslSSL + plain, "security.protocol to SASL_PLAINTEXT"},
		{"SASL over TLS to TLS", "SSL", saslSSL + keyP12 + plain, "security.protocol to SSL"},

		{"system roots", "SSL", ssl + keyP12, `unknown authority, "CN=Test-CA"`},
		{"other authority, no host name check", "SSL", ssl + keyP12 +
			"ssl.truststore.location=$DIR/other.crt\nssl.endpoint.identification.algorithm=", "unknown authority"},
		{"expired certificate", "EXPIRED", ssl + trustJKS, `"CN=broker" expired on`},
		{"expired certificate in the trust store", "EXPIRED", ssl + "ssl.truststore.location=$DIR/expired.crt",
			`"CN=broker" expired on`},
		{"SHA-1 signature", "SHA1", ssl + trustJKS, `"CN=broker" is signed with ECDSA-SHA1`},
		{"RSA key exchange only", "RSAKEX", ssl + trustJKS, "name its suite in ssl.cipher.suites, such as " + rsaSuite},
		{"expired root for librdkafka", "OLDROOT", ssl + "ssl.ca.location=$DIR/expired-ca.crt",
			`"CN=Expired-CA" expired on`},
		{"wrong host name", "MISNAMED", ssl + trustJKS, "not for the host name 127.0.0.1"},
		{"no client certificate", "SSL", ssl + trustJKS, "wants a client certificate"},
		{"expired client certificate", "SSL", ssl + trustJKS + keyPEM + "expired-client.pem",
			"client certificate expired on"},
		{"untrusted client certificate", "SSL", ssl + trustJKS +
			"ssl.key.location=$DIR/other.key\nssl.certificate.location=$DIR/other.crt",
			"does not trust the client certificate"},

		{"wrong JKS password", "SSL", ssl + trustJKS + "ssl.truststore.password=" + wrong,
			"wrong store password; check ssl.truststore.password"},
		{"wrong PKCS12 password", "SSL", ssl + keyP12 + "ssl.keystore.password=" + wrong,
			"wrong store password; check ssl.keystore.password"},
		{"no PKCS12 password", "SSL", ssl + "ssl.truststore.location=$DIR/trust-pkcs12.jks",
			"set ssl.truststore.password"},
		{"wrong JKS key password", "SSL", ssl + bothJKS + "ssl.key.password=" + wrong, "check ssl.key.password"},
		{"wrong PEM key password", "SSL", ssl + keyPEM + "client-3des.pem\nssl.key.password=" + wrong,
			"check ssl.key.password"},
		{"trust store as key store", "SSL", ssl + keyPEM + "trust.jks", "holds no private key"},

		{"wrong PLAIN password", "SASL_SSL", saslSSL + passwordLogin("PLAIN", wrong), "refused the PLAIN login"},
		{"wrong SCRAM password", "SASL_SSL", saslSSL + passwordLogin("SCRAM-SHA-512", wrong),
			"refused the SCRAM-SHA-512 login"},
		{"non-ASCII password", "SASL_SSL", saslSSL + passwordLogin("PLAIN", secret+"é"), "read as Latin-1"},
		{"mechanism not enabled", "SASL_SSL", saslSSL + passwordLogin("SCRAM-SHA-256", loginPassword),
			"not enabled the mechanism SCRAM-SHA-256"},
		{"JAAS syntax", "SASL_SSL", saslSSL + passwordLogin("PLAIN", secret+`"`+secret),
			"sasl.jaas.config (line 4): syntax error at character"},
		{"wrong client secret", "SASL_SSL", saslSSL + s.oauthLogin(wrong, "kafka"),
			"401 Unauthorized (invalid_client)"},
		{"token for another audience", "SASL_SSL", saslSSL + s.oauthLogin(loginPassword, "elsewhere"),
			"refused the OAUTHBEARER login"},
		{"stale keytab", "SASL_SSL", saslSSL + keytabLogin("stale.keytab"), "not the principal's current one"},
		{"another's keytab", "SASL_SSL", saslSSL + keytabLogin("broker.keytab"), "has no key for ops@TEST.EXAMPLE"},
		{"not a keytab", "SASL_SSL", saslSSL + keytabLogin("client.pem"), "is not a keytab"},
		{"wrong service name", "SASL_SSL", saslSSL + keytabLogin("ops.keytab") + "sasl.kerberos.service.name=other",
			"does not know the service other/"},
		{"no tickets", "SASL_SSL", saslSSL + kerberos + `useTicketCache=true ticketCache="$DIR/none";`, "run kinit"},
		{"tickets in a keyring", "SASL_SSL", saslSSL + kerberos +
			`useTicketCache=true ticketCache="KEYRING:persistent:0";`, "a KEYRING ticket cache cannot be read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s.wantCause(t, s.address(c.listener), s.properties(t, c.text), c.cause)
		})
	}
}

func TestHostNameCheckCanBeDropped(t *testing.T) {
	t.Parallel()
	s := secured(t)
	file := s.properties(t, ssl+trustJKS+"ssl.endpoint.identification.algorithm=")
	if got := s.kgroups(t, s.address("MISNAMED"), file, "--list"); got.Exit != 0 {
		t.Error(got)
	}
}

// misadvertised is a listener that gives out another address than its own.
type misadvertised struct {
	net.Listener
	advertised net.Addr
}

func (l misadvertised) Addr() net.Addr { return l.advertised }

func TestUnreachableAdvertisedAddress(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	closed := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: kafkatest.FreePort(t)}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ListenFn(func(string, string) (net.Listener, error) {
		return misadvertised{listener, closed}, nil
	}))
	must(t, err)
	defer cluster.Close()
	s := &site{dir: t.TempDir()}
	s.wantCause(t, listener.Addr().String(), s.properties(t, ""), fmt.Sprint("advertises the address ", closed))
}

func TestFileFromTheEnvironmentAndServerFromTheFile(t *testing.T) {
	t.Parallel()
	s := secured(t)
	group := s.stoppedGroup(t)
	s.grant(t, group, groupDescribe)
	login := saslSSL + passwordLogin("PLAIN", loginPassword) + "ssl.trustore.password=" + secret +
		"\nbootstrap.servers="

	cmd := s.command(kafkatest.Binary(t), "--list")
	cmd.Env = append(cmd.Env, "KGROUPS_COMMAND_CONFIG=/dev/stdin")
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(login, "$DIR", s.dir) + s.address("SASL_SSL"))
	got := start(t, cmd).finish(t)
	if got.Exit != 0 || !strings.Contains(got.Stdout, group+"\n") ||
		!strings.Contains(got.Stderr, "did you mean ssl.truststore.password?") {
		t.Error(got)
	}
	got = s.kgroups(t, s.address("SASL_SSL"), s.properties(t, login+s.address("EXPIRED")), "--list")
	if got.Exit != 0 {
		t.Errorf("the flag did not win over bootstrap.servers: %s", got)
	}
}
