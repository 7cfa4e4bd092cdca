package clientconfig_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/clientconfig"
)

const providers = `config.providers=file, dir,env
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
`

func TestGeneralKeys(t *testing.T) {
	config := load(t, `bootstrap.servers = PLAINTEXT://127.0.0.1:1, [::1]:2,
client.id: ops  
default.api.timeout.ms 1500
request.timeout.ms=20000
socket.connection.setup.timeout.ms=700
acks=all
client.rack=a
group.id=${vault:x}
consumer.ssl.keystore.location=/nowhere
`, nil)
	if !slices.Equal(config.Servers, []string{"127.0.0.1:1", "[::1]:2"}) || config.Timeout != 1500*time.Millisecond ||
		len(config.Warnings) > 0 {
		t.Errorf("got %v, %v, %v", config.Servers, config.Timeout, config.Warnings)
	}
	client := newClient(t, config)
	got := fmt.Sprintln(
		client.OptValue(kgo.ClientID), client.OptValue(kgo.RequestTimeoutOverhead), client.OptValue(kgo.DialTimeout))
	if got != "ops 20s 700ms\n" {
		t.Errorf("the client has %s", got)
	}
	if opts := load(t, "", nil).Opts(); len(opts) > 0 {
		t.Errorf("an empty file sets %d options", len(opts))
	}
}

func TestEveryWayToGiveAPassword(t *testing.T) {
	const password = secret + "-é"
	escaped := plainLogin + plainJAAS(secret+`-\u00e9`)
	utf16 := []byte("\xff\xfe")
	for _, r := range plainLogin + plainJAAS(password) {
		utf16 = append(utf16, byte(r), 0)
	}
	secrets := write(t, "sécrets.properties", "pw="+password)
	directory := filepath.Dir(write(t, "pw", password))
	jaasFile := write(t, "jaas.conf", "Client { a.B required; };\nKafkaClient {\n"+plainModule+" required\n"+
		"username=\"${user.name}\"\npassword=\""+password+"\";\n};")
	variables := env{
		"PW":         password,
		"USER":       "ops",
		"KAFKA_OPTS": "-Xmx1g -Djava.security.auth.login.config=" + jaasFile,
	}

	for name, text := range map[string]string{
		"escape":            escaped,
		"Latin-1":           plainLogin + plainJAAS(secret+"-\xe9"),
		"UTF-8 BOM":         "\ufeff" + plainLogin + plainJAAS(password),
		"UTF-16":            string(utf16),
		"CRLF continuation": strings.NewReplacer(" ", " \\\r\n  ", "\n", " \t\r\n").Replace(escaped),
		"librdkafka": "security.protocol=sasl_plaintext\nsasl.mechanisms=PLAIN\n" +
			"sasl.username=ops\nsasl.password=" + secret + "-\xe9",
		"file provider": providers + plainLogin + plainJAAS("${file:"+secrets+":pw}"),
		"directory provider": providers + plainLogin + plainJAAS("${dir:"+directory+":pw}") +
			"config.providers.dir.param.allowed.paths=" + directory,
		"environment provider": providers + plainLogin + plainJAAS("${env:PW}"),
		"JAAS file":            plainLogin,
	} {
		config := load(t, text, variables)
		if got, err := firstMessage(t, config, "broker:9092"); got != "\x00ops\x00"+password || err != nil ||
			len(config.Warnings) > 0 {
			t.Errorf("%s: sent %q, %v, %v", name, got, err, config.Warnings)
		}
	}
	literal := load(t, providers+plainLogin+plainJAAS("a${b}${c:d}${"), nil)
	if got, _ := firstMessage(t, literal, "broker:9092"); got != "\x00ops\x00a${b}${c:d}${" {
		t.Errorf("text that only looks like a variable became %q", got)
	}
}

func TestRefusedFiles(t *testing.T) {
	secrets := write(t, "secrets", "pw="+secret)
	const ssl = "security.protocol=SSL\n"
	for _, c := range []struct{ text, want string }{
		{"security.protocol=TLS", "security.protocol is TLS; it must be"},
		{"security.protocol=SSL\\\nsasl.password=" + secret, "not a plain name"},
		{"security.protocl=SSL", "misspelling of security.protocol"},
		{"SECURITY_PROTOCOL=SSL", "misspelling of security.protocol"},
		{"bootstrap.servers=a:1\\\nsasl.password=" + secret, "entry 1 is not HOST:PORT"},
		{"\nrequest.timeout.ms=30s", "request.timeout.ms (line 2): must be a whole number"},
		{`ssl.key.password=\u` + secret, `ssl.key.password: line 1: \u must be`},
		{strings.Repeat("#", 1<<20+1), "larger than the limit of 1 MiB"},
		{"\xfe\xed\xfe\xed\x00\x00", "not a text file"},
		{plainLogin, "needs a username and a password"},
		{plainLogin + plainJAAS(secret+`"x`), "sasl.jaas.config (line 3): syntax error at character 100"},
		{plainLogin + `sasl.jaas.config=com.example.Vault required p="` + secret + `";`,
			"com.example.Vault, which is not supported"},
		{plainLogin + plainJAAS(secret) + "sasl.client.callback.handler.class=com.example.Handler",
			"com.example.Handler, which is not supported"},
		{plainLogin + plainJAAS(secret) + "sasl.login.class=com.example.Login",
			"com.example.Login, which is not supported"},
		{plainLogin + plainJAAS(secret) + "sasl.mechanism=CRAM-MD5", "sasl.mechanism is CRAM-MD5; it must be"},
		{plainLogin + plainJAAS(secret) + "sasl.mechanism=OAUTHBEARER", "does not go with " + plainModule},
		{plainLogin + plainJAAS(secret) + "sasl.mechanism=", "set sasl.mechanism"},
		{plainLogin + "sasl.mechanism=OAUTHBEARER", "needs sasl.oauthbearer.token.endpoint.url"},
		{providers + plainLogin + plainJAAS("${env:PW}"), `variable "PW" is empty or not set`},
		{providers + plainLogin + plainJAAS("${env:PW}") + "config.providers.env.param.allowlist.pattern=P",
			"does not allow the variable"},
		{providers + plainLogin + plainJAAS("${file:"+secrets+":other}"), `has no key "other"`},
		{providers + plainLogin + plainJAAS("${file:"+secrets+":pw}") +
			"config.providers.file.param.allowed.paths=" + t.TempDir(), "allowed.paths does not allow"},
		{providers + plainLogin + plainJAAS("${dir:"+t.TempDir()+":../pw}"), "only files directly in"},
		{providers + plainLogin + plainJAAS("${env:PW}") + "config.providers.env.class=com.example.Vault",
			"com.example.Vault; only Kafka's"},
		{ssl + "ssl.engine.factory.class=com.example.Engine", "com.example.Engine, which is not supported"},
		{"client.dns.lookup=canonical", "client.dns.lookup is canonical; it must be"},
		{ssl + "enable.ssl.certificate.verification=no", "(line 2): must be true or false"},
		{ssl + "ssl.enabled.protocols=TLSv1.2\nssl.cipher.suites=TLS_AES_128_GCM_SHA256",
			"has no suite for the versions"},
		{oauthLogin + oauthJAAS + `unsecuredLoginStringClaim_name="ops";`,
			"needs the JAAS option unsecuredLoginStringClaim_sub"},
		{oauthLogin + oauthJAAS + `unsecuredLoginStringClaim_sub="ops" unsecuredLoginNumberClaim_exp="1";`,
			"cannot be set"},
		{oauthLogin + "enable.sasl.oauthbearer.unsecure.jwt=true", "needs principal=NAME"},
		{ssl + "ssl.enabled.protocols=TLSv1,TLSv1.1", "must include TLSv1.2"},
		{ssl + `ssl.endpoint.identification.algorithm=""`, "empty (without quotes)"},
		{ssl + "ssl.truststore.location=" + secrets, "is not JKS, PKCS12 or PEM"},
		{ssl + "ssl.truststore.location=" + write(t, "big", strings.Repeat("x", 16<<20+1)), "limit of 16 MiB"},
		{ssl + "ssl.truststore.location=" + write(t, "cut", "\xfe\xed\xfe\xed\x00"), "damaged JKS store"},
		{ssl + `ssl.truststore.location=C:\temp\ca.jks`, `write a backslash as \\`},
		{ssl + "ssl.keystore.location=a.jks\\\nssl.keystore.password=" + secret, "does not look like a path"},
		{ssl + "ssl.keystore.key=" + secret, "needs its certificate"},
	} {
		_, err := tryLoad(t, c.text, nil)
		wantError(t, err, c.want)
	}
}

func TestWarnings(t *testing.T) {
	login := plainLogin + plainJAAS(secret)
	for text, want := range map[string]string{
		login + "ssl.trustore.location=x": "ssl.trustore.location (line 4) is ignored; " +
			"did you mean ssl.truststore.location?",
		login + "bootstrap.server=x":            "did you mean bootstrap.servers?",
		login + "ssl.crl.location=x":            "ssl.crl.location (line 4) is not supported",
		login + `sasl.password"` + secret + `"`: "the key on line 4 is not supported",

		"security.protocol=SSL\nenable.ssl.certificate.verification=0":      "can pose as the broker",
		"security.protocol=SSL\nssl.endpoint.identification.algorithm=none": "any certificate from a trusted authority",
		"security.protocol=SSL\nssl.cipher.suites=HIGH:!aNULL":              "ssl.cipher.suites is ignored",
		login + "password=" + secret:                                        "must end in a backslash",
		plainLogin + plainJAAS("${env:"+secret+"}"):                         "config.providers does not list env",

		plainJAAS(secret): "because security.protocol is PLAINTEXT: sasl.jaas.config",
		secret:            "no key in this file",
	} {
		warnings := load(t, text, nil).Warnings
		if len(warnings) != 1 || !strings.Contains(warnings[0], want) || strings.Contains(warnings[0], secret) {
			t.Errorf("got %q, want %s", warnings, want)
		}
	}
}

// A quadratic step would keep these files busy until the test times out.
func TestLargestFilesLoad(t *testing.T) {
	const size = 1<<20 - 1000
	for _, piece := range []string{"\\\n", `\\`, "${", "${env:A}", "${dir:x", "/*", `a="b" `, " "} {
		text := providers + plainLogin + "sasl.jaas.config=" + plainModule + " required " + strings.Repeat(piece,
			size/len(piece))
		_, err := tryLoad(t, text, env{"A": "a"})
		wantError(t, err, "sasl.jaas.config")
	}
}

func pipe(t *testing.T, content string) string {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	_, err = writer.WriteString(content)
	must(t, errors.Join(err, writer.Close()))
	return fmt.Sprintf("/dev/fd/%d", reader.Fd())
}

func TestPipes(t *testing.T) {
	ca := newAuthority(t)
	client := ca.issue(t, "ops")
	store := pipe(t, client.keyPEM(t)+client.certPEM()+ca.certPEM())
	config, err := clientconfig.Load(
		pipe(t, "security.protocol=SSL\nssl.keystore.location="+store+"\nssl.truststore.location="+store),
		clientconfig.Options{})
	must(t, err)
	must(t, connect(t, config, tlsBroker(t, ca.issue(t, "broker", "127.0.0.1"), ca)))
}

func TestExplainBlamesLatin1OnlyWhereItApplies(t *testing.T) {
	for text, blamed := range map[string]bool{
		plainLogin + plainJAAS(secret+"é"):            true,
		plainLogin + plainJAAS(secret):                false,
		"\ufeff" + plainLogin + plainJAAS(secret+"é"): false,
	} {
		err := load(t, text, nil).Explain(errors.Join(kerr.SaslAuthenticationFailed))
		wantError(t, err, "refused the PLAIN login")
		if strings.Contains(err.Error(), "Latin-1") != blamed {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestExplainTellsAdvertisedFromBootstrapAddresses(t *testing.T) {
	config := &clientconfig.Config{Servers: []string{"kafka.example:9092"}}
	refused := func(port int) error {
		return &net.OpError{
			Op:   "dial",
			Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port},
			Err:  os.ErrDeadlineExceeded,
		}
	}
	unknown := func(name string) error { return &net.OpError{Op: "dial", Err: &net.DNSError{Name: name}} }
	wantError(t, config.Explain(refused(9092)), "cannot reach 127.0.0.1:9092")
	wantError(t, config.Explain(refused(29092)), "advertises the address 127.0.0.1:29092")
	wantError(t, config.Explain(unknown("kafka.example")), "cannot reach kafka.example")
	wantError(t, config.Explain(unknown("kafka-0.internal")), "advertises the address kafka-0.internal")

	if got := config.Explain(kerr.GroupIDNotFound); got.Error() != kerr.GroupIDNotFound.Error() ||
		config.Explain(nil) != nil {
		t.Errorf("an unrelated error became %v", got)
	}
}

func TestPasswordLogins(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		address := startBroker(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "ops", secret)).ListenAddrs()[0]
		must(t, connect(t, load(t, plainLogin+plainJAAS(secret)+"sasl.mechanism="+mechanism, nil), address))
	}
}
