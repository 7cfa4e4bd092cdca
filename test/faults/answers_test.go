package faults

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/test/clitest"
)

// TestSeededAnswers gives each command answers with a list that is wrong. The command may fail, but it must not
// panic, hang or lie.
func TestSeededAnswers(t *testing.T) {
	seen := runCases(t, runAlteredCase)
	wanted := []string{"exit 0", "exit 1"}
	for _, e := range edits {
		wanted = append(wanted, string(e))
	}
	for _, key := range []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.FindCoordinator, kmsg.ListGroups,
		kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch,
		kmsg.OffsetCommit, kmsg.LeaveGroup, kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets} {
		wanted = append(wanted, "altered "+key.Name())
	}
	for _, label := range wanted {
		if seen[label] == 0 && seen["cases"] >= defaultCases {
			t.Errorf("no case had: %s", label)
		}
	}
}

func runAlteredCase(t *testing.T, seed uint64) *trial {
	rng := rand.New(rand.NewPCG(seed, 1))
	w, c := newCase(t, seed, rng)
	victim := c
	if c.source.takesTheFaults() {
		victim = c.asSeenBySource()
	}
	keys := slices.Concat(victim.requests, victim.writes, victim.writes)
	a := &alteration{key: pick(rng, keys...), edit: pick(rng, edits...), skip: pick(rng, 0, 0, 0, 1, 2),
		lasting: oneIn(rng, 3), rng: rng}

	// Running out of time is no breach here, so the timeout can be short.
	tr := w.play(c, schedule{alteration: a}, 5*time.Second)
	tr.judge()
	tr.shortfalls = nil
	if !a.isNoticeable() {
		tr.lies = nil
	}
	if !slices.Contains([]int{0, 1, 3}, tr.Exit) {
		tr.lie("an answer led to exit %d", tr.Exit)
	}
	return tr
}

// unrequestedLists hold what only the broker knows. The entries of all other lists are named in the request.
var unrequestedLists = []string{
	"ApiVersions.ApiKeys", "Metadata.Brokers", "ListGroups.Groups", "JoinGroup.Members",
	"DescribeGroups.Groups.Members", "ConsumerGroupDescribe.Groups.Members", "ShareGroupDescribe.Groups.Members",
	"OffsetFetch.Groups.Topics", "DescribeShareGroupOffsets.Groups.Topics",
}

// isNoticeable reports whether a client can tell the edited answer from the true answer of another cluster.
func (a *alteration) isNoticeable() bool {
	switch {
	case a.edit == entryDuplicated || a.edit == numberNegative:
		return true
	case a.path == "Metadata.Topics.Partitions":
		// Without its last partition, a topic just looks smaller.
		return a.edit != entryMissing
	}
	return !slices.ContainsFunc(unrequestedLists, func(list string) bool { return strings.HasPrefix(a.path, list) })
}

// These answers are too rare to be left to the seeds.
func TestWrongAnswersAreNoticed(t *testing.T) {
	t.Parallel()
	const unanswered, misnumbered = "does not mention it", "numbers its partitions wrongly"
	for _, c := range []struct {
		line, path string
		key        kmsg.Key
		edit       edit
		says       string
	}{
		{"--describe", "Coordinators", kmsg.FindCoordinator, entryRenamed, unanswered},
		{"--remove-members --member x --if-exists", "Groups", kmsg.ConsumerGroupDescribe, entriesMissing, unanswered},
		{"--export-offsets", "Groups.Topics.Partitions", kmsg.OffsetFetch, numberNegative, misnumbered},
		{"--describe", "Topics.Partitions", kmsg.Metadata, entriesMissing, misnumbered},
	} {
		t.Run(c.key.Name(), func(t *testing.T) {
			t.Parallel()
			w := plainWorld(t)
			w.addRunning("billing")
			a := &alteration{key: c.key, edit: c.edit, path: c.key.Name() + "." + c.path, lasting: true,
				rng: rand.New(rand.NewPCG(0, 0))}
			w.proxy.Intercept(a.apply)
			w.runLine(c.line+" --group billing").Expect(t, 1, clitest.Stderr(c.says))
		})
	}
}
