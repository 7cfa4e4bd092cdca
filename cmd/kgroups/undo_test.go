package main

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// storedCommits returns all that Kafka keeps of the scene's commits, negative ones too.
func (s scene) storedCommits(t *testing.T) map[int32]kadm.Offset {
	t.Helper()
	fetched, err := s.Admin.FetchOffsets(kafkatest.Context(t), s.group)
	must(t, err)
	return fetched.Offsets()[s.topic]
}

// commitOddly leaves partition 0 with an epoch and metadata, 1 at -2, and 2 without a commit.
func (s scene) commitOddly(t *testing.T) map[int32]kadm.Offset {
	t.Helper()
	s.produce(t, 100)
	var commits kadm.Offsets
	commits.Add(kadm.Offset{Topic: s.topic, At: 50, LeaderEpoch: 0, Metadata: "window closed"})
	commits.AddOffset(s.topic, 1, -2, -1)
	must(t, s.Admin.CommitAllOffsets(kafkatest.Context(t), s.group, commits))
	return s.storedCommits(t)
}

func TestAnUndoIsWhole(t *testing.T) {
	t.Parallel()
	for _, change := range []string{
		"--reset-offsets --topic T --to-latest --execute", "--delete", "--delete-offsets --topic T",
	} {
		t.Run(strings.Fields(change)[0], func(t *testing.T) {
			t.Parallel()
			s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 3)
			before := s.commitOddly(t)
			r := s.kgroups(t, strings.Fields(strings.Replace(change, "T", s.topic, 1)+" --accept overwritten")...)
			r.Expect(t, 0)
			if s.Committed(t, s.group, s.topic)[0] == 50 {
				t.Fatalf("nothing has changed: %s", r)
			}
			paste(t, r)
			if diff := cmp.Diff(before, s.storedCommits(t)); diff != "" {
				t.Errorf("(-before +after):\n%s", diff)
			}
		})
	}
}

func TestAnOffsetThatDoesNotMoveKeepsItsMetadata(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 3)
	before := s.commitOddly(t)
	for _, target := range [][]string{{"--to-current"}, {"--to-offset", "50"}, {"--shift-by", "0"}} {
		s.kgroups(t, append(target, "--reset-offsets", "--topic", s.topic+":0", "--execute", "--accept",
			"overwritten")...).Expect(t, 0)
		if diff := cmp.Diff(before, s.storedCommits(t)); diff != "" {
			t.Fatalf("%s (-before +after):\n%s", target, diff)
		}
	}
	expectWarnings(t, s.kgroups(t, "--export-offsets"), 1, "1 negative commit")
}

func TestTheRecordTellsWhoDidWhatAndWhy(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 3)
	s.commitOddly(t)
	d := newOperator(t, map[string]string{"prod": "bootstrap.servers=" + s.Bootstrap()})
	reset := "kgroups --cluster prod --reset-offsets --group " + s.group + " --topic " + s.topic +
		" --to-offset 70 --execute --accept overwritten --reason INC-7"
	d.run(t, reset).Expect(t, 0)

	type commit struct {
		Offset      int64
		LeaderEpoch *int32
		Metadata    string
	}
	type partition struct {
		Before, After *commit
		Outcome       string
	}
	type document struct {
		Changes []struct {
			ID, User, Host, Command, Reason, Outcome string
			Groups                                   []struct{ Partitions []partition }
		}
	}
	listed := clitest.Decode[document](t, d.run(t, "kgroups --changes --json")).Changes
	if len(listed) != 1 {
		t.Fatalf("the changes are %+v", listed)
	}
	shown := clitest.Decode[document](t, d.run(t, "kgroups --json --changes "+listed[0].ID)).Changes[0]
	me, err := user.Current()
	must(t, err)
	host, err := os.Hostname()
	must(t, err)
	have := []string{shown.User, shown.Host, shown.Command, shown.Reason, shown.Outcome}
	if want := []string{me.Username, host, reset, "INC-7", "done"}; !slices.Equal(have, want) {
		t.Errorf("want %q, have %q", want, have)
	}
	after := &commit{Offset: 70}
	want := []partition{{&commit{50, new(int32(0)), "window closed"}, after, "done"},
		{&commit{Offset: -2}, after, "done"}, {nil, after, "done"}}
	if diff := cmp.Diff(want, shown.Groups[0].Partitions); diff != "" {
		t.Errorf("(-want +have):\n%s", diff)
	}
}

func TestARemovalIsRecordedAndHidesNoEarlierChangeBehindAnUndo(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1)
	d := newOperator(t, nil)
	on := "kgroups --bootstrap-server " + s.Bootstrap() + " --group " + s.group
	d.run(t, on+" --reset-offsets --to-earliest --execute --topic "+s.topic).Expect(t, 0)
	s.crashAt(t, 5)
	id := clitest.Decode[struct{ Record struct{ ID string } }](t,
		d.run(t, on+" --remove-members --member dead --json")).Record.ID
	d.run(t, "kgroups --changes "+id+" --json").Expect(t, 0, clitest.Field("changes.groups.removed.instanceId", "dead"),
		clitest.Field("changes.groups.removed.outcome", "done"))
	d.run(t, on+" --undo --execute").Expect(t, 1, clitest.Stderr("nothing to undo"))
	expectCommits(t, s.Cluster, s.group, s.topic, map[int32]int64{0: 5})
}

// The group works on between the skip and the paste, and one partition has never had a record or a commit.
func TestTheUndoLineTakesARunningGroupOverWhenPastedAtOnce(t *testing.T) {
	onRealKafka(t, 2, func(t *testing.T, s scene) {
		consumer := s.start(t, s.member(kafkatest.Franz, ""))
		s.Produce(t, s.topic, 10, 0)
		awaitCommit := func(want int64) {
			kafkatest.Eventually(t, func() error { return equalTo(want, s.Committed(t, s.group, s.topic)[0]) })
		}
		awaitCommit(10)
		r := s.kgroups(t, "--reset-offsets", "--topic", s.topic, "--to-earliest", "--force", "--execute")
		r.Expect(t, 0)
		s.Produce(t, s.topic, 5, 0)
		awaitCommit(15)

		read := len(consumer.Records())
		paste(t, r)
		kafkatest.Eventually(t, func() error { return equalTo(int64(read+5), int64(len(consumer.Records()))) })
		if first := consumer.Records()[read]; first.Offset != 10 {
			t.Errorf("after the undo it read from %+v", first)
		}
		if at, has := s.Committed(t, s.group, s.topic)[1]; has {
			t.Errorf("partition 1 has the commit %d", at)
		}
	})
}

func equalTo(want, have int64) error {
	if want != have {
		return fmt.Errorf("want %d, have %d", want, have)
	}
	return nil
}

func TestAColleagueSeesWhoHeldTheGroup(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.crashAt(t, 5)
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-earliest", "--force", "--execute", "--grace", "1ms").
		Expect(t, 0)
	me, err := user.Current()
	must(t, err)
	host, err := os.Hostname()
	must(t, err)
	s.kgroups(t, "--history").Expect(t, 0, clitest.Stdout("kgroups-"+me.Username+"@"+host))
}

func TestTheCommitsOfSomeTimeAgo(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1)
	s.produce(t, 10)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 4})
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-commits-at", "1h").
		Expect(t, 1, clitest.Stderr("no such commit"))
	s.kgroups(t, "--reset-offsets", "--all-topics", "--to-commits-at", "0s", "--json").
		Expect(t, 0, clitest.Field("groups.partitions.newOffset", 4))
}
