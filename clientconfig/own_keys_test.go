package clientconfig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/clientconfig"
)

func TestOwnKeysAreRead(t *testing.T) {
	config := load(t, `kgroups.cluster.id=-Ab_c==
kgroups.read.only=TRUE
kgroups.connect.to=Kafka.invalid.:9092=localhost:1, [::1]:2=kafka.invalid:9092
kgroups.proxy=socks5h://ops:`+secret+`@localhost:1080/`, nil)
	if want := (clientconfig.Guards{ClusterID: "-Ab_c==", ReadOnly: true}); config.Guards != want ||
		len(config.Warnings) > 0 {
		t.Errorf("have %+v and %q", config.Guards, config.Warnings)
	}
	for address, want := range map[string]string{
		"kafka.invalid:9092": "localhost:1",
		"kafka.invalid:9093": "kafka.invalid:9093",
		"[0:0::1]:2":         "kafka.invalid:9092",
	} {
		if have := config.Tunnel.Target(address); have != want {
			t.Errorf("%s leads to %s, want %s", address, have, want)
		}
	}
	printed := fmt.Sprintf("%v %+v %#v", config.Tunnel, *config.Tunnel.Proxy, config.Tunnel.Proxy)
	if strings.Contains(printed, secret) || !strings.Contains(printed, "socks5://ops:PASSWORD@localhost:1080") {
		t.Errorf("the tunnel prints as %s", printed)
	}
}

func TestASlipInAnOwnKeyIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"kgroups.readonly=true":                          "kgroups.readonly (line 1) is not a key",
		"kgroup.read.only=true":                          "is not a key",
		"KGROUPS_CLUSTER_ID=a":                           "is not a key",
		"kgroups.socks=a":                                "is not a key",
		"kgroups.read.only=yes":                          "true or false",
		"kgroups.read.only":                              "true or false",
		"kgroups.cluster.id=":                            "must be the cluster's id",
		"kgroups.cluster.id=a\\\npassword=" + secret:     "must be the cluster's id",
		"kgroups.connect.to=a:1":                         "entry 1 is not",
		"kgroups.connect.to=a:1=b:2,a:2=b:0":             "entry 2 is not",
		"kgroups.connect.to=a:1=b:2,A:1=b:3":             "leads to both",
		"kgroups.proxy=http://ops:" + secret + "@a:1":    "must be socks5://",
		"kgroups.proxy=socks5://ops:%" + secret + "@a:1": "must be socks5://",
		"kgroups.proxy=socks5://a":                       "must be socks5://",
	} {
		_, err := tryLoad(t, text, nil)
		wantError(t, err, want)
		_, err = clientconfig.Summarize(write(t, "client.properties", text), clientconfig.Options{})
		wantError(t, err, want)
	}
}

func TestATunnelledServerKeepsItsName(t *testing.T) {
	const canonical = "client.dns.lookup=resolve_canonical_bootstrap_servers_only\nbootstrap.servers=127.0.0.1:1\n"
	tunnels := []string{"kgroups.connect.to=127.0.0.1:1=127.0.0.1:2", "kgroups.proxy=socks5://127.0.0.1:2"}
	for _, tunnel := range tunnels {
		if seeds := load(t, canonical+tunnel, nil).Seeds(t.Context()); len(seeds) != 1 || seeds[0] != "127.0.0.1:1" {
			t.Errorf("with %s, the seeds are %q", tunnel, seeds)
		}
	}
}

func TestANamedClusterOfVersion1Opens(t *testing.T) {
	config, err := clientconfig.Load("testdata/v1/prod.properties", clientconfig.Options{})
	must(t, err)
	const want = "[kafka-0.kafka:9092 kafka-1.kafka:9092] {4L6g3nShT-eMCtK--X86sw true} " +
		"{[kafka-0.kafka:9092=localhost:19090 kafka-1.kafka:9092=localhost:19091] " +
		"socks5://ops:PASSWORD@localhost:1080} []"
	have := fmt.Sprint(config.Servers, config.Guards, config.Tunnel, config.Warnings)
	if have != want || mechanismOf(t, config).Name() != "SCRAM-SHA-512" {
		t.Errorf("have %s\nwant %s, and SCRAM-SHA-512", have, want)
	}
}
