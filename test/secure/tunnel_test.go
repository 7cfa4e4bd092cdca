package secure_test

import (
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// The listeners INNER and ASTRAY advertise these names, which only a test's proxy resolves.
// Both have a certificate for the first alone.
const innerHost, strangeHost = "inner.invalid", "strange.invalid"

func TestARedirectKeepsTheNameThatIsChecked(t *testing.T) {
	t.Parallel()
	s := secured(t)
	redirect := func(from, to string) string { return "kgroups.connect.to=" + from + "=" + to + "\n" }

	// The broker's certificate is for 127.0.0.1 alone.
	byName := strings.Replace(s.address("SASL_SSL"), "127.0.0.1", "localhost", 1)
	login := saslSSL + keytabLogin("ops.keytab")
	got := s.kgroups(t, "127.0.0.1:1", s.properties(t, login+redirect("127.0.0.1:1", byName)), "--list")
	if got.Exit != 0 {
		t.Error(got)
	}
	const inner = "kafka.invalid:9093"
	s.wantCause(t, inner, s.properties(t, login+redirect(inner, s.address("SASL_SSL"))),
		"not for the host name kafka.invalid")
	s.wantCause(t, inner, s.properties(t, "security.protocol=SASL_PLAINTEXT\n"+keytabLogin("ops.keytab")+
		redirect(inner, s.address("SASL_PLAINTEXT"))), "does not know the service kafka/kafka.invalid")
}

func TestTLSThroughAProxyChecksEachBrokersName(t *testing.T) {
	t.Parallel()
	s := secured(t)
	proxy := "socks5://ops:" + loginPassword + "@" +
		kafkatest.StartSOCKS(t, []string{innerHost, strangeHost}, "-u", "ops", "-P", loginPassword)
	group := s.stoppedGroup(t)
	s.grant(t, group, groupDescribe, topicDescribe)
	for _, c := range []struct {
		name, listener, host, text string
		code                       int
		want                       clitest.Want
	}{
		{"the right name", "INNER", innerHost, trustPEM, 0, clitest.Field("groups.totalLag", 3)},
		{"a wrong name", "INNER", strangeHost, trustPEM, 1, clitest.Stderr("not for the host name " + strangeHost)},
		{"a certificate for the address alone", "SSL", innerHost, trustPEM, 1,
			clitest.Stderr("not for the host name " + innerHost)},
		{"a wrong name that is advertised", "ASTRAY", innerHost, trustPEM, 1,
			clitest.Stderr("not for the host name " + strangeHost)},
		{"the check switched off", "ASTRAY", strangeHost, trustPEM + "ssl.endpoint.identification.algorithm=\n", 0,
			clitest.Field("groups.totalLag", 3)},
		{"another authority", "INNER", innerHost, "ssl.truststore.location=$DIR/other.crt\n", 1,
			clitest.Stderr("unknown authority")},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := strings.Replace(s.address(c.listener), "127.0.0.1", c.host, 1)
			got := s.kgroups(t, server, s.properties(t, ssl+keyP12+c.text), "--proxy", proxy, "--describe", "--group",
				group, "--json")
			got.Expect(t, c.code, c.want)
		})
	}
}
