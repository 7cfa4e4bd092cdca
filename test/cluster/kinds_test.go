package cluster

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var kindsFlag = flag.Bool("kinds", false, "run the trials of share and streams groups")

const (
	groupsScript  = "org.apache.kafka.tools.GroupsCommand"
	shareScript   = "org.apache.kafka.tools.consumer.group.ShareGroupCommand"
	streamsScript = "org.apache.kafka.tools.streams.StreamsGroupCommand"
)

func needKindsTrial(t *testing.T) {
	if !*kindsFlag {
		t.Skip("runs only through make kinds-trial")
	}
	kafkatest.SkipUnlessItRunsAllKinds(t)
}

func clusterForKinds(t *testing.T) *kafkatest.Cluster {
	needKindsTrial(t)
	return threeBrokers(t)
}

// columns returns some columns of a table, as sorted rows.
func columns(table, titles string) (rows []string) {
	var header []string
	for line := range strings.Lines(regexp.MustCompile(` +\(`).ReplaceAllString(table, "(")) {
		cells := strings.Fields(line)
		if len(cells) > 0 && cells[0] == "GROUP" {
			header = cells
		} else if len(cells) > 0 && header != nil {
			var row []string
			for title := range strings.FieldsSeq(titles) {
				if i := slices.Index(header, title); i >= 0 && i < len(cells) {
					row = append(row, cells[i])
				}
			}
			rows = append(rows, strings.Join(row, " "))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func TestKindsAgreeWithKafkasScripts(t *testing.T) {
	c := clusterForKinds(t)
	topic, share, streams := filledTopic(t, c), kafkatest.Name("share"), kafkatest.Name("streams")
	ours := func(line string) string {
		r := run(t.Context(), t, c.Addrs, io.Discard, strings.Fields(line)...)
		if r.Exit != 0 {
			t.Fatalf("%s: %s", line, r)
		}
		return r.Stdout
	}
	theirs := func(script, line string) string {
		out, err := c.Jars.Java(append([]string{script, "--bootstrap-server", c.Bootstrap()},
			strings.Fields(line)...)...).Output()
		if err != nil {
			t.Fatalf("%s %s: %v\n%s", script, line, err, out)
		}
		return string(out)
	}
	agree := func(theirTable, theirTitles, ourTable, ourTitles string) {
		t.Helper()
		want, have := columns(theirTable, theirTitles), columns(ourTable, ourTitles)
		if len(want) == 0 || len(strings.Fields(want[0])) != len(strings.Fields(theirTitles)) ||
			!slices.Equal(want, have) {
			t.Errorf("%s differ:\n%s\n%s", theirTitles, theirTable, ourTable)
		}
		t.Log(theirTitles, want)
	}

	c.SetStartOffsets(t, share, topic, everywhere(0))
	c.Commit(t, kafkatest.Name("classic"), topic, everywhere(1))
	start := func(opts kafkatest.AppOptions) *kafkatest.Consumer { opts.Topic = topic; return c.StartApp(t, opts) }
	shareApp, streamsApp := kafkatest.AppOptions{Library: kafkatest.JavaShare, Group: share},
		kafkatest.AppOptions{Library: kafkatest.Streams, Mode: kafkatest.ModeKIP1071, Group: streams}
	apps := []*kafkatest.Consumer{start(shareApp), start(shareApp), start(streamsApp)}
	kafkatest.Eventually(t, func() error {
		summary := run(t.Context(), t, c.Addrs, io.Discard, "--describe", "--summary", "--group", share, "--group",
			streams).Stdout
		have := columns(summary, "STATE MEMBERS TOTAL-LAG")
		if !slices.Equal(have, []string{"Stable 1 0", "Stable 2 0"}) ||
			!maps.Equal(c.Committed(t, streams, topic), everywhere(records)) {
			return fmt.Errorf("the groups have not caught up:\n%s", summary)
		}
		return nil
	})
	// Dead members stay, and leave a lag that stands still.
	for _, app := range apps {
		app.Kill()
	}
	c.Produce(t, topic, 7, 0, 1)

	agree(theirs(groupsScript, "--list"), "GROUP TYPE", ours("--list --type --group-type all"), "GROUP TYPE")
	for _, view := range []struct{ script, group, flags, theirTitles, ourTitles string }{
		{shareScript, share, "--offsets", "TOPIC PARTITION LEADER-EPOCH START-OFFSET LAG",
			"TOPIC PARTITION LEADER-EPOCH START-OFFSET LAG"},
		{shareScript, share, "--members", "CONSUMER-ID HOST CLIENT-ID #PARTITIONS MEMBER-EPOCH ASSIGNMENT",
			"CONSUMER-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT"},
		{shareScript, share, "--state", "COORDINATOR(ID) STATE GROUP-EPOCH ASSIGNMENT-EPOCH #MEMBERS",
			"COORDINATOR(ID) STATE GROUP-EPOCH TARGET-ASSIGNMENT-EPOCH #MEMBERS"},
		{streamsScript, streams, "--offsets", "TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET",
			"TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET"},
		{streamsScript, streams, "--members", "MEMBER MEMBER-EPOCH PROCESS CLIENT-ID",
			"CONSUMER-ID EPOCH PROCESS CLIENT-ID"},
		{streamsScript, streams, "--state",
			"COORDINATOR(ID) ASSIGNOR STATE GROUP-EPOCH TARGET-ASSIGNMENT-EPOCH #MEMBERS",
			"COORDINATOR(ID) ASSIGNMENT-STRATEGY STATE GROUP-EPOCH TARGET-ASSIGNMENT-EPOCH #MEMBERS"},
	} {
		line := "--describe --verbose --group " + view.group + " " + view.flags
		theirTable, ourTable := theirs(view.script, line), ours(line)
		agree(theirTable, view.theirTitles, ourTable, view.ourTitles)
		if view.script == streamsScript && view.flags == "--offsets" {
			// Without a commit the script counts from the log's start, and those logs are empty.
			agree(theirTable, "TOPIC PARTITION OFFSET-LAG", strings.ReplaceAll(ourTable, " - ", " 0 "),
				"TOPIC PARTITION LAG")
		}
	}

	ours("--remove-members --all-members --group " + share + " --group " + streams)
	for script, line := range map[string]string{
		shareScript: share + " --topic ", streamsScript: streams + " --input-topic ",
	} {
		for _, target := range []string{" --to-earliest", " --to-offset 999"} {
			line := "--reset-offsets --dry-run --group " + line + topic + target
			const titles = "TOPIC PARTITION NEW-OFFSET"
			agree(theirs(script, line), titles, ours(strings.Replace(line, "--input-", "--", 1)+" --group-type all"),
				titles)
		}
	}
}

// The coordinator moves after kgroups has found it, just before the request arrives.
func TestKindsFollowTheirCoordinator(t *testing.T) {
	c := clusterForKinds(t)
	topic := filledTopic(t, c)
	reset, deleteOffsets := "--reset-offsets --to-offset 9 --execute --topic "+topic, "--delete-offsets --topic "+topic
	steps := []struct {
		kind, line string
		at         kmsg.Key
		leaves     map[int32]int64
	}{
		{"share", "--describe --json", kmsg.ShareGroupDescribe, everywhere(5)},
		{"share", "--describe --json", kmsg.DescribeShareGroupOffsets, everywhere(5)},
		{"share", reset, kmsg.AlterShareGroupOffsets, everywhere(9)},
		{"share", deleteOffsets, kmsg.DeleteShareGroupOffsets, nil},
		{"share", "--delete", kmsg.DeleteGroups, nil},
		{"streams", "--describe --json", kmsg.StreamsGroupDescribe, everywhere(5)},
		{"streams", reset, kmsg.OffsetCommit, everywhere(9)},
		{"streams", deleteOffsets, kmsg.OffsetDelete, nil},
		{"streams", "--delete", kmsg.DeleteGroups, nil},
	}
	// A new coordinator can hide the very last writes, so the groups are all made first.
	groups := make([]string, len(steps))
	for i, step := range steps {
		groups[i] = kafkatest.Name(step.kind)
		if step.kind == "share" {
			c.SetStartOffsets(t, groups[i], topic, everywhere(5))
		} else {
			c.StoppedStreamsGroup(t, groups[i], topic, everywhere(5))
		}
	}
	for i, step := range steps {
		t.Run(step.kind+"/"+step.at.Name(), func(t *testing.T) {
			awaitReplicas(t, c)
			group, read := groups[i], c.Committed
			if step.kind == "share" {
				read = c.StartOffsets
			}
			proxy := c.Proxy(t, 0)
			var once sync.Once
			proxy.Intercept(func(call *kafkatest.Call) {
				if call.Key == step.at {
					once.Do(func() {
						if err := kafkatest.Poll(func() error { return moveGroupsOff(t, c, call.Node) }); err != nil {
							t.Error(err)
						}
					})
				}
			})
			r := run(t.Context(), t, proxy.Addrs, io.Discard,
				append(strings.Fields(step.line), "--group", group, "--group-type", step.kind)...)
			once.Do(func() { t.Error("the coordinator did not move") })
			if have := read(t, group, topic); r.Exit != 0 || !maps.Equal(have, step.leaves) {
				t.Fatalf("the group stands at %v after %s", have, r)
			}
			if strings.Contains(step.line, "--json") {
				if _, err := checkDescription([]byte(r.Stdout), map[string]int64{group: 5}); err != nil {
					t.Errorf("%v: %s", err, r)
				}
			}
		})
	}
}
