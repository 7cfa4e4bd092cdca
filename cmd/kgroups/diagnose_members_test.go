package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// Nothing is given a window until the removal, so this takes the 20 seconds after which a member is reported.
func TestAMemberThatHangsOnARecordIsAlive(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2).asLines(t)
	s.readJSON(t, "hung")
	s.readJSON(t, "well")
	s.awaitMembers(t, 2)
	offset := s.poison(t)
	poisoned := time.Now()

	doubt := s.awaitFinding(t, "undecided")
	doubt.expect(t, "note members [hung] partitions [0]")
	// It holds at first, and fails midway.
	s.do("--check --group G --for 1m --json", 3, clitest.Verdicts("holds", "holds", "fails"),
		clitest.Stdout("member-stalled"))
	s.do("--check --group G --json", 3, clitest.Verdicts("holds", "holds", "fails"))

	found := s.awaitFindingThat(t, func(f finding) bool { return f.Kind == "member-stalled" && f.Alive })
	found.expect(t, "problem members [hung] partitions [0]", fmt.Sprintf("the record at offset %d of", offset))
	if !found.Since.Equal(doubt.Since) || found.SinceOrEarlier || found.Since.Sub(poisoned).Abs() > 5*time.Second {
		t.Errorf("it hung at %s, and the findings are %+v and then %+v", poisoned, doubt, found)
	}
	runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout("<order>"))

	const remove = "--remove-members --group G --stalled --window 1s --json"
	s.do(remove, 1, clitest.Hazards("alive"), clitest.ErrorCodes("hazard"))
	s.awaitMembers(t, 2)
	s.do(remove+" --accept alive", 0, clitest.Field("groups.members.instanceId", "hung"),
		clitest.MemberOutcomes("done"))
}

func TestAStuckPartitionNamesItsSuspect(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.readJSON(t, "reader")
	s.awaitMembers(t, 1)
	offset := s.poison(t)

	found := s.awaitFinding(t, "partition-stuck", "--window", "2s")
	found.expect(t, "problem members [reader] partitions [0]",
		fmt.Sprintf("A suspect is the record at offset %d of %s:0", offset, s.topic))
	runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout("<order>"))
}

func TestASuspectOfTheDiagnosisMayFailOnlyItsSchema(t *testing.T) {
	t.Parallel()
	registry := kafkatest.NewRegistry(t)
	server := httptest.NewServer(registry)
	defer server.Close()
	withLogin := strings.Replace(server.URL, "//", "//u:hunter2@", 1)
	good := registry.Records["avro"].Data
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2)
	s.readWhile(t, "reader", func(value []byte) bool { return len(value) == len(good) })
	s.awaitMembers(t, 1)
	offset := s.poisonWith(t, good, good[:len(good)-1])

	// The search for a suspect is given up on a busy machine, and the finding then comes without one.
	hasSuspect := func(f finding) bool { return f.Kind == "partition-stuck" && strings.Contains(f.Evidence, "suspect") }
	found := s.awaitFindingThat(t, hasSuspect, "--window", "2s", "--schema-registry", withLogin)
	found.expect(t, "problem members [reader] partitions [0]",
		fmt.Sprintf("offset %d of %s:0, which has a value that does not decode", offset, s.topic))
	runPrinted(t, found.Command).Expect(t, 0, clitest.Stdout(fmt.Sprintf("--to-offset %d ", offset+1)))
	if strings.Contains(found.Command, "hunter2") {
		t.Errorf("the password is shown: %s", found.Command)
	}

	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer refusing.Close()
	s.kgroups(t, "--diagnose", "--window", "2s", "--schema-registry", refusing.URL).Expect(t, 3,
		clitest.Stderr("Not checked: whether records fit their schemas: the registry"))
}

func TestAPlainCheckFailsOnACrashLoop(t *testing.T) {
	t.Parallel()
	needRestartsInTheLog(t)
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 1).asLines(t)
	live := func() *kafkatest.Consumer {
		consumer := s.Consume(t, s.member(kafkatest.Franz, "pod"))
		s.produce(t, 1)
		s.awaitCaughtUp(t)
		return consumer
	}
	live().Kill()
	restarted := live()
	s.do("--check --group G", 0)
	restarted.Kill()
	live().Kill()
	live()
	s.do("--check --group G --json", 3, clitest.Field("groups.conditions.evidence", "Stable", "1 of 1", "crash-loop"))
	s.do("--check --group G --min-members 1", 0)
}

func TestAPlainCheckPassesAClientThatAssignsItself(t *testing.T) {
	t.Parallel()
	s := newScene(t, kafkatest.Real(t), kafkatest.Classic, 2).asLines(t)
	s.traffic(t, 1<<20)
	s.StartApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Mode: kafkatest.ModeAssign, Group: s.group,
		Topic: s.topic})
	s.do("--check --group G --wait --for 2s --json", 0, clitest.Field("groups.state", "Empty"),
		clitest.Verdicts("holds", "holds", "holds"))
	s.do("--diagnose --group G --json", 0, clitest.Findings())
}

func TestMembersThatSubscribeToAMissingTopic(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		meant, typed := s.group+"-payments", s.group+"-paymnets"
		s.CreateTopic(t, meant, 1)
		opts := s.member(kafkatest.Java, "typo")
		opts.Topic = typed
		s.start(t, opts)
		s.AwaitStable(t, s.group, 1, 0)

		found := s.awaitFinding(t, "reads-nothing", "--window", "500ms")
		found.expect(t, "problem members [typo] partitions []",
			"'"+typed+"', which does not exist. The nearest that does is '"+meant+"'")
		runPrinted(t, found.Command).
			Expect(t, 0, clitest.Stderr("Subscribed to "+typed+" in group '"+s.group+"': every member."))
	})
}

func TestTwoApplicationsWithOneGroupID(t *testing.T) {
	onRealKafka(t, 1, func(t *testing.T, s scene) {
		s.Consume(t, s.member(kafkatest.Franz, "billing"))
		s.awaitMembers(t, 1)
		if r := s.kgroups(t, "--describe", "--members"); r.Stderr != "" {
			t.Errorf("members that are alike need no note: %s", r)
		}
		other := s.member(kafkatest.Franz, "mailer")
		other.Topic = s.topic + "-mails"
		s.CreateTopic(t, other.Topic, 1)
		s.Consume(t, other)
		s.AwaitStable(t, s.group, 2, 2)

		found := s.awaitFinding(t, "mixed-subscriptions")
		if found.Problem || len(found.Members) != 2 {
			t.Errorf("%+v", found)
		}
		found.Members = nil // They come in the order of their member ids, which can be random.
		found.expect(t, "note members [] partitions []", "billing to "+s.topic, "mailer to "+other.Topic)
		notes := clitest.Stderr("Subscribed to "+s.topic+" in group '"+s.group+"': billing.\n",
			"Subscribed to "+other.Topic+" in group '"+s.group+"': mailer.\n")
		runPrinted(t, found.Command).Expect(t, 0, notes)
		s.kgroups(t, "--describe", "--members").Expect(t, 0, notes)
	})
}
