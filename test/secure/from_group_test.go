package secure_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/test/clitest"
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
	expect := func(flags string, exit int, want clitest.Want) {
		t.Helper()
		args := strings.Fields("--reset-offsets --dry-run --group " + target + " --from-group " + source + flags)
		s.kgroups(t, s.address("SASL_PLAINTEXT"), s.properties(t, login), args...).Expect(t, exit, want)
	}

	expect("", 1, clitest.Stderr("source group '"+source+"': not authorized: needs DESCRIBE on the group"))
	s.grant(t, source, groupDescribe)
	expect("", 0, clitest.Stdout("NEW-OFFSET"))

	const fromMirror = " --from-cluster old --mirror-prefix m."
	expect(fromMirror, 1, clitest.Stderr("source group '"+source+"': not authorized: needs READ on the topic"))
	s.grant(t, source, topicRead)
	s.Produce(t, mirrored, 1, 0)
	expect(fromMirror, 1, clitest.Stderr(mirrored+":0: not authorized: needs READ on the topic"))
}
