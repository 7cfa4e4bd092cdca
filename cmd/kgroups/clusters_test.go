package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// operator is one person's environment, with a folder of named clusters.
type operator map[string]string

func newOperator(t *testing.T, clusters map[string]string) operator {
	d := operator{"HOME": t.TempDir()}
	must(t, os.MkdirAll(filepath.Dir(d.file("")), 0o700))
	for name, text := range clusters {
		must(t, os.WriteFile(d.file(name), []byte(text), 0o600))
	}
	return d
}

func (d operator) file(name string) string {
	return filepath.Join(d["HOME"], ".config", "kgroups", "clusters", name+".properties")
}

func (d operator) with(variable, value string) operator {
	changed := maps.Clone(d)
	changed[variable] = value
	return changed
}

// run takes a whole command line, whose words hold no spaces.
func (d operator) run(t *testing.T, line string) result {
	var stdout, stderr strings.Builder
	exit := cli.Run(t.Context(), strings.Fields(line),
		cli.Streams{Out: &stdout, Err: &stderr, Getenv: func(key string) string { return d[key] }})
	return result{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}

// clusterWithID has group g at offset 5 of topic t, and a group named after the id.
func clusterWithID(t *testing.T, id string) *kafkatest.Cluster {
	c := kafkatest.Fake(t, kfake.ClusterID(id))
	c.CreateTopic(t, "t", 1)
	c.Produce(t, "t", 9, 0)
	c.Commit(t, "g", "t", map[int32]int64{0: 5})
	c.Commit(t, "on-"+id, "t", map[int32]int64{0: 5})
	return c
}

var changes = []string{
	"--remove-members --group g --all-members --if-exists",
	"--reset-offsets --group g --topic t --to-latest --force --execute",
	"--reset-offsets --all-groups --all-topics --to-latest --execute",
	"--delete-offsets --group g --topic t",
	"--delete --group-regex g --execute",
	"--delete --group g",
}

func TestWhichClusterIsChosen(t *testing.T) {
	t.Parallel()
	prod, other := clusterWithID(t, "P"), clusterWithID(t, "O")
	d := newOperator(t, map[string]string{"prod": "bootstrap.servers=" + prod.Bootstrap(), "bare": "client.id=x"})
	elsewhere := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(elsewhere, []byte("bootstrap.servers="+other.Bootstrap()), 0o600))
	must(t, os.Symlink(elsewhere, d.file("linked")))
	leftOver := d.with("KGROUPS_BOOTSTRAP_SERVER", other.Bootstrap()).with("KGROUPS_COMMAND_CONFIG", elsewhere)
	named := d.with("KGROUPS_CLUSTER", "prod")

	d.run(t, "kgroups --list --cluster linked").Expect(t, 0, clitest.Stdout("on-O"))
	leftOver.with("KGROUPS_CLUSTER", "linked").run(t, "kgroups --list --cluster prod").
		Expect(t, 0, clitest.Stdout("on-P"))
	named.run(t, "kgroups --list").Expect(t, 0, clitest.Stdout("on-P"))
	named.run(t, "kgroups --list --bootstrap-server "+other.Bootstrap()).Expect(t, 0, clitest.Stdout("on-O"))
	named.run(t, "kgroups --list --command-config "+elsewhere).Expect(t, 0, clitest.Stdout("on-O"))
	leftOver.with("KGROUPS_CLUSTER", "prod").run(t, "kgroups --list").
		Expect(t, 2, clitest.Stderr("both KGROUPS_CLUSTER and KGROUPS_BOOTSTRAP_SERVER"))
	d.run(t, "kgroups --list --cluster prod --bootstrap-server "+other.Bootstrap()).
		Expect(t, 2, clitest.Stderr("exclude each other"))
	d.run(t, "kgroups --list --cluster prod --command-config "+elsewhere).
		Expect(t, 2, clitest.Stderr("exclude each other"))
	d.run(t, "kgroups --list --cluster ../clusters/prod").
		Expect(t, 2, clitest.Stderr("no cluster is named", "'bare', 'linked', 'prod'"))
	leftOver.run(t, "kgroups --list --cluster bare").Expect(t, 1, clitest.Stderr("needs bootstrap.servers"))
	d.with("XDG_CONFIG_HOME", t.TempDir()).run(t, "kgroups --list --cluster prod").
		Expect(t, 2, clitest.Stderr("There are no named clusters"))
	d.with("KGROUPS_LINE", "kgroups --cluster ").run(t, "kgroups __complete fish").
		Expect(t, 0, clitest.Stdout("bare", "linked", "prod"))
}

func TestListingClustersNeedsNoBrokerAndNoStore(t *testing.T) {
	t.Parallel()
	proxy := kafkatest.Fake(t).Proxy(t, 0)
	d := newOperator(t, map[string]string{
		"dev": "bootstrap.servers=" + proxy.Addrs[0],
		"prod": "bootstrap.servers=" + proxy.Addrs[1] + "\nkgroups.cluster.id=P\nkgroups.read.only=true\n" +
			"security.protocol=SSL\nssl.truststore.location=missing.jks",
	})
	r := d.run(t, "kgroups --list-clusters")
	want := fmt.Sprintf("NAME SERVERS CLUSTER-ID READ-ONLY TUNNEL dev %s - no - prod %s P yes -", proxy.Addrs[0],
		proxy.Addrs[1])
	r.Expect(t, 0)
	if strings.Join(strings.Fields(r.Stdout), " ") != want || len(proxy.Requests()) > 0 {
		t.Errorf("sent %v, and printed %s", proxy.Requests(), r)
	}
	must(t, os.Symlink("nowhere", d.file("broken")))
	d.run(t, "kgroups --list-clusters --json").
		Expect(t, 1, clitest.Stdout(`"readOnly": null`, `"readOnly": true`, `"id": "P"`),
			clitest.Stderr("Error: ", "broken.properties"))
	newOperator(t, nil).run(t, "kgroups --list-clusters --json").
		Expect(t, 0, clitest.Field("clusters"), clitest.Stderr("NAME.properties"))
}

func TestNothingIsDoneOnTheWrongCluster(t *testing.T) {
	t.Parallel()
	proxy := clusterWithID(t, "other-id").Proxy(t, 0)
	server := "bootstrap.servers=" + proxy.Addrs[0]
	d := newOperator(t, map[string]string{"pinned": server + "\nkgroups.cluster.id=prod-id", "free": server})
	reads := []string{"--list", "--describe --group g", "--describe --all-groups --watch", "--diagnose --group g",
		"--peek --group g", "--export-offsets --group g", "--check --group g --wait"}
	for _, action := range slices.Concat(changes, reads) {
		for _, flags := range []string{
			"--cluster pinned", "--cluster free --cluster-id prod-id", "--cluster pinned --cluster-id other-id",
		} {
			d.run(t, "kgroups "+flags+" "+action).Expect(t, 1, clitest.Stderr("prod-id", "other-id"))
			d.run(t, "kgroups --json "+flags+" "+action).Expect(t, 1, clitest.ErrorCodes("wrong-cluster"))
		}
	}
	d.run(t, "kafka-consumer-groups.sh --delete --group g --command-config "+d.file("pinned")).
		Expect(t, 1, clitest.Stdout("prod-id", "other-id"))
	// A listing sends its probe, a DescribeGroups, while it waits for the metadata.
	for key := range proxy.Requests() {
		reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.FindCoordinator, kmsg.DescribeGroups}
		if !slices.Contains(reads, key) {
			t.Errorf("%s was sent", key.Name())
		}
	}
}

func TestAReadOnlyClusterAllowsOnlyDryRuns(t *testing.T) {
	t.Parallel()
	c := clusterWithID(t, "P")
	proxy := c.Proxy(t, 0)
	d := newOperator(t, map[string]string{"prod": "kgroups.read.only=true\nbootstrap.servers=" + proxy.Addrs[0]})
	for _, change := range changes {
		d.run(t, "kgroups --cluster prod --json "+change).
			Expect(t, 1, clitest.ErrorCodes("refused"), clitest.Stderr("kgroups.read.only"))
	}
	d.run(t, "kafka-consumer-groups.sh --delete --group g --command-config "+d.file("prod")).
		Expect(t, 1, clitest.Stdout("read-only"))
	if sent := proxy.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
	for _, change := range changes {
		d.run(t, "kgroups --cluster prod --dry-run "+strings.TrimSuffix(change, " --execute")).Expect(t, 0)
	}
	d.run(t, "kgroups --cluster prod --reset-offsets --group g --topic t --to-latest").Expect(t, 0)
	if commit := c.Committed(t, "g", "t")[0]; commit != 5 {
		t.Errorf("the commit is %d", commit)
	}
}

func TestEveryChangeNamesItsCluster(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		metadata, err := c.Admin.BrokerMetadata(kafkatest.Context(t))
		must(t, err)
		d := newOperator(t, map[string]string{"prod": "bootstrap.servers=" + c.Bootstrap()})
		topic := kafkatest.Name("topic")
		c.CreateTopic(t, topic, 1)
		for _, change := range []string{"--remove-members --all-members --if-exists", "--delete",
			"--delete-offsets --topic " + topic, "--reset-offsets --all-topics --to-latest --execute"} {
			group := kafkatest.Name("group")
			c.Commit(t, group, topic, map[int32]int64{0: 0})
			d.run(t, "kgroups --cluster prod --cluster-id another --group "+group+" "+change).
				Expect(t, 1, clitest.Stderr(metadata.Cluster))
			r := d.run(t, "kgroups --cluster prod --json --group "+group+" "+change)
			r.Expect(t, 0, clitest.Stderr(fmt.Sprintf("Cluster: prod at %s, id %s\n", c.Bootstrap(), metadata.Cluster)))
			doc := clitest.Decode[struct{ Cluster struct{ Name, ID string } }](t, r)
			if doc.Cluster.Name != "prod" || doc.Cluster.ID != metadata.Cluster {
				t.Error(r)
			}
		}
	})
}

func TestAnUndoWorksOnlyOnItsOwnCluster(t *testing.T) {
	t.Parallel()
	prod, other := clusterWithID(t, "-P"), clusterWithID(t, "O")
	other.Commit(t, "g", "t", map[int32]int64{0: 7})
	d := newOperator(t, map[string]string{"prod": "bootstrap.servers=" + prod.Bootstrap()})
	reset := d.run(t, "kgroups --cluster prod --reset-offsets --group g --topic t --to-latest --execute --json")
	undo := clitest.Decode[struct{ Undo string }](t, reset).Undo
	if !strings.HasPrefix(undo, "kgroups --cluster prod --cluster-id=-P undo ") {
		t.Fatal(undo)
	}
	newOperator(t, map[string]string{"prod": "bootstrap.servers=" + other.Bootstrap()}).run(t, undo).
		Expect(t, 1, clitest.Stderr("wrong cluster"))
	again := d.run(t, undo)
	again.Expect(t, 0, clitest.Stderr("To undo: kgroups --cluster prod --cluster-id=-P undo "))
	if prod.Committed(t, "g", "t")[0] != 5 ||
		other.Committed(t, "g", "t")[0] != 7 {
		t.Error(again)
	}
}

func TestARedirectToAnotherClusterChangesNothing(t *testing.T) {
	t.Parallel()
	prod, other := clusterWithID(t, "prod-id"), clusterWithID(t, "other-id").Proxy(t, 0)
	// Only the bootstrap address still leads to the cluster that is meant.
	flags := "kgroups --bootstrap-server 127.0.0.1:1 --connect-to 127.0.0.1:1=" + prod.Addrs[0]
	for i, address := range prod.Addrs {
		flags += " --connect-to " + address + "=" + other.Addrs[i]
	}
	for _, action := range append([]string{"--list", "--describe --group g"}, changes...) {
		newOperator(t, nil).run(t, flags+" "+action).
			Expect(t, 1, clitest.Stderr("wrong cluster", "prod-id", "other-id"))
	}
	for _, key := range []kmsg.Key{
		kmsg.LeaveGroup, kmsg.JoinGroup, kmsg.OffsetCommit, kmsg.OffsetDelete, kmsg.DeleteGroups,
	} {
		if other.Requests()[key] > 0 {
			t.Errorf("%s was sent", key.Name())
		}
	}
}
