package secure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// action is a row of the permissions in docs/connecting.md. In args, NAME is the group and its topic.
type action struct {
	args string
	// member is the protocol of a dead member, if the group is to have one.
	member kafkatest.Protocol
	// kind is share or streams, or empty for a consumer group.
	kind  string
	needs []permission
	// prints is in the output, and leaves is the group's state, if it worked.
	prints, leaves string
}

const (
	classic, kip848 = kafkatest.Classic, kafkatest.KIP848

	noMembers = "0 members, commits map[0:2]"
	rewound   = "0 members, commits map[0:0]"
	noCommits = "0 members, commits map[]"
)

func (s *site) state(t *testing.T, kind, group string) string {
	t.Helper()
	if kind == "share" {
		return fmt.Sprintf("0 members, commits %v", s.StartOffsets(t, group, group))
	}
	return fmt.Sprintf("%d members, commits %v", len(s.Describe(t, group).Members), s.Committed(t, group, group))
}

// attempt runs an action as a user with just these permissions.
func (s *site) attempt(t *testing.T, a action, permissions []permission) (got result, worked, changed bool) {
	t.Helper()
	name := s.stoppedGroupOfKind(t, a.kind)
	if a.member != "" {
		s.addDeadMember(t, name, a.member)
	}
	s.grant(t, name, permissions...)
	before := s.state(t, a.kind, name)
	file := s.properties(t, saslPlaintext+passwordLogin("PLAIN", loginPassword))
	got = s.kgroups(t, s.address("SASL_PLAINTEXT"), file, strings.Fields(strings.ReplaceAll(a.args, "NAME", name))...)
	after := s.state(t, a.kind, name)
	output := strings.Join(strings.Fields(got.Stdout), " ") + " "
	// 3 is an answer of --diagnose or --check, not a failure.
	worked = (got.Exit == 0 || got.Exit == 3) && strings.Contains(output, strings.ReplaceAll(a.prints, "NAME", name)) &&
		(a.leaves == "" || after == a.leaves)
	return got, worked, after != before
}

func TestLeastPermissions(t *testing.T) {
	t.Parallel()
	s := secured(t)
	describeBoth := []permission{groupDescribe, topicDescribe}
	const reset = "--reset-offsets --group NAME --topic NAME --to-earliest"
	actions := []action{
		{args: "--list", needs: []permission{groupDescribe}, prints: "NAME "},
		{args: "--describe --group NAME --state", member: classic, needs: []permission{groupDescribe},
			prints: "Stable"},
		{args: "--describe --group NAME --state", member: kip848, needs: describeBoth, prints: "Stable"},
		{args: "--describe --group NAME --members", member: classic, needs: []permission{groupDescribe},
			prints: "dead"},
		{args: "--describe --group NAME --members", member: kip848, needs: describeBoth, prints: "dead"},
		{args: "--describe --group NAME", needs: describeBoth, prints: "NAME NAME 0 2 5 3"},
		{args: "--describe --group NAME --time-lag", needs: []permission{groupDescribe, topicRead},
			prints: "NAME NAME 0 2 5 3"},
		{args: "--diagnose --group NAME --window 1s", needs: []permission{groupDescribe, topicRead}, prints: "NAME:0"},
		{args: "--check --group NAME --min-members 1", member: classic, needs: []permission{groupDescribe},
			prints: "holds 1"},
		{args: "--check --group NAME --min-members 1", member: kip848, needs: describeBoth, prints: "holds 1"},
		{args: "--check --group NAME", member: classic, needs: describeBoth, prints: "owned holds"},
		{args: "--check --group NAME --max-lag 3", needs: describeBoth, prints: "holds 3"},
		{args: "--check --group NAME --max-time-lag 1h", needs: []permission{groupDescribe, topicRead},
			prints: "holds"},
		{args: "--check --group NAME --caught-up", needs: []permission{groupDescribe, topicRead},
			prints: "fails 3 to go"},
		{args: "--peek --group NAME", needs: []permission{groupDescribe, topicRead}, prints: "offset 2 "},
		{args: "--export-offsets --group NAME", needs: describeBoth, prints: "NAME,0,2"},
		{args: "--remove-members --group NAME --member dead", member: classic, needs: []permission{groupRead},
			leaves: noMembers},
		{args: "--remove-members --group NAME --member dead", member: kip848, needs: []permission{groupRead},
			leaves: noMembers},
		{args: "--remove-members --group NAME --all-members", member: classic, needs: []permission{groupRead},
			leaves: noMembers},
		{args: "--remove-members --group NAME --all-members", member: kip848,
			needs: []permission{groupRead, topicDescribe}, leaves: noMembers},
		{args: reset + " --dry-run", needs: describeBoth, prints: "NAME NAME 0 0"},
		{args: reset + " --execute", needs: []permission{groupRead, topicRead}, leaves: rewound},
		{args: reset + " --execute --force", member: classic, needs: []permission{groupRead, topicRead},
			leaves: rewound},
		{args: reset + " --execute --force", member: kip848, needs: []permission{groupRead, topicRead},
			leaves: rewound},
		{args: "--delete --group NAME", needs: []permission{groupDelete}, leaves: noCommits},
		{args: "--delete --group NAME --force", member: classic, needs: []permission{groupDelete, groupRead},
			leaves: noCommits},
		{args: "--delete --group NAME --force", member: kip848,
			needs: []permission{groupDelete, groupRead, topicDescribe}, leaves: noCommits},
		{args: "--delete-offsets --group NAME --topic NAME", needs: []permission{groupDelete, topicRead},
			leaves: noCommits},
	}
	for _, kind := range []string{"share", "streams"} {
		typed := " --group-type " + kind
		describe := []permission{groupDescribe}
		if kind == "streams" {
			describe = describeBoth
		}
		actions = append(actions,
			action{args: "--describe --group NAME --state", kind: kind, needs: describe, prints: "Empty"},
			action{args: "--describe --group NAME", kind: kind, needs: describeBoth, prints: "NAME NAME 0 2 5 3"},
			action{args: reset + " --execute" + typed, kind: kind, needs: []permission{groupRead, topicRead},
				leaves: rewound},
			action{args: "--delete-offsets --group NAME --topic NAME" + typed, kind: kind,
				needs: []permission{groupDelete, topicRead}, leaves: noCommits},
			action{args: "--delete --group NAME" + typed, kind: kind,
				needs: append([]permission{groupDelete}, describe[1:]...), leaves: noCommits})
	}
	for _, a := range actions {
		t.Run(a.args+" "+string(a.member)+a.kind, func(t *testing.T) {
			t.Parallel()
			if a.kind != "" {
				kafkatest.SkipUnlessItRunsAllKinds(t)
			}
			if got, worked, _ := s.attempt(t, a, a.needs); !worked {
				t.Errorf("%v is not enough: %s", a.needs, got)
			}
			for i, needed := range a.needs {
				fewer := weaken(a.needs, i)
				got, worked, changed := s.attempt(t, a, fewer)
				switch {
				case changed:
					t.Errorf("with only %v, the group was changed: %s", fewer, got)
				// Kafka hides what a user may not describe; other refusals have a name.
				case needed.operation != groupDescribe.operation &&
					!strings.Contains(strings.ToUpper(got.Stderr), needed.operation.String()):
					t.Errorf("the lack of %v is not named: %s", needed, got)
				case worked && strings.Count(got.Stderr, "\n") == strings.Count(got.Stderr, "Cluster: "):
					t.Errorf("%v is enough: %s", fewer, got)
				}
			}
		})
	}
}

// weaken lowers one permission to DESCRIBE, which it implies, or else drops it.
func weaken(permissions []permission, i int) []permission {
	fewer := slices.Clone(permissions)
	if fewer[i].operation == groupDescribe.operation {
		return slices.Delete(fewer, i, i+1)
	}
	fewer[i].operation = groupDescribe.operation
	return fewer
}

func TestRemovalByAList(t *testing.T) {
	t.Parallel()
	s := secured(t)
	for protocol, needs := range map[kafkatest.Protocol][]permission{
		classic: {groupRead}, kip848: {groupRead, topicDescribe},
	} {
		name := s.stoppedGroup(t)
		s.Consume(t, kafkatest.ConsumerOptions{Group: name, Topic: name, InstanceID: "live", Protocol: protocol})
		dead := s.Consume(t,
			kafkatest.ConsumerOptions{Group: name, Topic: name, InstanceID: "dead", Protocol: protocol})
		s.AwaitStable(t, name, 2, 1)
		dead.Kill()
		remove := func() result {
			return s.kgroups(t, s.address("SASL_PLAINTEXT"),
				s.properties(t, saslPlaintext+passwordLogin("PLAIN", loginPassword)),
				"--remove-members", "--group", name, "--not-in", s.write(t, name+".txt", "live\n"))
		}
		s.grant(t, name, weaken(needs, len(needs)-1)...)
		got := remove()
		if got.Exit != 1 || !strings.Contains(got.Stderr, "needs "+needs[len(needs)-1].operation.String()) {
			t.Errorf("%s, with too few permissions: %s", protocol, got)
		}
		s.grant(t, name, needs[len(needs)-1])
		got = remove()
		if got.Exit != 0 || len(s.Describe(t, name).Members) != 1 {
			t.Errorf("%s: %s", protocol, got)
		}
	}
}

// READ implies DESCRIBE, so it takes a DENY to make this user.
func TestRemovalByAUserWhoMayNotDescribeTheGroup(t *testing.T) {
	t.Parallel()
	s := secured(t)
	noDescribe := groupDescribe
	noDescribe.denied = true
	for _, protocol := range []kafkatest.Protocol{classic, kip848} {
		removal := action{args: "--remove-members --group NAME --member dead", member: protocol, leaves: noMembers}
		if got, worked, _ := s.attempt(t, removal, []permission{groupRead, noDescribe}); !worked {
			t.Errorf("%s: %s", protocol, got)
		}
	}
}
