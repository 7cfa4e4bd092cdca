package secure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	ssl           = "security.protocol=SSL\n"
	saslPlaintext = "security.protocol=SASL_PLAINTEXT\n"
	saslSSL       = "security.protocol=SASL_SSL\n" + trustJKS

	trustJKS = "ssl.truststore.location=$DIR/trust.jks\n"
	trustPEM = "ssl.truststore.type=PEM\nssl.truststore.location=$DIR/ca.crt\n"
	keyP12   = "ssl.keystore.type=PKCS12\nssl.keystore.location=$DIR/client.p12\nssl.keystore.password=" +
		storePassword + "\n"
	bothJKS = "ssl.truststore.location=$DIR/both.jks\nssl.truststore.password=" + storePassword +
		"\nssl.keystore.location=$DIR/both.jks\nssl.keystore.password=" + storePassword + "\n"
	kerberos = "sasl.kerberos.service.name=kafka\nsasl.jaas.config=" + kerberosModule + " required "
)

func passwordLogin(mechanism, password string) string {
	module := scramModule
	if mechanism == "PLAIN" {
		module = plainModule
	}
	return fmt.Sprintf("sasl.mechanism=%s\nsasl.jaas.config=%s required \\\n  username=\"ops\" \\\n"+
		"  password=\"%s\";\n", mechanism, module, password)
}

func keytabLogin(keytab string) string {
	return kerberos + `useKeyTab=true storeKey=true keyTab="$DIR/` + keytab + `" principal="ops@TEST.EXAMPLE";` + "\n"
}

func (s *site) oauthLogin(password, scope string) string {
	return fmt.Sprintf(`sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=%soauthbearer.OAuthBearerLoginCallbackHandler
sasl.oauthbearer.token.endpoint.url=%s
sasl.jaas.config=%s required clientId="ops" clientSecret="%s" scope="%s" extension_logicalCluster="lkc-1" \
  ssl.truststore.type="PEM" ssl.truststore.location="$DIR/issuer.crt";
`, securityPackage, s.issuer.url, oauthModule, password, scope)
}

// login is a file that works, with the other client that must agree.
type login struct {
	name, listener string
	peer           kafkatest.Library
	text           string
}

func (s *site) logins(t *testing.T) []login {
	const java, kcat = kafkatest.Java, kafkatest.Kcat
	s.write(t, "jaas.conf", fmt.Sprintf("KafkaClient {\n  %s required\n  username=\"ops\"\n  password=\"%s\";\n};\n",
		scramModule, loginPassword))
	s.write(t, "secrets.properties", "password="+loginPassword)
	s.write(t, "store-password", storePassword)
	inline := func(key, file string) string {
		return key + "=" + strings.ReplaceAll(strings.TrimSpace(s.read(t, file)), "\n", " \\\n  ") + "\n"
	}
	const providers = `config.providers=file,dir,env
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
`
	const kcatTLS = ssl + "ssl.ca.location=$DIR/ca.crt\nssl.certificate.location=$DIR/client.crt\nssl.key.password=" +
		keyPassword + "\n"
	return []login{
		{"JKS trust store without password, PKCS12 key store", "SSL", java, ssl + trustJKS + keyP12},
		{"PKCS12 named .jks", "SSL", java,
			ssl + keyP12 + "ssl.truststore.location=$DIR/trust-pkcs12.jks\nssl.truststore.password=" + storePassword},
		{"one JKS as both stores, with a key password", "SSL", java, ssl + bothJKS + "ssl.key.password=" + keyPassword},
		{"one PKCS12 as both stores", "SSL", java, ssl + strings.ReplaceAll(bothJKS, ".jks", ".p12")},
		{"encrypted PEM file", "SSL", java, ssl + trustPEM +
			"ssl.keystore.type=PEM\nssl.keystore.location=$DIR/client-3des.pem\nssl.key.password=" + keyPassword},
		{"inline PEM", "SSL", java,
			ssl + "ssl.truststore.type=PEM\nssl.keystore.type=PEM\n" + inline("ssl.truststore.certificates", "ca.crt") +
				inline("ssl.keystore.key", "client.key") + inline("ssl.keystore.certificate.chain", "client.crt")},
		{"TLS 1.2", "SSL", java, ssl + trustJKS + keyP12 + "ssl.enabled.protocols=TLSv1.2"},
		{"cipher suites", "SSL", java,
			ssl + trustJKS + keyP12 + "ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"},
		{"PLAIN", "SASL_PLAINTEXT", java, saslPlaintext + passwordLogin("PLAIN", loginPassword)},
		{"PLAIN over TLS, saved on Windows", "SASL_SSL", java,
			strings.ReplaceAll(saslSSL+passwordLogin("PLAIN", loginPassword), "\n", "\r\n")},
		{"SCRAM-SHA-256", "SASL_PLAINTEXT", java, saslPlaintext + passwordLogin("SCRAM-SHA-256", loginPassword)},
		{"SCRAM-SHA-512", "SASL_SSL", java, saslSSL + passwordLogin("SCRAM-SHA-512", loginPassword)},
		{"JAAS file", "SASL_SSL", java, saslSSL + "sasl.mechanism=SCRAM-SHA-512"},
		{"file and directory providers", "SASL_SSL", java,
			providers + saslSSL + "ssl.truststore.password=${dir:$DIR:store-password}\n" +
				passwordLogin("PLAIN", "${file:$DIR/secrets.properties:password}")},
		{"environment provider", "SASL_SSL", java,
			providers + saslSSL + passwordLogin("PLAIN", "${env:LOGIN_PASSWORD}")},
		{"OAUTHBEARER", "SASL_SSL", java, saslSSL + s.oauthLogin(loginPassword, "kafka")},
		{"GSSAPI by keytab", "SASL_SSL", java, saslSSL + keytabLogin("ops.keytab")},
		{"GSSAPI by ticket cache", "SASL_PLAINTEXT", java, saslPlaintext + kerberos + "useTicketCache=true;"},
		{"GSSAPI by a SHA-256 key", "SASL_SSL", java,
			saslSSL + strings.Replace(keytabLogin("aes128-sha2.keytab"), "ops@", "ops/aes128-sha2@", 1)},
		{"GSSAPI by a SHA-384 key", "SASL_SSL", java,
			saslSSL + strings.Replace(keytabLogin("aes256-sha2.keytab"), "ops@", "ops/aes256-sha2@", 1)},
		{"unsecured OAUTHBEARER", "TESTING", java,
			saslPlaintext + "sasl.mechanism=OAUTHBEARER\nsasl.jaas.config=" + oauthModule +
				` required unsecuredLoginStringClaim_sub="ops" unsecuredLoginListClaim_scope="|a|b";`},
		{"librdkafka with an unsecured token", "TESTING", kcat, saslPlaintext +
			"sasl.mechanisms=OAUTHBEARER\nenable.sasl.oauthbearer.unsecure.jwt=true\n" +
			"sasl.oauthbearer.config=principal=ops scope=a,b"},
		{"librdkafka with a backslash and UTF-8", "TESTING", kcat,
			saslPlaintext + "sasl.mechanisms=PLAIN\nsasl.username=ops\nsasl.password=" + secret + `\usersü`},
		// Not SCRAM: Kafka 4.4 refuses that login from Debian's kcat.
		{"librdkafka with PLAIN", "SASL_SSL", kcat,
			"security.protocol=sasl_ssl\nssl.ca.location=$DIR/ca.crt\nsasl.mechanisms=PLAIN\nsasl.username=ops\n" +
				"sasl.password=" + loginPassword},
		{"librdkafka with an AES key", "SSL", kcat, kcatTLS + "ssl.key.location=$DIR/client-aes.key"},
		{"librdkafka with an old OpenSSL key", "SSL", kcat, kcatTLS + "ssl.key.location=$DIR/client-old.key"},
		{"librdkafka with a keytab", "SASL_PLAINTEXT", "",
			saslPlaintext + "sasl.kerberos.principal=ops\nsasl.kerberos.keytab=$DIR/ops.keytab"},
		// Strimzi's handler is not among Kafka's jars.
		{"Strimzi OAUTHBEARER", "SASL_SSL", "", saslSSL + fmt.Sprintf(`sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler
sasl.jaas.config=%s required oauth.token.endpoint.uri="%s" oauth.client.id="ops" oauth.client.secret="%s" \
  oauth.ssl.truststore.type="PEM" oauth.ssl.truststore.location="$DIR/issuer.crt";`,
			oauthModule, s.issuer.url, loginPassword)},
	}
}

func TestSameFileLogsInKgroupsAndItsPeers(t *testing.T) {
	t.Parallel()
	s := secured(t)
	// Only ops can see this group and topic, so seeing them proves who logged in.
	visibleGroup := s.stoppedGroup(t)
	s.grant(t, visibleGroup, groupDescribe, topicDescribe)

	listGroups, err := filepath.Abs("testdata/ListGroups.java")
	must(t, err)
	javaArgs := []string{
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-Djava.security.auth.login.config=" + s.path("jaas.conf"), "-Djava.security.krb5.conf=" + s.path("krb5.conf"),
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + s.issuer.url, listGroups,
	}
	javaFiles := map[string]string{}
	for _, l := range s.logins(t) {
		file, server := s.properties(t, l.text), s.address(l.listener)
		if l.peer == kafkatest.Java {
			javaArgs, javaFiles[l.name] = append(javaArgs, server, file), file
		}
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			group := s.stoppedGroup(t)
			s.addDeadMember(t, group, kafkatest.Classic)
			s.grant(t, group, groupRead)
			got := s.kgroups(t, server, file, "--remove-members", "--group", group, "--member", "dead", "--debug")
			if got.Exit != 0 || len(s.Describe(t, group).Members) != 0 || strings.Contains(got.Stderr, "Warning") {
				t.Errorf("the member was not removed cleanly: %s", got)
			}
			if !strings.Contains(got.Stderr, server) || !strings.Contains(got.Stderr, "LeaveGroup") {
				t.Errorf("--debug does not show the connection and the request: %s", got)
			}
			if l.peer == kafkatest.Kcat {
				kafkatest.Need(t, "kcat")
				output, err := s.command("kcat", "-F", file, "-b", server, "-L", "-m", "60").CombinedOutput()
				if !strings.Contains(string(output), `"`+visibleGroup+`"`) {
					t.Errorf("kcat did not log in: %v\n%s", err, output)
				}
			}
		})
	}
	t.Run("Java tool", func(t *testing.T) {
		t.Parallel()
		java := s.Jars.Java(javaArgs...)
		java.Env = s.environment()
		output, err := java.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		for name, file := range javaFiles {
			_, answer, _ := strings.Cut(string(output), "== "+file+"\n")
			answer, _, _ = strings.Cut(answer, "== ")
			if !slices.Contains(strings.Fields(answer), visibleGroup) {
				t.Errorf("%s: the Java tool did not log in:\n%.1500s", name, answer)
			}
		}
	})
}

func TestWatchOutlivesItsTokens(t *testing.T) {
	t.Parallel()
	s := secured(t)
	group := s.stoppedGroup(t)
	s.grant(t, group, groupDescribe, topicDescribe)
	file := s.properties(t, saslPlaintext+s.oauthLogin(loginPassword, "brief"))
	before := s.issuer.briefTokens.Load()
	watch := start(t, s.kgroupsCommand(t, s.address("BRIEF"), file, "--describe", "--group", group, "--watch",
		"--interval", "500ms", "--debug"))
	// By the fourth token, the first has ended.
	kafkatest.Eventually(t, func() error {
		if tokens := s.issuer.briefTokens.Load() - before; tokens < 4 && !watch.Exited() {
			return fmt.Errorf("%d tokens were used", tokens)
		}
		return nil
	})
	ended := watch.Exited()
	watch.Signal(os.Interrupt)
	got := watch.finish(t)
	if ended || strings.Contains(got.Stderr, "Error") || strings.Contains(got.Stderr, "Warning") ||
		strings.Count(got.Stdout, group) < 2 {
		t.Error(got)
	}
}
