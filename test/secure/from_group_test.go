package secure_test

import (
	"os"
	"strings"
	"testing"
)

func TestLeastPermissionsOfASource(t *testing.T) {
	t.Parallel()
	s := secured(t)
	source := s.stoppedGroup(t)
	target, mirrored := source+"-copy", "m."+source
	s.CreateTopic(t, mirrored, 1)
	s.grant(t, source, topicDescribe)
	s.grant(t, mirrored, topicDescribe)
	s.grant(t, target, groupDescribe)
	login := saslPlaintext + passwordLogin("PLAIN", loginPassword)
	must(t, os.MkdirAll(s.path(".config/kgroups/clusters"), 0o700))
	s.write(t, ".config/kgroups/clusters/old.properties", login+"\nbootstrap.servers="+s.address("SASL_PLAINTEXT"))
	expect := func(flags string, code int, phrase string) {
		t.Helper()
		args := strings.Fields("--reset-offsets --dry-run --group " + target + " --from-group " + source + flags)
		if got := s.kgroups(t, s.address("SASL_PLAINTEXT"), s.properties(t, login), args...); got.code != code || !strings.Contains(got.String(), phrase) {
			t.Fatalf("want exit %d and %q: %s", code, phrase, got)
		}
	}

	expect("", 1, "source group '"+source+"': not authorized: needs DESCRIBE on the group")
	s.grant(t, source, groupDescribe)
	expect("", 0, "NEW-OFFSET")

	const fromMirror = " --from-cluster old --mirror-prefix m."
	expect(fromMirror, 1, "source group '"+source+"': not authorized: needs READ on the topic")
	s.grant(t, source, topicRead)
	s.Produce(t, mirrored, 1, 0)
	expect(fromMirror, 1, mirrored+":0: not authorized: needs READ on the topic")
}
