// Package secure_test proves logins and permissions against a real, secured
// Kafka. Every key, store and ticket is made afresh for the run.
package secure_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

// secret is part of every password here, right or wrong.
const secret = "hunter2"

const (
	loginPassword = secret + "-login"
	storePassword = secret + "-store"
	keyPassword   = secret + "-key"

	securityPackage = "org.apache.kafka.common.security."
	plainModule     = securityPackage + "plain.PlainLoginModule"
	scramModule     = securityPackage + "scram.ScramLoginModule"
	oauthModule     = securityPackage + "oauthbearer.OAuthBearerLoginModule"
	kerberosModule  = "com.sun.security.auth.module.Krb5LoginModule"

	rsaSuite = "TLS_RSA_WITH_AES_128_GCM_SHA256"
)

// site is the broker with all that surrounds it. Its one user is "ops", by
// whichever mechanism.
type site struct {
	*kafkatest.Cluster
	dir    string
	issuer *issuer
}

var shared struct {
	sync.Once
	site *site
}

func secured(t *testing.T) *site {
	t.Helper()
	kafkatest.Need(t, "java", "mvn", "keytool", "openssl", "krb5kdc", "kdb5_util", "kadmin.local", "kinit")
	shared.Do(func() { shared.site = startSite(t) })
	if shared.site == nil {
		t.Fatal("the secured broker did not start: see the first test that failed")
	}
	return shared.site
}

func startSite(t *testing.T) *site {
	dir, err := os.MkdirTemp("", "kgroups-secure-")
	must(t, err)
	kafkatest.AtExit(func() { _ = os.RemoveAll(dir) })
	s := &site{dir: dir}
	s.makeStores(t)
	servicePrincipal := s.startKDC(t)
	s.startIssuer(t)

	properties := map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		// The tests' own client, on the plaintext listener.
		"super.users": "User:ANONYMOUS",

		"ssl.keystore.type": "PEM", "ssl.keystore.location": s.path("broker.pem"),
		"ssl.truststore.type": "PEM", "ssl.truststore.location": s.path("ca.crt"),
		"ssl.principal.mapping.rules":                   "RULE:^CN=(.*)$/$1/",
		"listener.name.ssl.ssl.client.auth":             "required",
		"listener.name.expired.ssl.keystore.location":   s.path("expired.pem"),
		"listener.name.misnamed.ssl.keystore.location":  s.path("misnamed.pem"),
		"listener.name.brief.connections.max.reauth.ms": "3600000",

		"sasl.kerberos.service.name":         "kafka",
		"sasl.oauthbearer.jwks.endpoint.url": "file:" + s.path("jwks.json"),
		"sasl.oauthbearer.expected.audience": "kafka",
		"sasl.oauthbearer.expected.issuer":   "test",
	}
	modules := map[string]string{
		"PLAIN":         fmt.Sprintf(`%s required user_ops="%s";`, plainModule, loginPassword),
		"SCRAM-SHA-256": scramModule + " required;",
		"SCRAM-SHA-512": scramModule + " required;",
		"OAUTHBEARER":   oauthModule + " required;",
		"GSSAPI": fmt.Sprintf(`%s required useKeyTab=true storeKey=true isInitiator=false keyTab="%s" principal="%s";`,
			kerberosModule, s.path("broker.keytab"), servicePrincipal),
	}
	for listener, mechanisms := range map[string][]string{
		"sasl_plaintext": {"PLAIN", "SCRAM-SHA-256", "GSSAPI"},
		"sasl_ssl":       {"PLAIN", "SCRAM-SHA-512", "GSSAPI", "OAUTHBEARER"},
		"brief":          {"OAUTHBEARER"}, // ends a session when its token ends
	} {
		prefix := "listener.name." + listener + "."
		properties[prefix+"sasl.enabled.mechanisms"] = strings.Join(mechanisms, ",")
		properties[prefix+"oauthbearer.sasl.server.callback.handler.class"] = securityPackage +
			"oauthbearer.OAuthBearerValidatorCallbackHandler"
		for _, mechanism := range mechanisms {
			properties[prefix+strings.ToLower(mechanism)+".sasl.jaas.config"] = modules[mechanism]
		}
	}
	for _, listener := range []string{"sha1", "negative", "rsakex", "oldroot", "inner"} {
		properties["listener.name."+listener+".ssl.keystore.location"] = s.path(listener + ".pem")
	}
	maps.Copy(properties, map[string]string{
		"listener.name.astray.ssl.keystore.location": s.path("inner.pem"),
		"listener.name.astray.ssl.client.auth":       "required",
		"listener.name.inner.ssl.client.auth":        "required",

		"listener.name.rsakex.ssl.enabled.protocols": "TLSv1.2",
		"listener.name.rsakex.ssl.cipher.suites":     rsaSuite,

		"listener.name.testing.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
		"listener.name.testing.plain.sasl.jaas.config": plainModule + ` required user_ops="` + secret +
			`\\\\users\u00fc";`,
		"listener.name.testing.oauthbearer.sasl.jaas.config": oauthModule +
			` required unsecuredLoginStringClaim_sub="broker";`,
	})
	properties["num.network.threads"] = "1"
	s.Cluster = kafkatest.StartReal(t, kafkatest.RealOptions{
		Shared: true,
		Listeners: map[string]string{
			"SSL": "SSL", "SASL_PLAINTEXT": "SASL_PLAINTEXT", "SASL_SSL": "SASL_SSL",
			"EXPIRED": "SSL", "MISNAMED": "SSL", "BRIEF": "SASL_PLAINTEXT", "TESTING": "SASL_PLAINTEXT",
			"SHA1": "SSL", "NEGATIVE": "SSL", "RSAKEX": "SSL", "OLDROOT": "SSL", "INNER": "SSL", "ASTRAY": "SSL",
		},
		AdvertisedHosts: map[string]func(int32) string{
			"INNER":  func(int32) string { return innerHost },
			"ASTRAY": func(int32) string { return strangeHost },
		},
		Properties: properties,
		JVM: []string{
			"-Djava.security.krb5.conf=" + s.path("krb5.conf"),
			"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=file:" + s.path("jwks.json"),
		},
		Format: []string{
			"--add-scram", "SCRAM-SHA-256=[name=ops,password=" + loginPassword + "]",
			"--add-scram", "SCRAM-SHA-512=[name=ops,password=" + loginPassword + "]",
		},
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) address(listener string) string { return s.Brokers[0].Listeners[listener] }

func (s *site) write(t *testing.T, name, content string) string {
	t.Helper()
	must(t, os.WriteFile(s.path(name), []byte(content), 0o600))
	return s.path(name)
}

func (s *site) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(s.path(name))
	must(t, err)
	return string(content)
}

// properties writes a client.properties, in which $DIR stands for the site's folder.
func (s *site) properties(t *testing.T, text string) string {
	t.Helper()
	return s.write(t, kafkatest.Name("client")+".properties", strings.ReplaceAll(text, "$DIR", s.dir))
}

// command prepares a program that sees no settings but the site's.
func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.environment()
	return cmd
}

func (s *site) environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LOGIN_PASSWORD=" + loginPassword,
		"KRB5_CONFIG=" + s.path("krb5.conf"), "KRB5_KDC_PROFILE=" + s.path("kdc.conf"),
		"KRB5CCNAME=FILE:" + s.path("tickets"),
	}
}

// run runs a command line whose words hold no spaces.
func (s *site) run(t *testing.T, line string) {
	t.Helper()
	words := strings.Fields(line)
	if output, err := s.command(words[0], words[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
}

type result = clitest.Result

func (s *site) kgroupsCommand(t *testing.T, server, file string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := s.command(kafkatest.Binary(t),
		append([]string{"--bootstrap-server", server, "--command-config", file}, args...)...)
	cmd.Env = append(cmd.Env, "KAFKA_OPTS=-Djava.security.auth.login.config="+s.path("jaas.conf"))
	return cmd
}

func (s *site) kgroups(t *testing.T, server, file string, args ...string) result {
	t.Helper()
	return start(t, s.kgroupsCommand(t, server, file, args...)).finish(t)
}

type running struct {
	*kafkatest.Process
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(t *testing.T, cmd *exec.Cmd) *running {
	t.Helper()
	r := &running{cmd: cmd}
	cmd.Stdout, cmd.Stderr = &r.stdout, &r.stderr
	var err error
	r.Process, err = kafkatest.Start(cmd)
	must(t, err)
	t.Cleanup(r.Kill)
	return r
}

// finish waits for the command, and fails the test if it printed a secret.
func (r *running) finish(t *testing.T) result {
	t.Helper()
	defer time.AfterFunc(kafkatest.Patience, r.Kill).Stop()
	r.Wait()
	got := result{Exit: r.cmd.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.stderr.String()}
	for _, form := range []string{
		secret, hex.EncodeToString([]byte(secret)), strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]"),
		base64.RawStdEncoding.EncodeToString([]byte("ops:" + secret[:5])), "PRIVATE KEY", tokenHeader,
	} {
		if strings.Contains(got.Stdout+got.Stderr, form) {
			t.Errorf("the output holds %q:\n%s", form, got)
		}
	}
	return got
}

// permission is one ACL for the user ops, without the resource's name.
type permission struct {
	resource  kmsg.ACLResourceType
	operation kmsg.ACLOperation
	denied    bool
}

func (p permission) String() string { return fmt.Sprint(p.resource, " ", p.operation) }

var (
	groupDescribe = permission{resource: kmsg.ACLResourceTypeGroup, operation: kmsg.ACLOperationDescribe}
	groupRead     = permission{resource: kmsg.ACLResourceTypeGroup, operation: kmsg.ACLOperationRead}
	groupDelete   = permission{resource: kmsg.ACLResourceTypeGroup, operation: kmsg.ACLOperationDelete}
	topicDescribe = permission{resource: kmsg.ACLResourceTypeTopic, operation: kmsg.ACLOperationDescribe}
	topicRead     = permission{resource: kmsg.ACLResourceTypeTopic, operation: kmsg.ACLOperationRead}
)

// grant gives ops the permissions on the group and the topic called name, and
// waits until the broker enforces them.
func (s *site) grant(t *testing.T, name string, permissions ...permission) {
	t.Helper()
	ctx := kafkatest.Context(t)
	for _, p := range permissions {
		acl := kmsg.CreateACLsRequestCreation{
			ResourceType: p.resource, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			Principal: "User:ops", Host: "*", Operation: p.operation, PermissionType: kmsg.ACLPermissionTypeAllow,
		}
		if p.denied {
			acl.PermissionType = kmsg.ACLPermissionTypeDeny
		}
		created, err := (&kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{acl}}).
			RequestWith(ctx, s.Client)
		must(t, err)
		must(t, kerr.ErrorForCode(created.Results[0].ErrorCode))
		kafkatest.Eventually(t, func() error {
			found, err := (&kmsg.DescribeACLsRequest{
				ResourceType: acl.ResourceType, ResourceName: &name, ResourcePatternType: acl.ResourcePatternType,
				Operation: acl.Operation, PermissionType: acl.PermissionType,
			}).RequestWith(ctx, s.Client)
			if err == nil && len(found.Resources) == 0 {
				err = fmt.Errorf("the broker does not have %s on %s", p, name)
			}
			return err
		})
	}
}

// stoppedGroup returns the name of a new topic of five records, which is also
// the name of an empty group that has committed offset 2 on it.
func (s *site) stoppedGroup(t *testing.T) string {
	t.Helper()
	return s.stoppedGroupOfKind(t, "")
}

func (s *site) stoppedGroupOfKind(t *testing.T, kind string) string {
	t.Helper()
	create := s.Commit
	switch kind {
	case "share":
		create = s.SetStartOffsets
	case "streams":
		create = s.StoppedStreamsGroup
	}
	name := kafkatest.Name("orders")
	s.CreateTopic(t, name, 1)
	s.Produce(t, name, 5, 0)
	create(t, name, name, map[int32]int64{0: 2})
	return name
}

// addDeadMember gives the group a crashed member with the instance id "dead",
// which has committed nothing.
func (s *site) addDeadMember(t *testing.T, group string, protocol kafkatest.Protocol) {
	t.Helper()
	consumer := s.Consume(t, kafkatest.ConsumerOptions{
		Group: group, Topic: group, InstanceID: "dead", Protocol: protocol,
		Franz: []kgo.Opt{kgo.AutoCommitInterval(time.Hour)},
	})
	s.AwaitStable(t, group, 1, 1)
	consumer.Kill()
}
