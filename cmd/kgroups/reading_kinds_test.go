package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// oneOfEachKind has stopped groups on five records: G-consumer at 5, G-share at 2 and G-streams at 3.
func oneOfEachKind(t *testing.T) kindScene {
	t.Helper()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	s.produce(t, 5)
	s.Commit(t, s.group+"-consumer", s.topic, map[int32]int64{0: 5})
	s.SetStartOffsets(t, s.group+"-share", s.topic, map[int32]int64{0: 2})
	s.StoppedStreamsGroup(t, s.group+"-streams", s.topic, map[int32]int64{0: 3})
	return s
}

func (s kindScene) printsOnly(line, want string) result {
	s.t.Helper()
	r := s.do(line, 0)
	same(s.t, line, strings.NewReplacer(s.group, "G", s.topic, "T").Replace(r.Stdout), want)
	return r
}

func TestReadingCoversEveryKind(t *testing.T) {
	t.Parallel()
	s := oneOfEachKind(t)
	const these = " --group-regex G-.*"
	s.do("--list", 0, clitest.Stdout("G-consumer\nG-share\nG-streams\n"))
	s.printsOnly("--list --group-topic T", "G-consumer\nG-share\nG-streams\n")
	s.printsOnly("--list --group-type consumer"+these, "G-consumer\n")
	s.printsOnly("--list --type share,Streams"+these, "GROUP TYPE \nG-share Share \nG-streams Streams \n")
	s.printsOnly("--list --state NotReady"+these, "GROUP STATE \n")
	s.do("--describe"+these+" --json", 0, clitest.Field("groups.partitions.offset", 5, 2, 3),
		clitest.Field("groups.partitions.lag", 0, 3, 2))
	s.do("--describe --summary"+these+" --json", 0, clitest.Field("groups.totalLag", 0, 3, 2))
	s.do("--check --max-lag 0"+these+" --json", 3, clitest.Field("groups.verdict", "holds", "fails", "fails"))
	diagnosis := s.do("--diagnose --window 100ms"+these+" --json", 3,
		clitest.Findings("unowned-backlog", "unowned-backlog"))
	type finding struct{ Group string }
	found := clitest.Decode[struct{ Findings []finding }](t, diagnosis).Findings
	if !slices.Contains(found, finding{s.group + "-share"}) || !slices.Contains(found, finding{s.group + "-streams"}) {
		t.Errorf("the findings are about %v", found)
	}
	s.do("--export-offsets --json"+these, 0, clitest.Field("groups.type", "Classic", "Share", "Streams"))

	filter := kgroups.GroupFilter{Names: []*regexp.Regexp{regexp.MustCompile(s.group + "-.*")}}
	client := kgroups.New(s.Client)
	for sample, err := range client.Watch(t.Context(), kgroups.MatchingGroups(filter), kgroups.WatchOptions{}) {
		must(t, err)
		lags := each.Map(sample.Groups, func(g kgroups.Group) int64 { return g.TotalLag().Lag })
		same(t, "the lags of a watch", fmt.Sprint(lags), "[0 3 2]")
		break
	}
}

func TestChangesAndTheJavaToolCoverConsumerGroupsOnly(t *testing.T) {
	t.Parallel()
	s := oneOfEachKind(t)
	for _, change := range []string{"--delete", "--reset-offsets --all-topics --to-earliest"} {
		r := s.do(change+" --group-regex G-.* --dry-run", 0, clitest.Stdout("G-consumer"))
		if strings.Contains(r.Stdout, "-share") || strings.Contains(r.Stdout, "-streams") {
			t.Errorf("%s takes another kind: %s", change, r)
		}
	}
	listed := runAsJava(t, s.Bootstrap(), "--list").Stdout
	names := regexp.MustCompile(s.group+"-.*").FindAllString(listed, -1)
	same(t, "the Java tool's list", strings.Join(names, " "), s.group+"-consumer")
	for _, args := range [][]string{{"--list", "--type", "share"}, {"--list", "--state", "NotReady"}} {
		runAsJava(t, s.Bootstrap(), args...).Expect(t, 1, clitest.Stderr("does not know"))
	}
}

func TestAnExportOfEveryGroupRestoresNoneAsAnotherKind(t *testing.T) {
	t.Parallel()
	s := oneOfEachKind(t)
	const export = "--export-offsets --group-regex G-.*"
	all := s.printsOnly(export, "G-consumer,T,0,5\n")
	all.Expect(t, 0,
		clitest.Stderr("'"+s.group+"-share'", "--group-type share", "'"+s.group+"-streams'", "--group-type streams"))
	s.printsOnly(export+" --group-type share", "G-share,T,0,2\n").
		Expect(t, 0, clitest.Stderr("with --group-type share"))
	// What was asked for by name or kind, and is not in the file, is a failure.
	for _, line := range []string{export + " --group-type all", "--export-offsets --group G-consumer --group G-share"} {
		same(t, line, s.do(line, 1, clitest.Stderr("'G-share'")).Stdout, all.Stdout)
	}

	file := filepath.Join(t.TempDir(), "all.csv")
	must(t, os.WriteFile(file, []byte(all.Stdout), 0o600))
	s.do("--reset-offsets --execute --from-file "+file, 0)
	s.do("--delete --group-regex G-.* --group-type all --execute", 0)
	s.do("--reset-offsets --execute --from-file "+file, 0)
	s.printsOnly("--list --group-regex G-.*", "G-consumer\n")
	same(t, "the commits", fmt.Sprint(s.Committed(t, s.group+"-consumer", s.topic)), "map[0:5]")
}

func TestAnExportDoesNotFailOnAGroupThatItLeavesOut(t *testing.T) {
	t.Parallel()
	s := oneOfEachKind(t)
	proxy := s.Proxy(t, 0)
	proxy.Intercept(func(c *kafkatest.Call) {
		if c.Key == kmsg.ShareGroupDescribe {
			resp := c.Forward().(*kmsg.ShareGroupDescribeResponse)
			for i := range resp.Groups {
				resp.Groups[i].ErrorCode = kerr.TopicAuthorizationFailed.Code
			}
			c.Reply(resp)
		}
	})
	export := []string{"--export-offsets", "--group-regex", s.group + "-.*"}
	run(t, proxy.Addrs[0], export...).
		Expect(t, 0, clitest.Stdout(s.group+"-consumer,"), clitest.Stderr("leaves out 1 share group"))
	run(t, proxy.Addrs[0], append(export, "--json")...).Expect(t, 1, clitest.ErrorCodes("not-authorized"))
}

func TestAnExportNamesTheMetadataThatItLeavesOut(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 2).asLines(t)
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: s.topic, Partition: 0, LeaderEpoch: -1, Metadata: "stream time"})
	offsets.Add(kadm.Offset{Topic: s.topic, Partition: 1, LeaderEpoch: -1})
	must(t, s.Admin.CommitAllOffsets(t.Context(), s.group, offsets))
	s.do("--export-offsets --group G", 0, clitest.Stderr("the metadata of 1 commit of 'G'"))
	expectWarnings(t, s.do("--export-offsets --group G --json", 0,
		clitest.Field("groups.offsets.metadata", "stream time", "")), 0, "metadata")
}
