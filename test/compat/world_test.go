package compat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// world is a cluster whose groups can be put back as they were, so that every tool meets the same state.
type world struct {
	*kafkatest.Cluster
	topics kadm.TopicDetails
	// committers holds who may commit for each group that was built.
	committers map[string]member
	// now is the state after the last run or restore.
	now state
}

// state holds the groups by name.
type state map[string]groupState

type groupState struct {
	// kind is the type and the state.
	kind    string
	members []string
	// commits is by topic:partition.
	commits map[string]string
}

func newWorld(t *testing.T) *world {
	w := &world{Cluster: startCluster(t), committers: map[string]member{}}
	var err error
	w.topics, err = w.Admin.ListTopics(kafkatest.Context(t))
	must(t, err)
	return w
}

func describeCommits(commits []commit) map[string]string {
	described := map[string]string{}
	for _, c := range commits {
		text := fmt.Sprint(c.offset)
		if c.leaderEpoch >= 0 || c.metadata != "" {
			text += fmt.Sprintf("(epoch %d, %q)", c.leaderEpoch, c.metadata)
		}
		described[fmt.Sprintf("%s:%d", c.topic, c.partition)] = text
	}
	return described
}

func (w *world) read(t *testing.T) state {
	ctx := kafkatest.Context(t)
	broker := w.Client.Broker(0)
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, broker)
	must(t, err)
	must(t, kerr.ErrorForCode(listed.ErrorCode))
	var names []string
	for _, g := range listed.Groups {
		names = append(names, g.Group)
	}
	members, commits := w.readMembers(t, names), w.Admin.FetchManyOffsets(ctx, names...)

	s := state{}
	for _, g := range listed.Groups {
		if g.GroupType != "share" { // such a group has no commits to ask for
			must(t, commits[g.Group].Err)
		}
		var all []commit
		commits[g.Group].Fetched.Each(func(o kadm.OffsetResponse) {
			must(t, o.Err)
			all = append(all, commit{o.Topic, o.Partition, o.At, o.LeaderEpoch, o.Metadata})
		})
		s[g.Group] = groupState{g.GroupType + " " + g.GroupState, slices.Sorted(slices.Values(members[g.Group])),
			describeCommits(all)}
	}
	return s
}

// readMembers asks in both protocols, each of which shows no members for a group of the other.
func (w *world) readMembers(t *testing.T, groups []string) map[string][]string {
	members := map[string][]string{}
	classic, err := (&kmsg.DescribeGroupsRequest{Groups: groups}).RequestWith(kafkatest.Context(t), w.Client.Broker(0))
	must(t, err)
	for _, g := range classic.Groups {
		for _, m := range g.Members {
			members[g.Group] = append(members[g.Group], m.MemberID)
		}
	}
	modern, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: groups}).
		RequestWith(kafkatest.Context(t), w.Client.Broker(0))
	must(t, err)
	for _, g := range modern.Groups {
		for _, m := range g.Members {
			members[g.Group] = append(members[g.Group], m.MemberID)
		}
	}
	return members
}

// restore leaves the broker with the standard groups and those among requested, all as their fixtures say.
func (w *world) restore(t *testing.T, requested []string) {
	wanted := maps.Clone(fixtures)
	maps.DeleteFunc(wanted,
		func(name string, f fixture) bool { return f.onRequest && !slices.Contains(requested, name) })
	astray := w.astray(wanted)
	for _, name := range astray {
		f, keep := wanted[name]
		g, exists := w.now[name]
		if keep && len(g.members) > 0 {
			w.commit(t, w.committers[name], f.commits)
			continue
		}
		for _, id := range g.members {
			w.leave(t, member{group: name, id: id})
		}
		if exists {
			_, err := w.Admin.DeleteGroup(kafkatest.Context(t), name)
			must(t, err)
		}
		w.committers[name] = outsider(name)
		if keep && f.build != nil {
			w.committers[name] = f.build(t, w, name)
		}
		if keep {
			w.commit(t, w.committers[name], f.commits)
		}
	}
	if len(astray) > 0 {
		w.now = w.read(t)
	}
	for _, name := range w.astray(wanted) {
		t.Fatalf("group %q is %+v, not as its fixture says", name, w.now[name])
	}
}

// astray returns the groups that are missing, surplus or changed.
func (w *world) astray(wanted map[string]fixture) []string {
	return slices.DeleteFunc(keysOfBoth(w.now, wanted), func(name string) bool {
		return w.now[name].kind == wanted[name].kind &&
			maps.Equal(w.now[name].commits, describeCommits(wanted[name].commits))
	})
}

// changes says what has happened since the last reading, as in "bare deleted; idle orders:0=3 orders:1=none".
func (w *world) changes(t *testing.T) string {
	before := w.now
	w.now = w.read(t)
	var all []string
	for _, name := range keysOfBoth(before, w.now) {
		was, is := before[name], w.now[name]
		if is.kind == "" {
			all = append(all, name+" deleted")
			continue
		}
		words := []string{name}
		if was.kind != is.kind || !slices.Equal(was.members, is.members) {
			words = append(words, fmt.Sprintf("now %s %v", is.kind, is.members))
		}
		for _, partition := range keysOfBoth(was.commits, is.commits) {
			if was.commits[partition] != is.commits[partition] {
				words = append(words, partition+"="+cmp.Or(is.commits[partition], "none"))
			}
		}
		if len(words) > 1 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return strings.Join(all, "; ")
}

func keysOfBoth[A, B any](a map[string]A, b map[string]B) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
