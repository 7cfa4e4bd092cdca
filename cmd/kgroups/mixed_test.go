package main

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

func TestRemovingFromAMixedGroup(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.KIP848, 3)
	consumers := []*kafkatest.Consumer{s.Consume(t, s.member(kafkatest.Franz, "new"))}
	s.awaitMembers(t, 1)
	s.protocol = kafkatest.Classic
	consumers = append(consumers, s.Consume(t, s.member(kafkatest.Franz, "old")))
	s.Consume(t, s.member(kafkatest.Franz, "survivor"))
	s.awaitMembers(t, 3)
	s.kgroups(t, "--describe", "--members", "--verbose").Expect(t, 0, clitest.Stdout("UPGRADED"))
	for _, consumer := range consumers {
		consumer.Kill()
	}

	s.kgroups(t, "--remove-members", "--member", "new", "--member", "old", "--accept", "mixed-group", "--json").
		Expect(t, 0, clitest.MemberOutcomes("done", "done"))
	if _, ok := s.awaitMembers(t, 1).Member("survivor"); !ok {
		t.Error("the survivor is gone")
	}
}

func TestAMixedGroupIsNotResetByForce(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.KIP848, 2)
	upgraded := s.Consume(t, s.member(kafkatest.Java, "new"))
	s.awaitMembers(t, 1)
	s.protocol = kafkatest.Classic
	s.Consume(t, s.member(kafkatest.Franz, "old"))
	before := s.awaitMembers(t, 2)
	s.produce(t, 5)
	s.awaitCaughtUp(t)

	refused := s.kgroups(t, "--reset-offsets", "--all-topics", "--to-earliest", "--execute")
	refused.Expect(t, 1, clitest.Stderr("add --wait"))
	if strings.Contains(refused.Stderr, "--force") {
		t.Errorf("the refusal offers --force: %s", refused)
	}
	for _, mode := range []string{"--dry-run", "--execute"} {
		s.kgroups(t, "--reset-offsets", "--all-topics", "--to-earliest", "--force", mode).
			Expect(t, 1, clitest.Stderr("has classic members"))
	}
	for _, m := range before.Members {
		if _, stayed := s.Describe(t, s.group).Member(m.ID); !stayed {
			t.Errorf("%s was removed", m.ID)
		}
	}
	if committed := s.Committed(t, s.group, s.topic); !maps.Equal(committed, s.logEnds(t)) {
		t.Errorf("the commits are %v", committed)
	}

	// The reason for the refusal: without its last KIP-848 member the group turns classic.
	s.kgroups(t, "--remove-members", "--member", "new", "--accept", "mixed-group", "--json").
		Expect(t, 0, clitest.MemberOutcomes("done"))
	kafkatest.Eventually(t, func() error {
		if !upgraded.Exited() {
			return errors.New("the KIP-848 consumer still runs")
		}
		return nil
	})
}
