package kgroups

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// twoPartitions has a stopped group g at 30 and 40 on topic t, whose logs run from 10 to 100.
func twoPartitions() resetFacts {
	f := resetFacts{kinds: []GroupKind{KindConsumer},
		Snapshot: Snapshot{Groups: []Group{{Name: "g", Type: TypeClassic, State: StateEmpty}}},
		topics: map[string]wire.Topic{"t": {Leaders: []int32{0, 0}}, "other": {Leaders: []int32{0}},
			"gone": {Err: wire.ErrNoSuchPartition}},
		logs: map[TopicPartition]*targetLog{}}
	for partition, at := range []int64{30, 40} {
		tp := TopicPartition{Topic: "t", Partition: int32(partition)}
		f.Groups[0].Partitions = append(f.Groups[0].Partitions,
			Partition{TopicPartition: tp, Commit: group.OffsetAt(at)})
		f.logs[tp] = &targetLog{Log: Log{Start: group.OffsetAt(10), End: group.OffsetAt(100)}}
	}
	return f
}

func summarise(resets []GroupReset) string {
	var words []string
	for _, g := range resets {
		for _, p := range g.Partitions {
			word := string(p.Outcome)
			if p.Outcome == OutcomePlanned {
				word = strings.TrimSuffix(fmt.Sprintf("%d:%s", p.New.At, p.Adjustment), ":")
			}
			words = append(words, word+map[bool]string{true: "?"}[p.OtherLog])
		}
		for _, m := range g.Removed {
			words = append(words, "-"+m.ID)
		}
	}
	return strings.Join(words, " ")
}

func TestPlanResets(t *testing.T) {
	first, second := TopicPartition{Topic: "t", Partition: 0}, TopicPartition{Topic: "t", Partition: 1}
	all := func(to Target) ResetOptions { return ResetOptions{To: to, AllTopics: true} }
	forced := func(to Target) ResetOptions { return ResetOptions{To: to, AllTopics: true, Force: true} }
	file := func(groupName string, at int64) ResetOptions {
		return ResetOptions{
			To: ToOffsets([]GroupOffsets{{Group: groupName, Commits: []Commit{{TopicPartition: first, Offset: at}}}})}
	}
	running := func(f *resetFacts) { f.Groups[0].State, f.Groups[0].Members = StateStable, []Member{{ID: "m"}} }
	leaderless := func(f *resetFacts) { f.logs[second].End = Offset{Err: kerr.LeaderNotAvailable} }
	uncommitted := func(f *resetFacts) { f.Groups[0].Partitions = f.Groups[0].Partitions[:1] }
	missing := func(f *resetFacts) { f.Groups[0] = Group{Name: "g", Err: ErrGroupNotFound} }
	resolved := func(res resolution) func(*resetFacts) {
		return func(f *resetFacts) { f.resolved = map[string]resolution{"g": res} }
	}
	both := []wantedCommit{Commit{first, 5, ""}.wanted(), Commit{second, 60, ""}.wanted()}
	topic := func(name string, partitions ...int32) []TopicSelection {
		return []TopicSelection{{Topic: name, Partitions: partitions}}
	}

	for name, c := range map[string]struct {
		opts  ResetOptions
		edits []func(*resetFacts)
		want  string
		// groupErr is the group's, callErr the whole plan's.
		groupErr, callErr error
	}{
		"earliest":       {opts: all(ToEarliest()), want: "10 10"},
		"latest":         {opts: all(ToLatest()), want: "100 100"},
		"beyond the end": {opts: all(ToOffset(500)), want: "100:beyond-end 100:beyond-end"},
		"a shift":        {opts: all(ShiftBy(-25)), want: "10:below-start 15"},
		"by time": {opts: all(ToTime(time.Unix(1, 0))), want: "55 100:no-record",
			edits: []func(*resetFacts){func(f *resetFacts) { f.logs[first].byTime = group.OffsetAt(55) }}},
		"one partition": {opts: ResetOptions{To: ToLatest(), Topics: topic("t", 1)}, want: "100"},
		"current, without a commit": {opts: ResetOptions{To: ToCurrent(), Topics: topic("t")},
			edits: edits(uncommitted), want: "30 100:no-commit"},
		"a shift without a commit": {opts: ResetOptions{To: ShiftBy(1), Topics: topic("t")},
			edits: edits(uncommitted), want: "failed failed", groupErr: ErrNoCommit},
		"a mistyped topic": {opts: ResetOptions{To: ToLatest(), Topics: topic("gone")},
			callErr: kerr.UnknownTopicOrPartition},
		"a mistyped partition": {opts: ResetOptions{To: ToLatest(), Topics: topic("t", 2)},
			callErr: kerr.UnknownTopicOrPartition},
		"no leader": {opts: all(ToLatest()), edits: edits(leaderless), want: "100 failed"},
		"no leader, and members": {opts: forced(ToLatest()), edits: edits(leaderless, running),
			want: "failed failed", groupErr: kerr.LeaderNotAvailable},
		"members":         {opts: all(ToLatest()), edits: edits(running), groupErr: ErrGroupActive},
		"members, forced": {opts: forced(ToLatest()), edits: edits(running), want: "100 100 -m"},
		"a new group": {opts: ResetOptions{To: ToEarliest(), Topics: topic("t")},
			edits: edits(missing), want: "10 10"},
		"all topics of no group":   {opts: all(ToEarliest()), edits: edits(missing), groupErr: ErrGroupNotFound},
		"a file":                   {opts: file("g", 20), want: "20"},
		"a file of another group":  {opts: file("h", 20), groupErr: ErrNoOffsets},
		"a file from a longer log": {opts: file("g", 101), want: "100:beyond-end?"},
		"a file older than this log": {opts: file("g", 20),
			edits: edits(func(f *resetFacts) { f.logs[first].byTime = group.OffsetAt(10) }), want: "20?"},
		"resolved, for a new group": {opts: all(resolvedBy(nil)),
			edits: edits(missing, resolved(resolution{commits: both})), want: "10:below-start 60"},
		"resolved in part": {opts: all(resolvedBy(nil)), edits: edits(leaderless, resolved(resolution{commits: both})),
			want: "10:below-start failed"},
		"resolved as a whole": {opts: all(resolvedBy(nil)),
			edits: edits(leaderless, resolved(resolution{commits: both, whole: true})),
			want:  "failed failed", groupErr: kerr.LeaderNotAvailable},
		"unresolved": {opts: forced(resolvedBy(nil)), edits: edits(running, resolved(resolution{err: ErrRefused})),
			groupErr: ErrRefused},
		"a share group": {opts: all(ToLatest()), edits: edits(func(f *resetFacts) { f.Groups[0].Type = TypeShare }),
			groupErr: ErrNotConsumerGroup},
		"a listed group of another topic": {opts: ResetOptions{To: ToLatest(), Topics: topic("other"), Force: true},
			edits: edits(running, func(f *resetFacts) { f.listed = true })},
		"a mixed group": {opts: forced(ToLatest()), groupErr: ErrRefused,
			edits: edits(running,
				func(f *resetFacts) { f.Groups[0].Type, f.Groups[0].Members[0].Protocol = TypeConsumer, TypeClassic })},
	} {
		facts := twoPartitions()
		for _, edit := range c.edits {
			edit(&facts)
		}
		resets, err := planResets(facts, c.opts, func(*Group) {})
		if have := summarise(resets); have != c.want || !errors.Is(err, c.callErr) ||
			len(resets) > 0 && !errors.Is(resets[0].Err, c.groupErr) {
			t.Errorf("%s: want %q, have %q from %+v, %v", name, c.want, have, resets, err)
		}
	}
}

func edits(all ...func(*resetFacts)) []func(*resetFacts) { return all }
