package clientconfig_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	// secret is in every password of these tests, and may be in no message.
	secret = "hunter2"

	plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule"
	plainLogin  = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
)

type env = map[string]string

func plainJAAS(password string) string {
	return "sasl.jaas.config=" + plainModule + ` required username="ops" password="` + password + "\";\n"
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func tryLoad(t *testing.T, text string, variables env) (*clientconfig.Config, error) {
	t.Helper()
	return clientconfig.Load(write(t, "client.properties", text),
		clientconfig.Options{Getenv: func(name string) string { return variables[name] }})
}

func load(t *testing.T, text string, variables env) *clientconfig.Config {
	t.Helper()
	config, err := tryLoad(t, text, variables)
	must(t, err)
	return config
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v\nwant an error without the secret that says: %s", err, want)
	}
}

func newClient(t *testing.T, config *clientconfig.Config, more ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(config.Opts(), more...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func mechanismOf(t *testing.T, config *clientconfig.Config) sasl.Mechanism {
	t.Helper()
	return newClient(t, config).OptValue(kgo.SASL).([]sasl.Mechanism)[0]
}

// firstMessage returns what the login would send to a broker at address.
func firstMessage(t *testing.T, config *clientconfig.Config, address string) (string, error) {
	t.Helper()
	_, message, err := mechanismOf(t, config).Authenticate(t.Context(), address)
	return string(message), config.Explain(err)
}

func startBroker(t *testing.T, opts ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1))...)
	must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// connect sends one request and explains its failure.
func connect(t *testing.T, config *clientconfig.Config, address string) error {
	t.Helper()
	_, err := newClient(t, config, kgo.SeedBrokers(address)).SeedBrokers()[0].Request(kafkatest.Context(t),
		kmsg.NewPtrMetadataRequest())
	explained := config.Explain(err)
	if !errors.Is(explained, err) {
		t.Errorf("%v does not wrap %v", explained, err)
	}
	return explained
}
