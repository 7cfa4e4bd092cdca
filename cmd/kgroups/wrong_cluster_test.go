package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

const deleteAsJava = "kafka-consumer-groups.sh --delete --group g "

func configFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// expectUnchanged fails unless the group of clusterWithID is as it was made.
func expectUnchanged(t *testing.T, c *kafkatest.Cluster) {
	t.Helper()
	commit := c.Committed(t, "g", "t")[0]
	if commit != 5 {
		t.Errorf("the commit is %d, want 5", commit)
	}
}

func TestALeftOverServerGetsNoLogin(t *testing.T) {
	t.Parallel()
	a, b := kafkatest.Fake(t).Proxy(t, 0), kafkatest.Fake(t).Proxy(t, 0)
	file := configFile(t, "bootstrap.servers="+b.Addrs[0]+
		"\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=ops\nsasl.password=hunter2")
	reads := []string{"--list", "--describe --all-groups --watch", "--diagnose --group g", "--peek --group g",
		"--history --group g", "--export-offsets --group g", "--check --group g", "--delete --group g --dry-run"}
	for _, servers := range []string{a.Addrs[0], b.Addrs[0] + "," + a.Addrs[0]} {
		leftOver := newOperator(t, nil).with("KGROUPS_BOOTSTRAP_SERVER", servers)
		refusal := "KGROUPS_BOOTSTRAP_SERVER names " + a.Addrs[0] + ", but " + file + " is for " + b.Addrs[0]
		for flags, d := range map[string]operator{
			"--command-config " + file: leftOver,
			"":                         leftOver.with("KGROUPS_COMMAND_CONFIG", file),
		} {
			for _, action := range slices.Concat(reads, changes) {
				d.run(t, "kgroups "+flags+" "+action).Expect(t, 2, clitest.Stderr(refusal))
			}
			d.run(t, deleteAsJava+flags).Expect(t, 1, clitest.Stderr(refusal))
			d.with("KGROUPS_LINE", "kgroups "+flags+" --group ").run(t, "kgroups __complete fish").Expect(t, 0)
		}
	}
	if len(a.Requests())+len(b.Requests()) > 0 {
		t.Errorf("sent %v and %v", a.Requests(), b.Requests())
	}
}

func TestATypedServerWinsOverTheFile(t *testing.T) {
	t.Parallel()
	a, b := clusterWithID(t, "A"), clusterWithID(t, "B")
	d := newOperator(t, nil).with("KGROUPS_BOOTSTRAP_SERVER", a.Addrs[0])
	list := "kgroups --list --command-config "
	d.run(t, list+configFile(t, "bootstrap.servers="+b.Bootstrap())+" --bootstrap-server "+a.Addrs[0]).
		Expect(t, 0, clitest.Stdout("on-A"))
	d.run(t, list+configFile(t, "bootstrap.servers="+a.Bootstrap())).Expect(t, 0, clitest.Stdout("on-A"))
	d.run(t, list+configFile(t, "client.id=x")).Expect(t, 0, clitest.Stdout("on-A"))
}

func TestANamedClusterStaysReadOnlyUnderAnyAddress(t *testing.T) {
	t.Parallel()
	prod := clusterWithID(t, "P")
	// A proxy advertises its own ports, so only the id shows what is behind it.
	front, down := prod.Proxy(t, 0), prod.Proxy(t, 0)
	down.Refuse(t, 0)
	const readOnly = "kgroups.read.only=true\nbootstrap.servers="
	d := newOperator(t, map[string]string{
		"plain":  readOnly + prod.Addrs[0],
		"pinned": readOnly + down.Addr(0) + "\nkgroups.cluster.id=P",
	})
	for _, name := range []string{"plain", "pinned"} {
		named := d.with("KGROUPS_CLUSTER", name)
		for _, flags := range []string{
			"--bootstrap-server " + prod.Addrs[0],
			"--bootstrap-server PLAINTEXT://" + strings.Replace(prod.Addrs[0], "127.0.0.1", "LocalHost", 1),
			"--bootstrap-server " + prod.Addrs[1],
			"--bootstrap-server " + front.Addrs[0],
			"--command-config " + configFile(t, "kgroups.read.only=false\nbootstrap.servers="+prod.Addrs[0]),
		} {
			for _, change := range changes {
				named.run(t, "kgroups --json "+flags+" "+change).
					Expect(t, 1, clitest.ErrorCodes("refused"), clitest.Stderr("read.only of "+d.file(name)))
			}
			named.run(t, deleteAsJava+flags).Expect(t, 1, clitest.Stdout("read.only of "+d.file(name)))
			named.run(t, "kgroups --delete --group g --dry-run "+flags).Expect(t, 0)
			named.run(t, "kgroups --list "+flags).Expect(t, 0, clitest.Stdout("on-P"))
		}
	}
	expectUnchanged(t, prod)
}

func TestANamedClusterKeepsItsPinnedID(t *testing.T) {
	t.Parallel()
	replaced := clusterWithID(t, "new-id")
	d := newOperator(t, map[string]string{"prod": "kgroups.cluster.id=old-id\nbootstrap.servers=" + replaced.Addrs[0]}).
		with("KGROUPS_CLUSTER", "prod")
	same := "--bootstrap-server " + replaced.Addrs[0]
	for _, line := range []string{
		"kgroups --list " + same,
		"kgroups --delete --group g " + same,
		"kgroups --delete --group g --cluster-id new-id " + same,
		"kgroups --delete --group g --bootstrap-server " + replaced.Addrs[1],
		deleteAsJava + same,
	} {
		onErrorStream := clitest.Stderr
		if strings.HasPrefix(line, deleteAsJava) {
			onErrorStream = clitest.Stdout
		}
		d.run(t, line).Expect(t, 1, onErrorStream("wrong cluster", "old-id", "new-id"))
	}
	offered := d.with("KGROUPS_LINE", "kgroups "+same+" --group ").run(t, "kgroups __complete fish")
	if strings.Contains(offered.Stdout, "on-new-id") {
		t.Error(offered)
	}
	expectUnchanged(t, replaced)
}

func TestTheGuardsOfANamedClusterHoldOnlyThere(t *testing.T) {
	t.Parallel()
	prod := kafkatest.Fake(t, kfake.ClusterID("P"))
	server := "bootstrap.servers=" + prod.Addrs[0]
	d := newOperator(t, map[string]string{
		"plain":  server + "\nkgroups.read.only=true",
		"pinned": server + "\nkgroups.read.only=true\nkgroups.cluster.id=P",
		"free":   server,
	})
	kafkatest.OnBoth(t, func(t *testing.T, other *kafkatest.Cluster) {
		group, topic := kafkatest.Name("group"), kafkatest.Name("topic")
		other.CreateTopic(t, topic, 1)
		other.Produce(t, topic, 9, 0)
		reset := "kgroups --reset-offsets --to-offset 2 --execute --group " + group + " --topic " + topic +
			" --bootstrap-server " + other.Addrs[0]
		for _, name := range []string{"plain", "pinned", "free", "missing"} {
			other.Commit(t, group, topic, map[int32]int64{0: 5})
			r := d.with("KGROUPS_CLUSTER", name).run(t, reset)
			r.Expect(t, 0)
			if other.Committed(t, group, topic)[0] != 2 || strings.Count(r.Stderr, "Cluster: ") != 1 {
				t.Errorf("%s: %s", name, r)
			}
		}
		own := newOperator(t, map[string]string{
			"own": "kgroups.read.only=true\nbootstrap.servers=" + other.Proxy(t, 0).Addrs[0],
		})
		own.with("KGROUPS_CLUSTER", "own").run(t, reset).Expect(t, 1, clitest.Stderr("the cluster is read-only"))
	})
}

func TestGuardsThatCannotBeToldRefuseAChange(t *testing.T) {
	t.Parallel()
	prod := clusterWithID(t, "P")
	down := prod.Proxy(t, 0)
	down.Refuse(t, 0)
	d := newOperator(t, map[string]string{
		"down":    "kgroups.read.only=true\nbootstrap.servers=" + down.Addr(0),
		"damaged": "export kgroups.read.only=true\nbootstrap.servers=" + prod.Addrs[0],
	})
	flags := "--timeout 6000 --bootstrap-server " + prod.Addrs[1]
	for name, cause := range map[string]string{
		"down": "id cannot be read", "damaged": "(line 1) would have no effect",
	} {
		named := d.with("KGROUPS_CLUSTER", name)
		named.run(t, deleteAsJava+flags).Expect(t, 1, clitest.Stdout("may be guarded", cause))
		named.run(t, "kgroups --list "+flags).Expect(t, 0, clitest.Stdout("on-P"))
	}
	expectUnchanged(t, prod)
}

func TestAFileWithALostGuardChangesNothing(t *testing.T) {
	t.Parallel()
	prod := clusterWithID(t, "P")
	for _, before := range []string{"client.id=ops", "client.id=ops\\\n", "export "} {
		d := newOperator(t, map[string]string{
			"prod": "bootstrap.servers=" + prod.Addrs[0] + "\n" + before + "kgroups.read.only=true\n",
		})
		d.run(t, "kgroups --cluster prod --delete --group g").Expect(t, 1, clitest.Stderr("would have no effect"))
		d.run(t, deleteAsJava+"--command-config "+d.file("prod")).Expect(t, 1, clitest.Stdout("would have no effect"))
		d.run(t, "kgroups --list-clusters").Expect(t, 1, clitest.Stderr("would have no effect"))
	}
	expectUnchanged(t, prod)
}
