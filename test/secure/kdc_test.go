package secure_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// startKDC starts MIT Kerberos with keytabs for ops and the broker, fills the
// ticket cache, and returns the broker's principal.
func (s *site) startKDC(t *testing.T) string {
	address := fmt.Sprintf("127.0.0.1:%d", kafkatest.FreePort(t))
	// Laid out as on Red Hat, with the realm in an included file.
	must(t, os.Mkdir(s.path("krb5.conf.d"), 0o700))
	s.write(t, "krb5.conf.d/realm.conf", fmt.Sprintf("[realms]\nTEST.EXAMPLE = {\n kdc = %s\n}\n", address))
	s.write(t, "krb5.conf", fmt.Sprintf(`includedir %s

[libdefaults]
default_realm = TEST.EXAMPLE
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = fallback
udp_preference_limit = 1

[realms]
# EXAMPLE.COM = {
# }
`, s.path("krb5.conf.d")))
	s.write(t, "kdc.conf", fmt.Sprintf(`[realms]
TEST.EXAMPLE = {
 kdc_listen = %s
 kdc_tcp_listen = %[1]s
 supported_enctypes = aes256-cts:normal aes128-cts:normal aes256-sha2:normal aes128-sha2:normal
 database_name = %s
 key_stash_file = %s
}
[logging]
kdc = FILE:%s
`, address, s.path("principals"), s.path("stash"), s.path("kdc.log")))

	// Clients ask for the service under the name that the broker's address has.
	names, err := net.LookupAddr("127.0.0.1")
	must(t, err)
	service := "kafka/" + strings.TrimSuffix(names[0], ".") + "@TEST.EXAMPLE"
	s.run(t, "kdb5_util create -s -P "+secret)
	s.run(t, "kadmin.local addprinc -randkey "+service)
	s.run(t, "kadmin.local ktadd -k broker.keytab "+service)
	s.run(t, "kadmin.local addprinc -randkey +requires_preauth ops")
	s.run(t, "kadmin.local ktadd -k stale.keytab ops")
	s.run(t, "kadmin.local ktadd -k ops.keytab ops") // replaces the key above
	for _, kind := range []string{"aes128-sha2", "aes256-sha2"} {
		s.run(t, "kadmin.local addprinc -randkey +requires_preauth ops/"+kind)
		s.run(t, fmt.Sprintf("kadmin.local ktadd -k %s.keytab -e %[1]s:normal ops/%[1]s", kind))
	}

	kdc, err := kafkatest.Start(s.command("krb5kdc", "-n"))
	must(t, err)
	kafkatest.AtExit(kdc.Kill)
	kafkatest.Eventually(t, func() error {
		if output, err := s.command("kinit", "-k", "-t", "ops.keytab", "ops").CombinedOutput(); err != nil {
			return fmt.Errorf("kinit: %w: %s", err, output)
		}
		return nil
	})
	return service
}

func TestKerberosSessionWithSHA2Only(t *testing.T) {
	t.Parallel()
	s := secured(t)
	for _, kind := range []string{"aes128-cts-hmac-sha256-128", "aes256-cts-hmac-sha384-192"} {
		conf := s.write(t, kind+".conf", s.read(t, "krb5.conf")+"[libdefaults]\npermitted_enctypes = "+kind+"\n")
		cmd := s.kgroupsCommand(t, s.address("SASL_SSL"), s.properties(t, saslSSL+keytabLogin("ops.keytab")), "--list")
		cmd.Env = append(cmd.Env, "JAVA_TOOL_OPTIONS=-Djava.security.krb5.conf="+conf)
		if got := start(t, cmd).finish(t); got.Exit != 0 || !strings.Contains(s.read(t, "kdc.log"), "ses="+kind) {
			t.Errorf("%s: %s\n%s", kind, got, s.read(t, "kdc.log"))
		}
	}
}
