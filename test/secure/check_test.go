package secure_test

import (
	"strings"
	"testing"
)

// The wait is longer than the tests' patience.
func TestARefusedLoginEndsTheWaitOfACheck(t *testing.T) {
	t.Parallel()
	s := secured(t)
	file := s.properties(t, saslPlaintext+passwordLogin("PLAIN", secret+"-wrong"))
	got := s.kgroups(t, s.address("SASL_PLAINTEXT"), file, "--check", "--group", "g", "--wait", "--wait-timeout", "1h")
	if got.Exit != 1 || !strings.Contains(got.Stderr, "refused the PLAIN login") {
		t.Error(got)
	}
}
