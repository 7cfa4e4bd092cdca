package clientconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestKerberosDefaultsAreJavas(t *testing.T) {
	const all = "[18 17 20 19 16 23]"
	for _, c := range []struct{ line, jvm, want string }{
		{"", "", "true " + all + " []"},
		{"dns_lookup_kdc = false", "", "false " + all + " []"},
		{"dns_fallback = no", "", "false " + all + " []"},
		{"permitted_enctypes = aes256-sha2,aes128-cts", "", "true [20 17] []"},
		{"permitted_enctypes = aes256-sha2\ndefault_tgs_enctypes = DEFAULT", "", "true " + all + " []"},
		{"", "-Djava.security.krb5.realm=R -Djava.security.krb5.kdc=a:b", "true " + all + " [a:88 b:88]"},
	} {
		variables := map[string]string{"KRB5_CONFIG": filepath.Join(t.TempDir(), "krb5.conf"), "KAFKA_OPTS": c.jvm}
		if err := os.WriteFile(variables["KRB5_CONFIG"], []byte("[libdefaults]\n"+c.line), 0o600); err != nil {
			t.Fatal(err)
		}
		s := &settings{getenv: func(name string) string { return variables[name] }, files: fileCache{}}
		config, err := s.kerberosConfig()
		if err != nil {
			t.Fatal(err)
		}
		var kdcs []string
		for _, realm := range config.Realms {
			kdcs = append(kdcs, realm.KDC...)
		}
		got := fmt.Sprint(config.LibDefaults.DNSLookupKDC, config.LibDefaults.DefaultTGSEnctypeIDs, kdcs)
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.line+c.jvm, got, c.want)
		}
	}
}
