package secure_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// It is not parallel, since the other tests count on a user who may not read the log.
func TestHistoryNeedsOnlyToReadTheLog(t *testing.T) {
	const log = "__consumer_offsets"
	s := secured(t)
	name := s.stoppedGroupOfKind(t, "")
	file := s.properties(t, saslPlaintext+passwordLogin("PLAIN", loginPassword))
	history := func() result { return s.kgroups(t, s.address("SASL_PLAINTEXT"), file, "--history", "--group", name) }
	putBack := func() result {
		return s.kgroups(t, s.address("SASL_PLAINTEXT"), file, "--reset-offsets", "--group", name, "--all-topics",
			"--to-commits-at", time.Now().UTC().Format("2006-01-02T15:04:05.000"))
	}
	listIdle := func() result {
		return s.kgroups(t, s.address("SASL_PLAINTEXT"), file, "list", "--group-regex", name, "--idle-for", "1ms")
	}
	t.Cleanup(func() { s.revokeOnTopic(t, log) })
	for _, tooLittle := range [][]permission{nil, {topicDescribe}} {
		s.grant(t, log, tooLittle...)
		got := history()
		if got.Exit != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "needs READ on the topic "+log) {
			t.Errorf("with %v: %s", tooLittle, got)
		}
	}
	s.grant(t, log, topicRead)
	if got := history(); got.Exit != 0 || !strings.Contains(got.Stdout, name+":0  to 2") {
		t.Errorf("READ on the log is not enough: %s", got)
	}
	lag := func() result { return s.kgroups(t, s.address("SASL_PLAINTEXT"), file, "--lag", "--group", name) }
	if got := lag(); got.Exit != 1 || !strings.Contains(got.Stdout, "the topic could not be read") {
		t.Errorf("a curve without DESCRIBE on the topic: %s", got)
	}
	s.grant(t, name, groupDescribe, topicDescribe)
	if got := lag(); got.Exit != 0 || !strings.Contains(got.Stdout, "On topics that may not be read") {
		t.Errorf("a curve without READ on the topic: %s", got)
	}
	if got := putBack(); got.Exit != 0 {
		t.Errorf("READ on the log is not enough for a reset: %s", got)
	}
	if got := listIdle(); got.Exit != 0 || got.Stdout != name+"\n" {
		t.Errorf("READ on the log is not enough to find idle groups: %s", got)
	}
	s.revokeOnTopic(t, log)
	if got := listIdle(); got.Exit != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "reading the topic "+log) {
		t.Errorf("idle groups without READ on the log: %s", got)
	}
	if got := putBack(); got.Exit != 1 || !strings.Contains(got.Stderr, "needs READ on the topic "+log) {
		t.Errorf("a reset without READ on the log: %s", got)
	}
}

func (s *site) revokeOnTopic(t *testing.T, topic string) {
	acls := kadm.NewACLs().Topics(topic).ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:ops").AllowHosts().
		Operations(kadm.OpAny)
	_, err := s.Admin.DeleteACLs(context.Background(), acls)
	must(t, err)
	kafkatest.Eventually(t, func() error {
		left, err := s.Admin.DescribeACLs(context.Background(), acls)
		if err == nil && len(left[0].Described) > 0 {
			err = fmt.Errorf("the broker still has %v", left[0].Described)
		}
		return err
	})
}
