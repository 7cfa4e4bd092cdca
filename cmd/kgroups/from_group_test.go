package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func expectCommits(t *testing.T, c *kafkatest.Cluster, group, topic string, want map[int32]int64) {
	t.Helper()
	if have := c.Committed(t, group, topic); !maps.Equal(have, want) {
		t.Fatalf("%s has the commits %v on %s, want %v", group, have, topic, want)
	}
}

// squeezed lets a phrase match a table's row, however it is padded.
func squeezed(r result) result {
	r.Stdout = strings.Join(strings.Fields(r.Stdout), " ")
	return r
}

func TestAGroupIsCopiedWithinACluster(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		s, blue, other := newScene(t, c, kafkatest.Classic, 3), kafkatest.Name("blue"), kafkatest.Name("topic")
		c.CreateTopic(t, other, 1)
		s.produce(t, 9)
		var commits kadm.Offsets
		commits.Add(kadm.Offset{Topic: s.topic, At: 4, LeaderEpoch: -1, Metadata: "kept"})
		commits.AddOffset(s.topic, 1, 7, -1)
		commits.AddOffset(other, 0, 0, -1)
		must(t, c.Admin.CommitAllOffsets(t.Context(), blue, commits))
		copyWith := func(more ...string) result {
			return s.kgroups(t, append([]string{"--reset-offsets", "--from-group", blue}, more...)...)
		}

		squeezed(copyWith()).Expect(t, 0, clitest.Stdout(s.topic+" 0 - 4 5 4 5"),
			clitest.Stderr("has no position on "+s.topic+":2", "did not exist", "dry run"))
		copyWith("--execute", "--topic", s.topic+":1,2").Expect(t, 1, clitest.Stderr("no offset for "+s.topic+":2"))
		copyWith("--execute", "--topic", s.topic, "--topic", "mistyped").
			Expect(t, 1, clitest.Stderr("no offset for mistyped"))
		expectCommits(t, c, s.group, s.topic, nil)
		copyWith("--execute", "--topic", s.topic+":1").Expect(t, 0)
		expectCommits(t, c, s.group, s.topic, map[int32]int64{1: 7})
		expectCommits(t, c, s.group, other, nil)

		// The source has no commit on partition 2, so the copy's is stale.
		c.Commit(t, s.group, s.topic, map[int32]int64{1: 2, 2: 9})
		copied := copyWith("--execute", "--json")
		copied.Expect(t, 0, clitest.Stdout(`"basis": "copied"`))
		expectCommits(t, c, s.group, s.topic, map[int32]int64{0: 4, 1: 7})
		expectCommits(t, c, s.group, other, map[int32]int64{0: 0})
		fetched, err := c.Admin.FetchOffsets(t.Context(), s.group)
		must(t, err)
		if fetched[s.topic][0].Metadata != "kept" {
			t.Errorf("the metadata is lost: %+v", fetched[s.topic][0])
		}
		newOperator(t, nil).run(t, clitest.Decode[struct{ Undo string }](t, copied).Undo).Expect(t, 0)
		expectCommits(t, c, s.group, s.topic, map[int32]int64{1: 2, 2: 9})
		expectCommits(t, c, blue, s.topic, map[int32]int64{0: 4, 1: 7})
	})
}

func TestACopyOntoARunningGroup(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	s.crashAt(t, 8)
	s.Commit(t, "blue", s.topic, map[int32]int64{0: 3})
	s.kgroups(t, "--reset-offsets", "--from-group", "blue", "--execute", "--json").
		Expect(t, 1, clitest.ErrorCodes("group-active"))
	s.kgroups(t, "--reset-offsets", "--from-group", "blue", "--execute", "--wait", "--wait-timeout", "1ms").Expect(t, 3)
	// A mistake shows before the wait.
	s.kgroups(t, "--reset-offsets", "--from-group", "bleu", "--execute", "--wait", "--wait-timeout", "24h").
		Expect(t, 1, clitest.Stderr("source group 'bleu'", "did you mean 'blue'"))
	s.kgroups(t, "--reset-offsets", "--from-group", "bleu", "--execute", "--force").
		Expect(t, 1, clitest.Stderr("source group 'bleu'"))
	s.kgroups(t, "--reset-offsets", "--from-group", "blue", "--force", "--json").
		Expect(t, 0, clitest.ForcedOut("planned"))
	run(t, s.Bootstrap(), "--reset-offsets", "--group", "green", "--from-group", s.group, "--json").
		Expect(t, 0, clitest.Field("groups.source.running", true))
	s.awaitMembers(t, 1)
	s.kgroups(t, "--reset-offsets", "--from-group", "blue", "--execute", "--force", "--grace", "1ms", "--json").
		Expect(t, 0, clitest.ForcedOut("done"))
	expectCommits(t, s.Cluster, s.group, s.topic, map[int32]int64{0: 3})
}

func TestASourceOfAnotherKind(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	s, shared := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1), kafkatest.Name("share")
	s.produce(t, 9)
	s.SetStartOffsets(t, shared, s.topic, map[int32]int64{0: 6})
	s.kgroups(t, "--reset-offsets", "--from-group", shared, "--execute").
		Expect(t, 1, clitest.Stderr("this is a share group", "--group-type share"))
	s.kgroups(t, "--reset-offsets", "--from-group", shared, "--execute", "--group-type", "share", "--create").
		Expect(t, 0)
	if have := s.StartOffsets(t, s.group, s.topic); have[0] != 6 {
		t.Errorf("the start offsets are %v", have)
	}
}

func TestWrongUsageOfASource(t *testing.T) {
	t.Parallel()
	d := newOperator(t, map[string]string{"old": "bootstrap.servers=127.0.0.1:1"})
	for flags, phrase := range map[string]string{
		"--group g --from-group g":                                       "both the source and the target",
		"--from-group g":                                                 "needs --group",
		"--all-groups --from-group g":                                    "not to a listing",
		"--group-regex h --from-group g":                                 "not to a listing",
		"--group h --from-group g --to-latest":                           "exclude each other",
		"--group h --from-group g --topic t --all-topics":                "exclude each other",
		"--group h --to-latest --topic t --from-cluster old":             "goes only with --from-group",
		"--group h --from-group g --mirror-prefix old.":                  "goes only with --from-cluster",
		"--group h --from-group g --from-cluster old --mirror-prefix a/": "cannot begin a topic's name",
		"--group h --from-group g --from-cluster olt":                    "no cluster is named 'olt'",
	} {
		d.run(t, "kgroups --cluster old --reset-offsets "+flags).Expect(t, 2, clitest.Stderr(phrase))
	}
}

// write produces a record for each word: its value is the word, and its time the digit in it, in seconds after some
// day.
func write(t *testing.T, cl *kgo.Client, topic string, partition int32, words string) {
	t.Helper()
	var records []*kgo.Record
	for word := range strings.FieldsSeq(words) {
		at := time.Date(2025, 3, 4, 10, 30, int(word[1]-'0'), 0, time.UTC)
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(word), Timestamp: at})
	}
	must(t, cl.ProduceSync(kafkatest.Context(t), records...).FirstErr())
}

// One broker holds both sides here, which the prefix keeps apart. `make mirror-trial` has two, and MirrorMaker.
func TestOffsetsAreTranslatedOnKafka(t *testing.T) {
	t.Parallel()
	s, moved := newScene(t, kafkatest.Real(t), kafkatest.Classic, 7), kafkatest.Name("group")
	mirrored, ctx := "m."+s.topic, kafkatest.Context(t)
	s.CreateTopic(t, mirrored, s.partitions)
	commits, want := map[int32]int64{}, map[int32]int64{}
	var rows []string
	for i, p := range []struct {
		source, mirror string
		commit, want   int64
		row            string
	}{
		{"a1 b2 c2 d2 e1", "b2 c2 d2 e1", 3, 2, "3 2 2 2 2025-03-04T10:30:02.000Z same-record"},
		{"z0 a9 b2 c3", "a9 b2 c3", 3, 2, "3 1 2 1 2025-03-04T10:30:03.000Z same-record"},
		{"a1 b2", "b2 n7 o8", 2, 1, "2 0 1 2 2025-03-04T10:30:02.000Z after-last-read"},
		{"a1 b2 c3 d4", "a1", 3, 1, "3 1 1 0 2025-03-04T10:30:04.000Z mirror-behind"},
		{"a1 b2 c3 d4", "a1 b2 c3 d4", 1, 0, "1 3 0 4 2025-03-04T10:30:04.000Z commit-expired"},
		// These two get an aborted transaction, and then the last an open one.
		{"a1", "a1 x2", 1, 1, "1 2 1 1 2025-03-04T10:30:01.000Z after-last-read"},
		{"a1", "a1 x2 b3", 1, 2, "1 3 2 1 2025-03-04T10:30:03.000Z same-record"},
	} {
		write(t, s.Client, s.topic, int32(i), p.source)
		write(t, s.Client, mirrored, int32(i), p.mirror)
		commits[int32(i)], want[int32(i)], rows = p.commit, p.want,
			append(rows, fmt.Sprintf("%s %d - %s", mirrored, i, p.row))
	}
	var expired kadm.Offsets
	expired.AddOffset(s.topic, 4, 3, -1)
	_, err := s.Admin.DeleteRecords(ctx, expired)
	must(t, err)
	producer := s.transactionalProducer(t)
	must(t, producer.BeginTransaction())
	write(t, producer, s.topic, 5, "x2")
	write(t, producer, s.topic, 6, "x2")
	must(t, producer.EndTransaction(ctx, kgo.TryAbort))
	kafkatest.Eventually(t, func() error {
		if ends := s.logEnds(t); ends[5] != 3 || ends[6] != 3 {
			return fmt.Errorf("the markers are not written: %v", ends)
		}
		return nil
	})
	must(t, producer.BeginTransaction())
	write(t, producer, s.topic, 6, "b3")
	s.Commit(t, s.group, s.topic, commits)

	d := newOperator(t, map[string]string{"k": "bootstrap.servers=" + s.Bootstrap()})
	move := "kgroups --cluster k --reset-offsets --execute --from-cluster k --from-group " + s.group + " --group "
	d.run(t, move+moved).Expect(t, 1, clitest.Stderr("the source's cluster is this one"))
	d.run(t, move+s.group+" --mirror-prefix m.").Expect(t, 1, clitest.Stderr("would be its own source"))
	squeezed(d.run(t, move+moved+" --mirror-prefix m.")).
		Expect(t, 0, clitest.Stdout(rows...),
			clitest.Stderr(mirrored+":3: the mirror has not yet got", mirrored+":4: the commit is below the start"))
	expectCommits(t, s.Cluster, moved, mirrored, want)

	stamped := "stamped." + s.topic
	_, err = s.Admin.CreateTopic(ctx, s.partitions, 1,
		map[string]*string{"message.timestamp.type": new("LogAppendTime")}, stamped)
	must(t, err)
	for partition := range s.partitions {
		write(t, s.Client, stamped, partition, "a1")
	}
	d.run(t, move+moved+" --mirror-prefix stamped.").
		Expect(t, 1, clitest.Stderr("LogAppendTime", "nothing was changed"))
	expectCommits(t, s.Cluster, moved, stamped, nil)
}

// twoClusters has group g at c3 on both partitions of topic t in the old cluster, and a mirror old.t that lacks a1.
func twoClusters(t *testing.T, oldID, newID string) (old, mirror *kafkatest.Cluster) {
	old, mirror = kafkatest.Fake(t, kfake.ClusterID(oldID)), kafkatest.Fake(t, kfake.ClusterID(newID))
	old.CreateTopic(t, "t", 2)
	mirror.CreateTopic(t, "old.t", 2)
	for partition := range int32(2) {
		write(t, old.Client, "t", partition, "a1 b2 c3")
		write(t, mirror.Client, "old.t", partition, "b2 c3")
	}
	old.Commit(t, "g", "t", map[int32]int64{0: 2, 1: 2})
	return old, mirror
}

const moveG = "kgroups --cluster new --reset-offsets --group g --from-group g --from-cluster old --execute"

func TestTheSourceIsOnlyReadAndKeepsItsOwnSettings(t *testing.T) {
	t.Parallel()
	old, mirror := twoClusters(t, "O", "N")
	proxy := old.Proxy(t, 0)
	oldFile := "bootstrap.servers=127.0.0.1:1\nkgroups.read.only=true\nkgroups.connect.to=127.0.0.1:1=" + proxy.Addrs[0]
	d := newOperator(t,
		map[string]string{"old": oldFile + "\nkgroups.cluster.id=O", "pinned": oldFile + "\nkgroups.cluster.id=X",
			"new": "bootstrap.servers=" + mirror.Bootstrap()})

	d.run(t, strings.Replace(moveG, "old", "pinned", 1)).
		Expect(t, 1, clitest.Stderr("on cluster pinned", "the id X is expected"))
	d.run(t, moveG).Expect(t, 1, clitest.Stderr("the mirror's topic 't'", "--mirror-prefix"))
	d.run(t, moveG+" --mirror-prefix old").Expect(t, 1, clitest.Stderr("its dot may be missing"))
	for _, topic := range []string{"t:1", "old.t:1"} {
		d.run(t, moveG+" --mirror-prefix old. --topic "+topic).Expect(t, 0)
		expectCommits(t, mirror, "g", "old.t", map[int32]int64{1: 1})
	}
	r := d.run(t, moveG+" --mirror-prefix old. --cluster-id N --json")
	r.Expect(t, 0, clitest.Stderr("Cluster: new at", "Source: group 'g' on old at 127.0.0.1:1, id O"),
		clitest.Field("sourceCluster.name", "old"), clitest.Field("sourceCluster.id", "O"))
	type source struct {
		Topic, Basis                     string
		Offset, Lag, NewLag, TimestampMs int64
	}
	moved := clitest.Decode[struct {
		Groups []struct{ Partitions []struct{ Source source } }
	}](t, r).Groups[0].Partitions[0]
	same(t, "the source of partition 0", moved.Source,
		source{Topic: "t", Basis: "same-record", Offset: 2, Lag: 1, NewLag: 1, TimestampMs: 1741084203000})
	expectCommits(t, mirror, "g", "old.t", map[int32]int64{0: 1, 1: 1})
	if strings.Contains(r.Stderr, "Cluster: old") {
		t.Error(r)
	}
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.FindCoordinator, kmsg.DescribeGroups,
		kmsg.ConsumerGroupDescribe, kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch}
	for key := range proxy.Requests() {
		if !slices.Contains(reads, key) {
			t.Errorf("%s was sent to the source", key.Name())
		}
	}
	for line, want := range map[string]string{"--from-cluster ": "pinned", "--from-cluster old --from-group ": "g\n",
		"--from-cluster old --from-group g --topic ": "t\n"} {
		r := d.with("KGROUPS_LINE", "kgroups --reset-offsets "+line).run(t, "kgroups __complete fish")
		r.Expect(t, 0, clitest.Stdout(want))
	}
}

func TestOneDoubtfulPartitionLeavesTheWholeGroup(t *testing.T) {
	t.Parallel()
	old, mirror := twoClusters(t, "twin", "twin")
	proxy := old.Proxy(t, 0)
	d := newOperator(t, map[string]string{"old": "bootstrap.servers=" + proxy.Addrs[0],
		"new": "bootstrap.servers=" + mirror.Bootstrap()})
	mirror.CreateTopic(t, "wide.t", 3)
	d.run(t, moveG+" --mirror-prefix wide.").
		Expect(t, 1, clitest.Stderr("the partitions differ", "has 2 in the source", "has 3 in the mirror"))

	old.Commit(t, "g", "t", map[int32]int64{1: 0})
	d.run(t, moveG+" --mirror-prefix old. --json").
		Expect(t, 1, clitest.ErrorCodes("refused"), clitest.Stderr("old.t:1: refused: the mirror does not reach back"))
	old.Commit(t, "g", "t", map[int32]int64{1: 2})
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.Fetch {
			call.Forward().(*kmsg.FetchResponse).Topics[0].Partitions[0].ErrorCode = kerr.TopicAuthorizationFailed.Code
		}
	})
	d.run(t, moveG+" --mirror-prefix old.").Expect(t, 1, clitest.Stderr("on cluster old", "needs READ on the topic"))
	expectCommits(t, mirror, "g", "old.t", nil)

	// A consumer that is no member commits while the offsets are translated.
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.Fetch {
			old.Commit(t, "g", "t", map[int32]int64{1: 3})
		}
	})
	d.run(t, moveG+" --mirror-prefix old. --json").
		Expect(t, 0, clitest.Field("groups.source.running", true), clitest.Field("groups.source.sameClusterId", true))
	expectCommits(t, mirror, "g", "old.t", map[int32]int64{0: 1, 1: 1})
}
