package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestIdleForTakesGroupsWithoutMembersAndCommits(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, on scene) {
		if !on.Jars.AtLeast(4, 0) { // Any test that deletes a topic would take the empty groups without offsets along.
			on = newScene(t, kafkatest.StartReal(t, kafkatest.RealOptions{}), on.protocol, 1)
		}
		s := on.asLines(t)
		commit := func(suffix string) { s.Commit(t, s.group+suffix, s.topic, map[int32]int64{0: 0}) }
		join := func(suffix string) *kafkatest.Consumer {
			opts := s.member(kafkatest.Franz, "")
			opts.Group += suffix
			consumer := s.Consume(t, opts)
			s.AwaitStable(t, opts.Group, 1, 1)
			return consumer
		}
		for _, suffix := range []string{"-running", "-visited", "-committing"} {
			commit(suffix)
		}
		join("-running")
		join("-stopped").Stop()
		before := time.Now().Truncate(time.Millisecond)
		commit("-old")
		after := time.Now()

		// The last commit of each is at least as old as that of the group that is idle.
		const these = " --group-regex G-.* --idle-for "
		kafkatest.Eventually(t, func() error {
			join("-visited").Stop()
			commit("-committing")
			if have := s.do("--list"+these+"3s", 0).Stdout; have != s.group+"-old\n"+s.group+"-stopped\n" {
				return fmt.Errorf("the idle groups are %q", have)
			}
			return nil
		})
		s.do("--list"+these+"1h", 0, clitest.Stderr("No group matches"))

		const idle = these + "3s --exclude-group-regex .*(visited|committing)"
		s.do("--describe --json"+idle, 0, clitest.Field("groups.group", "G-old", "G-stopped"))
		preview := clitest.Decode[struct {
			Groups []struct{ LastCommit *time.Time }
		}](t, s.do("--delete --json"+idle, 0))
		last := preview.Groups[0].LastCommit
		if last == nil || last.Before(before) || last.After(after) || preview.Groups[1].LastCommit != nil {
			t.Fatalf("only the first group has committed, at %s: %+v", before, preview)
		}
		s.do("--delete"+idle, 0, clitest.Stderr("this is a preview"),
			clitest.Stdout("GROUP LAST-COMMIT AGE\nG-old "+last.Format(time.RFC3339), "G-stopped - -"))
		s.do("--delete --execute"+idle, 0)
		s.do("--list --group-regex G-.* --json", 0,
			clitest.Field("groups.group", "G-committing", "G-running", "G-visited"))
	})
}

func TestIdleForTakesNoGroupWithoutTheLog(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Fake(t), kafkatest.Classic, 1).asLines(t)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 1})
	for _, action := range []string{"list", "describe", "diagnose", "check", "export", "delete --execute",
		"reset --all-topics --to-earliest --execute", "remove --client-id x --if-exists"} {
		s.do(action+" --idle-for 1ms", 1,
			clitest.Stderr("cannot tell which groups are idle without reading the topic __consumer_offsets"))
	}
	s.standsAt(1)
	s.do("list --idle-for 0s", 2)
	s.do("delete G --idle-for 1h", 2)
}
