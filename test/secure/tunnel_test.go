package secure_test

import (
	"strings"
	"testing"
)

func TestARedirectKeepsTheNameThatIsChecked(t *testing.T) {
	t.Parallel()
	s := secured(t)
	redirect := func(from, to string) string { return "kgroups.connect.to=" + from + "=" + to + "\n" }

	// The broker's certificate is for 127.0.0.1 alone.
	byName := strings.Replace(s.address("SASL_SSL"), "127.0.0.1", "localhost", 1)
	login := saslSSL + keytabLogin("ops.keytab")
	if got := s.kgroups(t, "127.0.0.1:1", s.properties(t, login+redirect("127.0.0.1:1", byName)), "--list"); got.code != 0 {
		t.Error(got)
	}
	const inner = "kafka.invalid:9093"
	s.wantCause(t, inner, s.properties(t, login+redirect(inner, s.address("SASL_SSL"))), "not for the host name kafka.invalid")
	s.wantCause(t, inner, s.properties(t, "security.protocol=SASL_PLAINTEXT\n"+keytabLogin("ops.keytab")+
		redirect(inner, s.address("SASL_PLAINTEXT"))), "does not know the service kafka/kafka.invalid")
}
